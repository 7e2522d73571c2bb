"""Calibration files: ROS's YAML, a saved CameraInfo, or fx, fy, cx and cy by name."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from range_seg_ros.camera import Camera
from range_seg_ros.io.camera_info import Calibration
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.yaml_files import read_mapping, refuse_misspelt

# Our name for each value, then its names in ROS, OpenCV, librealsense and Open3D.
_NAMES = {
    "fx": (),
    "fy": (),
    "cx": ("ppx",),
    "cy": ("ppy",),
    "depth_scale": (),
    "width": ("image_width",),
    "height": ("image_height",),
    "distortion": ("distortion_coefficients", "d", "coeffs", "dist_coeffs", "dist_coeff"),
    "distortion_model": ("model",),
    "camera_matrix": ("k", "intrinsic_matrix"),
    "projection_matrix": ("p",),
    "binning_x": (),
    "binning_y": (),
    "roi": (),
}
_OURS = {other: name for name, others in _NAMES.items() for other in (name, *others)}
_KNOWN_MODEL = re.compile(
    "plumb|rational|brown|radtan|radial|opencv|pinhole|none|equidistant|fisheye|kannala", re.I
)
_INTRINSICS = ("fx", "fy", "cx", "cy")


def read_calibration(path: Path) -> Calibration:
    """The calibration in a YAML or JSON file. A ValueError names the file."""
    with naming(path):
        values = _values(path)
        calibration = _calibration(values)
        scale = values.get("depth_scale")
        return replace(
            calibration,
            raw=replace(calibration.raw, depth_scale=scale),
            rectified=replace(calibration.rectified, depth_scale=scale),
        )


def read_camera(path: Path) -> Camera:
    """The camera in a calibration file, for raw images of the calibrated size."""
    return read_calibration(path).raw


def read_depth_scale(path: Path) -> float | None:
    """The depth_scale in a file that need not be a camera's. A ValueError names the file."""
    with naming(path):
        if b"depth_scale" not in path.read_bytes().lower():
            return None
        scale = _values(path).get("depth_scale")
        return None if scale is None else _number("depth_scale", scale)


def _values(path: Path) -> dict[str, Any]:
    written = {str(name).strip().lower(): value for name, value in read_mapping(path).items()}
    refuse_misspelt(written, _OURS)
    model = str(written.get("distortion_model") or "")
    if model and not _KNOWN_MODEL.search(model):  # its coefficients would be misread
        raise ValueError(
            f"unknown distortion_model {model!r}; give plumb_bob or, for a fisheye, equidistant"
        )
    return {_OURS[n]: v for n, v in written.items() if n in _OURS and v is not None}


def _calibration(values: dict[str, Any]) -> Calibration:
    k, p = _matrix(values, "camera_matrix", 9), _matrix(values, "projection_matrix", 12)
    if not k and not p:
        missing = [name for name in _INTRINSICS if name not in values]
        if missing:
            raise ValueError(
                f"{', '.join(missing)} not found; a camera file gives fx, fy, cx and cy, "
                "or a camera_matrix as ROS's calibration files do"
            )
        fx, fy, cx, cy = (_number(name, values[name]) for name in _INTRINSICS)
        k = [fx, 0, cx, 0, fy, cy, 0, 0, 1]
    elif k and k[2] == k[5] == 0:
        k = k[0::3] + k[1::3] + k[2::3]  # Open3D and MATLAB store it by columns
    roi = values.get("roi", {})
    if not isinstance(roi, dict):
        raise ValueError("roi must hold x_offset, y_offset, width and height")
    return Calibration.from_matrices(
        k,
        p,
        _numbers("distortion", values.get("distortion", [])),
        str(values.get("distortion_model", "")),
        size=(_count(values, "width"), _count(values, "height")),
        binning=(_count(values, "binning_x") or 1, _count(values, "binning_y") or 1),
        roi=tuple(_count(roi, name) for name in ("x_offset", "y_offset", "width", "height")),
    )


def _matrix(values: dict[str, Any], name: str, length: int) -> list[float]:
    numbers = _numbers(name, values.get(name, []))
    if numbers and len(numbers) != length:
        raise ValueError(f"{name} has {len(numbers)} numbers, but it takes {length}")
    return numbers


def _numbers(name: str, value: Any) -> list[float]:
    """A flat list from a list, a list of rows, or ROS's and OpenCV's rows, cols and data."""
    rows = value.get("data") if isinstance(value, dict) else value
    if not isinstance(rows, list):
        raise ValueError(f"{name} must be a list of numbers in [brackets], or hold one as data")
    return [_number(name, x) for row in rows for x in (row if isinstance(row, list) else [row])]


def _number(name: str, value: Any) -> float:
    if isinstance(value, list | dict):
        raise ValueError(f"{name} holds a {type(value).__name__} where a number should be")
    try:
        return float(str(value))
    except ValueError:
        raise ValueError(f"{name} holds {value!r}, which is not a number such as 525.0") from None


def _count(values: dict[str, Any], name: str) -> int:
    number = _number(name, values.get(name, 0))
    if number < 0 or not number.is_integer():
        raise ValueError(f"{name} must be a whole number, not {values[name]!r}")
    return int(number)
