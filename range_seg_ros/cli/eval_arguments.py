"""The options of `range-seg eval`. Nothing heavy is imported here, so that --help is quick."""

import argparse
from pathlib import Path


def declare_eval(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="holds NAME.depth.png, NAME.json and the truth")
    add("--color", action="store_true", help="give the pipeline NAME.color.jpg or .png too")
    add(
        "--separately",
        action="store_true",
        help="run frames with poses one by one, without history",
    )
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--pictures", type=Path, metavar="DIR", help="draw each frame's errors here")
    add("--overwrite", action="store_true", help="replace earlier pictures")
