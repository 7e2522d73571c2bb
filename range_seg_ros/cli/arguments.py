"""The command line's arguments. Nothing heavy is imported here, so that --help is quick."""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path

from range_seg_ros import __version__
from range_seg_ros.cli.eval_arguments import declare_eval
from range_seg_ros.io.output_kinds import OUTPUT_KINDS, USUAL_OUTPUTS

_GROUPS = {"all": tuple(OUTPUT_KINDS), "default": USUAL_OUTPUTS}


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="range-seg",
        description="Surface labels and occlusion boundaries for depth images and bags. "
        "Needs no ROS.",
        epilog="example: range-seg run recording.bag -o results",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, declare in (
        ("run", "segment depth images, folders of them and bags", _declare_run),
        ("eval", "score a folder of frames that have true labels", declare_eval),
    ):
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        declare(command)
        _declare_settings(command)
    return parser.parse_args(argv)


def _declare_run(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT... -o OUT [options]"
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="a depth image (PNG, TIFF, EXR, PFM, PGM, .npy, .npz), an organized cloud (.pcd), "
        "a bag, or a folder of these",
    )
    parser.add_argument(
        "-j", "--jobs", type=_jobs, default=1, metavar="N",
        help="work on N recordings at once; -1 is one per core (default: 1)",
    )  # fmt: skip
    parser.add_argument("-q", "--quiet", action="store_true", help="print only warnings and errors")
    _declare_output(parser)
    _declare_input(parser)
    _declare_side_inputs(parser)


def _declare_output(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    add = group.add_argument
    add("-o", "--out", "--output", required=True, type=Path, help="the folder for the results")
    add(
        "--outputs",
        type=_outputs,
        default=USUAL_OUTPUTS,
        metavar="A,B,...",
        help=f"any of {', '.join(OUTPUT_KINDS)}, or all, or default ({','.join(USUAL_OUTPUTS)})",
    )
    add("--bag", action="store_true", help="also write a ROS 2 bag with the node's topics")
    add(
        "--bag-storage",
        choices=("sqlite3", "mcap"),
        help="sqlite3 by default; mcap is compressed; implies --bag",
    )
    add("--video", action="store_true", help="also write the previews as a video")
    add("--no-files", action="store_true", help="write only the bag or video, nothing per frame")
    earlier = group.add_mutually_exclusive_group().add_argument
    earlier("--overwrite", action="store_true", help="replace earlier results of these inputs")
    earlier("--resume", action="store_true", help="finish an interrupted run of the same command")


def _declare_input(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "input", "The camera is the bag's CameraInfo, or NAME.json beside the image, unless given."
    )
    camera = group.add_mutually_exclusive_group().add_argument
    camera(
        "--intrinsics", nargs=4, type=_number, metavar=("FX", "FY", "CX", "CY"), help="in pixels"
    )
    camera("--camera", type=Path, metavar="FILE", help="a ROS calibration YAML, or JSON")
    camera("--info-topic", metavar="TOPIC", help="a bag's CameraInfo, if not beside its depth")
    add = group.add_argument
    add("--topic", help="a bag's depth topic or organized cloud, if it has several")
    add(
        "--depth-scale",
        type=_scale,
        metavar="METRES",
        help="metres per unit (default: as the input says, else 0.001 for integers, 1 for floats)",
    )
    add(
        "--sequence",
        action="store_true",
        help="a folder's images are a recording: keep ids from frame to frame, as for bags",
    )


def _declare_side_inputs(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "colour, pose and mask",
        "NAME.color.jpg or .png and NAME.pose.txt are read where they lie beside an image.",
    )
    color = group.add_mutually_exclusive_group().add_argument
    color("--color-topic", metavar="TOPIC", help="a bag's colour images, registered or not")
    color("--no-color", action="store_true", help="use depth alone")
    pose = group.add_mutually_exclusive_group().add_argument
    pose(
        "--target-frame",
        default="",
        metavar="FRAME",
        help="the fixed frame, in which a bag's /tf gives each frame's pose",
    )
    pose("--no-pose", action="store_true", help="ignore pose files, as when their z is not up")
    mask = group.add_mutually_exclusive_group().add_argument
    mask("--mask", type=Path, metavar="FILE", help="a picture, not black on pixels to ignore")
    mask("--mask-topic", metavar="TOPIC", help="a bag's mono8 masks, not 0 on pixels to ignore")


def _declare_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("settings").add_argument
    add("--config", type=Path, metavar="FILE", help="the node's parameter file")
    add(
        "-p",
        "--param",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one parameter, such as max_depth=3; overrides --config",
    )


def _outputs(text: str) -> tuple[str, ...]:
    names = text.lower().replace("-", "_").replace(",", " ").split()
    chosen = {output for name in names for output in _GROUPS.get(name, (name,))}
    if not chosen or chosen - set(OUTPUT_KINDS):
        wrong = min(chosen - set(OUTPUT_KINDS), default="")
        raise argparse.ArgumentTypeError(
            f"unknown output {wrong!r}; choose from {', '.join([*OUTPUT_KINDS, *_GROUPS])}"
        )
    return tuple(name for name in OUTPUT_KINDS if name in chosen)


def _number(text: str) -> float:
    try:
        return float(text.rstrip(","))  # as pasted from a list
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 0.001") from None


def _scale(text: str) -> float:
    if not 0 < _number(text) < math.inf:
        raise argparse.ArgumentTypeError("give metres per unit, such as 0.001 for millimetres")
    return _number(text)


def _jobs(text: str) -> int:
    if text != "-1" and not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("give a whole number from 1, or -1 for one job per core")
    return int(text)
