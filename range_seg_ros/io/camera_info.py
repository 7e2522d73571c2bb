"""From what a CameraInfo or a calibration file states to the Camera of one depth image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.io.payloads import Payload

_SAME_SHAPE = 0.015  # relative; decimation filters pad the smaller image to a multiple of 4 pixels
_OFF_CENTRE = 0.15  # of the image's size; real lenses stay within 0.05, a halved size gives 0.25
_PLAUSIBLE_DEPTH = (0.05, 50.0)  # metres, for a frame's median; a wrong unit is off by 1000
# Metres. A desk counted in 0.1 or 0.2 mm lies beyond these when read as millimetres; few rooms do.
_FAR_NEAREST, _FAR_MEDIAN = 3.0, 6.0
_UNIT_SAMPLES = 32  # along each side of the frame
_MOST_WARNINGS = 32  # a stream whose size keeps changing must not fill the log or the memory


@dataclass(frozen=True)
class Calibration:
    """A camera as calibrated, before it is fitted to an image. Make one with `from_*`."""

    raw: Camera
    rectified: Camera
    size: tuple[int, int] = (0, 0)  # width and height; 0 where the source does not say
    binning: tuple[int, int] = (1, 1)
    roi: tuple[int, int, int, int] = (0, 0, 0, 0)  # x, y, width, height, in unbinned pixels

    @classmethod
    def from_camera(cls, camera: Camera) -> "Calibration":
        return cls(camera, replace(camera, distortion=(), fisheye=False))

    @classmethod
    def from_matrices(
        cls, k: Sequence[float], p: Sequence[float], d: Sequence[float], model: str, **layout: Any
    ) -> "Calibration":
        """From CameraInfo's row-major `k` and `p`, either of which may be empty or all zero."""
        from_k = (k[0], k[4], k[2], k[5]) if len(k) and k[0] else None
        from_p = (p[0], p[5], p[2], p[6]) if len(p) and p[0] else None
        raw, rectified = from_k or from_p, from_p or from_k
        if raw is None or rectified is None:
            raise ValueError(
                "the camera is not calibrated: both its K and P matrices are zero; "
                "calibrate it, or give its driver a calibration file"
            )
        if from_k is None:
            d, model = (), ""  # distortion coefficients mean nothing without their K
        fisheye = any(name in model.lower() for name in ("equidistant", "fisheye", "kannala"))
        if fisheye and len(d) == 8:
            d = (d[0], d[1], d[4], d[5])  # Orbbec keeps the rational model's order
        return cls(Camera(*raw, distortion=d, fisheye=fisheye), Camera(*rectified), **layout)

    @classmethod
    def from_message(cls, info: Any) -> "Calibration":
        """From a CameraInfo of ROS 2, or of ROS 1, which spells the matrices in capitals."""
        k, p, d = (getattr(info, name) for name in ("kpd" if hasattr(info, "k") else "KPD"))
        roi = info.roi
        return cls.from_matrices(
            k,
            p,
            d,
            info.distortion_model,
            size=(info.width, info.height),
            binning=(info.binning_x or 1, info.binning_y or 1),
            roi=(roi.x_offset, roi.y_offset, roi.width, roi.height),
        )


def info_payload(camera: Camera, shape: tuple[int, ...]) -> Payload:
    """The CameraInfo of this camera's images. It has no place for a table of rays."""
    k = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    model, length = ("plumb_bob", 5) if len(camera.distortion) <= 5 else ("rational_polynomial", 8)
    if camera.fisheye:
        model, length = "equidistant", 4
    return {
        "height": shape[0],
        "width": shape[1],
        "distortion_model": model,
        "d": [*camera.distortion, *[0.0] * (length - len(camera.distortion))],
        "k": k.ravel(),
        "r": np.eye(3).ravel(),
        "p": np.hstack([k, np.zeros((3, 1))]).ravel(),
    }


def looks_rectified(topic: str) -> bool:
    """Whether a topic's name says that its images are rectified, as `image_rect_raw` does."""
    return not {"rect", "rectified"}.isdisjoint(topic.replace("/", "_").split("_"))


def metres_per_unit(depth: NDArray, camera: Camera) -> float:
    return camera.depth_scale or (1.0 if depth.dtype.kind == "f" else 0.001)


class CameraFitter:
    """Gives each frame of one stream its Camera, and tells `warn` of each doubt once."""

    def __init__(self, warn: Callable[[str], Any]) -> None:
        self._warn = warn
        self._warned: set[str] = set()
        self._fitted: tuple[tuple, Camera] | None = None
        self._scaled: tuple[tuple, Camera] | None = None
        self._unit_checked = False

    def camera_for(
        self,
        depth: NDArray,
        calibration: Calibration,
        rectified: bool = False,
        depth_scale: float | None = None,
    ) -> Camera:
        """The Camera of this frame, or a ValueError if the calibration cannot be the frame's."""
        return self.with_unit(depth, self.lens_for(depth, calibration, rectified), depth_scale)

    def lens_for(self, image: NDArray, calibration: Calibration, rectified: bool) -> Camera:
        """The same for any image, without a word about its unit."""
        key = (calibration, image.shape, image.dtype, rectified)
        if self._fitted is None or self._fitted[0] != key:
            camera = calibration.rectified if rectified else calibration.raw
            self._fitted = key, self._fit(camera, calibration, image.shape[1], image.shape[0])
        return self._fitted[1]

    def with_unit(self, depth: NDArray, camera: Camera, depth_scale: float | None) -> Camera:
        """The camera with this unit if one is given. A unit that cannot be right is warned of."""
        key = (camera, depth.dtype, depth_scale)
        if self._scaled is None or self._scaled[0] != key:
            self._scaled = key, replace(camera, depth_scale=depth_scale or camera.depth_scale)
            self._unit_checked = False
        if not self._unit_checked:
            self._unit_checked = self._check_unit(depth, self._scaled[1])
        return self._scaled[1]

    def _fit(self, camera: Camera, calibration: Calibration, width: int, height: int) -> Camera:
        (bin_x, bin_y), (left, top, roi_width, roi_height) = calibration.binning, calibration.roi
        full_width = calibration.size[0] or left + width * bin_x
        full_height = calibration.size[1] or top + height * bin_y
        stated = ((roi_width or full_width) // bin_x, (roi_height or full_height) // bin_y)
        fx, fy = camera.fx / bin_x, camera.fy / bin_y
        cx, cy = (camera.cx - left) / bin_x, (camera.cy - top) / bin_y
        if stated != (width, height):
            sizes = f"the image is {width}x{height}, its calibration is for {stated[0]}x{stated[1]}"
            if 0 in stated or abs(width * stated[1] / (height * stated[0]) - 1) > _SAME_SHAPE:
                raise ValueError(
                    f"{sizes}, which has another shape; use the calibration of this very image"
                )
            self._warn_once(sizes, f"{sizes}; scaling the intrinsics to the image")
            across, down = width / stated[0], height / stated[1]
            fx, fy = fx * across, fy * down
            cx, cy = (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5
        if max(abs(camera.cx / full_width - 0.5), abs(camera.cy / full_height - 0.5)) > _OFF_CENTRE:
            self._warn_once(
                "centre",
                f"the principal point ({camera.cx:g}, {camera.cy:g}) is far from the centre of the "
                f"{full_width}x{full_height} image; check that the intrinsics belong to this size",
            )
        return replace(camera, fx=fx, fy=fy, cx=cx, cy=cy)

    def _check_unit(self, depth: NDArray, camera: Camera) -> bool:
        """Warn of a depth unit that puts the scene where no camera sees. False if it is empty."""
        rows, columns = (max(1, side // _UNIT_SAMPLES) for side in depth.shape)
        samples = depth[::rows, ::columns]
        samples = samples[np.isfinite(samples) & (samples > 0) & (samples != 0xFFFF)]
        if samples.size == 0:
            return False
        scale = metres_per_unit(depth, camera)
        near, typical = np.quantile(samples.astype(float), (0.02, 0.5)) * scale
        is_assumed = depth.dtype.kind != "f" and not camera.depth_scale
        if not _PLAUSIBLE_DEPTH[0] <= typical <= _PLAUSIBLE_DEPTH[1]:
            self._warn_once(
                "unit",
                f"at {scale:g} m per unit the scene is {typical:.3g} m away, so the depth unit is "
                "probably wrong; set the depth scale (0.001 for millimetres, 0.0001 for tenths "
                "of a millimetre, 1 for metres)",
            )
        elif is_assumed and (near > _FAR_NEAREST or typical > _FAR_MEDIAN):
            self._warn_once(
                "unit",
                f"the depth unit is taken to be the millimetre, which puts the scene {typical:.3g} "
                "m away; if the camera counts in 0.1 mm, set the depth scale to 0.0001, and if "
                "millimetres are right, set it to 0.001",
            )
        return True

    def _warn_once(self, subject: str, text: str) -> None:
        if subject not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(subject)
            self._warn(text)
