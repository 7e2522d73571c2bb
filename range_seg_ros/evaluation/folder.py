"""Folders of frames with truth: NAME.depth.png, NAME.json and NAME.KIND.png beside them."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.boundary_scores import EITHER, SURE
from range_seg_ros.evaluation.sample import Sample, TrueShape
from range_seg_ros.io.camera_files import read_camera
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.folders import frame_name, natural_order
from range_seg_ros.io.image_files import encode_image, read_depth, read_image
from range_seg_ros.io.side_files import check_same_size, read_color, read_pose
from range_seg_ros.io.whole_files import write_whole
from range_seg_ros.io.yaml_files import read_mapping, refuse_misspelt

_TRUE_IMAGES = ("surfaces", "objects", "boundary", "support", "foreground", "roles")


def depth_files(folder: Path) -> list[Path]:
    """The frames of a folder, in order."""
    with naming(folder):
        files = [p for p in folder.iterdir() if p.name.endswith(".depth.png") and p.name[0] != "."]
        if not files:
            raise ValueError(
                "found no NAME.depth.png; give the folder that holds the frames, each with its "
                "NAME.json and its truth, such as NAME.surfaces.png"
            )
    return sorted(files, key=natural_order)


def read_folder(folder: Path) -> Iterator[Sample]:
    """The frames of a folder, one at a time. A ValueError names the file at fault."""
    return map(read_sample, depth_files(folder))


def read_sample(depth_file: Path) -> Sample:
    """One frame, with whatever truth lies beside it."""
    name, depth = frame_name(depth_file), read_depth(depth_file)
    description = depth_file.with_name(f"{name}.json")
    camera = read_camera(description)
    with naming(description):
        truth = _described_truth(read_mapping(description))
    for kind in _TRUE_IMAGES:
        if (path := depth_file.with_name(f"{name}.{kind}.png")).exists():
            truth[kind] = _checked(path, read_image(path), depth.shape)
    if (path := depth_file.with_name(f"{name}.exact.npy")).exists():
        truth["exact_depth"] = _checked(path, read_depth(path), depth.shape)
    truth |= {"pose": read_pose(depth_file), "color": read_color(depth_file, depth.shape)}
    return Sample(name, depth, camera, **truth)


def write_sample(folder: Path, sample: Sample) -> None:
    """Write a frame of 16-bit depth so that `read_sample` gives it back.

    Its exact normals are left out, and its colour is stored as a JPEG.
    """
    description = {
        **vars(sample.camera),
        "distortion_model": "equidistant" if sample.camera.fisheye else "plumb_bob",
        "curved": sorted(sample.curved),
        "boundary_tolerance": sample.boundary_tolerance,
        "starts_sequence": sample.starts_sequence,
        "shapes": {label: shape._asdict() for label, shape in sample.shapes.items()},
    }
    del description["fisheye"], description["ray_table"]
    files = {"json": json.dumps(description).encode()}
    for kind in (*_TRUE_IMAGES, "depth"):
        if (image := getattr(sample, kind)) is not None:
            files[f"{kind}.png"] = encode_image(image, ".png")
    if sample.color is not None:
        files["color.jpg"] = encode_image(sample.color, ".jpg")
    for suffix, array, save in (
        ("exact.npy", sample.exact_depth, np.save),
        ("pose.txt", sample.pose, np.savetxt),
    ):
        if array is not None:
            save(content := io.BytesIO(), array)
            files[suffix] = content.getvalue()
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, written in files.items():
        write_whole(folder / f"{sample.name}.{suffix}", written)


def _described_truth(values: dict[Any, Any]) -> dict[str, Any]:
    refuse_misspelt(values, ("curved", "boundary_tolerance", "shapes", "starts_sequence"))
    curved, tolerance = values.get("curved") or [], values.get("boundary_tolerance") or 0
    if not isinstance(curved, list) or any(type(label) is not int for label in curved):
        raise ValueError("curved must be a list of labels, such as [3, 7]")
    if type(tolerance) not in (int, float) or tolerance < 0 or tolerance % 1 != 0:
        raise ValueError("boundary_tolerance must be a whole number of pixels, 0 or more")
    if type(starts := values.get("starts_sequence", False)) is not bool:
        raise ValueError("starts_sequence must be true or false")
    try:
        shapes = {int(label): _shape(**s) for label, s in (values.get("shapes") or {}).items()}
    except (AttributeError, TypeError, ValueError):
        raise ValueError(
            'shapes must map labels to {"kind": "plane", "normal": [x, y, z]}, '
            'or to {"kind": "cylinder" or "sphere", "radius": metres}'
        ) from None
    return {
        "curved": frozenset(curved),
        "boundary_tolerance": int(tolerance),
        "shapes": shapes,
        "starts_sequence": starts,
    }


def _shape(kind: str, normal: Any = None, radius: Any = None) -> TrueShape:
    if kind == "plane":
        x, y, z = map(float, normal)
        if 0 < abs(x) + abs(y) + abs(z) < np.inf:
            return TrueShape(kind, (x, y, z))
    elif kind in ("cylinder", "sphere") and 0 < float(radius) < np.inf:
        return TrueShape(kind, radius=float(radius))
    raise ValueError(kind)


def _checked(path: Path, image: NDArray, shape: tuple[int, ...]) -> NDArray:
    with naming(path):
        if image.ndim == 3:
            if (image[..., :3] != image[..., :1]).any():
                raise ValueError("the image is in colour; save the labels as 8- or 16-bit grey")
            image = image[..., 0]  # image editors save grey as three equal channels
        check_same_size(image, shape)
        if path.suffix == ".png" and image.dtype not in (np.uint8, np.uint16):
            raise ValueError(f"the image holds {image.dtype}; save it as 8- or 16-bit grey")
        if path.name.endswith(".boundary.png") and not np.isin(image, (0, EITHER, SURE)).all():
            raise ValueError(f"a true boundary holds only 0, {EITHER} (either) and {SURE} (sure)")
    return image
