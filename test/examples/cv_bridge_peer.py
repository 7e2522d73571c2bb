"""A camera and a consumer that touch pixels only through cv_bridge.

It sends each array of sent.npz to a node, and saves the images that come back in received.npz.
"""

import numpy as np
import rclpy
from cv_bridge import CvBridge
from sensor_msgs.msg import Image

rclpy.init()
node, bridge, sent = rclpy.create_node("peer"), CvBridge(), np.load("sent.npz")
topics, received, latest = list(sent["topics"]), {}, {}
for topic in topics:
    node.create_subscription(
        Image, f"range_seg/{topic}", lambda message, t=topic: latest.update({t: message}), 10
    )
raw = node.create_publisher(Image, "depth/image", 10)
second = 10**6

for encoding in sorted(set(sent) - {"topics"}):
    message = bridge.cv2_to_imgmsg(sent[encoding], encoding.partition(" ")[0])
    # Sent until the node has found all of us. A stamp that goes backwards makes it start anew.
    while [image.header for image in latest.values()] != [message.header] * len(topics):
        second = message.header.stamp.sec = second - 1
        raw.publish(message)
        for _ in range(len(topics)):
            rclpy.spin_once(node, timeout_sec=0.5)
        for _ in range(len(topics)):  # answers to an earlier try may have come first
            rclpy.spin_once(node, timeout_sec=0.03)
    for topic, image in latest.items():
        received[f"{encoding}/{topic}"] = bridge.imgmsg_to_cv2(image, image.encoding)
    received[f"{encoding}/bgr"] = bridge.imgmsg_to_cv2(latest["preview"], "bgr8")
np.savez("received.npz", **received)
