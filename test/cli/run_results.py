"""Reading back what `range-seg run` wrote, with none of the project's readers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2

INTRINSICS = "--intrinsics 300 300 159.5 119.5"


def start(arguments, **options):
    """The command in a process of its own."""
    paths = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, "-m", "range_seg_ros.cli", *arguments.split()],
        env=os.environ | {"PYTHONPATH": paths},
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def picture(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def document(path):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(Path(path).read_text(), parse_constant=refuse)


def files(folder="out", pattern="*"):
    """All but the hidden records of the runs."""
    found = Path(folder).rglob(pattern)
    return sorted(str(p.relative_to(folder)) for p in found if p.is_file() and p.suffix != ".run")


def depths(path):
    """The distance of each surface in a surfaces.json, to the centimetre."""
    return [round(surface["centroid"][2], 2) for surface in document(path)["surfaces"]]
