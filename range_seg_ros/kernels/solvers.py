"""The small least-squares problems that many steps have."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Record
from range_seg_ros.kernels.compiled import helper, subroutine
from range_seg_ros.kernels.records import sums_dtype


class Moments(NamedTuple):
    """Sums over samples of a value w at places (x, y). MOMENTS is the same as a record."""

    n: float
    x: float
    y: float
    w: float
    xx: float
    xy: float
    yy: float
    xw: float
    yw: float
    ww: float


MOMENTS = sums_dtype(" ".join(Moments._fields))


class Plane(NamedTuple):
    """w = a*x + b*y + c, and the summed squared residual that it leaves."""

    a: float
    b: float
    c: float
    residual: float


@helper
def add_sample(m: Record, x: float, y: float, w: float, weight: float) -> None:
    m.n, m.x, m.y, m.w = m.n + weight, m.x + weight * x, m.y + weight * y, m.w + weight * w
    m.xx, m.xy, m.yy = m.xx + weight * x * x, m.xy + weight * x * y, m.yy + weight * y * y
    m.xw, m.yw, m.ww = m.xw + weight * x * w, m.yw + weight * y * w, m.ww + weight * w * w


@helper
def pooled(p: Record, q: Record) -> Moments:
    return Moments(
        p.n + q.n, p.x + q.x, p.y + q.y, p.w + q.w, p.xx + q.xx,
        p.xy + q.xy, p.yy + q.yy, p.xw + q.xw, p.yw + q.yw, p.ww + q.ww,
    )  # fmt: skip


@helper
def fit_plane(m: Record) -> Plane:
    """The least-squares plane of some moments."""
    share = 1 / m.n
    x, y, w = m.x * share, m.y * share, m.w * share
    ridge = 1e-12 * m.n  # keeps a single row of pixels solvable
    xx, xy, yy = m.xx - m.x * x + ridge, m.xy - m.x * y, m.yy - m.y * y + ridge
    xw, yw = m.xw - m.x * w, m.yw - m.y * w
    scale = 1 / max(xx * yy - xy * xy, ridge * ridge)
    a, b = (xw * yy - yw * xy) * scale, (yw * xx - xw * xy) * scale
    return Plane(a, b, w - a * x - b * y, max(m.ww - m.w * w - a * xw - b * yw, 0.0))


@subroutine
def solve_symmetric(system: Annotated[NDArray[np.float64], "n, n + 1"], used: int) -> None:
    """Solve normal equations in place, for their first `used` unknowns; the others become 0.

    Only the upper triangle is read. The last column is the right side, and becomes the solution.
    """
    last = system.shape[1] - 1
    for i in range(used):
        for j in range(i + 1, used):
            factor = system[i, j] / system[i, i]
            for k in range(j, last + 1):
                system[j, k] -= factor * system[i, k]
    for i in range(last - 1, -1, -1):
        for j in range(i + 1, used):
            system[i, last] -= system[i, j] * system[j, last]
        system[i, last] = system[i, last] / system[i, i] if i < used else 0.0
