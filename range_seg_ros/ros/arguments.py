"""ROS refuses to start with a list such as [0, 0.5], which mixes integers and decimals."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from range_seg_ros.io.stream_parameters import NODE_PARAMETERS

_NAMES = "|".join(name for name, each in NODE_PARAMETERS.items() if type(each.default) is tuple)
# A name, then a list in brackets or with a dash on each line.
_LIST = re.compile(rf"""\b(?:{_NAMES})["']? *:=?(?:\s|#.*)*(?:\[[^\]]*|(?:-.*(?:\s|#.*)*)+)""")
_INTEGER = re.compile(r"(?<![\w.])(?<![eE][-+])\d+(?![\w.])")


@contextmanager
def with_decimals(arguments: Sequence[str]) -> Iterator[list[str]]:
    """The command line with only decimals in our lists, also in copies of its parameter files."""
    with TemporaryDirectory(prefix="range-seg-") as folder:
        mended = list(arguments)
        for place, (option, value) in enumerate(pairwise(arguments), 1):
            if option in ("-p", "--param"):
                mended[place] = _decimal_lists(value)
            elif option == "--params-file":
                with suppress(OSError, UnicodeError):  # ROS will name the cause
                    text = Path(value).read_text("utf-8") if Path(value).is_file() else ""
                    if (decimal := _decimal_lists(text)) != text:
                        mended[place] = str(Path(folder, f"{place}-{Path(value).name}"))
                        Path(mended[place]).write_text(decimal, "utf-8")
        yield mended


def _decimal_lists(text: str) -> str:
    return _LIST.sub(lambda found: _INTEGER.sub(r"\g<0>.0", found[0]), text)
