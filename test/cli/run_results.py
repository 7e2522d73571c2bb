"""Reading back what `range-seg run` wrote, with none of the project's readers."""

import json
from pathlib import Path

import cv2

INTRINSICS = "--intrinsics 300 300 159.5 119.5"


def picture(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def document(path):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(Path(path).read_text(), parse_constant=refuse)


def files(folder="out", pattern="*"):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob(pattern) if p.is_file())


def depths(path):
    """The distance of each surface in a surfaces.json, to the centimetre."""
    return [round(surface["centroid"][2], 2) for surface in document(path)["surfaces"]]
