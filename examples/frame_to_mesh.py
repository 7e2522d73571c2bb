#!/usr/bin/env python3
"""Saves the next frame as a PLY mesh whose triangles never span an occlusion, and exits."""

from pathlib import Path

import cv2
import numpy as np
import rclpy
from cv_bridge import CvBridge
from frames import run, subscribe_together
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image

LARGEST_STEP = 0.02  # of the depth, between neighbours that lie on different surfaces


class FrameToMesh(Node):
    def __init__(self) -> None:
        super().__init__("frame_to_mesh")
        self.file = Path(self.declare_parameter("file", "frame.ply").value)
        if self.file.exists():
            raise SystemExit(f"{self.file} exists; name another with --ros-args -p file:=NAME.ply")
        self.info: CameraInfo | None = None
        self.create_subscription(
            CameraInfo, "depth/camera_info", self.on_info, qos_profile_sensor_data
        )
        topics = ["fitted_depth", "labels", "boundaries"]
        subscribe_together(self, dict.fromkeys(topics, Image), self.on_frame)

    def on_info(self, info: CameraInfo) -> None:
        self.info = info

    def on_frame(self, fitted_depth: Image, labels: Image, boundaries: Image) -> None:
        if self.info is None:
            self.get_logger().warning("waiting for depth/camera_info", throttle_duration_sec=5)
            return
        depth, *masks = map(CvBridge().imgmsg_to_cv2, (fitted_depth, labels, boundaries))
        used, faces = np.unique(triangles(depth, *masks), return_inverse=True)
        self.file.write_bytes(ply(points(depth, self.info)[used], faces.reshape(-1, 3)))
        self.get_logger().info(f"wrote {faces.size // 3} triangles to {self.file}")
        rclpy.try_shutdown()


def triangles(depth: np.ndarray, labels: np.ndarray, boundaries: np.ndarray) -> np.ndarray:
    """Pixel numbers of two triangles, facing the camera, for each unbroken square of 4 pixels."""
    pixels = np.arange(depth.size).reshape(depth.shape)
    corners = [pixels[:-1, :-1], pixels[1:, :-1], pixels[1:, 1:], pixels[:-1, 1:]]
    squares = np.stack(corners, axis=-1).reshape(-1, 4)
    z, label = depth.ravel()[squares], labels.ravel()[squares]
    one_surface = (label == label[:, :1]).all(axis=1) & (label[:, 0] > 0)
    joined = one_surface | (np.ptp(z, axis=1) < LARGEST_STEP * z.min(axis=1))
    unbroken = joined & np.isfinite(z).all(axis=1) & ~boundaries.ravel()[squares].any(axis=1)
    return squares[unbroken][:, [0, 1, 2, 0, 2, 3]].ravel()


def points(depth: np.ndarray, info: CameraInfo) -> np.ndarray:
    """Each pixel's x, y and z, for a pinhole camera calibrated at the image's size."""
    pixels = np.indices(depth.shape, np.float32)[::-1].reshape(2, -1).T.reshape(-1, 1, 2).copy()
    distortion = np.array(info.d) if len(info.d) else None
    rays = cv2.undistortPoints(pixels, np.reshape(info.k, (3, 3)), distortion).reshape(-1, 2)
    return np.column_stack([rays, np.ones(len(rays))]) * depth.reshape(-1, 1)


def ply(vertices: np.ndarray, faces: np.ndarray) -> bytes:
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    rows = np.empty(len(faces), [("count", "u1"), ("corners", "<i4", 3)])
    rows["count"], rows["corners"] = 3, faces
    return header.encode() + vertices.astype("<f4").tobytes() + rows.tobytes()


if __name__ == "__main__":
    run(FrameToMesh)
