"""Seconds from starting `range-seg` to its exit, with the compiled kernels cached.

python benchmarks/cli_startup.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.io.image_files import encode_image

RUNS = 5


def seconds(arguments: list[str]) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "range_seg_ros.cli", *arguments]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    scene = render(tabletop(0))
    camera = scene.camera
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "depth.png")
        image.write_bytes(encode_image(scene.depth, ".png"))
        run = ["run", str(image), "-o", folder, "--overwrite", "--intrinsics"]
        run += map(str, (camera.fx, camera.fy, camera.cx, camera.cy))
        cases = {
            "--help": ["--help"],
            "one 640x480 image": run,
            "one 640x480 image, all outputs": [*run, "--outputs", "all"],
        }
        for name, arguments in cases.items():
            seconds(arguments)  # compiles, if that is still to do
            times = [seconds(arguments) for _ in range(RUNS)]
            print(f"{name}: {statistics.median(times):.2f} s (best {min(times):.2f} s)")


if __name__ == "__main__":
    main()
