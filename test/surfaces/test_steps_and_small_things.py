"""Parallel planes that must stay apart, and things only a few cells wide."""

import numpy as np
import pytest
from plain_scenes import noisy

from range_seg_ros import Camera, Pipeline

WIDE = Camera(425.0, 425.0, 423.5, 239.5)
USUAL = Camera(600.0, 600.0, 319.5, 239.5)


def rays(camera):
    v, u = np.indices((int(2 * camera.cy + 1), int(2 * camera.cx + 1)))
    return np.stack([(u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy, np.ones(u.shape)])


def blocks_seen(camera, height, pitch, blocks):
    """Depth, and each pixel's face: 3 * block + axis + 1. The world has y down and z ahead."""
    x, y, z = rays(camera)
    sine, cosine = np.sin(np.radians(pitch)), np.cos(np.radians(pitch))
    along = np.stack([x, y * cosine + z * sine, z * cosine - y * sine])
    depth, faces = np.full(x.shape, np.inf), np.zeros(x.shape, np.uint16)
    for i, block in enumerate(blocks):
        bounds = np.add(block, [0, height, 0])[..., None, None] / along
        entries, leaving = bounds.min(0), bounds.max(0).min(0)
        entry = entries.max(0)
        hit = (entry < leaving) & (entry > 0) & (entry < depth)
        depth[hit], faces[hit] = entry[hit], 3 * i + entries.argmax(0)[hit] + 1
    return depth, faces


def top_of(block):
    return 3 * block + 2


def commonest(labels, where, least_share=0.8):
    counts = np.bincount(labels[where])
    assert counts[1:].max() > least_share * counts.sum()
    return counts[1:].argmax() + 1


def in_stereo(depth, sigma):
    """With noise that is even in inverse depth, and nothing beyond 10 m."""
    return np.where(depth < 10, 1 / noisy(1 / depth, sigma), 0)


@pytest.mark.parametrize("sigma", [0.0005, 0.002, 0.004])
@pytest.mark.parametrize(("edge", "rise"), [(0.8, 0.12), (-0.3, -0.12), (1.5, 0.15)])
def test_a_pavement_stays_apart_from_its_road(edge, rise, sigma):
    blocks = [[(-30, 0, -1), (edge, 1, 30)], [(edge, -rise, -1), (30, 1, 30)]]
    depth, faces = blocks_seen(WIDE, 1.0, 15, blocks)
    result = Pipeline().process(in_stereo(depth, sigma), WIDE)
    offsets = {surface.label: surface.offset for surface in result.surfaces}
    road, pavement = (commonest(result.labels, (faces == top_of(i)) & (depth < 4)) for i in (0, 1))
    assert offsets[road] - offsets[pavement] == pytest.approx(rise, abs=0.015)


@pytest.mark.parametrize("sigma", [0.0005, 0.002])
@pytest.mark.parametrize(("rise", "pitch"), [(0.17, 25), (-0.17, 50)])
def test_each_tread_of_a_flight_of_stairs_is_a_surface(rise, pitch, sigma):
    start = 1.0 if rise > 0 else 0.2
    blocks = [[(-3, 0, -1), (3, 3, start)]]
    blocks += [
        [(-3, -rise * i, start + 0.28 * (i - 1)), (3, 3, start + 0.28 * i)] for i in range(1, 9)
    ]
    depth, faces = blocks_seen(WIDE, 1.3, pitch, blocks)
    labels = Pipeline().process(in_stereo(depth, sigma), WIDE).labels
    assert len({commonest(labels, faces == top_of(i)) for i in range(1, 6)}) == 5


@pytest.mark.parametrize("gap", [0.008, 0.009, 0.01, 0.02, 0.03])
def test_boxes_of_one_height_stay_apart_over_a_floor_without_depth(gap):
    corners = [(i * (0.15 + gap) - 0.25, j * (0.15 + gap) - 0.15) for i in range(3) for j in (0, 1)]
    blocks = [[(x, -0.1, z), (x + 0.15, 0, z + 0.15)] for x, z in corners]
    depth, faces = blocks_seen(USUAL, 1.0, 90, blocks)
    labels = Pipeline().process(noisy(np.where(faces % 3 == 2, depth, np.nan)), USUAL).labels
    assert len({commonest(labels, faces == top_of(i)) for i in range(6)}) == 6


@pytest.mark.parametrize(("side", "height"), [(0.03, 0.03), (0.1, 0.01)])
@pytest.mark.parametrize("focal", [600.0, 2400.0])
def test_a_small_or_low_thing_is_a_surface_for_a_quiet_camera(focal, side, height):
    camera = Camera(focal, focal, 319.5, 239.5)
    blocks = [[(-3, 0, -3), (3, 1, 3)], [(0.02, -height, 0.01), (0.02 + side, 0, 0.01 + side)]]
    depth, faces = blocks_seen(camera, 1.5, 90, blocks)
    labels = Pipeline().process(noisy(depth, 0.0002), camera).labels
    assert commonest(labels, faces == top_of(1)) != commonest(labels, faces == top_of(0))


@pytest.mark.parametrize("turn", [0, 20, 45, 80])
@pytest.mark.parametrize("radius", [0.008, 0.015, 0.03, 0.06])
def test_a_rod_is_a_cylinder_with_its_radius(radius, turn):
    x, y, _ = rays(USUAL)
    across = x * np.cos(np.radians(turn)) + y * np.sin(np.radians(turn)) - 0.013
    square = across**2 + 1
    discriminant = 0.6**2 - square * (0.6**2 - radius**2)
    depth = np.where(discriminant > 0, (0.6 - np.sqrt(abs(discriminant))) / square, 1.5)
    result = Pipeline().process(noisy(depth, 0.0005), USUAL)
    label = commonest(result.labels, discriminant > 0)
    (rod,) = (surface for surface in result.surfaces if surface.label == label)
    assert rod.kind == "cylinder"
    assert rod.radius == pytest.approx(radius, rel=0.15)
