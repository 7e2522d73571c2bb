"""From the drops that are boundaries to a mask."""

from range_seg_ros.boundaries.features import Features
from range_seg_ros.boundaries.neighbours import at
from range_seg_ros.kernels.arrays import ByteImage, FloatImage, Ints
from range_seg_ros.kernels.compiled import kernel, signed

_LEAST_ALONE = 1.3  # units; a fainter gap needs a neighbour on the boundary
_LEAST_AT_CORNER = 1.3  # units of the sharp gap
_CORNER_SHARES = 0.4, 0.8  # of the drop, by which the two pixels round a corner must be nearer


@kernel
def draw(inverse: FloatImage, features: Features, chosen: Ints, mask: ByteImage) -> None:
    """Mark the chosen drops in an empty mask."""
    drops = features.drops
    for i in chosen:
        mask[drops[i].y, drops[i].x] = 255
    for i in chosen:
        if features.tallest[i] < _LEAST_ALONE:
            y, x, marked = signed(drops[i].y), signed(drops[i].x), 0
            for k in range(9):
                marked += at(mask, y + k // 3 - 1, x + k % 3 - 1) > 0
            mask[y, x] *= marked > 1
    for i in chosen:
        y, x, dy, dx = signed(drops[i].y), signed(drops[i].x), drops[i].dy, drops[i].dx
        if features.tallest[i] >= _LEAST_ALONE:  # a fainter drop of the same pixel may have gone
            mask[y, x] = 255
        if drops[i].span == 1 and features.sharp[i] > _LEAST_AT_CORNER:
            # A pixel that has the deeper one only as a diagonal neighbour closes the line.
            other = inverse[y + dy, x + dx]
            height = inverse[y, x] - other
            for side in range(-1, 2, 2):
                v, u = y + side * dx, x + side * dy
                beside, ahead = at(inverse, v, u) - other, at(inverse, v + dy, u + dx) - other
                if (beside > _CORNER_SHARES[0] * height) & (ahead > _CORNER_SHARES[1] * height):
                    mask[v, u] = 255
