"""Objects keep their ids and boxes, and never hand them to something else."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from block_scenes import block, in_world, matched, table_with

from range_seg_ros import Pipeline
from range_seg_ros.evaluation.everyday.streams import belt, wrist
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.evaluation.rendering.solids import Part, Ring, Shell, placed
from range_seg_ros.evaluation.scorecard import evaluate

SIZE = (480, 360)
LEFT, RIGHT = block(1, 0.1, 0.07, 0.1, x=-0.2, turn=0.3), block(2, 0.08, 0.08, 0.06, x=0.2, turn=1)
CAN = [Part(solid, placed(), 3) for solid in (Shell("cylinder", 0.035, 0, 0.12), Ring(0.12, 0.035))]


def frame(number, *parts):
    return render(replace(table_with(*parts), seed=number), size=SIZE)


def objects_in(pipeline, sample, **given):
    return matched(sample, pipeline.process(sample.depth, sample.camera, **given), 0.8)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("carton", [(0.14, 0.1, 0.16), (0.09, 0.07, 0.12)])
def test_ids_outlast_an_arm_and_a_swapped_thing_gets_its_own(carton, masked):
    pipeline = Pipeline()
    for number in range(3):
        before = objects_in(pipeline, frame(number, LEFT, RIGHT, *CAN), stamp=number / 30)
    scenes = frame(3, LEFT, RIGHT, *CAN), frame(4, LEFT, RIGHT, block(3, *carton, turn=0.5))
    v, u = np.indices(scenes[0].depth.shape)
    for step in range(31):  # an arm comes in from the left, covers all, and leaves
        arm, scene = u < 45 * min(step, 30 - step), scenes[step > 15]
        depth = np.where(arm, 350 + (v - 180) ** 2 // 500 + u // 20, scene.depth)
        pipeline.process(depth, scene.camera, stamp=0.1 + step / 10, mask=arm if masked else None)
    after = objects_in(pipeline, scenes[1], stamp=3.2)
    assert [after[k].label for k in (1, 2)] == [before[k].label for k in (1, 2)]
    assert after[3].label not in {thing.label for thing in before.values()}
    assert after[1].age == pytest.approx(3.2)
    assert after[3].age < 1.5


@pytest.mark.parametrize("speed", [0.1, 0.5])
def test_a_thing_on_a_belt_keeps_its_id_and_its_box_keeps_up(speed):
    pipeline, labels = Pipeline(), set()
    for number in range(14):
        x = -0.12 + speed * number / 30
        moving = block(1, 0.1, 0.07, 0.06, x=x, y=-0.1, turn=0.3)
        thing = objects_in(pipeline, frame(number, moving, block(2, 0.1, 0.1, 0.1, y=0.2)))[1]
        labels.add(thing.label)
        assert in_world(table_with(), thing)[0] == pytest.approx([x, -0.1, 0.03], abs=0.015)
    assert len(labels) == 1


@pytest.mark.parametrize(
    ("stream", "seed", "frames"),
    [
        pytest.param(belt, 6101, 10, id="a thing leaves the image"),
        pytest.param(belt, 6103, 21, id="a thing comes into the image"),
        pytest.param(belt, 7102, 12, id="the noise lies near the limit for halving"),
        pytest.param(wrist, 6101, 22, id="a thing is in doubt for a while"),
    ],
)
def test_each_thing_has_one_id_on_the_hard_sensor(stream, seed, frames):
    assert evaluate(islice(stream(seed), frames))["ids_per_object"] == 1


def test_the_boxes_of_still_things_settle_and_keep_their_axes():
    pipeline = Pipeline()
    seen = [objects_in(pipeline, frame(number, LEFT, RIGHT, *CAN)) for number in range(16)]
    for true in (1, 2, 3):
        assert len({things[true].label for things in seen}) == 1
        for name, tolerance in (("center", 0.002), ("size", 0.003), ("rotation", 0.05)):
            values = [getattr(things[true], name) for things in seen[4:]]
            assert np.ptp(values, axis=0).max() < tolerance, name


def test_what_is_put_down_or_taken_away_shows_at_once():
    pipeline, flat = Pipeline(), block(3, 0.15, 0.1, 0.02)
    for number in range(14):
        parts = (LEFT, RIGHT, flat) if 5 < number < 11 else (LEFT, RIGHT)
        sample = frame(number, *parts)
        result = pipeline.process(sample.depth, sample.camera)
        assert len(result.object_list) == len(matched(sample, result, 0.8)) == len(parts)


def test_a_thing_comes_back_into_view_under_its_id():
    scene, pipeline = tabletop(6, ["box", "can", "wedge"], distance=0.8), Pipeline()
    away = replace(scene, elevation=-30)  # under the table
    first, last = render(scene, size=SIZE), render(scene, size=SIZE, angle=25)
    before = objects_in(pipeline, first, pose=scene.pose(), stamp=0)
    pipeline.process(render(away, size=SIZE).depth, first.camera, pose=away.pose(), stamp=2)
    after = objects_in(pipeline, last, pose=scene.pose(25), stamp=4)
    assert {k: t.label for k, t in after.items()} == {k: t.label for k, t in before.items()}


def test_a_stamp_that_goes_backwards_starts_the_stream_again():
    pipeline, sample = Pipeline(), frame(0, LEFT, RIGHT)
    ages = [objects_in(pipeline, sample, stamp=stamp)[1].age for stamp in (5, 6, 1)]
    assert ages == [0, 1, 0]


@pytest.mark.parametrize("sensor", ["structured", "stereo", "tof"])
def test_a_plate_that_hardly_stands_out_of_the_noise_is_found_within_five_frames(sensor):
    carton, plate, pipeline = (
        block(2, 0.1, 0.08, 0.1, x=-0.2),
        block(1, 0.15, 0.12, 0.005),
        Pipeline(),
    )
    for seed in range(11):
        scene = table_with(carton, plate) if seed >= 6 else table_with(carton)
        sample = render(replace(scene, seed=seed), sensor)
        result = pipeline.process(sample.depth, sample.camera)
    assert (result.objects[sample.objects == 1] > 0).mean() > 0.8
