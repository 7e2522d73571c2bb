"""Milliseconds a frame for each output of `range-seg run`, and the pipeline's share of them.

    python benchmarks/cli_outputs.py [--frames N] [--sizes 640x480 ...] [--outputs labels ...]

The input is a rendered moving scene, as a folder of PNG files and as a raw ROS 1 bag. The figures
are those of the command's own summary, from the best of a few runs, so start-up is left out.
"""

import argparse
import contextlib
import io
import re
import shutil
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore

from range_seg_ros.cli.main import main as range_seg
from range_seg_ros.evaluation.rendering import camera_for, swaying_loop, tabletop
from range_seg_ros.io.image_files import encode_image
from range_seg_ros.io.output_kinds import OUTPUT_KINDS

SIZES = ("320x240", "640x480", "1280x720", "1920x1080")
CASES = {name: ["--outputs", name] for name in (*OUTPUT_KINDS, "default", "all")} | {
    "bag": ["--no-files", "--bag"],
    "mcap": ["--no-files", "--bag-storage", "mcap"],
    "video": ["--no-files", "--video"],
}
RENDERED_FRAMES = 20  # one lap of the camera's sway
SEED = 9001  # a scene that no setting was chosen on


def write_inputs(folder: Path, size: tuple[int, int], frames: int) -> list[Path]:
    lap = list(swaying_loop(tabletop(SEED), min(frames, RENDERED_FRAMES), "structured", size))
    images, bag = folder / "images", folder / "raw.bag"
    images.mkdir()
    store = get_typestore(Stores.ROS1_NOETIC)
    image, header, time = (
        store.types[name]
        for name in ("sensor_msgs/msg/Image", "std_msgs/msg/Header", "builtin_interfaces/msg/Time")
    )
    with Writer(bag) as writer:
        topic = writer.add_connection("/depth/image", image.__msgtype__, typestore=store)
        for index, depth in enumerate(islice(cycle(lap), frames)):
            (images / f"{index}.png").write_bytes(encode_image(depth, ".png"))
            stamp, pixels = header(0, time(index, 0), "optical"), depth.ravel().view(np.uint8)
            message = image(stamp, size[1], size[0], "16UC1", 0, 2 * size[0], pixels)
            writer.write(topic, index * 10**9 // 30, store.serialize_ros1(message, topic.msgtype))
    return [images, bag]


def time_run(arguments: list[str], out: Path) -> tuple[float, int]:
    """Milliseconds a frame, and the pipeline's share in per cent."""
    summary, log = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(summary), contextlib.redirect_stderr(log):
        status = range_seg(["run", *arguments, "-o", str(out), "--sequence"])
    found = re.search(r"\(([\d.]+) a second\).* (\d+)% of the time", summary.getvalue(), re.DOTALL)
    if status or not found:
        raise SystemExit(log.getvalue())
    shutil.rmtree(out)
    return 1000 / float(found[1]), int(found[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100, help="at 640x480; fewer if larger")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--sizes", nargs="+", default=SIZES)
    parser.add_argument("--outputs", nargs="+", default=list(CASES), choices=CASES)
    arguments = parser.parse_args()

    columns: dict[str, list[str]] = {}
    for name in arguments.sizes:
        width, height = map(int, name.split("x"))
        frames = max(
            RENDERED_FRAMES, arguments.frames * 640 * 480 // max(width * height, 640 * 480)
        )
        camera = camera_for((width, height))
        intrinsics = ["--intrinsics", *map(str, (camera.fx, camera.fy, camera.cx, camera.cy))]
        with tempfile.TemporaryDirectory() as folder:
            inputs = write_inputs(Path(folder), (width, height), frames)
            for kind, path in zip(("PNG", "bag"), inputs, strict=True):
                cells = columns[f"{name} {kind}"] = []
                for case in arguments.outputs:
                    command, out = [str(path), *intrinsics, *CASES[case]], Path(folder, "out")
                    best, share = min(time_run(command, out) for _ in range(arguments.repeats))
                    cells.append(f"{best:.1f} ({share}%)")

    print(f"| ms a frame (pipeline's share) | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for case, *cells in zip(arguments.outputs, *columns.values(), strict=True):
        print(f"| {case} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
