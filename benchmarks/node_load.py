"""What the node's benchmarks share: frames, a camera that keeps time, and a process's usage."""

import argparse
import os
import struct
import sys
import time
from functools import partial
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
sys.path[:0] = [str(CHECKOUT), str(CHECKOUT / "test" / "ros")]

import harness  # noqa: E402
from std_msgs.msg import Header  # noqa: E402

from range_seg_ros.evaluation.rendering import camera_for, swaying_loop, tabletop  # noqa: E402
from range_seg_ros.io.camera_files import read_camera  # noqa: E402
from range_seg_ros.io.image_files import read_depth  # noqa: E402
from range_seg_ros.ros.camera_messages import depth_message, info_message  # noqa: E402
from range_seg_ros.ros.memory import keep_freed_memory  # noqa: E402

WHOLE_JOB = ("labels", "boundaries", "surfaces")


class Rig(harness.Rig):
    tuned = False

    def __init__(self, folder):
        super().__init__(folder, self.tuned)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = os.environ.get("RANGE_SEG_DATA")
    parser.add_argument(
        "--frames-from",
        type=Path,
        default=data and Path(data) / "sequence",
        help="a folder of consecutive NAME.depth.png and NAME.json (default: "
        "$RANGE_SEG_DATA/sequence, or else a rendered scene)",
    )
    parser.add_argument(
        "--shared-memory", action="store_true", help="give the camera a large segment too"
    )


def prepare(arguments: argparse.Namespace) -> "Film":
    """Set up the middleware, before ROS starts, and load the frames."""
    keep_freed_memory()  # or this subscriber is slower than the node on large clouds
    Rig.tuned = arguments.shared_memory
    film = Film.read(arguments.frames_from) if arguments.frames_from else Film.render((640, 480))
    middleware = "the shared-memory profile" if arguments.shared_memory else "default settings"
    print(f"{os.cpu_count()} cores, camera with {middleware}")
    return film


class Film:
    """Frames that loop without a cut."""

    def __init__(self, frames, camera, kind):
        self.frames, self.camera = frames, camera
        self.name = f"{kind} {frames[0].shape[1]}x{frames[0].shape[0]}"
        self.images = [depth_message(depth, Header()) for depth in frames]
        self.info = info_message(camera, frames[0].shape)

    @classmethod
    def read(cls, folder):
        files = sorted(folder.glob("*.depth.png"))
        frames = [read_depth(file) for file in files]
        camera = read_camera(files[0].with_suffix("").with_suffix(".json"))
        return cls(frames + frames[-2:0:-1], camera, "recorded")

    @classmethod
    def render(cls, size):
        frames = list(swaying_loop(tabletop(0), 40, "stereo", size))
        return cls(frames, camera_for(size), "rendered")


class Load:
    """Plays a film into a node, and notes when each frame's last output comes back."""

    def __init__(self, rig, film, topics=WHOLE_JOB):
        self._rig, self._film, self._topics = rig, film, topics
        self._awaited = {}  # for each stamp, how many outputs are still to come
        self._next_due = 0.0
        self.sent, self.latencies = 0, []
        for topic in topics:
            kind = harness.output_class(topic)
            rig.node.create_subscription(
                kind, f"range_seg/{topic}", partial(self._arrive, topic), 30, raw=True
            )
        self.driver = rig.camera()

    def play(self, count, rate):
        for _ in range(count):
            image = self._film.images[self.sent % len(self._film.images)]
            self.send(image, rate)
            self._awaited[image.header.stamp.sec, image.header.stamp.nanosec] = len(self._topics)
            self.sent += 1

    def send(self, image, rate):
        """In the camera's next time slot. Like a real one, it sends no burst after a delay."""
        self._rig.spin(self._next_due - time.monotonic())
        self._next_due = max(self._next_due + 1 / rate, time.monotonic() + 0.5 / rate)
        image.header.stamp = self._film.info.header.stamp = (
            self._rig.node.get_clock().now().to_msg()
        )
        self.driver.infos.publish(self._film.info)
        self.driver.images.publish(image)

    def settle(self, rate):
        """Play until results flow, and start counting afresh."""
        self._rig.wait_for(lambda: self.play(10, rate) or len(self.latencies) >= 20)
        self._rig.spin(0.2)
        self._awaited.clear()
        self.sent, self.latencies = 0, []

    def _arrive(self, topic, message):
        """Messages stay serialised: a Python subscriber would take more time than the node."""
        key = seconds, nanoseconds = struct.unpack_from(
            "<iI", message, 8 if topic == "markers" else 4
        )
        if key in self._awaited:
            self._awaited[key] -= 1
            if not self._awaited[key]:
                self.latencies.append(time.time() - seconds - nanoseconds * 1e-9)


def cpu_seconds(process) -> float:
    """Of all its threads."""
    fields = Path(f"/proc/{process.popen.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(process, field="VmRSS") -> float:
    """Now, or at its highest with VmHWM."""
    status = Path(f"/proc/{process.popen.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6
