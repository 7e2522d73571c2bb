"""Objects, their supports and their boxes, on rendered scenes."""

import numpy as np
import pytest
from block_scenes import block, in_world, look, table_with

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.evaluation.rendering.solids import (
    Part,
    Ring,
    Shell,
    placed,
)


@pytest.mark.parametrize("sensor", ["ideal", "structured", "tof"])
@pytest.mark.parametrize("kind", ["stack", "pair", "mug", "bowl", "book", "heptagon", "roll"])
def test_things_are_whole_and_apart_and_the_room_is_left_out(kind, sensor):
    sample, result, found = look(tabletop(3, [kind], distance=0.8), sensor)
    assert len(found) == (2 if kind in ("stack", "pair") else 1)
    assert (sample.objects[result.objects > 0] > 0).mean() > 0.9


def test_a_bin_is_left_out():
    sample, result, _ = look(tabletop(2, ["box", "can"], in_bin=True, elevation=55))
    assert (sample.objects[result.objects > 0] > 0).mean() > 0.9


def test_a_box_cut_in_two_by_a_nearer_one_is_one_object():
    look(table_with(block(1, 0.25, 0.04, 0.08, y=0.1), block(2, 0.06, 0.04, 0.25, y=-0.05)))


def test_a_ball_in_a_bowl_stays_apart():
    bowl = [Shell("sphere", r, 0, 0.1, middle=0.1) for r in (0.1, 0.095)] + [Ring(0.1, 0.1, 0.095)]
    ball = Part(Shell("sphere", 0.04, 0, 0.08, middle=0.04), placed(z=0.005), 2)
    look(table_with(*(Part(solid, placed(), 1) for solid in bowl), ball, elevation=65))


def test_the_list_describes_the_image():
    sample = render(tabletop(4, cluttered=True))
    result = Pipeline().process(sample.depth, sample.camera)
    things = result.object_list
    assert len(things) > 8
    assert sorted(thing.label for thing in things) == list(np.unique(result.objects)[1:])
    assert [t.pixels for t in things] == sorted((t.pixels for t in things), reverse=True)
    for thing in things:
        mask = result.objects == thing.label
        assert np.array_equal(mask, np.isin(result.labels, thing.surfaces))
        assert thing.pixels == mask.sum()
        assert thing.support not in thing.surfaces
        assert np.allclose(thing.rotation.T @ thing.rotation, np.eye(3), atol=1e-6)
        assert np.linalg.det(thing.rotation) > 0
        local = (result.points[mask] - thing.center) @ thing.rotation
        assert (np.abs(local) < thing.size / 2 + 0.01).all(1).mean() > 0.9


@pytest.mark.parametrize("elevation", [40, 88])
def test_stacked_boxes_have_their_supports_and_sizes(elevation):
    lower, upper = block(1, 0.24, 0.16, 0.06, turn=0.5), block(2, 0.1, 0.06, 0.09, z=0.06, turn=1)
    scene = table_with(lower, upper, elevation=elevation)
    _, result, found = look(scene)
    assert found[1].support == result.surfaces[0].label
    assert found[2].support in found[1].surfaces
    for label, size, middle, turn in (
        (1, (0.24, 0.16, 0.06), 0.03, 0.5),
        (2, (0.1, 0.06, 0.09), 0.105, 1),
    ):
        center, axes = in_world(scene, found[label])
        assert found[label].size == pytest.approx(size, abs=0.01)
        assert center == pytest.approx([0, 0, middle], abs=0.005)
        assert np.abs(axes.T @ placed(turn=turn)[:3, :3]) == pytest.approx(np.eye(3), abs=0.06)
        assert axes[2, 2] > 0


def test_a_balls_box_takes_in_its_hidden_side():
    scene = table_with(Part(Shell("sphere", 0.06, 0, 0.12, middle=0.06), placed(), 1), elevation=20)
    ball = look(scene)[2][1]
    assert ball.size == pytest.approx([0.12] * 3, abs=0.012)
    assert in_world(scene, ball)[0] == pytest.approx([0, 0, 0.06], abs=0.005)


def test_a_leaning_box_has_a_leaning_box():
    thing = look(table_with(block(1, 0.2, 0.14, 0.05, z=0.035, turn=0.4, tilt=0.5)))[2][1]
    assert sorted(thing.size) == pytest.approx([0.05, 0.14, 0.2], abs=0.012)


@pytest.mark.parametrize("depth", [0, 1000])
def test_an_empty_frame_or_a_bare_wall_has_no_objects(depth):
    result = Pipeline().process(np.full((120, 160), depth, np.uint16), Camera(500, 500, 80, 60))
    assert not result.objects.any()
    assert result.object_list == []
