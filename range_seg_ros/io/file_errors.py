"""One form for everything that can be wrong with a file: a ValueError that starts with its name."""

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
