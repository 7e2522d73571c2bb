"""The numbers from which networks judge a node, and whether two nodes belong together.

A change here needs the networks trained again: see docs/training.md.
"""

import numpy as np

from range_seg_ros.graph.hulls import SIDES, hull_area, hull_gaps
from range_seg_ros.graph.nodes import derive_shape, form, height_over, plane_normal, trace
from range_seg_ros.graph.records import NODE, Graph
from range_seg_ros.graph.setting import Setting, ground_under, height_above
from range_seg_ros.kernels.arrays import Floats, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, subroutine
from range_seg_ros.kernels.network import Features
from range_seg_ros.kernels.numbers import log2, squashed
from range_seg_ros.kernels.records import add_record, clear_record, write_numbers
from range_seg_ros.kernels.vectors import dot, length, minus, plus, scaled, unit, vector
from range_seg_ros.sensing.grid import CELL_PIXELS

NODE_FEATURES, _SEAM_FEATURES, _RELATION_FEATURES, FRAME_FEATURES = 49, 29, 36, 3
PAIR_FEATURES = 2 * NODE_FEATURES + _SEAM_FEATURES + _RELATION_FEATURES + FRAME_FEATURES

_MILLIMETRES = 0.004  # metres below which a height counts in proportion, and above in octaves
_FINE = 1e-3  # added to shares and angles before their logarithm is taken


@routine
def describe_nodes(graph: Graph, setting: Setting, columns: int) -> Features:
    """A row for each node, with zeros after its NODE_FEATURES."""
    features = np.zeros((len(graph.nodes), columns), np.float32)
    _describe_nodes(graph.nodes, setting, features)
    return features


@routine
def describe_pairs(graph: Graph, setting: Setting, chosen: Ints) -> Features:
    """A row for each chosen edge, with its larger node first."""
    features = np.empty((len(chosen), PAIR_FEATURES), np.float32)
    if len(chosen):
        described = describe_nodes(graph, setting, NODE_FEATURES)
        _describe_pairs(graph, setting, described, chosen, np.empty(1, NODE), features)
    return features


@helper
def octaves(length: float, unit: float) -> float:
    """A signed length as a logarithm that passes smoothly through 0."""
    return np.copysign(log2(1 + abs(length) / unit), length)


@helper
def perimeter_of(node: Record) -> float:
    return node.border.length + node.sums.void + node.sums.cut + 1


@helper
def frame_features(setting: Setting) -> tuple[float, ...]:
    return setting.growth, setting.grain, log2(setting.pitch)


@helper
def _noise_in_metres(node: Record) -> float:
    return np.sqrt(node.fit.noise / node.fit.moments.n) * node.centroid[2] ** 2


@helper
def _image_spread(node: Record) -> tuple[float, float, float]:
    """The covariance of a node's rays."""
    m = node.fit.moments
    x, y = m.x / m.n, m.y / m.n
    return m.xx / m.n - x * x + 1e-9, m.xy / m.n - x * y, m.yy / m.n - y * y + 1e-9


@helper
def _top(node: Record, setting: Setting) -> float:
    """About how far a node reaches above its centroid."""
    return 1.7 * np.sqrt(max(form(node.spread, setting.up, setting.up), 0.0))


@helper
def _convexity(node: Record) -> float:
    """Positive as far as a node's normals point away from its middle."""
    return trace(node.turning) / node.size


@helper
def _image_area(node: Record, setting: Setting) -> float:
    return node.sums.count * CELL_PIXELS * setting.pitch**2


@helper
def _as_patch(node: Record) -> tuple[float, ...]:
    patches, share = node.patches, 1 / max(node.patches.count, 1e-9)
    return (
        patches.count / node.sums.count,
        patches.panel / node.sums.count,
        squashed(patches.rise * share),
        squashed(patches.rise * np.sqrt(share) / 5),
        log2(patches.contrast * share + 0.1),
        patches.hue / (patches.contrast + 1e-9),
        squashed(patches.darker * share),
        log2(patches.usual * share + 0.1),
        log2(patches.pattern * share + 0.003),
    )


@kernel
def _describe_nodes(nodes: Records, setting: Setting, features: Features) -> None:
    for i in range(1, len(nodes)):
        node = nodes[i]
        sums, border, share = node.sums, node.border, 1 / node.sums.count
        centroid, normal, around = (
            vector(node.centroid),
            vector(node.mean_normal),
            perimeter_of(node),
        )
        xx, xy, yy = _image_spread(node)
        ellipse = np.sqrt(max(xx * yy - xy * xy, 1e-30))
        thickness = np.sqrt(max(form(node.spread, unit(normal), unit(normal)), 0.0))
        upright = _top(node, setting)
        height = height_above(setting, ground_under(setting, node), centroid)
        color = scaled(share, vector(sums.color))
        size = (
            log2(sums.count),
            log2(sums.count / setting.samples),
            log2(sums.area),
            log2(node.size),
            log2(centroid[2]),
            log2(ellipse / (xx + yy)),
            log2(_image_area(node, setting) / ellipse),
            log2(_image_area(node, setting) / hull_area(node.hull)),
            log2(around * around * share),
        )
        shape = (
            log2(thickness / node.size + _FINE),
            log2(node.plane_residual / node.fit.noise + 0.05),
            log2(sums.scatter * share + 0.05),
            log2(node.fit.grain / node.fit.noise + 0.01),
            log2(_noise_in_metres(node) / (setting.pitch * centroid[2])),
            log2(1 - length(normal) + _FINE),
            log2(node.crookedness + _FINE),
            octaves(_convexity(node), 0.03),
            -dot(unit(normal), unit(centroid)),
            sums.curved * share,
            log2(sums.facets),
        )
        outline = (
            border.hides / around,
            border.hidden / around,
            border.convex / around,
            border.concave / around,
            border.foot / around,
            border.contact / around,
            border.over_ground / around,
            sums.void / around,
            np.sqrt(sums.cut / around),
        )
        stance = (
            dot(normal, setting.up),
            octaves(height, _MILLIMETRES),
            octaves(height, _noise_in_metres(node)),
            octaves(height - upright, _MILLIMETRES),
            octaves(height + upright, _MILLIMETRES),
            upright / node.size,
            octaves(height_above(setting, 0, centroid), 5 * _MILLIMETRES),
            sums.thing * share,
            sums.whole * share,
        )
        looks = (
            log2(color[0] + color[1] + color[2] + 10),
            log2(max(sums.color_squares * share - dot(color, color), 0.0) + 10),
        )
        write_numbers(features[i], 0, size + shape + outline + stance + looks + _as_patch(node))


@kernel
def _describe_pairs(
    graph: Graph,
    setting: Setting,
    described: Features,
    chosen: Ints,
    spare: Records,
    features: Features,
) -> None:
    nodes, union = graph.nodes, spare[0]
    for case in range(chosen.size):
        edge, line = graph.edges[chosen[case]], features[case]
        swap = nodes[edge.first].sums.count < nodes[edge.second].sums.count
        i, j = (edge.second, edge.first) if swap else (edge.first, edge.second)
        for k in range(NODE_FEATURES):
            line[k], line[NODE_FEATURES + k] = described[i, k], described[j, k]
        clear_record(union.fit)
        clear_record(union.sums)
        for part in (i, j):
            add_record(union.fit, nodes[part].fit, 1.0)
            add_record(union.sums, nodes[part].sums, 1.0)
        derive_shape(union)
        for k in range(SIDES):
            union.hull[k] = max(nodes[i].hull[k], nodes[j].hull[k])
        end = write_numbers(line, 2 * NODE_FEATURES, frame_features(setting))
        end += _write_seam(edge, -1.0 if swap else 1.0, nodes[i], nodes[j], setting, line[end:])
        end += _write_outlines(edge.seam, nodes[i], nodes[j], union, setting, line[end:])
        _write_relation(nodes[i], nodes[j], union, setting, line[end:])


@subroutine
def _write_outlines(
    seam: Record, large: Record, small: Record, union: Record, setting: Setting, line: Floats
) -> int:
    area, hull = _image_area(small, setting), hull_area(union.hull)
    out, apart = hull_gaps(large.hull, small.hull)
    around = max(perimeter_of(large) + perimeter_of(small) - 2 * seam.length, 1.0)
    outlines = (
        log2(_image_area(union, setting) / hull),
        log2(max(hull - hull_area(large.hull), 0.0) / area + 0.1),
        squashed(out / np.sqrt(area)),
        squashed(apart / np.sqrt(area)),
        log2(around * around / union.sums.count),
        seam.length / np.sqrt(small.sums.count),
        seam.touching / (large.border.contact + seam.touching + 1),
        seam.touching / (small.border.contact + seam.touching + 1),
    )
    return write_numbers(line, 0, outlines)


@subroutine
def _write_seam(
    edge: Record, sign: float, large: Record, small: Record, setting: Setting, line: Floats
) -> int:
    seam, directed = edge.seam, edge.directed
    share = 1 / max(seam.length, 1.0)
    middle = scaled(share, vector(seam.point)) if seam.length else vector(small.centroid)
    extent = (
        log2(seam.length + 0.25),
        np.sqrt(seam.length / perimeter_of(large)),
        seam.length / perimeter_of(small),
        octaves(height_above(setting, ground_under(setting, large), middle), _MILLIMETRES),
    )
    kinds = (
        seam.holes * share,
        seam.gap * share,
        seam.marked * share,
        seam.stepped * share,
        seam.convex * share,
        seam.concave * share,
        seam.touching * share,
        seam.distance * share,
    )
    profile = (
        seam.step_size * share,
        seam.shape_step_size * share,
        seam.near_bend * share,
        seam.far_bend * share,
        seam.shape_bend * share,
        seam.shape_bend_size * share,
        seam.contrast * share,
        seam.color_edge * share,
    )
    order = (
        sign * directed.occlusion * share,
        sign * directed.step * share,
        sign * directed.shape_step * share,
        sign * directed.jump * share,
    )
    weight = 1 / (seam.bridged + 1e-9)
    bridges = (
        log2(1 + seam.bridged),
        seam.in_line * weight,
        seam.in_line / np.sqrt(small.sums.count),
        seam.screened * weight,
        seam.span * weight,
    )
    return write_numbers(line, 0, extent + kinds + profile + order + bridges)


@subroutine
def _write_relation(
    large: Record, small: Record, union: Record, setting: Setting, line: Floats
) -> None:
    a, b = vector(large.centroid), vector(small.centroid)
    apart, turn = minus(b, a), minus(vector(small.mean_normal), vector(large.mean_normal))
    distance, way, noise = length(apart), unit(apart), _noise_in_metres(small)
    m, n = large.sums.count, small.sums.count
    reach = form(large.spread, way, way) + 1e-8, form(small.spread, way, way) + 1e-8
    rise = dot(apart, setting.up)
    place = (
        log2(distance / (np.sqrt(abs(reach[0])) + np.sqrt(abs(reach[1]))) + 0.05),
        log2(distance / (large.size + small.size) + 0.05),
        log2(length(plus(apart, -rise, setting.up)) / large.size + 0.05),
        octaves(rise, large.size / 4),
        octaves(rise + _top(small, setting) - _top(large, setting), 0.002),
        log2(_image_distance(large, small) + 0.1),
        log2(_image_distance(small, large) + 0.1),
    )
    added = union.plane_residual - large.plane_residual - small.plane_residual
    planes = (
        log2(length(minus(plane_normal(large), plane_normal(small))) + 0.02),
        octaves(height_over(large, b), noise),
        octaves(height_over(small, a), noise),
        squashed(height_over(large, b) / small.size),
        squashed(height_over(small, a) / large.size),
        log2(max(added, 0.0) / small.fit.noise + 0.05),
    )
    crooked = (union.crookedness * (m + n) - large.crookedness * m - small.crookedness * n) / n
    curves = (
        length(turn),
        dot(turn, way),
        # How far each one's own curve would turn the normal over that distance.
        squashed(form(large.turning, way, way) / reach[0] * distance),
        squashed(form(small.turning, way, way) / reach[1] * distance),
        octaves(crooked, 0.003),
        log2(union.crookedness + _FINE),
        octaves(_convexity(union), 0.03),
        log2(union.size / large.size),
        log2(union.size**2 / union.sums.area),
        log2(1 - length(vector(union.mean_normal)) + _FINE),
        log2(union.plane_residual / union.fit.noise + 0.05),
    )
    write_numbers(line, 0, place + planes + curves + _color_relation(large, small))


@helper
def _image_distance(node: Record, other: Record) -> float:
    """From the middle of one node in the image to the other's, in deviations of the first."""
    (xx, xy, yy), m, o = _image_spread(node), node.fit.moments, other.fit.moments
    x, y = o.x / o.n - m.x / m.n, o.y / o.n - m.y / m.n
    return np.sqrt(abs((yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)))


@helper
def _color_relation(large: Record, small: Record) -> tuple[float, ...]:
    a = scaled(1 / large.sums.count, vector(large.sums.color))
    b = scaled(1 / small.sums.count, vector(small.sums.color))
    light = a[0] + a[1] + a[2] + 15, b[0] + b[1] + b[2] + 15
    # A shadow changes the light, but not the hue.
    hue = minus(scaled(1 / light[0], a), scaled(1 / light[1], b))
    variance = max(large.sums.color_squares / large.sums.count - dot(a, a), 0.0) + 100
    return (
        log2(length(minus(a, b)) + 3),
        log2(length(hue) + 0.01),
        log2(light[1] / light[0]),
        log2(length(minus(a, b)) / np.sqrt(variance) + 0.1),
    )
