"""The picture moves objects' outlines where the depth is coarser than it is."""

import numpy as np
import pytest

from range_seg_ros import Camera, Config, Pipeline
from range_seg_ros.color.outlines import place_outlines
from range_seg_ros.sensing.observation import read_depth
from range_seg_ros.sensing.resolution import Reduction
from range_seg_ros.surfaces.view import view_of

CAMERA = Camera(570, 570, 319.5, 239.5)
V, U = np.indices((480, 640))
BOX, FAT = ((abs(U - 319.5) < 50 + more) & (abs(V - 239.5) < 40 + more) for more in (0, 4))
NOISE = np.random.default_rng(0).normal(0, 0.001, (240, 320)).repeat(2, 0).repeat(2, 1)


def green(mask):
    return np.where(mask[..., None], (30, 150, 40), (200, 170, 140)).astype(np.uint8)


def placed(depth, color, objects, reduction):
    view = view_of(read_depth(depth, CAMERA, Config()), reduction)
    objects = objects.astype(np.uint16)
    place_outlines(view, color, objects, int(objects.max()) + 1)
    return objects


def test_an_outline_that_the_camera_has_fattened_is_trimmed():
    depth, grain = 1 - 0.08 * FAT + NOISE, np.random.default_rng(1).integers(20, size=(480, 640, 3))
    assert np.array_equal(Pipeline().process(depth, CAMERA).objects > 0, FAT)
    result = Pipeline().process(depth, CAMERA, color=green(BOX) + grain.astype(np.uint8))
    assert np.array_equal(result.objects > 0, BOX)
    assert [thing.pixels for thing in result.object_list] == [BOX.sum()]


@pytest.mark.parametrize(("height", "expected"), [(0.005, FAT), (0.08, BOX)])
def test_an_object_grows_over_its_colour_only_at_its_own_depth(height, expected):
    found = placed(1 - height * BOX, green(FAT), BOX, Reduction(2))
    assert np.array_equal(found[210:270], expected[210:270])


@pytest.mark.parametrize("seed", range(40))
def test_no_object_vanishes_and_none_grows_where_there_is_no_depth(seed):
    random = np.random.default_rng(seed)
    factor, side = random.integers(2, 5), random.integers(2, 9)
    reduction = Reduction(int(factor), *random.integers(factor, size=2).tolist())
    coarse = random.integers(12, size=random.integers(4, 12, 2)) * (random.random() < 0.9)
    objects = coarse.repeat(factor * side, 0).repeat(factor * side, 1)
    depth = random.uniform(1, 1.05, objects.shape) * (random.random(objects.shape) < 0.9)
    objects *= depth > 0
    color = random.integers(256, size=(*depth.shape, 3), dtype=np.uint8)
    after = placed(depth, color, objects, reduction)
    assert set(np.unique(after)) == set(np.unique(objects))
    assert not after[depth == 0].any()
