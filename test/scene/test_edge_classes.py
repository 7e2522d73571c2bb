import numpy as np
import pytest
from made_inputs import BOX, INTRINSICS, box_metres
from scipy.ndimage import binary_dilation, binary_erosion, maximum_filter

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.rendering import SENSORS, render, tabletop
from range_seg_ros.scene.edges import Edge

Y, X = (np.indices((240, 320)) - np.array([119.5, 159.5])[:, None, None]) / 300
NOISE = np.random.default_rng(0).normal(0, 0.001, X.shape)


def edges_of(depth):
    return Pipeline().process(depth, Camera(*INTRINSICS)).edges


def region(where):
    mask = np.zeros(X.shape, bool)
    mask[where] = True
    return mask


def around(mask):
    return binary_dilation(mask) & ~mask


def test_both_sides_of_a_step_and_the_rim_of_a_hole():
    box, hole = region(BOX), region(np.s_[180:200, 30:50])
    expected = np.zeros(X.shape, np.uint8)
    expected[box & ~binary_erosion(box)] = Edge.OCCLUDING
    expected[around(box)] = Edge.OCCLUDED
    expected[around(hole)] = Edge.MISSING
    edges = edges_of(np.where(hole, 0, box_metres()))
    assert edges.dtype == np.uint8
    assert np.array_equal(edges, expected)


def test_the_occluded_side_lies_beyond_a_shadow():
    edges = edges_of(np.where(region(np.s_[60:140, 70:80]), 0, box_metres()))
    assert (edges[60:140, 80] == Edge.OCCLUDING).all()
    assert (edges[60:140, 70:80] == Edge.NONE).all()
    assert (edges[60:140, 69] == Edge.OCCLUDED).all()


@pytest.mark.parametrize("across", [X, Y, X + Y, X - 0.4 * Y - 0.2], ids=["x", "y", "xy", "aside"])
@pytest.mark.parametrize(("bend", "kind"), [(-0.6, Edge.CONVEX), (0.6, Edge.CONCAVE)])
def test_ridges_and_valleys(across, bend, kind):
    edges = edges_of(1.2 / (1 + bend * abs(across)) + NOISE)
    assert set(np.unique(edges)) == {Edge.NONE, kind}
    assert abs(across[edges == kind]).max() < 4 / 300
    assert 230 <= (edges == kind).sum() <= 400


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_box_has_ridges_on_itself_and_valleys_at_its_foot(sensor):
    sample = render(tabletop(1, ["box"]), sensor)
    result = Pipeline().process(sample.depth, sample.camera)
    assert np.array_equal(result.edges == Edge.OCCLUDING, result.boundaries > 0)
    near_box = maximum_filter(sample.objects > 0, 9)
    at_foot = near_box & maximum_filter(sample.objects == 0, 9)
    convex, concave = (near_box & (result.edges == kind) for kind in (Edge.CONVEX, Edge.CONCAVE))
    assert min(convex.sum(), concave.sum()) > 40
    assert at_foot[concave].mean() > 0.9
    assert at_foot[convex].mean() < 0.2
