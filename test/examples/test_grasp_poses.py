import signal
from pathlib import Path

import numpy as np
import pytest
from blocks_on_a_floor import blocks_on_a_floor
from geometry_msgs.msg import PoseArray, PoseStamped
from harness import as_points, vectors
from sensor_msgs.msg import PointCloud2

from range_seg_ros import Camera
from range_seg_ros.evaluation.everyday.poses import at, carry, looking_at
from range_seg_ros.evaluation.everyday.sight import Optics, Sight
from simulation.cell import Cell

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_block_on_top_gets_both_poses_and_the_one_under_it_none(rig):
    scene = blocks_on_a_floor(((0.2, 0.15, 0.04), at()), ((0.08, 0.04, 0.04), at(0.02, 0, 0.04)))
    pose, optics = looking_at((0, 0, 0), 0.7, 0.2, 1.2), Optics(560, 640, 480)
    depth = Sight(scene.soup, pose, optics).depth
    depth = depth + np.random.default_rng(0).normal(0, 0.0005, depth.shape).astype(np.float32)
    rig.start_node()
    consumer = rig.start_script(EXAMPLES / "grasp_poses.py")
    tables = rig.listen("grasps", PointCloud2)
    arrays = [rig.listen(f"{tool}_poses", PoseArray) for tool in ("suction", "jaw")]
    camera = Camera(optics.focal, *optics.lens)
    rig.camera().stream_until(lambda: all(got and got[-1].poses for got in arrays), depth, camera)
    rig.wait_for(lambda: tables and tables[-1].width)

    grasps = as_points(tables[-1]).ravel()
    places = carry(pose, vectors(grasps))
    assert len(set(grasps["object"])) == 1
    assert (np.abs(places - (0.02, 0, 0.06)) < (0.04, 0.02, 0.022)).all()
    assert (grasps["opening"][grasps["tool"] == 1] > 0.04).all()
    assert [len(received[-1].poses) for received in arrays] == [1, 1]
    assert consumer.stop(signal.SIGINT) == 0
    assert "Traceback" not in consumer.log


@pytest.mark.parametrize("seed", [0, 1])
def test_the_suction_point_is_on_the_one_thing_in_a_tote_and_not_on_its_rim(rig, seed):
    """A flat rim is nearer to the camera than the thing, and nothing covers it."""
    cell = Cell(seed, things=0, sensor="structured")
    box = blocks_on_a_floor(((0.1, 0.08, 0.05), at(z=cell.tote.floor))).things[1]
    sight = Sight(cell.scene.plus(box).soup, cell.camera_pose, cell.rig.optics)
    depth = cell.rig.depth(sight, np.random.default_rng(seed)) * np.float32(cell.rig.depth_scale)
    rig.start_node()
    rig.start_script(EXAMPLES / "suction_point.py")
    poses = rig.listen("suction_point", PoseStamped)
    rig.camera().stream_until(lambda: len(poses) >= 2, depth, cell.rig.camera)
    for point in (message.pose.position for message in poses):
        place = carry(cell.camera_pose, np.array([point.x, point.y, point.z]))
        assert (np.abs(place - (0, 0, cell.tote.floor + 0.05)) < (0.05, 0.04, 0.005)).all()
