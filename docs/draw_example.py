"""Draws the README's picture: python docs/draw_example.py"""

from pathlib import Path

import cv2
import numpy as np

from range_seg_ros import Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop

things = ["stack", "can", "heptagon", "ball", "mug", "book", "wedge", "box"]
sample = render(tabletop(5, things, distance=0.85), "stereo")
result = Pipeline().process(sample.depth, sample.camera)

nearness = result.observation.inverse / result.observation.inverse.max()
depth = cv2.applyColorMap((255 * nearness).astype(np.uint8), cv2.COLORMAP_TURBO)
depth[sample.depth == 0] = 0
shade = np.nan_to_num(0.4 - 0.6 * result.normals[..., 2:]).clip(0, 1)
_, ranks = np.unique(result.objects, return_inverse=True)
hues = (ranks.reshape(result.objects.shape) * 255 // (ranks.max() + 1)).astype(np.uint8)
objects = np.where(result.objects[..., None] > 0, cv2.applyColorMap(hues, cv2.COLORMAP_HSV), 90)
picture = np.hstack([depth, result.preview[..., ::-1], (objects * shade).astype(np.uint8)])
cv2.imwrite(str(Path(__file__).with_name("example.png")), picture, [cv2.IMWRITE_PNG_COMPRESSION, 9])
