"""Feeds damaged input to every decoder of ours. Anything but a result or a ValueError is a fault.

    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) PYTHONPATH=.:test \
        python test/io/fuzz_decoders.py ROUNDS SEED
"""

import io
import sys
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import made_inputs as made
import numpy as np
import OpenEXR

from range_seg_ros.io.bag_source import BagSource
from range_seg_ros.io.camera_files import read_calibration
from range_seg_ros.io.camera_info import CameraFitter
from range_seg_ros.io.depth_messages import decode_depth
from range_seg_ros.io.image_files import read_depth
from range_seg_ros.io.sources import SourceOptions

DEPTH = made.box_mm()[50:70, 70:94] * (np.arange(24) % 7 > 1).astype(np.uint16)
CALIBRATION = b"""image_width: 24
image_height: 20
camera_matrix: {rows: 3, cols: 3, data: [30, 0, 12, 0, 30, 10, 0, 0, 1]}
distortion_coefficients:
  data: [0.1, 1e-3, 0, 0, 0]
roi: {x_offset: 0, width: 24}
binning_x: 1
"""


def damaged(content, random):
    content = bytearray(content)
    for _ in range(random.integers(1, 4)):
        # Headers come first, and hold the sizes that matter most.
        at = random.integers(min(len(content), random.choice([40, 10**6])) + 1)
        match random.integers(5):
            case 0:
                del content[at:]
            case 1:
                content[at : at + 4] = bytes([random.choice([0, 0x7F, 0x88, 0xFF])]) * 4
            case 2:
                content[at:at] = random.bytes(random.integers(1, 9))
            case _:
                content[at : at + 1] = random.bytes(1)
    return bytes(content)


def targets(folder, random):
    """Pairs of a name and a function that decodes one newly damaged input."""

    def message(form, payload):
        return lambda: decode_depth(made.compressed(form, damaged(payload, random)))

    def file(name, content, read):
        def attempt():
            (folder / name).write_bytes(damaged(content, random))
            read(folder / name)

        return attempt

    def raw():
        sizes = {name: random.choice([0, 1, 20, 24, 48, 2**32 - 1]) for name in ("width", "step")}
        decode_depth(replace(made.image(DEPTH), height=random.integers(23), **sizes)).sum()

    def read_bag(path):
        with closing(BagSource(path, SourceOptions(), lambda _: None)) as source:
            list(source.frames())

    def read_camera(path):
        CameraFitter(lambda _: None).camera_for(DEPTH, read_calibration(path))

    npy = io.BytesIO()
    np.save(npy, DEPTH)
    yield "raw", raw
    yield "rvl", message("16UC1; compressedDepth rvl", made.depth_header() + made.rvl(DEPTH))
    yield "png", message("32FC1; compressedDepth", made.depth_header(9, -1) + made.encoded(DEPTH))
    yield "tiff", message("16UC1; tiff compressed ", made.encoded(DEPTH, ".tiff"))
    yield "zstd", message("zstd", made.zstd_image(DEPTH).data.tobytes())
    for suffix in ("pgm", "pfm"):
        pixels = DEPTH.astype(np.float32) if suffix == "pfm" else DEPTH
        yield suffix, file(f"depth.{suffix}", made.encoded(pixels, f".{suffix}"), read_depth)
    np.savez_compressed(folder / "whole.npz", depth=DEPTH)
    OpenEXR.File({}, {"Z": DEPTH.astype(np.float32)}).write(str(folder / "whole.exr"))
    for suffix in ("npz", "exr"):
        yield suffix, file(f"depth.{suffix}", (folder / f"whole.{suffix}").read_bytes(), read_depth)
    yield "npy", file("depth.npy", npy.getvalue(), read_depth)
    yield "yaml", file("camera.yaml", CALIBRATION, read_camera)
    for kind, suffix in (("ros1", ".bag"), ("mcap", ".mcap"), ("sqlite3", ".db3")):
        types = made.types_of(kind)
        messages = [(made.INFO_TOPIC, made.camera_info((30, 30, 12, 10), (24, 20), types))]
        messages += [(made.DEPTH_TOPIC, made.image(DEPTH, types=types))] * 3
        bag = made.write_bag(folder / kind, messages, kind)
        content = (bag if bag.is_file() else next(bag.glob(f"*{suffix}"))).read_bytes()
        yield kind, file(f"damaged{suffix}", content, read_bag)


def fuzz(rounds, seed):
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        for name, attempt in targets(Path(folder), random):
            outcomes = Counter()
            for _ in range(rounds * (10 if name == "rvl" else 1)):
                try:
                    attempt()
                    outcomes["read"] += 1
                except ValueError:
                    outcomes["refused"] += 1
            print(f"{name}: {outcomes['read']} read, {outcomes['refused']} refused")


if __name__ == "__main__":
    fuzz(*map(int, sys.argv[1:]))
