"""A node's sums over its samples, and the shape that follows from them."""

import numpy as np

from range_seg_ros.graph.hulls import add_ray
from range_seg_ros.graph.records import NODE, Graph
from range_seg_ros.graph.samples import MIDDLE, Samples
from range_seg_ros.kernels.arrays import Bytes, ColorImage, Doubles, Ints, Record, Records
from range_seg_ros.kernels.compiled import (
    double,
    helper,
    kernel,
    routine,
    signed,
    single,
    subroutine,
)
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.records import add_record, clear_record, write_numbers, zeroed
from range_seg_ros.kernels.solvers import fit_plane
from range_seg_ros.kernels.vectors import Vector, cross, dot, length, scaled, store, vector
from range_seg_ros.sensing.grid import CELL_PIXELS, Grid, corner_of, footprint
from range_seg_ros.surfaces.regions import size_of, steepness_of

_LEAST_FACING = 0.15  # cosine; caps the area of a pixel on a silhouette
_UNSAMPLED = 0.25  # the weight of the one sample made up for a facet that lies between all cells
_FLATNESS = 0.01  # share of a node's variance added along each axis, so that a plane has a volume


@routine
def sum_nodes(grid: Grid, samples: Samples, table: Records, color: ColorImage) -> Records:
    """A node for each facet in the table. `color` is empty if there is none."""
    nodes, size = zeroed(len(table), NODE), grid.x.size
    _sum(grid, samples, table, color, (cleared_flags(size), np.empty(size, np.int32)), nodes)
    return nodes


@helper
def form(matrix: Doubles, a: Vector, b: Vector) -> float:
    """a . matrix . b"""
    return dot(a, (dot(row(matrix, 0), b), dot(row(matrix, 1), b), dot(row(matrix, 2), b)))


@helper
def row(matrix: Doubles, i: int) -> Vector:
    return matrix[3 * i], matrix[3 * i + 1], matrix[3 * i + 2]


@helper
def trace(matrix: Doubles) -> float:
    return matrix[0] + matrix[4] + matrix[8]


@helper
def height_over(node: Record, point: Vector) -> float:
    """How far a point lies in front of a node's plane, in metres."""
    return (1 - dot(vector(node.plane), point)) / (length(vector(node.plane)) + 1e-30)


@helper
def plane_normal(node: Record) -> Vector:
    return scaled(-1 / (length(vector(node.plane)) + 1e-30), vector(node.plane))


@subroutine
def derive_shape(node: Record) -> None:
    """Work out all that follows from a node's sums."""
    sums, share = node.sums, 1 / node.sums.count
    centroid, normal = scaled(share, vector(sums.point)), scaled(share, vector(sums.normal))
    store(node.centroid, centroid)
    store(node.mean_normal, normal)
    a, b, c, node.plane_residual = fit_plane(node.fit.moments)
    store(node.plane, (a, b, c))
    for i in range(3):
        for j in range(3):
            k = 3 * i + j
            node.spread[k] = share * sums.point_point[k] - node.centroid[i] * node.centroid[j]
            node.turning[k] = share * sums.normal_point[k] - node.mean_normal[i] * node.centroid[j]
    # A cell is a patch, not a point.
    variance = max(trace(node.spread), 0.0) + share * sums.area / 6
    node.size = np.sqrt(variance)
    # On a sphere or a cylinder the normal is a linear function of the point; across a crease not.
    m, ridge = node.spread, _FLATNESS * variance
    x, y, z = (m[0] + ridge, m[1], m[2]), (m[3], m[4] + ridge, m[5]), (m[6], m[7], m[8] + ridge)
    inverse, explained = (cross(y, z), cross(z, x), cross(x, y)), 0.0
    for i in range(3):
        t = row(node.turning, i)
        explained += dot(t, (dot(inverse[0], t), dot(inverse[1], t), dot(inverse[2], t)))
    left = 1 - dot(normal, normal) - explained / (dot(x, inverse[0]) + 1e-300)
    node.crookedness = left if left > 0 else 0.0


@kernel
def derive(graph: Graph) -> None:
    """Complete a graph that is being made, from its nodes' sums and its edges."""
    nodes, edges = graph
    for i in range(1, len(nodes)):
        derive_shape(nodes[i])
        clear_record(nodes[i].border)
    for edge in edges:
        seam = edge.seam
        for end, other, sign in ((edge.first, edge.second, 1.0), (edge.second, edge.first, -1.0)):
            border, thing = nodes[end].border, nodes[other].sums.thing / nodes[other].sums.count
            hides = (seam.stepped + sign * edge.directed.occlusion) / 2
            border.length += seam.length
            border.hides += hides
            border.hidden += seam.stepped - hides
            border.convex += seam.convex
            border.concave += seam.concave
            border.foot += seam.touching * (1 - thing)
            border.contact += seam.touching * thing
            border.over_ground += hides * (1 - thing)


@kernel
def _sum(
    grid: Grid,
    samples: Samples,
    table: Records,
    color: ColorImage,
    memory: tuple[Bytes, Ints],
    nodes: Records,
) -> None:
    (flags, starts), run_sums = memory, nodes[0].sums
    for cell in range(grid.first, grid.end):
        flags[cell] = samples.facet[cell] != samples.facet[cell - 1]
    for run in range(list_flagged(flags, signed(0), starts, signed(0)) - 1):
        start, end = signed(starts[run]), signed(starts[run + 1])
        if samples.facet[start]:
            _sum_run(grid, samples, start, end, run_sums)
            if color.size:
                _sum_colors(grid, color, start, end, run_sums)
            node = nodes[samples.facet[start]]
            add_record(node.sums, run_sums, 1.0)
            for cell in (start, end - 1):
                add_ray(node.hull, grid.x[cell] * 1.0, grid.y[cell] * 1.0, MIDDLE * grid.pitch)
    clear_record(run_sums)
    for i in range(1, len(table)):
        region, sums = table[i], nodes[i].sums
        add_record(nodes[i].fit, region.sums, 1.0)
        if sums.count == 0:
            _make_up_sample(region, grid.pitch, sums)
            x, y, z = vector(sums.point)
            add_ray(nodes[i].hull, x / z, y / z, grid.pitch)
        sums.facets, sums.scatter = 1, sums.count * region.scatter
        sums.curved = sums.count * region.curved


@helper
def _sum_run(grid: Grid, samples: Samples, start: int, end: int, sums: Record) -> None:
    area = cone = nx = ny = nz = single(0)
    x = y = z = xx = xy = xz = yy = yz = zz = 0.0
    for cell in range(start, end):
        depth = single(1) / samples.inverse[cell]
        px, py, pz = double(grid.x[cell] * depth), double(grid.y[cell] * depth), double(depth)
        x, y, z, xx, xy, xz = x + px, y + py, z + pz, xx + px * px, xy + px * py, xz + px * pz
        yy, yz, zz = yy + py * py, yz + py * pz, zz + pz * pz
    ax = ay = az = bx = by = bz = cx = cy = cz = single(0)
    for cell in range(start, end):
        depth, rx, ry = single(1) / samples.inverse[cell], grid.x[cell], grid.y[cell]
        a, b, c = samples.x[cell], samples.y[cell], samples.z[cell]
        covered = depth * depth * footprint(grid, cell)
        area += covered / max(abs(a * rx + b * ry + c), single(_LEAST_FACING))
        cone, nx, ny, nz = cone + covered * depth, nx + a, ny + b, nz + c
        a, b, c = a * depth, b * depth, c * depth
        ax, ay, az, bx, by, bz = ax + a * rx, ay + a * ry, az + a, bx + b * rx, by + b * ry, bz + b
        cx, cy, cz = cx + c * rx, cy + c * ry, cz + c
    sums.count, sums.area, sums.cone = end - start, CELL_PIXELS * area, CELL_PIXELS * cone
    write_numbers(sums.point, 0, (x, y, z))
    write_numbers(sums.normal, 0, (nx, ny, nz))
    write_numbers(sums.point_point, 0, (xx, xy, xz, xy, yy, yz, xz, yz, zz))
    write_numbers(sums.normal_point, 0, (ax, ay, az, bx, by, bz, cx, cy, cz))


@helper
def _sum_colors(grid: Grid, color: ColorImage, start: int, end: int, sums: Record) -> None:
    top, left = corner_of(grid, start)
    red = green = blue = squares = 0
    for i in range(end - start):
        pixel = color[top + MIDDLE, left + MIDDLE + 2 * MIDDLE * i]
        r, g, b = signed(pixel[0]), signed(pixel[1]), signed(pixel[2])
        red, green, blue, squares = red + r, green + g, blue + b, squares + r * r + g * g + b * b
    write_numbers(sums.color, 0, (red, green, blue))
    sums.color_squares = squares


@helper
def _make_up_sample(region: Record, pitch: float, sums: Record) -> None:
    m = region.sums.moments
    z = size_of(region) / m.w
    store(sums.point, scaled(_UNSAMPLED * z, (m.x / m.n, m.y / m.n, 1.0)))
    store(sums.normal, scaled(-_UNSAMPLED / steepness_of(region), (region.a, region.b, region.c)))
    sums.count, sums.cone = _UNSAMPLED, _UNSAMPLED * CELL_PIXELS * pitch**2 * z**3
    sums.area = sums.cone * steepness_of(region)
    for i in range(3):
        for j in range(3):
            sums.point_point[3 * i + j] = sums.point[i] * sums.point[j] / _UNSAMPLED
            sums.normal_point[3 * i + j] = sums.normal[i] * sums.point[j] / _UNSAMPLED
