import os
import subprocess
from dataclasses import replace
from pathlib import Path

import made_inputs as made
import numpy as np
import pytest

from range_seg_ros import Config, Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.io.depth_messages import decode_depth
from range_seg_ros.io.outputs import OUTPUTS

IMAGE_TOPICS = [name for name, output in OUTPUTS.items() if output.message_type.endswith("/Image")]


def test_the_node_reads_cv_bridges_images_and_cv_bridge_reads_all_of_ours(
    rig, start_consumer, tmp_path
):
    from harness import LATCHED

    scene = render(tabletop(1, ["box", "can"]), size=(318, 238))
    metres = np.where(scene.depth > 0, scene.depth / 1000, np.nan)
    sent = {
        "16UC1": scene.depth,
        "mono16": scene.depth,
        "32FC1": metres.astype(np.float32),
        "passthrough 64FC1": metres,
    }
    np.savez(tmp_path / "sent.npz", topics=list(IMAGE_TOPICS), **sent)
    rig.camera(info_qos=LATCHED).calibrate(scene.camera, scene.depth.shape)
    rig.start_node()
    peer = start_consumer(Path(__file__).with_name("cv_bridge_peer.py"))
    assert peer.exit_status() == 0, peer.log

    received = np.load(tmp_path / "received.npz")
    for encoding, depth in sent.items():
        result = Pipeline(Config()).process(depth, replace(scene.camera, depth_scale=None))
        assert result.objects.any()
        for topic in IMAGE_TOPICS:
            np.testing.assert_array_equal(
                received[f"{encoding}/{topic}"], getattr(result, topic), strict=True
            )
        np.testing.assert_array_equal(received[f"{encoding}/bgr"], result.preview[..., ::-1])


@pytest.mark.parametrize("form", ["png", "tiff"])
def test_cv_bridges_compressed_images_are_read(cv_bridge_python, tmp_path, form):
    from rclpy.serialization import deserialize_message
    from sensor_msgs.msg import CompressedImage

    np.save(tmp_path / "depth.npy", made.box_mm())
    script = f"""
import sys, cv_bridge, numpy, rclpy.serialization
message = cv_bridge.CvBridge().cv2_to_compressed_imgmsg(numpy.load("depth.npy"), "{form}")
sys.stdout.buffer.write(rclpy.serialization.serialize_message(message))
"""
    python, path = cv_bridge_python
    data = subprocess.check_output(
        [python, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}
    )
    decoded = decode_depth(deserialize_message(data, CompressedImage))
    np.testing.assert_array_equal(decoded, made.box_mm(), strict=True)
