"""The cell's side of ROS: a camera driver, and a listener to the node and the grasp example.

Those two run as processes of their own, and learn of the cell only through DDS.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from range_seg_ros.ros import processes
from range_seg_ros.ros.camera_messages import depth_message, info_message
from range_seg_ros.ros.transport import large_messages
from simulation.cell import Cell, Frame
from simulation.episode import Answer
from simulation.gripper import CUP, JAWS

_EXAMPLE = Path(__file__).parents[1] / "examples" / "grasp_poses.py"
_WORLD, _OPTICAL = "world", "camera_optical"
_PICK_TIME = 2  # seconds of the cell's time that pass after each look
_RESEND = 5.0  # seconds without an answer after which a frame is sent again
_PATIENCE = 600.0  # seconds; the node's first start compiles
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_ANSWERS = {
    "range_seg/object_list": PointCloud2,
    "range_seg/objects": Image,
    "grasps": PointCloud2,
}


@contextmanager
def connected(cell: Cell, use_color: bool) -> Iterator["Link"]:
    """Start the node and the example for this cell, and stop them afterwards."""
    os.environ.update(processes.local_only())
    namespace = f"/cell_{os.getpid()}_{cell.seed}"
    place = "-r", f"__ns:={namespace}", "-r", "/tf_static:=tf_static", "-r", "/tf:=tf"
    quiet = "--log-level", "error"
    node = {"target_frame": _WORLD, "workspace": cell.workspace, "use_color": use_color}
    node["max_wait"] = _RESEND  # the cell's time stands still meanwhile
    tools = {f"cup.{k}": v for k, v in CUP.items()} | {f"jaws.{k}": v for k, v in JAWS.items()}
    example = _parameters(tools | {"include_covered": True})
    commands = (
        processes.command("main", *place, *quiet, *_parameters(node)),
        [sys.executable, str(_EXAMPLE), "--ros-args", *place, *example],
    )
    with ExitStack() as running:
        children = [subprocess.Popen(command) for command in commands]
        for child in children:
            running.callback(processes.stop, child)
        with large_messages():
            rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
            running.callback(rclpy.try_shutdown)
            own = rclpy.create_node("cell", namespace=namespace)
        running.callback(own.destroy_node)
        yield Link(own, cell, use_color, children)


class Link:
    def __init__(self, node: Any, cell: Cell, use_color: bool, children: list[Any]) -> None:
        self._node, self._children, self._seconds = node, children, 0
        self._executor = rclpy.executors.SingleThreadedExecutor()
        self._executor.add_node(node)
        self._received: dict[int, dict[str, Any]] = {}  # by the stamp of each copy of a frame
        for topic, kind in _ANSWERS.items():
            node.create_subscription(kind, topic, partial(self._receive, topic), 5)
        self._depth = node.create_publisher(Image, "depth/image", 5)
        self._color = node.create_publisher(Image, "color/image", 5) if use_color else None
        info = info_message(cell.rig.camera, (cell.rig.optics.height, cell.rig.optics.width))
        info.header.frame_id = _OPTICAL
        infos = node.create_publisher(CameraInfo, "depth/camera_info", _LATCHED)
        transforms = node.create_publisher(TFMessage, "tf_static", _LATCHED)
        infos.publish(info)
        transforms.publish(TFMessage(transforms=[_transform(cell.camera_pose)]))
        self._inputs = [to for to in (self._depth, self._color, infos, transforms) if to]

    def ask(self, frame: Frame) -> Answer:
        """Send a frame, again while the others are still starting, and give their answer."""
        self._received.clear()
        start, sent = time.monotonic(), -np.inf
        while not (whole := [got for got in self._received.values() if len(got) == len(_ANSWERS)]):
            if any(child.poll() is not None for child in self._children):
                sys.exit("The node or the grasp example stopped: its reason is above.")
            if time.monotonic() > start + _PATIENCE:
                sys.exit("The node's results do not arrive: see docs/troubleshooting.md.")
            if time.monotonic() > sent + _RESEND and self._is_heard():
                self._send(frame)
                sent = time.monotonic()
            self._executor.spin_once(timeout_sec=0.05)
        listed, image, grasps = (whole[0][topic] for topic in _ANSWERS)
        objects = np.frombuffer(image.data, "<u2").reshape(image.height, image.width)
        kinds = {PointField.FLOAT32: "<f4", PointField.UINT32: "<u4"}
        row = [(field.name, kinds[field.datatype]) for field in grasps.fields]
        self._seconds += _PICK_TIME
        return Answer(listed.width, objects, np.frombuffer(grasps.data, row))

    def _is_heard(self) -> bool:
        return all(to.get_subscription_count() for to in self._inputs) and all(
            self._node.count_publishers(topic) for topic in _ANSWERS
        )

    def _send(self, frame: Frame) -> None:
        # Each copy has a later stamp: an earlier or equal one would start a new stream.
        self._seconds += 1
        self._received[self._seconds] = {}
        header = Header(stamp=Time(seconds=self._seconds).to_msg(), frame_id=_OPTICAL)
        if self._color:
            height, width = frame.depth.shape
            color = Image(header=header, height=height, width=width, step=3 * width)
            color.encoding = "rgb8"
            color.data.frombytes(frame.color.tobytes())
            self._color.publish(color)
        self._depth.publish(depth_message(frame.depth, header))

    def _receive(self, topic: str, message: Any) -> None:
        if (answers := self._received.get(message.header.stamp.sec)) is not None:
            answers[topic] = message


def _transform(pose: np.ndarray) -> TransformStamped:
    link = TransformStamped(header=Header(frame_id=_WORLD), child_frame_id=_OPTICAL)
    turn = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
    link.transform.translation = Vector3(**dict(zip("xyz", pose[:3, 3].tolist(), strict=True)))
    link.transform.rotation = Quaternion(**dict(zip("xyzw", turn, strict=True)))
    return link


def _parameters(values: Mapping[str, Any]) -> list[str]:
    return [word for name, value in values.items() for word in ("-p", f"{name}:={value}")]
