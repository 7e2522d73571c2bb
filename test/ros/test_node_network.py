"""A camera and the node on two hosts: network namespaces of the test's own, joined by a cable."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import (
    CAMERA,
    CHECKOUT,
    START_PATIENCE,
    as_array,
    box_scene,
    compressed_depth,
    parameters,
    profile,
)
from sensor_msgs.msg import CompressedImage

from range_seg_ros import Pipeline
from range_seg_ros.ros import READY, processes

DEPTH = np.round(box_scene() * 1000).astype(np.uint16)
OVER_THE_NETWORK = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": "0"}
NO_SHARED_MEMORY = {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}  # it would be a way round the cable


def ip(words):
    return subprocess.run(["ip", *words.split()], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def hosts():
    if os.geteuid() != 0 or not shutil.which("ip"):
        pytest.skip("network namespaces need root and iproute2")
    names = [f"range_seg_{os.getpid()}_{role}" for role in ("robot", "desk")]
    try:
        for name in names:
            ip(f"netns add {name}")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"this machine allows no network namespaces: {error.stderr}")
    try:
        ip(f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
        for number, name in enumerate(names, 1):
            ip(f"-n {name} address add 192.0.2.{number}/24 dev cable")
            ip(f"-n {name} link set lo up")
            ip(f"-n {name} link set cable up")
            ip(f"-n {name} route add 224.0.0.0/4 dev cable")
        yield names
    finally:
        for name in names:
            ip(f"netns delete {name}")


def test_compressed_depth_crosses_the_network_and_labels_come_back(hosts, rig, tmp_path):
    robot, desk = (["ip", "netns", "exec", host] for host in hosts)
    node = rig.run([*desk, *processes.command("main")], **OVER_THE_NETWORK)
    node.wait_for_log(READY, START_PATIENCE)
    saved = tmp_path / "labels.npy"
    camera = rig.run(
        [*robot, sys.executable, __file__, str(saved)], **OVER_THE_NETWORK, **NO_SHARED_MEMORY
    )
    assert camera.exit_status() == 0, camera.log + node.log
    node.wait_for_log("Listening to /depth/image/compressedDepth")
    np.testing.assert_array_equal(np.load(saved), Pipeline().process(DEPTH, CAMERA).labels)


@pytest.mark.parametrize(
    "limit", [{}, {"ROS_LOCALHOST_ONLY": "1"}], ids=["range", "localhost_only"]
)
def test_our_profiles_open_nothing_that_a_limit_to_this_machine_keeps_shut(hosts, rig, limit):
    def listening(**environment):
        """The addresses of the node's sockets, and the multicast groups joined on the cable."""
        node = rig.run(
            [
                "ip",
                "netns",
                "exec",
                hosts[1],
                *processes.command("main"),
                *parameters(autostart=False),
                "-p",
                "marker:=1",
            ],
            **environment,
        )
        node.wait_for_log("'marker'", START_PATIENCE)  # logged once the node exists
        sockets = Path(f"/proc/{node.popen.pid}/net/udp").read_text().splitlines()[1:]
        addresses = sorted(line.split()[1].partition(":")[0] for line in sockets)
        groups = re.findall(r"inet +(239\S+)", ip(f"-n {hosts[1]} maddress show dev cable"))
        node.stop()
        return addresses, groups

    untouched = listening(FASTDDS_BUILTIN_TRANSPORTS="DEFAULT", **limit)
    assert untouched != listening(**OVER_THE_NETWORK)
    assert untouched == listening(**limit)
    assert untouched == listening(**profile(CHECKOUT / "config/fastdds_shared_memory.xml"), **limit)


def be_the_robot(saved):
    import rclpy
    from sensor_msgs.msg import CameraInfo, Image

    from range_seg_ros.ros.camera_messages import info_message

    rclpy.init()
    node, answers = rclpy.create_node("robot"), []
    images = node.create_publisher(CompressedImage, "depth/image/compressedDepth", 5)
    infos = node.create_publisher(CameraInfo, "depth/camera_info", 5)
    node.create_subscription(Image, "range_seg/labels", answers.append, 5)
    image = compressed_depth(DEPTH)
    while not answers:
        image.header.stamp.sec -= 1  # so that each is answered from scratch
        infos.publish(info_message(CAMERA, DEPTH.shape))
        images.publish(image)
        rclpy.spin_once(node, timeout_sec=0.2)
    np.save(saved, as_array(answers[0]))


if __name__ == "__main__":
    be_the_robot(sys.argv[1])
