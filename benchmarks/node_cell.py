"""What a robot cell's inputs cost the node: a busy /tf, a RealSense's colour, and clouds."""

import argparse
import tempfile
import threading
import time
from dataclasses import replace
from itertools import pairwise

import node_load
import numpy as np
from node_load import Load, Rig, cpu_seconds, harness
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from tf2_msgs.msg import TFMessage

from range_seg_ros import Pipeline
from range_seg_ros.io.camera_info import info_payload
from range_seg_ros.io.headers import header_payload
from range_seg_ros.io.outputs import OUTPUTS
from range_seg_ros.io.transforms import TF_MESSAGE
from range_seg_ros.ros.messages import Serialiser

RATE, TF_RATE, JOINTS = 30, 1000, 7
PICTURE_SHAPE = (720, 1280)


def links(frames, x=0.0):
    """A chain through these frames."""
    return [
        {"header": header_payload(time.time_ns(), parent), "child_frame_id": child}
        | {"transform": {"translation": {"x": x}}}
        for parent, child in pairwise(frames)
    ]


class Cell(Load):
    """Sends its messages as bytes, since rclpy would take longer to make them than the node."""

    def __init__(self, rig, film, inputs):
        super().__init__(rig, film, ["object_list"])
        self._inputs, self._serialiser, self.stopped = inputs, Serialiser(), threading.Event()
        self.transforms_sent, publisher = 0, rig.node.create_publisher
        self._tf = publisher(TFMessage, "/tf", 100)
        self._static = publisher(TFMessage, "/tf_static", harness.LATCHED)
        self._send(self._static, {"transforms": links(["optical", "rgb"], 0.015)})
        self._colors = publisher(Image, "color/image", 5)
        self._infos = publisher(CameraInfo, "color/camera_info", harness.LATCHED)
        lens = replace(
            film.camera, fx=1.8 * film.camera.fx, fy=1.8 * film.camera.fy, cx=640, cy=360
        )
        self._send(self._infos, info_payload(lens, PICTURE_SHAPE))
        results = [Pipeline().process(depth, film.camera) for depth in film.frames]
        self._picture = OUTPUTS["preview"].payload(results[0]) | {"step": 3 * PICTURE_SHAPE[1]}
        self._picture["height"], self._picture["width"] = PICTURE_SHAPE
        self._picture["data"] = np.resize(self._picture["data"], 3 * np.prod(PICTURE_SHAPE))
        if "cloud" in inputs:
            self.driver.close()
            self._points = publisher(PointCloud2, "depth/points", 5)
            self._clouds = [OUTPUTS["points"].payload(result) for result in results]
        self.arm = threading.Thread(target=self._send_transforms)
        self.arm.start()

    def send(self, image, rate):
        if "cloud" not in self._inputs:
            super().send(image, rate)
        else:
            self._rig.spin(-time.time() % (1 / rate))
            image.header.stamp = self._rig.node.get_clock().now().to_msg()
        stamp = image.header.stamp.sec * 10**9 + image.header.stamp.nanosec
        if "cloud" in self._inputs:
            self._send(self._points, self._clouds[self.sent % len(self._clouds)], stamp, "optical")
        if "colour" in self._inputs:
            self._send(self._colors, self._picture, stamp)

    def _send(self, publisher, payload, stamp=0, frame_id="rgb"):
        kind = f"{publisher.msg_type.__module__.partition('.')[0]}/{publisher.msg_type.__name__}"
        publisher.publish(
            self._serialiser.serialise(kind, payload, header_payload(stamp, frame_id))
        )

    def _send_transforms(self):
        frames, serialiser = [*(f"link_{n}" for n in range(JOINTS)), "optical"], Serialiser()
        due = time.monotonic()
        while "tf" in self._inputs and not self.stopped.wait(due - time.monotonic()):
            self._tf.publish(serialiser.serialise(TF_MESSAGE, {"transforms": links(frames)}, {}))
            self.transforms_sent, due = self.transforms_sent + 1, due + 1 / TF_RATE


def measure(film, inputs, seconds):
    settings = {"use_color": "colour" in inputs} | (
        {"target_frame": "link_0"} if "tf" in inputs else {}
    )
    for image in film.images:
        image.header.frame_id = "optical"
    with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
        node = rig.start_node(*harness.parameters(**settings))
        load = Cell(rig, film, inputs)
        try:
            load.settle(RATE)
            cpu, began, before = cpu_seconds(node), time.monotonic(), load.transforms_sent
            load.play(round(RATE * seconds), RATE)
            elapsed, transforms = time.monotonic() - began, load.transforms_sent - before
            cpu = cpu_seconds(node) - cpu
            rig.spin(0.5)
        finally:
            load.stopped.set()
            load.arm.join()
    print(
        f"| {', '.join(inputs)} | {load.sent / elapsed:.1f} Hz | {transforms / elapsed:.0f} Hz "
        f"| {len(load.latencies) / load.sent:.1%} | {1e3 * np.median(load.latencies):.1f} ms "
        f"| {1e3 * cpu / len(load.latencies):.1f} ms |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15.0, help="of each measurement")
    node_load.add_arguments(parser)
    arguments = parser.parse_args()
    film = node_load.prepare(arguments)
    print(
        "\n| Inputs | Frames | /tf | Answered | Median latency | CPU a frame |\n" + "|---" * 6 + "|"
    )
    for inputs in (["depth"], ["depth", "tf"], ["depth", "colour"], ["cloud"]):
        measure(film, inputs, arguments.seconds)
