"""Outlines of planes."""

import numpy as np
import pytest
from scipy import ndimage

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.scene.contours import trace_borders
from range_seg_ros.scene.outlines import plane_outlines
from range_seg_ros.scene.runs import label_runs
from range_seg_ros.sensing.rays import pixel_rays
from range_seg_ros.surfaces.table import ROW

CAMERA = Camera(300, 300, 159.5, 119.5)


def signed_area(polygon, normal):
    return np.cross(polygon, np.roll(polygon, -1, axis=0)).sum(0) @ normal / 2


def box_before_wall():
    depth = np.full((240, 320), 2.0)
    depth[60:140, 80:200] = 1.2
    return depth + np.random.default_rng(0).normal(0, 0.001, depth.shape)


def test_a_box_has_four_corners_and_leaves_a_hole_in_the_wall():
    depth = box_before_wall()
    depth[200:203, 30:33] = 0  # a dropout is no hole
    wall, box = Pipeline().process(depth, CAMERA).surfaces
    corners = np.array([(x / 300, y / 300, 1) for x in (-80, 40) for y in (-60, 20)])
    (hole,) = wall.outline.holes
    for polygon, z in ((box.outline.exterior, 1.2), (hole, 2.0)):
        assert len(polygon) == 4
        assert np.linalg.norm(polygon[:, None] - z * corners, axis=2).min(0).max() < 0.002
    assert box.outline.holes == []
    assert signed_area(box.outline.exterior, box.normal) == pytest.approx(0.48 * 0.32, rel=0.01)
    assert signed_area(hole, wall.normal) < 0


@pytest.mark.parametrize("sensor", ["structured", "tof"])
def test_outlines_lie_on_their_planes_and_enclose_their_areas(sensor):
    sample = render(tabletop(1, ["box", "ball", "wedge"]), sensor)
    surfaces = Pipeline().process(sample.depth, sample.camera).surfaces
    assert {surface.outline is None for surface in surfaces} == {True, False}
    for surface in surfaces:
        assert (surface.outline is not None) == (surface.kind == "plane")
        if surface.outline and surface.pixels > 3000:
            loops = [surface.outline.exterior, *surface.outline.holes]
            assert np.abs(np.vstack(loops) @ surface.normal + surface.offset).max() < 1e-5
            area = sum(signed_area(loop, surface.normal) for loop in loops)
            assert area == pytest.approx(surface.area, rel=0.08)
            assert len(loops[0]) < 120


@pytest.mark.parametrize("seed", range(60))
def test_every_piece_of_a_random_map_has_one_loop_with_its_area(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 80 if seed % 2 else 5, 2)
    labels = rng.integers(0, 4, shape).astype(np.uint16).repeat(1 + seed % 3, axis=1)
    runs = label_runs(labels, np.arange(1, 4, dtype=np.uint16))
    corners, loops = trace_borders(runs, np.array([0, 1, 1, 1], np.uint8))
    assert (loops["end"] - loops["start"] >= 3).all()
    corners = np.transpose(corners)[: loops["end"].max(initial=0)]
    assert ((corners >= 0) & (corners <= labels.shape[::-1])).all()
    for label in (1, 2, 3):
        pieces, count = ndimage.label(labels == label, np.ones((3, 3)))
        areas = [ndimage.binary_fill_holes(pieces == n + 1).sum() for n in range(count)]
        outer = loops[(loops["surface"] == label) & (loops["area"] > 0)]
        assert sorted(outer["area"]) == sorted(areas)


def test_a_hole_in_a_detached_piece_is_not_the_outlines():
    labels = np.zeros((240, 320), np.uint16)
    labels[10:200, 10:150] = labels[10:100, 200:300] = 7
    labels[50:70, 50:70] = labels[40:60, 240:260] = 0
    plane = np.zeros(1, ROW)
    plane["label"], plane["normal"], plane["offset"] = 7, (0, 0, -1), 1
    runs = label_runs(labels, plane["label"].copy())
    (hole,) = plane_outlines(runs, plane, pixel_rays(CAMERA, labels.shape))[7].holes
    assert hole.mean(0) == pytest.approx([-100 / 300, -60 / 300, 1])
