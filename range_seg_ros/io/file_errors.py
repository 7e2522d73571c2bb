"""One form for everything that can be wrong with a file: a ValueError that starts with its name."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put `source` in front of any ValueError or OSError raised inside."""
    try:
        yield
    except OSError as error:
        raise ValueError(f"{source}: {error.strerror or error}") from error
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error


def is_out_of_memory(error: BaseException) -> bool:
    """Python, its threads, the loader and OpenCV each have their own way to say so."""
    signs = ("can't start new thread", "failed to map segment", "Insufficient memory", "bad_alloc")
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
