import signal
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

pytestmark = pytest.mark.skipif(
    not (find_spec("moveit_msgs") and find_spec("vision_msgs")),
    reason="needs moveit_msgs and vision_msgs; on the wheels, test/build_messages.py builds them",
)
EXAMPLE = Path(__file__).parents[2] / "examples" / "planning_scene.py"


def world(messages):
    """What MoveIt makes of the messages: each name's centre, rotation and size."""
    boxes = {}
    for message in messages:
        if message.operation == message.REMOVE:
            boxes.pop(message.id, None)
            continue
        assert message.operation == message.ADD
        (shape,), _ = message.primitives, message.primitive_poses[0]
        assert shape.type == shape.BOX
        at, turn = message.pose.position, message.pose.orientation
        rotation = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w])
        boxes[message.id] = np.array([at.x, at.y, at.z]), rotation, np.array(shape.dimensions)
    return boxes


def holders(boxes, kind, point, margin=0.008):
    return [
        name
        for name, (center, rotation, size) in boxes.items()
        if name.startswith(f"range_seg_{kind}_")
        and (np.abs(rotation.inv().apply(point - center)) < size / 2 + margin).all()
    ]


def test_the_scene_holds_the_table_the_walls_and_the_objects_and_loses_what_is_taken(rig):
    from geometry_msgs.msg import TransformStamped
    from harness import LATCHED, parameters
    from moveit_msgs.msg import CollisionObject
    from tf2_msgs.msg import TFMessage

    from simulation.cell import Cell

    cell = Cell(2, things=1, sensor="industrial")
    link = TransformStamped(child_frame_id="optical")
    link.header.frame_id = "base"
    at, turn = link.transform.translation, link.transform.rotation
    at.x, at.y, at.z = cell.camera_pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(cell.camera_pose[:3, :3]).as_quat()
    rig.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[link])
    )
    rig.start_node(*parameters(target_frame="base"))
    consumer, camera, tote = rig.start_script(EXAMPLE), rig.camera(), cell.tote
    sent = rig.listen("collision_object", CollisionObject, 1000)

    (thing,) = cell.physics.bodies
    points = thing.parts[0].mesh.placed(thing.pose).points
    top = points[points[:, 2].argmax()]
    middle = tote.floor + tote.height / 2
    x, y = np.add(tote.half, tote.slope * tote.height / 2)
    wanted = [("object", top), ("support", (0, 0, tote.floor)), ("support", (0, y + 0.12, 0))]
    wanted += [("wall", (*plan, middle)) for plan in ((x, 0), (-x, 0), (0, y), (0, -y))]

    def holds(places):
        return all(holders(world(sent), kind, np.array(at), 0.02) for kind, at in places)

    camera.stream_until(lambda: holds(wanted), cell.photograph().depth, cell.rig.camera)
    assert {message.header.frame_id for message in sent} == {"base"}
    for kind in ("object", "support", "wall"):
        assert not holders(world(sent), kind, np.array([0, 0, tote.height + 0.1]))

    assert cell.physics.lift(thing.thing, np.array([0, 0, 1]), 100)
    camera.stream_until(lambda: not holds(wanted[:1]), cell.photograph().depth, cell.rig.camera)
    assert holds(wanted[1:])
    assert consumer.stop(signal.SIGINT) == 0
    assert "Traceback" not in consumer.log


def test_noise_and_hidden_parts_change_nothing_but_a_move_does(rig):
    from moveit_msgs.msg import CollisionObject
    from rclpy.time import Time
    from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

    def detection(name, kind, x, length):
        found = Detection3D(id=name, results=[ObjectHypothesisWithPose()])
        found.results[0].hypothesis.class_id, found.bbox.center.position.x = kind, x
        found.bbox.size.x, found.bbox.size.y, found.bbox.size.z = length, 0.1, 0.1
        return found

    def send(second, x, table):
        frame = Detection3DArray()
        frame.header.stamp = Time(seconds=second).to_msg()
        frame.detections = [
            detection("7", "object", x, 0.1),
            detection("surface_2", "support", 0.0, table),
            detection(str(round(100 * second)), "object", 9.0, 0.1),  # marks the frame as read
        ]
        marker, start = f"range_seg_object_{frame.detections[-1].id}", len(sent)

        def is_read():
            publisher.publish(frame)
            rig.spin(0.05)
            return any(message.id == marker for message in sent)

        rig.wait_for(is_read)
        return {message.id for message in sent[start:]} & {"range_seg_object_7", table_name}

    rig.start_script(EXAMPLE)
    table_name, sent = "range_seg_support_2", rig.listen("collision_object", CollisionObject, 1000)
    publisher = rig.node.create_publisher(Detection3DArray, "range_seg/detections", 1)
    early = Detection3DArray(detections=[detection("1", "object", 9.0, 0.1)])

    def is_heard():
        early.header.stamp.sec += 10
        publisher.publish(early)
        rig.spin(0.05)
        return sent

    rig.wait_for(is_heard)
    assert send(1.0, 0.0, 1.0) == {"range_seg_object_7", table_name}
    assert send(1.1, 0.002, 0.5) == set()
    assert send(1.2, 0.02, 1.0) == {"range_seg_object_7"}
    assert send(1.3, 0.02, 1.2) == {table_name}
    assert send(7.0, 0.02, 1.2) == {"range_seg_object_7", table_name}
