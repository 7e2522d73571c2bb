import re
import signal
from pathlib import Path

import cv2
import numpy as np
from geometry_msgs.msg import PoseStamped
from harness import box_scene
from scipy.spatial.transform import Rotation

from range_seg_ros.evaluation.rendering import render, tabletop

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_suction_point_is_well_inside_a_flat_face_of_an_object(rig):
    rig.start_node()
    consumer = rig.start_script(EXAMPLES / "suction_point.py")
    poses, camera = rig.listen("suction_point", PoseStamped), rig.camera()
    for seed, things in enumerate([["ball", "box", "roll"], ["stack", "bowl"]]):
        scene = render(tabletop(seed, things))
        since = camera.send(scene.depth).stamp.sec

        def answered(since=since):
            return poses and poses[-1].header.stamp.sec > since

        camera.stream_until(answered, scene.depth, scene.camera)
        assert poses[-1].header.frame_id == "optical"
        point, turn, lens = poses[-1].pose.position, poses[-1].pose.orientation, scene.camera
        pixel = (
            round(lens.fy * point.y / point.z + lens.cy),
            round(lens.fx * point.x / point.z + lens.cx),
        )
        face = scene.surfaces[pixel]
        assert scene.objects[pixel] > 0
        assert scene.shapes[face].kind == "plane"
        assert abs(point.z - scene.exact_depth[pixel]) < 0.003
        approach = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply([0, 0, 1])
        assert approach @ scene.exact_normals[pixel] > np.cos(np.radians(3))
        room = cv2.distanceTransform((scene.surfaces == face).astype(np.uint8), cv2.DIST_L2, 5)
        assert room[pixel] * point.z / lens.fx > 0.01
    assert consumer.stop(signal.SIGINT) == 0
    assert "Traceback" not in consumer.log


def test_the_mesh_covers_the_frame_but_does_not_span_the_occlusion(rig, start_consumer, tmp_path):
    rig.start_node()
    consumer = start_consumer(EXAMPLES / "frame_to_mesh.py", "-p", "file:=box.ply")
    rig.camera().stream_until(lambda: consumer.popen.poll() is not None, box_scene())
    assert consumer.exit_status() == 0, consumer.log

    header, _, body = (tmp_path / "box.ply").read_bytes().partition(b"end_header\n")
    vertex_count, face_count = map(int, re.findall(rb"element \w+ (\d+)", header))
    vertices = np.frombuffer(body, "<f4", 3 * vertex_count).reshape(-1, 3)
    faces = np.frombuffer(body, [("n", "u1"), ("corners", "<i4", 3)], offset=vertices.nbytes)
    corners = vertices[faces["corners"]]
    assert len(faces) == face_count > 0.97 * 2 * 319 * 239
    assert np.ptp(corners[..., 2], axis=1).max() < 0.02
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert (normals[:, 2] < 0).all()
    box = vertices[vertices[:, 2] < 1.5]
    np.testing.assert_allclose(box.min(axis=0), [-0.318, -0.238, 1.2], atol=0.01)

    again = start_consumer(EXAMPLES / "frame_to_mesh.py", "-p", "file:=box.ply")
    assert again.exit_status() == 1
    assert "box.ply exists" in again.log
