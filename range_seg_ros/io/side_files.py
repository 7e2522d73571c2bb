"""The colour picture and the pose that may lie beside a depth image."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.color_images import decode_color_picture
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.folders import color_files, pose_file

_LONGEST_POSE = 4096  # bytes


def read_color(image: Path, shape: tuple[int, ...]) -> NDArray | None:
    """The RGB picture beside a depth image, if there is one. A ValueError names the file."""
    for path in filter(Path.exists, color_files(image)):
        with naming(path):
            color = decode_color_picture(path.read_bytes())
            check_same_size(color, shape)
        return color
    return None


def read_pose(image: Path) -> NDArray | None:
    """The 4x4 pose beside a depth image, if there is one. A ValueError names the file."""
    if not (path := pose_file(image)).exists():
        return None
    with naming(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        text = " ".join(line.partition("#")[0] for line in file.read(_LONGEST_POSE).splitlines())
        try:
            rows = np.array(text.translate(str.maketrans(",;[]", "    ")).split(), float)
            pose = np.append(rows, [0, 0, 0, 1] if rows.size == 12 else []).reshape(4, 4)
        except ValueError:
            pose = np.zeros((4, 4))
        if not (np.isfinite(pose).all() and abs(np.linalg.det(pose) - 1) < 0.1):
            raise ValueError("a pose is a rigid 4x4 matrix from camera to world: 16 numbers")
    return pose


def check_same_size(image: NDArray, shape: tuple[int, ...]) -> None:
    if image.shape[:2] != shape:
        raise ValueError(
            f"the image is {image.shape[1]}x{image.shape[0]}, "
            f"but its depth image is {shape[1]}x{shape[0]}"
        )
