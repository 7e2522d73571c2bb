"""Runs the simulated camera and the node as processes, and reports what a subscriber receives."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from sensor_msgs.msg import Image, PointCloud2

from range_seg_ros.io.image_files import encode_image
from range_seg_ros.io.whole_files import write_whole
from range_seg_ros.ros import processes
from range_seg_ros.ros.demo_camera import LOOP_FRAMES, RATE

_PATIENCE = 300.0  # seconds; covers the first compilation on a small board


class _Listener:
    """Subscribes as a consumer would, and keeps the latest of each output."""

    def __init__(self, namespace: str, children: list[subprocess.Popen[Any]]) -> None:
        self._node = rclpy.create_node("listener", namespace=namespace)
        self._children = children
        self.latest: dict[str, Any] = {}
        self.latencies: list[float] = []  # seconds from a frame's stamp to its labels' arrival
        self.subscribe(Image, "labels", self._time)
        self.subscribe(Image, "boundaries")
        self.subscribe(PointCloud2, "surfaces")

    def subscribe(self, kind: type, topic: str, then: Callable[[Any], None] | None = None) -> None:
        def keep(message: Any) -> None:
            self.latest[topic] = message
            if then:
                then(message)

        self._node.create_subscription(kind, f"range_seg/{topic}", keep, 10)

    def listen_until(self, done: Callable[[], Any], seconds: float = 0.0) -> None:
        """At least for `seconds`."""
        start = time.monotonic()
        while not (done() and time.monotonic() > start + seconds):
            if any(child.poll() is not None for child in self._children):
                sys.exit("The demo's camera or node stopped: its reason is above.")
            if time.monotonic() > start + seconds + _PATIENCE:
                sys.exit("The node's results do not arrive: see docs/troubleshooting.md.")
            rclpy.spin_once(self._node, timeout_sec=0.02)

    def _time(self, labels: Image) -> None:
        age = self._node.get_clock().now() - Time.from_msg(labels.header.stamp)
        self.latencies.append(age.nanoseconds * 1e-9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5.0, help="how long to measure")
    parser.add_argument("--picture", type=Path, default=Path("out/demo.png"))
    arguments = parser.parse_args()
    if not arguments.seconds > 0:
        parser.error("--seconds must be above 0")

    os.environ.update(processes.local_only())
    namespace = f"/range_seg_demo_{os.getpid()}"
    with ExitStack() as running:
        children = []
        for module in ("demo_camera", "main"):
            child = subprocess.Popen(processes.command(module, "-r", f"__ns:={namespace}"))
            running.callback(processes.stop, child)
            children.append(child)
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        running.callback(rclpy.try_shutdown)
        _measure(_Listener(namespace, children), arguments.seconds, arguments.picture)


def _measure(listener: _Listener, seconds: float, picture: Path) -> None:
    latencies = listener.latencies
    listener.listen_until(lambda: len(latencies) >= LOOP_FRAMES and "surfaces" in listener.latest)
    latencies.clear()
    start = time.monotonic()
    listener.listen_until(lambda: latencies, seconds)
    rate, milliseconds = len(latencies) / (time.monotonic() - start), 1e3 * np.array(latencies)
    listener.subscribe(Image, "preview")
    listener.listen_until(lambda: "preview" in listener.latest)

    preview = listener.latest["preview"]
    rgb = np.frombuffer(preview.data, np.uint8).reshape(preview.height, preview.width, 3)
    picture.parent.mkdir(parents=True, exist_ok=True)
    write_whole(picture, encode_image(rgb, ".png"))
    print(
        f"\nRate:     {rate:.1f} Hz of the camera's {RATE:g} Hz, "
        f"at {preview.width}x{preview.height}\n"
        f"Latency:  median {np.median(milliseconds):.1f} ms, worst {milliseconds.max():.1f} ms, "
        "from the camera's stamp to the subscriber\n"
        f"Surfaces: {listener.latest['surfaces'].width} in the last frame\n"
        f"Picture:  {picture}"
    )


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
