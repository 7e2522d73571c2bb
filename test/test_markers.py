import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.io.frame_axes import OPTICAL, TURNS
from range_seg_ros.io.markers import marker_payloads


def values(mapping):
    return list(mapping.values())


def markers_by_name(result, turn=OPTICAL):
    clear, *drawn = marker_payloads(result, turn)
    by_name = {(marker["ns"], marker["id"]): marker for marker in drawn}
    assert clear == {"action": 3} and len(by_name) == len(drawn)
    return by_name


def test_outlines_are_closed_and_normals_point_from_the_centroids_to_the_camera():
    depth = np.full((240, 320), 2000, np.uint16)
    depth[60:140, 80:200] = 1200
    result = Pipeline().process(depth, Camera(300, 300, 159.5, 119.5))
    markers, (wall, face) = markers_by_name(result), result.surfaces

    for surface, length in ((face, 400 / 300 * 1.2), (wall, (1120 + 400) / 300 * 2.0)):
        ends = np.array([values(point) for point in markers["outlines", surface.label]["points"]])
        assert_allclose(np.linalg.norm(ends[::2] - ends[1::2], axis=1).sum(), length, rtol=0.03)
        assert sorted(map(tuple, ends[::2])) == sorted(map(tuple, ends[1::2]))

    ends = np.array([values(point) for point in markers["normals", 0]["points"]])
    assert_allclose(ends[::2], [wall.centroid, face.centroid])
    assert (ends[1::2, 2] < ends[::2, 2]).all()


@pytest.mark.parametrize("axes", TURNS)
def test_boxes_have_their_objects_pose_and_size(axes):
    checked = 0
    for seed in range(6):
        frame = render(tabletop(seed), size=(320, 240))
        result = Pipeline().process(frame.depth, frame.camera)
        markers = markers_by_name(result, TURNS[axes])
        for thing in result.object_list:
            box = markers["objects", thing.label]
            turn = Rotation.from_quat(values(box["pose"]["orientation"]))
            assert_allclose(turn.as_matrix(), TURNS[axes] @ thing.rotation, atol=1e-5)
            assert_allclose(values(box["pose"]["position"]), TURNS[axes] @ thing.center)
            assert_allclose(values(box["scale"]), thing.size, atol=0.001)
            assert min(values(box["scale"])) > 0
            checked += 1
    assert checked >= 12


def test_a_frame_of_many_surfaces_draws_only_the_largest():
    steps = np.random.default_rng(0).integers(5, 30, (15, 20)) * 100
    depth = steps.repeat(32, axis=0).repeat(32, axis=1).astype(np.uint16)
    result = Pipeline().process(depth, Camera(525, 525, 319.5, 239.5))
    assert len(result.surfaces) > 100
    assert len(markers_by_name(result)["normals", 0]["points"]) == 2 * 100
