"""The `range-seg` command."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from range_seg_ros.cli.arguments import parse_arguments
from range_seg_ros.cli.console import OUT_OF_MEMORY, printable
from range_seg_ros.io.file_errors import is_out_of_memory

_FAILED, _INTERRUPTED = 1, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    arguments = parse_arguments(argv)
    # Read when the libraries load. Idle BLAS threads spin on cores that the writers need,
    # and OpenCV would repeat our own messages about a corrupt image.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    try:
        from range_seg_ros.cli.settings import read_settings

        config, arguments.stream = read_settings(arguments.config, arguments.param)
        command = import_module(f"range_seg_ros.cli.{arguments.command}_command")
        return int(command.run(arguments, config))
    except ValueError as error:
        print(f"range-seg: error: {printable(str(error))}", file=sys.stderr)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"range-seg: error: {printable(place)}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("range-seg: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        print(f"range-seg: error: {OUT_OF_MEMORY}", file=sys.stderr)
    return _FAILED
