"""Real nodes as processes, and a real rclpy node that plays their cameras and consumers.

No test waits for a length of time. Each waits for the proof that a step has happened: a match, an
acknowledgement, an answer, a line of the log or a count on /diagnostics.
"""

import array
import fcntl
import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import GetState
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from range_seg_ros import Camera
from range_seg_ros.io.image_files import encode_image
from range_seg_ros.io.outputs import OUTPUTS
from range_seg_ros.ros import READY, processes
from range_seg_ros.ros.camera_messages import depth_message, info_message
from range_seg_ros.ros.messages import message_class
from range_seg_ros.ros.transport import fast_dds_dialect, large_messages

CHECKOUT = Path(__file__).parents[2]
CAMERA = Camera(300, 300, 159.5, 119.5)
PATIENCE = 120.0  # seconds before a wait fails; generous, since no test is about speed
START_PATIENCE = 600.0  # seconds; the first start compiles
BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_PIXELS = {"16UC1": "u2", "mono8": "u1", "rgb8": "u1", "32FC1": "f4"}
_DOMAINS = range(215, 232)  # far from a robot's, and with ports above those that Linux hands out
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


def as_points(cloud):
    """Read by the message's own description of its fields."""
    layout = {
        "names": [field.name for field in cloud.fields],
        "formats": [{6: "<u4", 7: "<f4"}[field.datatype] for field in cloud.fields],
        "offsets": [field.offset for field in cloud.fields],
        "itemsize": cloud.point_step,
    }
    return np.frombuffer(cloud.data, np.dtype(layout)).reshape(cloud.height, cloud.width)


def vectors(points, prefix=""):
    return np.stack([points[prefix + axis] for axis in "xyz"], axis=-1)


def output_class(topic):
    return message_class(OUTPUTS[topic].message_type)


def parameters(**values):
    """ROS arguments that set these parameters."""
    return [word for name, value in values.items() for word in ("-p", f"{name}:={value}")]


def profile(file):
    """The environment that makes Fast DDS load this file."""
    return {dialect[0]: str(file)} if (dialect := fast_dds_dialect()) else {}


def lend_kernels(prefix):
    """Spare an installed copy its compilation."""
    site = next(prefix.rglob("range_seg_ros/pipeline.py")).parents[1]
    for kernel in CHECKOUT.glob("range_seg_ros/**/__pycache__/*.kernel"):
        copy = site / kernel.relative_to(CHECKOUT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(kernel, copy)


def claim_domain():
    """A ROS domain that no other rig uses, and the file that holds it until closed."""
    for domain in _DOMAINS:
        claim = os.open(f"{tempfile.gettempdir()}/range_seg_domain_{domain}", os.O_CREAT, 0o644)
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return domain, claim
        except BlockingIOError:
            os.close(claim)
    raise RuntimeError(f"more than {len(_DOMAINS)} rigs are running at once")


class Rig:
    """Starts processes, talks to them over DDS on this machine only, and stops them at the end."""

    def __init__(self, folder, tuned=True):
        """`tuned` gives cameras the node's transport settings. The first rig decides for all."""
        self._folder = Path(folder)
        self._processes = []
        # A shell's background job ignores SIGINT, and our processes would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self._outer_environment = dict(os.environ)
        domain, self._claim = claim_domain()
        os.environ.update(
            processes.local_only(), ROS_DOMAIN_ID=str(domain), ROS_LOG_DIR=str(folder)
        )
        self._context = rclpy.Context()
        self.namespace = f"/{next(_names)}"
        with large_messages() if tuned else nullcontext():
            rclpy.init(
                args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO
            )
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
        os.close(self._claim)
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
        lists = [self.listen(f"{node}/{name}", output_class(name)) for name in topics]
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
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=log_file.parent,
                start_new_session=True,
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
        """Gives the exit status. A process that hangs is killed with all that it started."""
        if self.popen.poll() is None:
            self.popen.send_signal(how)
            try:
                self.popen.wait(PATIENCE)
            except subprocess.TimeoutExpired:
                os.killpg(self.popen.pid, signal.SIGKILL)
        return self.popen.wait()


class Driver:
    """A camera's two publishers. Its frames are stamped a second apart, from 100 s on."""

    def __init__(
        self,
        rig,
        topic,
        qos=10,
        info_qos=10,
        info_topic=None,
        message_type=Image,
        frame_id="optical",
    ):
        self._rig, self._seconds, self.frame_id = rig, itertools.count(100), frame_id
        info_topic = info_topic or topic.rpartition("/")[0] + "/camera_info"
        self.images = rig.node.create_publisher(message_type, topic, qos)
        self.infos = rig.node.create_publisher(CameraInfo, info_topic, info_qos)

    def connect(self):
        """Wait until a node reads both topics."""
        publishers = (self.images, self.infos)
        self._rig.wait_for(lambda: all(to.get_subscription_count() for to in publishers))
        return self

    def calibrate(self, camera=CAMERA, shape=(240, 320), **changed_fields):
        """Publish one CameraInfo, with stamp 0."""
        info = info_message(camera, shape)
        info.header.frame_id = self.frame_id
        for name, value in changed_fields.items():
            setattr(info, name, value)
        self.infos.publish(info)
        return self.delivered()  # DDS keeps no order between topics

    def delivered(self):
        """Wait until all that was sent is with its reliable subscribers."""
        for publisher in (self.images, self.infos):
            assert publisher.wait_for_all_acked(Duration(seconds=PATIENCE))
        return self

    def send(self, frame, second=None):
        """Publish an array, or a message as it is. Gives the header that it got."""
        stamp = Time(sec=next(self._seconds) if second is None else second, nanosec=5)
        header = Header(stamp=stamp, frame_id=self.frame_id)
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
            self._rig.spin(0.1)  # the camera's period
            return condition()

        self._rig.wait_for(sent_enough)

    def close(self):
        self._rig.node.destroy_publisher(self.images)
        self._rig.node.destroy_publisher(self.infos)


def header_of(message):
    return message.markers[0].header if hasattr(message, "markers") else message.header
