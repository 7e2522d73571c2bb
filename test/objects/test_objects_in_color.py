"""What colour adds, and that a useless picture does no harm."""

import numpy as np
import pytest
from block_scenes import block, from_above, matched, table_with

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.everyday import everyday
from range_seg_ros.evaluation.object_scores import found_whole, match_objects
from range_seg_ros.evaluation.rendering import render
from range_seg_ros.evaluation.scorecard import evaluate

CAMERA = Camera(570, 570, 319.5, 239.5)


def grainy(color):
    noise = np.random.default_rng(1).normal(0, 3, color.shape)
    return (color + noise).clip(0, 255).astype(np.uint8)


def test_things_too_flat_for_depth_are_found_by_their_colour():
    tops = [
        (-0.2, 0, 0.13, 0.016, 0.003),
        (0.15, 0.1, 0.018, 0.14, 0.003),
        (0, -0.2, 0.1, 0.1, 0.1),
    ]
    depth, truth = from_above(CAMERA, 1.0, tops, 0.003)
    color = grainy(np.array([(200, 170, 140), (20, 40, 160), (190, 20, 20), (30, 150, 40)])[truth])
    assert len(Pipeline().process(depth, CAMERA).object_list) == 1
    result = Pipeline().process(depth, CAMERA, color=color)
    assert len(result.object_list) == 3
    assert np.mean((result.objects > 0) == (truth > 0)) > 0.997


def dark_scene(shift=0.0, shade=15):
    """A thing that returns no depth, beside a cube."""
    tops = [(shift - 0.15, 0.05, 0.12, 0.05, 0.002), (shift + 0.1, -0.2, 0.1, 0.1, 0.1)]
    depth, truth = from_above(CAMERA, 1.0, tops, 0.002)
    color = np.array([(200, 170, 140), shade * np.ones(3), (30, 150, 40)])[truth]
    return depth * (truth != 1), grainy(color), truth == 1


def test_a_thing_too_dark_for_depth_is_found_and_keeps_its_id():
    pipeline, labels = Pipeline(), set()
    for number in range(7):
        depth, color, dark = dark_scene(-0.002 * number)
        pose = np.diag([1.0, -1, -1, 1])
        pose[:3, 3] = 0.002 * number, 0, 1
        result = pipeline.process(depth, CAMERA, color=color, pose=pose)
        (thing,) = (t for t in result.object_list if t.label == np.median(result.objects[dark]))
        found = result.objects == thing.label
        assert (found & dark).sum() > 0.9 * (found | dark).sum()
        assert thing.pixels == found.sum()
        assert thing.size[:2] == pytest.approx([0.12, 0.05], abs=0.01)
        assert not result.labels[dark].any()
        labels.add(thing.label)
    assert len(labels) == 1


def test_glare_and_a_masked_arm_are_no_things():
    depth, color, dark = dark_scene()
    assert len(Pipeline().process(depth, CAMERA, color=color, mask=dark).object_list) == 1
    assert len(Pipeline().process(depth, CAMERA, color=dark_scene(shade=255)[1]).object_list) == 1


def test_a_coloured_thing_that_returns_no_depth_is_found():
    depth, color, thing = dark_scene()
    color[thing] = 90, 170, 250
    found = Pipeline().process(depth, CAMERA, color=color).objects
    assert (found[thing] > 0).mean() > 0.9


def test_a_picture_is_used_though_its_only_outline_is_straight():
    depth, truth = from_above(CAMERA, 1.0, [(-0.2, 0, 0.13, 0.016, 0.003)], 0.003)
    color = np.array([(200, 170, 140), (20, 40, 160)])[truth]
    depth[:, 500:], color[:, 500:] = depth[:, 500:] + 0.7, 90  # the table's edge
    assert (Pipeline().process(depth, CAMERA, color=grainy(color)).objects[truth > 0]).mean() > 0.9


def test_flush_cartons_are_parted_by_the_dark_gaps_between_them():
    tops = [(0.3 * x, 0.2 * y, 0.3, 0.2, 0.25) for x in (-1, 0, 1) for y in (-0.5, 0.5)]
    depth, truth = from_above(CAMERA, 1.8, tops, 0.002)
    color = np.where(truth[..., None] > 0, (170, 135, 95), (120, 120, 125))
    color[(np.roll(truth, 1, 0) != truth) | (np.roll(truth, 1, 1) != truth)] = (70, 55, 40)
    assert len(Pipeline().process(depth, CAMERA).object_list) == 1
    result = Pipeline().process(depth, CAMERA, color=grainy(color))
    assert len(found_whole(match_objects(truth, result.objects, depth > 0))) == 6


def test_print_and_a_patterned_table_split_and_invent_nothing():
    sample = render(table_with(block(1, 0.26, 0.1, 0.22, turn=0.2)))
    v, u = np.indices(sample.depth.shape)
    cloth = np.where(((u // 30 + v // 30) % 2)[..., None], (200, 40, 40), (235, 235, 230))
    label = np.where((np.hypot(u - 320, v - 170) < 35)[..., None], (250, 220, 30), (20, 60, 170))
    color = grainy(np.where(sample.objects[..., None] > 0, label, cloth))
    result = Pipeline().process(sample.depth, sample.camera, color=color)
    assert len(result.object_list) == len(matched(sample, result, 0.95)) == 1


@pytest.mark.parametrize("seed", range(5000, 5004))
def test_a_black_or_misplaced_picture_is_left_out(seed):
    sample = everyday(seed, "clutter", "industrial")
    plain = Pipeline().process(sample.depth, sample.camera).objects
    for color in (0 * sample.color, np.roll(sample.color, (90, 140), (0, 1))):
        assert np.array_equal(
            Pipeline().process(sample.depth, sample.camera, color=color).objects, plain
        )


def test_colour_finds_more_of_a_desk():
    samples = [everyday(seed, "desk") for seed in range(5000, 5016)]
    plain, colored = (evaluate(samples, color=color, separately=True) for color in (False, True))
    assert colored["whole"] > plain["whole"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"color": np.zeros((240, 320, 3), np.uint8)}, "register it to the depth"),
        ({"color": np.zeros((480, 640, 3))}, "uint8 RGB"),
        ({"mask": np.zeros((240, 320), bool)}, "for each depth pixel"),
        ({"pose": np.eye(3)}, "4x4"),
        ({"pose": np.diag([1000, 1000, 1000, 1])}, "a rotation and a translation"),
        ({"pose": np.eye(4) + np.eye(4, k=-3)}, "last column"),
        ({"stamp": np.nan}, "seconds"),
    ],
)
def test_unusable_extras_are_refused_with_their_cause(given, cause):
    pipeline, depth = Pipeline(), np.full((480, 640), 1000, np.uint16)
    with pytest.raises(ValueError, match=cause):
        pipeline.process(depth, CAMERA, **given)
    assert len(pipeline.process(depth, CAMERA).surfaces) == 1
