"""`range-seg eval`: score the pipeline on a folder of frames with truth."""

import argparse
import json
import math
from pathlib import Path

from tqdm import tqdm

from range_seg_ros.config import Config
from range_seg_ros.evaluation.error_pictures import error_picture
from range_seg_ros.evaluation.folder import depth_files, read_sample
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.evaluation.scorecard import SCORES, evaluate, shown
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.folders import frame_name
from range_seg_ros.io.image_files import encode_image
from range_seg_ros.io.whole_files import write_whole
from range_seg_ros.result import Result


def run(arguments: argparse.Namespace, config: Config) -> int:
    """Print the scores, and write a picture of each frame's errors if asked to."""
    files, pictures = depth_files(arguments.folder), arguments.pictures

    def draw(sample: Sample, result: Result) -> None:
        if pictures:
            picture = encode_image(error_picture(sample, result), ".png")
            write_whole(_picture_file(pictures, sample.name), picture)

    if pictures:
        for path in (_picture_file(pictures, frame_name(file)) for file in files):
            if path.exists() and not arguments.overwrite:
                raise ValueError(f"{path} exists; add --overwrite to replace earlier pictures")
        with naming(pictures):
            pictures.mkdir(parents=True, exist_ok=True)
    with tqdm(files, unit="frame", leave=False, disable=None) as progress:
        scores = evaluate(
            map(read_sample, progress),
            config,
            draw,
            color=arguments.color,
            separately=arguments.separately,
        )
    print(_as_json(scores) if arguments.json else _as_table(scores))
    return 0


def _picture_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.errors.png"


def _as_json(scores: dict[str, float]) -> str:
    """JSON has no infinity, which is the median error where most shapes were not found."""
    finite = {name: value if math.isfinite(value) else None for name, value in scores.items()}
    return json.dumps(finite, indent=2)


def _as_table(scores: dict[str, float]) -> str:
    rows = [(SCORES[name][0], shown(name, value)) for name, value in scores.items()]
    width = max(len(title) for title, _ in rows)
    lines = [f"{title:<{width}} {value:>9}" for title, value in rows]
    if scores.keys() <= {"frames", "labelled"}:
        lines.append(
            "No truth was found: put NAME.surfaces.png, NAME.boundary.png, NAME.objects.png, "
            "NAME.foreground.png, NAME.support.png or NAME.pose.txt beside NAME.depth.png."
        )
    return "\n".join(lines)
