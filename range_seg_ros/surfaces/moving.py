"""A region's sums and shape as a camera that has moved would see them."""

from range_seg_ros.kernels.arrays import Record, Transform
from range_seg_ros.kernels.compiled import helper
from range_seg_ros.kernels.solvers import add_sample
from range_seg_ros.kernels.vectors import Vector, dot, minus, moved, plus, scaled
from range_seg_ros.surfaces.quadric import Quadric, gradient_at

_Matrix = tuple[Vector, Vector, Vector]


@helper
def add_moved_sums(region: Record, before: Record, motion: Transform) -> None:
    """The motion takes planes in (x, y, w) to planes, so its tangent at the middle is exact."""
    m, total = before.sums.moments, region.sums.moments
    n, x, y, w = m.n, m.x / m.n, m.y / m.n, m.w / m.n
    xx, xy, yy = m.xx - m.x * x, m.xy - m.x * y, m.yy - m.y * y
    xw, yw, ww = m.xw - m.x * w, m.yw - m.y * w, m.ww - m.w * w
    spread = (xx, xy, xw), (xy, yy, yw), (xw, yw, ww)
    point = moved(motion, (x / w, y / w, 1 / w))
    new_x, new_y, new_w = point[0] / point[2], point[1] / point[2], 1 / point[2]
    ahead, scale = _row(motion, 2), new_w / w
    of_x = scaled(scale, plus(_row(motion, 0), -new_x, ahead))
    of_y = scaled(scale, plus(_row(motion, 1), -new_y, ahead))
    of_w = scaled(scale, plus((0.0, 0.0, 1.0), -new_w, ahead))
    add_sample(total, new_x, new_y, new_w, n)
    total.xx += _form(spread, of_x, of_x)
    total.xy += _form(spread, of_x, of_y)
    total.yy += _form(spread, of_y, of_y)
    total.xw += _form(spread, of_x, of_w)
    total.yw += _form(spread, of_y, of_w)
    total.ww += _form(spread, of_w, of_w)
    region.sums.noise += before.sums.noise
    region.sums.grain += before.sums.grain


@helper
def moved_quadric(q: Quadric, back: Transform) -> Quadric:
    """`back` leads from the new frame to the quadric's."""
    x, y, z, shift = _column(back, 0), _column(back, 1), _column(back, 2), _column(back, 3)
    linear, slope = (q.x, q.y, q.z), gradient_at(q, shift)
    of_x, of_y = minus(gradient_at(q, x), linear), minus(gradient_at(q, y), linear)
    of_z = minus(gradient_at(q, z), linear)
    return Quadric(
        dot(of_x, x) / 2, dot(of_y, y) / 2, dot(of_z, z) / 2,
        dot(of_x, y), dot(of_x, z), dot(of_y, z),
        dot(slope, x), dot(slope, y), dot(slope, z),
        dot(plus(slope, 1.0, linear), shift) / 2 + q.one,
    )  # fmt: skip


@helper
def _row(motion: Transform, i: int) -> Vector:
    """How a coordinate of the moved point, times w, changes with x, y and w."""
    return motion[i, 0], motion[i, 1], motion[i, 3]


@helper
def _column(motion: Transform, j: int) -> Vector:
    return motion[0, j], motion[1, j], motion[2, j]


@helper
def _form(matrix: _Matrix, a: Vector, b: Vector) -> float:
    return dot(a, (dot(matrix[0], b), dot(matrix[1], b), dot(matrix[2], b)))
