"""A camera and a consumer that touch pixels only through cv_bridge.

It sends each array of sent.npz to a node, and saves the images that come back in received.npz.
"""

import itertools
from collections import defaultdict

import numpy as np
import rclpy
from cv_bridge import CvBridge
from sensor_msgs.msg import Image

rclpy.init()
node, bridge, sent = rclpy.create_node("peer"), CvBridge(), np.load("sent.npz")
topics, received, answers = list(sent["topics"]), {}, defaultdict(dict)
for topic in topics:
    node.create_subscription(
        Image,
        f"range_seg/{topic}",
        lambda m, t=topic: answers[m.header.stamp.sec].update({t: m}),
        10,
    )
raw = node.create_publisher(Image, "depth/image", 10)
seconds = itertools.count(10**6, -1)  # a stamp that goes backwards makes the node start anew

for encoding in sorted(set(sent) - {"topics"}):
    message, tries = bridge.cv2_to_imgmsg(sent[encoding], encoding.partition(" ")[0]), []
    # Sent until the node has found all of us. The whole answer to any try will do.
    while not (whole := [answers[at] for at in tries if len(answers[at]) == len(topics)]):
        message.header.stamp.sec = next(seconds)
        tries.append(message.header.stamp.sec)
        raw.publish(message)
        for _ in topics:
            rclpy.spin_once(node, timeout_sec=0.2)
    for topic, image in whole[0].items():
        received[f"{encoding}/{topic}"] = bridge.imgmsg_to_cv2(image, image.encoding)
    received[f"{encoding}/bgr"] = bridge.imgmsg_to_cv2(whole[0]["preview"], "bgr8")
np.savez("received.npz", **received)
