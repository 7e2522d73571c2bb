"""Real nodes as processes, and a real rclpy node that plays their cameras and consumers."""

import array
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import GetState
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from range_seg_ros import Camera
from range_seg_ros.io.image_files import encode_image
from range_seg_ros.ros import READY, processes
from range_seg_ros.ros.camera_messages import depth_message, info_message
from range_seg_ros.ros.messages import OUTPUTS

CHECKOUT = Path(__file__).parents[2]
CAMERA = Camera(300, 300, 159.5, 119.5)
PATIENCE = 40.0  # seconds before a wait fails; generous, since no test is about speed
START_PATIENCE = 600.0  # seconds; the first start compiles
BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_PIXELS = {"16UC1": "u2", "mono8": "u1", "rgb8": "u1", "32FC1": "f4"}
_DOMAIN = 20 + os.getpid() % 80  # apart from a robot's, which is usually 0, and from other runs
_names = (f"run_{os.getpid()}_{number}" for number in itertools.count())


def box_scene():
    """CAMERA's view of a wall at 2 m with a box face at 1.2 m, in float32 metres."""
    depth = np.full((240, 320), 2.0)
    depth[60:140, 80:200] = 1.2
    return (depth + np.random.default_rng(0).normal(0, 0.001, depth.shape)).astype(np.float32)


def compressed_depth(millimetres):
    """As the compressedDepth transport sends a 16-bit image."""
    payload = bytes(12) + encode_image(millimetres, ".png")
    return CompressedImage(format="16UC1; compressedDepth png", data=array.array("B", payload))


def as_array(image):
    pixels = np.frombuffer(image.data, _PIXELS[image.encoding])
    return pixels.reshape((image.height, image.width) + (3,) * (image.encoding == "rgb8"))


def parameters(**values):
    """ROS arguments that set these parameters."""
    return [word for name, value in values.items() for word in ("-p", f"{name}:={value}")]


def lend_kernels(prefix):
    """Spare an installed copy its compilation. numba knows a source by its size and time."""
    site = next(prefix.rglob("range_seg_ros/compiled.py")).parents[1]
    for module in site.glob("range_seg_ros/**/*.py"):
        original, cache = CHECKOUT / module.relative_to(site), module.parent / "__pycache__"
        shutil.copystat(original, module)
        cache.mkdir(exist_ok=True)
        for kernel in original.parent.glob(f"__pycache__/{module.stem}.*.nb?"):
            shutil.copy(kernel, cache)


class Rig:
    """Starts processes, talks to them over DDS on this machine only, and stops them at the end."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._processes = []
        self._outer_environment = dict(os.environ)
        os.environ.update(
            processes.local_only(), ROS_DOMAIN_ID=str(_DOMAIN), ROS_LOG_DIR=str(folder)
        )
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.namespace = f"/{next(_names)}"
        self.node = rclpy.create_node("rig", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.stop(signal.SIGINT)
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()
        os.environ.clear()
        os.environ.update(self._outer_environment)

    def run(self, command, **environment):
        """Start any command. It imports the package from this checkout unless told otherwise."""
        path = os.pathsep.join(filter(None, [str(CHECKOUT), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PYTHONPATH": path} | environment
        self._processes.append(Process(self, command, environment, self._folder / next(_names)))
        return self._processes[-1]

    def start_node(self, *ros_arguments, namespace=None, ready=True, **environment):
        """range_seg_node, in the rig's namespace unless another is given."""
        namespace = namespace or self.namespace
        command = processes.command("main", "-r", f"__ns:={namespace}", *ros_arguments)
        node = self.run(command, **environment)
        if ready:
            node.wait_for_log(READY, START_PATIENCE)
        return node

    def start_script(self, path, *arguments, **environment):
        """A Python file that is a node, in the rig's namespace."""
        in_namespace = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        return self.run([sys.executable, str(path), *arguments, *in_namespace], **environment)

    def camera(self, topic="depth/image", **options):
        return Driver(self, topic, **options)

    def listen(self, topic, message_type, qos=100):
        """The list that this topic's messages are appended to while the rig spins."""
        received = []
        self.node.create_subscription(message_type, topic, received.append, qos)
        return received

    def outputs(self, *topics, node="range_seg"):
        """A list of messages for each of the node's topics, once the node is publishing to them."""
        lists = [self.listen(f"{node}/{name}", OUTPUTS[name].message_type) for name in topics]
        self.wait_for(lambda: all(self.node.count_publishers(self._full(node, t)) for t in topics))
        self._wait_until_known_to(node)
        return lists

    def status(self, wanted=lambda status, values: True, node="range_seg"):
        """The node's next diagnostic status that `wanted` accepts, and its values by name."""
        name, found = self._full(node).lstrip("/") + ":", []

        def look(report):
            for status in report.status:
                values = {value.key: value.value for value in status.values}
                if status.name.startswith(name) and wanted(status, values):
                    found.append((status, values))

        subscription = self.node.create_subscription(DiagnosticArray, "/diagnostics", look, 10)
        self.wait_for(lambda: found)
        self.node.destroy_subscription(subscription)
        return found[0]

    def call(self, service, service_type, request):
        client = self.node.create_client(service_type, service)
        self.wait_for(client.service_is_ready)
        self._wait_until_known_to(service.rpartition("/")[0])
        reply = client.call_async(request)
        self.wait_for(reply.done)
        self.node.destroy_client(client)
        return reply.result()

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def wait_for(self, condition, patience=PATIENCE):
        end = time.monotonic() + patience
        while not condition():
            if time.monotonic() > end:
                logs = "\n".join(process.log for process in self._processes)
                raise TimeoutError(f"waited {patience:g} s in vain; the processes said:\n{logs}")
            self._executor.spin_once(timeout_sec=0.02)

    def _wait_until_known_to(self, node):
        """Endpoints are announced in order: a node that answers a new one knows the older ones."""
        client, replies = self.node.create_client(GetState, f"{node}/get_state"), []

        def answered():
            replies.append(client.call_async(GetState.Request()))
            self.spin(0.05)
            return any(reply.done() for reply in replies)

        self.wait_for(client.service_is_ready)
        self.wait_for(answered)
        self.node.destroy_client(client)

    def _full(self, *parts):
        return self.node.resolve_topic_name("/".join(parts))


class Process:
    def __init__(self, rig, command, environment, log_file):
        self._rig, self._log_file = rig, log_file
        with log_file.open("w") as log:
            self.popen = subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, cwd=log_file.parent
            )

    @property
    def log(self):
        return self._log_file.read_text()

    def wait_for_log(self, text, patience=PATIENCE):
        self._rig.wait_for(lambda: self.popen.poll() is not None or text in self.log, patience)
        assert text in self.log, self.log

    def exit_status(self, patience=PATIENCE):
        self._rig.wait_for(lambda: self.popen.poll() is not None, patience)
        return self.popen.returncode

    def stop(self, how=signal.SIGTERM):
        return processes.stop(self.popen, how)


class Driver:
    """A camera's two publishers. Its frames are stamped a second apart, from 100 s on."""

    def __init__(self, rig, topic, qos=10, info_qos=10, info_topic=None, message_type=Image):
        self._rig, self._seconds = rig, itertools.count(100)
        info_topic = info_topic or topic.rpartition("/")[0] + "/camera_info"
        self.images = rig.node.create_publisher(message_type, topic, qos)
        self.infos = rig.node.create_publisher(CameraInfo, info_topic, info_qos)

    def connect(self):
        """Wait until a node reads both topics."""
        publishers = (self.images, self.infos)
        self._rig.wait_for(lambda: all(to.get_subscription_count() for to in publishers))
        self._rig.spin(0.3)  # a subscriber learns of a publisher a little after the reverse
        return self

    def calibrate(self, camera=CAMERA, shape=(240, 320), **changed_fields):
        """Publish one CameraInfo, with stamp 0."""
        info = info_message(camera, shape)
        for name, value in changed_fields.items():
            setattr(info, name, value)
        self.infos.publish(info)
        self._rig.spin(0.1)  # DDS keeps no order between topics
        return self

    def send(self, frame, second=None):
        """Publish an array, or a message as it is. Gives the header that it got."""
        stamp = Time(sec=next(self._seconds) if second is None else second, nanosec=5)
        header = Header(stamp=stamp, frame_id="optical")
        message = depth_message(frame, header) if isinstance(frame, np.ndarray) else frame
        message.header = header
        self.images.publish(message)
        return header

    def ask(self, frame, *outputs, second=None):
        """Send a frame, and give each output's message that has its header."""
        for received in outputs:
            received.clear()
        header = self.send(frame, second)

        def answers():
            return [m for received in outputs for m in received if header_of(m) == header]

        self._rig.wait_for(lambda: len(answers()) == len(outputs))
        return answers()

    def stream_until(self, condition, frame, camera=CAMERA):
        """Keep sending, as a driver does that knows nothing of its subscribers."""

        def sent_enough():
            self.calibrate(camera, frame.shape).send(frame)
            return condition()

        self._rig.wait_for(sent_enough)

    def close(self):
        self._rig.node.destroy_publisher(self.images)
        self._rig.node.destroy_publisher(self.infos)


def header_of(message):
    return message.markers[0].header if hasattr(message, "markers") else message.header
