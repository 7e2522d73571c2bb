"""The command line of a benchmark that prints Markdown tables, and puts them on a page."""

import argparse
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

Rows = Iterator[list[str]]


def read_arguments(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="default: all")
    parser.add_argument("--data", type=Path, default=os.environ.get("RANGE_SEG_DATA") or None)
    parser.add_argument("--write", action="store_true", help="also update the page in docs/")
    arguments = parser.parse_args()
    if arguments.write and not arguments.data:
        parser.error("--write needs --data, or the page would lose the reference sets")
    return arguments


def print_tables(arguments: argparse.Namespace, page: str, *tables: Callable[[], Rows]) -> None:
    """On the page, each table follows a comment that holds its function's name."""
    by_name, path = {table.__name__: table for table in tables}, Path(__file__).parents[1] / page
    if not set(arguments.tables) <= set(by_name):
        raise SystemExit(f"the tables are {', '.join(by_name)}")
    for name in arguments.tables or by_name:
        head, *body = by_name[name]()
        text = "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))
        print(f"{name}\n\n{text}", flush=True)
        if arguments.write:
            place = rf"(?<=<!-- {name} -->\n)(\|.*\n)*"
            path.write_text(re.sub(place, text, path.read_text("utf-8")), "utf-8")
