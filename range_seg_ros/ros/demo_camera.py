"""A simulated depth camera that sways over a table-top scene, with sensor noise."""

from itertools import cycle

import rclpy
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from range_seg_ros.evaluation.rendering import camera_for, swaying_loop, tabletop
from range_seg_ros.ros import topics
from range_seg_ros.ros.camera_messages import depth_message, info_message
from range_seg_ros.ros.spinning import spin_until

RATE = 30.0  # Hz
_SIZE = (640, 480)
LOOP_FRAMES = 90  # the first lap is rendered as it goes, and may be slower; the rest repeat it
_THINGS = ("box", "can", "ball", "stack", "mug", "wedge", "book")


def main() -> None:
    spin_until(_camera_node)


def _camera_node() -> rclpy.node.Node:
    node = rclpy.create_node("demo_camera")
    loop = swaying_loop(tabletop(0, _THINGS), LOOP_FRAMES, "structured", _SIZE)
    header = Header(frame_id="demo_camera_optical_frame")
    frames = cycle(depth_message(depth, header) for depth in loop)
    info = info_message(camera_for(_SIZE), _SIZE[::-1])
    info.header = header
    images = node.create_publisher(Image, topics.IMAGE, 5)
    infos = node.create_publisher(CameraInfo, topics.CAMERA_INFO, 5)

    def publish() -> None:
        image = next(frames)
        header.stamp = node.get_clock().now().to_msg()
        infos.publish(info)
        images.publish(image)

    node.create_timer(1 / RATE, publish)
    return node


if __name__ == "__main__":
    main()
