"""The options of `range-seg eval`. Nothing heavy is imported here, so that --help is quick."""

import argparse
from pathlib import Path


def declare_eval(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="holds NAME.depth.png, NAME.json and the truth")
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--pictures", type=Path, metavar="DIR", help="draw each frame's errors here")
    add("--overwrite", action="store_true", help="replace earlier pictures")
