"""The files that hold one frame's results. docs/command-line.md describes their formats."""

import io
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from range_seg_ros.io.clouds import points_payload
from range_seg_ros.io.frame_axes import OPTICAL
from range_seg_ros.io.image_files import encode_image
from range_seg_ros.io.sources import DepthFrame
from range_seg_ros.result import Result
from range_seg_ros.surfaces.table import KINDS, ROLES

FORMAT_VERSION = 1  # raise it when a reader of the old files would misread the new ones
_DECIMALS = 6  # micrometres, and millionths of a unit vector
_SURFACE_NUMBERS = ("area", "centroid", "normal", "offset", "rms", "radius", "center", "axis")


def encode_file(file: str, frame: DepthFrame, result: Result) -> bytes:
    """The content of one of the files that OUTPUT_KINDS names, such as `labels.png`."""
    output, _, form = file.partition(".")
    if form == "json":
        return _document(frame, result, output, _ROWS[output](result))
    if form == "pcd":
        return _point_cloud(result)
    if form == "npy":
        content = io.BytesIO()
        np.save(content, getattr(result, output))
        return content.getvalue()
    return encode_image(getattr(result, output), f".{form}")


def _surface_rows(result: Result) -> list[dict[str, Any]]:
    table = result.surfaces.table
    covariances = map(result.surfaces.covariances.get, table["label"].tolist())
    columns = {
        "label": table["label"].tolist(),
        "kind": [KINDS[kind] for kind in table["kind"]],
        "pixels": table["pixels"].tolist(),
        **{name: _column(table[name]) for name in _SURFACE_NUMBERS},
        "role": [ROLES[role] for role in table["role"]],
        "covariance": [None if matrix is None else _four_digits(matrix) for matrix in covariances],
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _outline_rows(result: Result) -> list[dict[str, Any]]:
    return [
        {
            "label": int(surface.label),
            "exterior": _rounded(surface.outline.exterior),
            "holes": [_rounded(hole) for hole in surface.outline.holes],
        }
        for surface in result.surfaces
        if surface.outline is not None
    ]


def _object_rows(result: Result) -> list[dict[str, Any]]:
    return [
        {
            "label": int(thing.label),
            "pixels": int(thing.pixels),
            "surfaces": [int(label) for label in thing.surfaces],
            "support": int(thing.support),
            "center": _rounded(thing.center),
            "rotation": _rounded(thing.rotation),
            "size": _rounded(thing.size),
            "score": _rounded(thing.score),
            "rests_on": list(thing.rests_on),
            "covered_by": list(thing.covered_by),
            "cut": thing.cut,
            "age": _rounded(thing.age),
        }
        for thing in result.object_list
    ]


_ROWS: dict[str, Callable[[Result], list[dict[str, Any]]]] = {
    "surfaces": _surface_rows,
    "outlines": _outline_rows,
    "objects": _object_rows,
}


def _rounded(values: Any) -> Any:
    return np.asarray(values, float).round(_DECIMALS).tolist()


def _four_digits(matrix: np.ndarray) -> list[list[float]] | None:
    rows = [[float(f"{value:.3e}") for value in row] for row in matrix.tolist()]
    return rows if np.isfinite(matrix).all() else None


def _column(values: np.ndarray) -> list[Any]:
    """One number or vector a surface, and None where it does not apply: JSON has no NaN."""
    known = np.isfinite(values) if values.ndim == 1 else np.isfinite(values).all(axis=1)
    return [value if ok else None for value, ok in zip(_rounded(values), known, strict=True)]


def _document(frame: DepthFrame, result: Result, name: str, rows: list[dict[str, Any]]) -> bytes:
    """JSON with one line a row, which people can read and grep."""
    head: dict[str, Any] = {"format_version": FORMAT_VERSION, "source": frame.source}
    if frame.stamp is not None:
        head |= {"stamp_ns": frame.stamp, "frame_id": frame.frame_id}
    height, width = frame.depth.shape
    camera = {key: v for key, v in vars(frame.camera).items() if v or key != "ray_table"}
    head |= {"width": width, "height": height, "camera": camera, "up": _rounded(result.up)}
    if not np.array_equal(frame.turn, OPTICAL):
        head["optical_to_frame"] = _rounded(frame.turn)
    if frame.pose is not None:
        head |= {"target_frame": frame.target_frame, "pose": _rounded(frame.pose)}
    lines = "".join(f' "{key}": {json.dumps(value)},\n' for key, value in head.items())
    body = ",".join(f"\n  {json.dumps(row)}" for row in rows)
    return f'{{\n{lines} "{name}": [{body}\n ]\n}}\n'.encode()


def _point_cloud(result: Result) -> bytes:
    cloud = points_payload(result)
    names = [field["name"] for field in cloud["fields"]]
    types = " ".join("U" if name == "label" else "F" for name in names)
    header = (
        f"# range-seg format_version {FORMAT_VERSION}\n"
        f"VERSION 0.7\nFIELDS {' '.join(names)}\nSIZE{' 4' * len(names)}\nTYPE {types}\n"
        f"COUNT{' 1' * len(names)}\n"
        f"WIDTH {cloud['width']}\nHEIGHT {cloud['height']}\nVIEWPOINT 0 0 0 1 0 0 0\n"
        f"POINTS {cloud['width'] * cloud['height']}\nDATA binary\n"
    )
    return b"".join((header.encode(), cloud["data"]))
