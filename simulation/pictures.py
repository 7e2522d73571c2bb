"""A step as a picture: the colour image with the grasp, the depth, and the node's objects."""

import cv2
import numpy as np
from numpy.typing import NDArray

from range_seg_ros import Camera
from range_seg_ros.evaluation.everyday.poses import carry
from simulation.episode import SUCTION, Step, pose_of
from simulation.gripper import CUP, JAWS, Outcome

_PALETTE = np.random.default_rng(0).integers(60, 256, (251, 3), np.uint8)
_GREEN, _RED, _WHITE = (60, 255, 60), (40, 40, 255), (255, 255, 255)
_BANNER = 40  # pixels


def draw_step(step: Step, camera: Camera, caption: str) -> NDArray:
    """BGR."""
    color = cv2.cvtColor(step.frame.color, cv2.COLOR_RGB2BGR)
    depth, ids = step.frame.depth, step.answer.objects
    near, far = np.percentile(depth[depth > 0], (1, 95)) if depth.any() else (0, 1)
    shades = (255 * ((far - depth) / (far - near)).clip(0, 1)).astype(np.uint8)
    heights = cv2.applyColorMap(shades, cv2.COLORMAP_TURBO) * (depth > 0)[..., None]
    grey = cv2.cvtColor(color, cv2.COLOR_BGR2GRAY)[..., None] // 2
    objects = np.where(ids[..., None] > 0, _PALETTE[ids % len(_PALETTE)] // 2 + grey, grey)
    if step.grasp is not None:
        ink = _GREEN if step.outcome is Outcome.PICKED else _RED
        for line in _tool_lines(step.grasp):
            x, y, z = carry(pose_of(step.grasp), line).T
            path = np.column_stack([camera.fx * x / z + camera.cx, camera.fy * y / z + camera.cy])
            for image in (color, objects):
                for shade, width in (((0, 0, 0), 4), (ink, 2)):
                    cv2.polylines(image, [np.rint(path).astype(np.int32)], False, shade, width)
    picture = np.pad(np.hstack([color, heights, objects]), ((_BANNER, 0), (0, 0), (0, 0)))
    cv2.putText(picture, caption, (10, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.8, _WHITE, 1, cv2.LINE_AA)
    return picture


def _tool_lines(grasp: np.void) -> list[NDArray]:
    if grasp["tool"] == SUCTION:
        angles = np.linspace(0, 2 * np.pi, 24)
        lip = CUP["radius"] * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        return [lip, np.array([(0, 0, 0), (0, 0, 0.05)])]
    x, y = grasp["opening"] / 2, JAWS["finger_width"] / 2
    tips = [np.array([(side, -y, 0), (side, y, 0)]) for side in (x, -x)]
    return [*tips, np.array([(x, 0, 0), (x, 0, 0.03), (-x, 0, 0.03), (-x, 0, 0)])]
