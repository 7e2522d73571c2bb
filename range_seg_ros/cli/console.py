"""Text on its way to the terminal."""

OUT_OF_MEMORY = (
    "out of memory; free some, or lower --jobs or the images' size. --resume finishes the run"
)


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a file's name cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
