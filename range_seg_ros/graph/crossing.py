"""How two surfaces meet on one scan line: the only place where that is worked out."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Ids, Record, Records
from range_seg_ros.kernels.compiled import double, helper, signed
from range_seg_ros.kernels.numbers import arctan, clamp, log2, squashed
from range_seg_ros.sensing.noise import patch_noise
from range_seg_ros.surfaces.pixels import Pixels
from range_seg_ros.surfaces.regions import inverse_on

# Pixels inside a surface at which its depth is read. The outermost may mix both sides.
_EDGE, _NEAR, _FAR = 1, 4, 10
_MISPLACED = 2.0  # pixels by which a crease may lie beside its border
_CREASE_STEP = (0.007, 0.025)  # share of the depth: always a crease below, never above
_NOISE_STEP = 1.5  # deviations of noise on top of that
_CREASE_GAP = 0.012  # radians without labels across which surfaces still meet
_LEAST_BEND = 0.2  # radians; a crease that bends less is smooth, neither convex nor concave
_FINGER = 0.015  # metres
_STEP_UNIT = 3.0  # deviations at which a squashed step is a half
_JUMP_UNIT = 10.0  # pixel widths, likewise
_MARK_REACH = 3  # pixels beside a border within which an occlusion boundary counts
_COLOR_REACH = 6  # pixels; colour may be registered to depth no better
_COLOR_UNIT = 60.0  # levels, summed over the channels, at which a squashed contrast is a half


class Images(NamedTuple):
    """What a scan reads, all flattened."""

    pixels: Pixels
    labels: Ids  # rows of `table`
    table: Records  # of facets
    boundaries: Bytes
    color: Bytes  # three values to a pixel, or empty
    pitch: float


class End(NamedTuple):
    """The last pixel of a surface on a scan line."""

    pixel: int
    inwards: int  # the step to the pixel before it
    room: int  # how many such steps stay in the image


class _Side(NamedTuple):
    """Inverse depths just inside a surface's end, and their slopes per pixel towards it."""

    inverse: float
    near_slope: float
    far_slope: float
    slope: float
    fitted: float  # at the end itself, on the facet's shape
    fitted_slope: float


@helper
def add_crossing(
    images: Images, ends: tuple[End, End], gap: int, weight: float, edge: Record
) -> None:
    """Add to an edge one line from its first node to its second, over `gap` unlabelled pixels."""
    first, second = ends
    a, b = _side(images, first), _side(images, second)
    seam, directed, pixels = edge.seam, edge.directed, images.pixels
    middle, half = (a.inverse + b.inverse) / 2, (gap + 1) / 2
    per_pitch, sigma = 1 / (middle * images.pitch), patch_noise(pixels.noise, middle)
    step = a.inverse - b.inverse + (half + _EDGE) * (a.slope - b.slope)
    shape_step = a.fitted - b.fitted + half * (a.fitted_slope - b.fitted_slope)
    shape_bend = arctan(a.fitted_slope * per_pitch) + arctan(b.fitted_slope * per_pitch)
    seam.length += weight
    seam.holes += weight * (gap > 1)
    seam.gap += weight * log2(gap + 1)
    seam.marked += weight * (_is_marked(images, first) | _is_marked(images, second))

    allowed = _CREASE_STEP[0] * middle + (_MISPLACED + half) * abs(a.slope + b.slope)
    if abs(step) < min(allowed, _CREASE_STEP[1] * middle) + _NOISE_STEP * sigma:
        if gap * images.pitch < _CREASE_GAP:
            seam.creased += weight
            seam.crease_bend += weight * shape_bend
            seam.convex += weight * (shape_bend > _LEAST_BEND)
            seam.concave += weight * (shape_bend < -_LEAST_BEND)
    elif step * (a.inverse - b.inverse) > 0:  # else the slope across the gap explains it
        seam.stepped += weight
        directed.occlusion += weight * (1 if step > 0 else -1)

    unit = 1 / (_STEP_UNIT * sigma * np.sqrt(half + 0.5))
    step, shape_step = squashed(step * unit), squashed(shape_step * unit)
    directed.step += weight * step
    directed.shape_step += weight * shape_step
    directed.jump += weight * squashed((a.inverse - b.inverse) * per_pitch / _JUMP_UNIT)
    seam.step_size += weight * abs(step)
    seam.shape_step_size += weight * abs(shape_step)
    seam.near_bend += weight * (arctan(a.near_slope * per_pitch) + arctan(b.near_slope * per_pitch))
    seam.far_bend += weight * (arctan(a.far_slope * per_pitch) + arctan(b.far_slope * per_pitch))
    seam.shape_bend += weight * shape_bend
    seam.shape_bend_size += weight * abs(shape_bend)

    z, other_z = 1 / a.inverse, 1 / b.inverse
    distance = abs(z - other_z) + gap * images.pitch * z
    seam.touching += weight * (distance < _FINGER)
    seam.distance += weight * log2(1 + 1000 * distance)
    z = min(z, other_z)
    seam.point[0] += weight * z * pixels.x[first.pixel]
    seam.point[1] += weight * z * pixels.y[first.pixel]
    seam.point[2] += weight * z
    if images.color.size:
        _add_colors(images.color, first, second, weight, seam)


@helper
def _side(images: Images, end: End) -> _Side:
    pixels, label = images.pixels, images.labels[end.pixel]
    region, back = images.table[label], min(_NEAR, end.room)
    measured, inner = double(pixels.inverse[end.pixel]), end.pixel + back * end.inwards
    fitted = inverse_on(region, pixels.x[end.pixel], pixels.y[end.pixel])
    fitted_slope = (fitted - inverse_on(region, pixels.x[inner], pixels.y[inner])) / max(back, 1)
    fitted_slope = clamp(fitted_slope, -0.05 * measured, 0.05 * measured)
    # Where the surface is narrower than these reaches, its fitted shape stands in.
    edge = _inside(images, end, _EDGE, measured - _EDGE * fitted_slope)
    near = _inside(images, end, _NEAR, edge - (_NEAR - _EDGE) * fitted_slope)
    far = _inside(images, end, _FAR, near - (_FAR - _NEAR) * fitted_slope)
    near_slope, far_slope = (edge - near) / (_NEAR - _EDGE), (near - far) / (_FAR - _NEAR)
    return _Side(edge, near_slope, far_slope, (edge - far) / (_FAR - _EDGE), fitted, fitted_slope)


@helper
def _inside(images: Images, end: End, steps: int, otherwise: float) -> float:
    pixel = end.pixel + min(steps, end.room) * end.inwards
    same = (images.labels[pixel] == images.labels[end.pixel]) & (steps <= end.room)
    return double(images.pixels.inverse[pixel]) if same else otherwise


@helper
def _is_marked(images: Images, end: End) -> bool:
    marks = 0
    for steps in range(_MARK_REACH):
        marks |= images.boundaries[end.pixel + min(steps, end.room) * end.inwards]
    return marks != 0


@helper
def _color_change(color: Bytes, one: int, other: int) -> int:
    change = 0
    for channel in range(3):
        change += abs(signed(color[3 * one + channel]) - signed(color[3 * other + channel]))
    return change


@helper
def _add_colors(color: Bytes, first: End, second: End, weight: float, seam: Record) -> None:
    largest = _color_change(color, first.pixel, second.pixel)
    for end in (first, second):
        for steps in range(0, min(_COLOR_REACH, end.room - 1), 2):
            pixel = end.pixel + steps * end.inwards
            largest = max(largest, _color_change(color, pixel, pixel + 2 * end.inwards))
    one = first.pixel + min(_COLOR_REACH, first.room) * first.inwards
    other = second.pixel + min(_COLOR_REACH, second.room) * second.inwards
    seam.contrast += weight * squashed(_color_change(color, one, other) / _COLOR_UNIT)
    seam.color_edge += weight * squashed(largest / _COLOR_UNIT)
