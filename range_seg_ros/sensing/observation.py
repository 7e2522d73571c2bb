"""A frame in the one form that every step reads: inverse depth, 0 where there is none.

Planes are affine in inverse depth, and stereo noise is nearly even in it.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import ColorImage, FloatImage, Floats, Transform
from range_seg_ros.kernels.compiled import flexible_kernel, helper, kernel, single
from range_seg_ros.limits import check_size
from range_seg_ros.sensing.rays import Rays, pixel_rays

_MILLIMETRE = 0.001
_NEAREST = 1e-6  # metres; any nearer, and squares of inverse depth leave the range of float32
_FARTHEST = 1e4  # metres; what lies beyond stands for "no return"
_NEAREST_CEILING = 9.9  # metres; from here on, a largest value that many pixels share is a clip
_CLIPPED_SHARE = 0.01  # of the samples
_SAMPLES = 512  # pixels that tell how depth was rounded and clipped
_BLANK_PROBE = 97  # pixels between the first looks at a stretch that may be empty


@dataclass(frozen=True)
class Observation:
    """All that is known of one frame before it is segmented."""

    inverse: FloatImage  # 1/m; masked pixels are 0 too
    camera: Camera
    depth_step: float = 0.0  # metres to which depths were rounded, or 0
    color: ColorImage | None = None
    pose: Transform | None = None  # from the optical frame to a fixed one whose z points up
    stamp: float | None = None  # seconds
    mask: NDArray[np.bool_] | None = None  # true on the pixels that are to be ignored

    @property
    def rays(self) -> Rays:
        return pixel_rays(self.camera, self.inverse.shape)


def read_depth(depth: ArrayLike, camera: Camera, config: Config) -> Observation:
    """Check a caller's depth image and convert it, leaving the original untouched."""
    if not isinstance(camera, Camera):
        raise ValueError(f"camera must be a Camera(fx, fy, cx, cy), not {type(camera).__name__}")
    image = _checked(depth)
    is_integer = image.dtype.kind != "f"
    scale = camera.depth_scale or (_MILLIMETRE if is_integer else 1.0)
    values, inverse = _flat_values(image), np.empty(image.shape, np.float32)
    nearest, farthest, per_metre, saturated = _limits(
        image.dtype, scale, config.min_depth, config.max_depth
    )
    ceiling = _find_ceiling(values, per_metre, saturated)
    _invert(values, per_metre, (nearest, farthest, ceiling), inverse.reshape(-1))
    rounded = is_integer or _is_whole_millimetres(inverse.reshape(-1))
    return Observation(inverse, camera, (scale if is_integer else _MILLIMETRE) if rounded else 0.0)


def _flat_values(image: NDArray) -> NDArray:
    """As uint16 or float32, and read-only: two compiled signatures, whoever owns the memory."""
    if image.dtype != np.uint16 or not image.flags.aligned:
        kind = np.uint16 if (image.dtype.kind, image.itemsize) == ("u", 2) else np.float32
        with np.errstate(over="ignore", invalid="ignore"):  # what overflows is no depth
            image = np.require(image, kind, ["C", "A"])
    values = np.ascontiguousarray(image).reshape(-1)
    values.flags.writeable = False
    return values


@lru_cache(maxsize=8)
def _limits(kind: np.dtype, scale: float, nearest: float, farthest: float) -> tuple[float, ...]:
    """In the image's units: the nearest and farthest depth, a metre, and the largest value."""
    largest = np.finfo(kind).max if kind.kind == "f" else np.iinfo(kind).max
    metres = np.array([max(nearest, _NEAREST), farthest or _FARTHEST, 1.0])
    with np.errstate(over="ignore"):
        return *(metres / scale).astype(np.float32), single(largest)


def _checked(depth: ArrayLike) -> NDArray:
    image = np.asanyarray(depth)
    if image.ndim != 2:
        raise ValueError(
            f"depth must be a 2-D array, but its shape is {image.shape}; "
            "pass the single-channel depth image, not a colour picture of it"
        )
    if image.dtype.kind not in "uif":
        raise ValueError(f"depth must hold integers or floats, not {image.dtype}")
    check_size(image.shape[1], image.shape[0])
    return image.filled(0) if hasattr(image, "filled") else image  # a masked pixel has no depth


@helper
def is_blank(inverse: Floats) -> bool:
    """Whether a flat stretch of an image has no depth. Quick either way."""
    bits, found = inverse.view(np.int32), np.int32(0)
    for i in range(0, bits.size, _BLANK_PROBE):
        if bits[i]:
            return False
    for i in range(bits.size):
        found = np.int32(found | bits[i])
    return bool(found == 0)


@flexible_kernel
def _find_ceiling(values: NDArray, units_per_metre: float, saturated: float) -> float:
    """The value that means "out of range": the type's largest, or a renderer's far plane."""
    largest, sharing, measured = single(0), 0, 0
    for i in range(0, values.size, values.size // _SAMPLES | 1):
        value = single(values[i])
        if 0 < value < saturated:
            sharing = 1 if value > largest else sharing + (value == largest)
            largest, measured = max(largest, value), measured + 1
    is_far = largest >= _NEAREST_CEILING * units_per_metre
    return largest if is_far and _CLIPPED_SHARE * _SAMPLES < sharing < measured else saturated


@flexible_kernel
def _invert(
    values: NDArray, units_per_metre: float, limits: tuple[float, float, float], inverse: Floats
) -> None:
    nearest, farthest, ceiling = limits[0], limits[1], single(limits[2])
    for i in range(values.size):
        value = single(values[i])
        measured = (value >= nearest) & (value <= farthest) & (value > 0) & (value < ceiling)
        inverse[i] = units_per_metre / value if measured else single(0)


@kernel
def _is_whole_millimetres(inverse: Floats) -> bool:
    for i in range(0, inverse.size, inverse.size // _SAMPLES | 1):
        if inverse[i] > 0:
            millimetres = 1 / (inverse[i] * _MILLIMETRE)
            if abs(millimetres - np.rint(millimetres)) > 1e-6 * millimetres:
                return False
    return True
