"""The largest frame that is accepted."""

MAX_PIXELS = 32_000_000


def check_size(width: int, height: int) -> None:
    """Refuse an empty or oversized frame. Call it before memory is taken for one."""
    if width <= 0 or height <= 0:
        raise ValueError(f"the depth image is empty ({width}x{height}); check its source")
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"the depth image is {width}x{height}, past the limit of "
            f"{MAX_PIXELS // 1_000_000} megapixels; bin or crop it first"
        )
