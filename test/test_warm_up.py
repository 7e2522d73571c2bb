"""No frame waits for the compiler. This needs a process in which nothing else has run."""

import subprocess
import sys
from pathlib import Path

SCRIPT = """
import gc
import numpy as np
from block_scenes import from_above
from numba.core.registry import CPUDispatcher
from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.everyday import everyday
from range_seg_ros.kernels.calling import FixedKernel
from range_seg_ros.pipeline import warm_up

FixedKernel.checks_types = True

def loaded():
    kernels = (found for found in gc.get_objects() if isinstance(found, CPUDispatcher))
    return {(kernel, signature) for kernel in kernels for signature in kernel.signatures}

camera = Camera(570, 570, 319.5, 239.5)
depth, cartons = from_above(camera, 1.8, [(x, 0, 0.3, 0.2, 0.25) for x in (-0.3, 0, 0.3)], 0.002)
color = np.full((480, 640, 3), 90, np.uint8) + np.uint8(80) * (cartons > 0)[..., None]
color[np.roll(cartons, 1, 1) != cartons] = 20
scenes = [everyday(seed, "clutter") for seed in range(3)]
frames = [(depth, camera, color), *((s.depth, s.camera, s.color) for s in scenes)]
warm_up()
before, pipeline = loaded(), Pipeline()
kernels = (found for found in gc.get_objects() if isinstance(found, FixedKernel))
unused = [k.py_func.__name__ for k in kernels if not k.signatures + k.linked.signatures]
assert unused == ["_fit_pixels"], unused  # for the published method
for depth, camera, color in frames:
    for step in range(6):
        moved, picture = (np.roll(image, step // 3 * 9, 1) for image in (depth, color))
        result = pipeline.process(moved, camera, color=picture, pose=np.eye(4), mask=moved == 700)
        result.object_list, result.edges, result.fitted_depth, result.changes, result.preview
assert len(before) > 50 and loaded() == before, loaded() - before
"""


def test_frames_after_the_warm_up_load_no_kernel():
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=Path(__file__).parent, check=True)
