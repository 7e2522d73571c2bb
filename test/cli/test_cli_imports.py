import subprocess
import sys
from pathlib import Path

import made_inputs as made

ROOT = Path(__file__).parents[2]


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "range_seg_ros.cli", *arguments]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_help_loads_no_heavy_library():
    modules = imported_by("run", "--help")
    assert "argparse" in modules
    assert not modules & {"numpy", "numba", "cv2", "yaml", "rosbags", "joblib"}


def test_what_the_node_reads_with_loads_no_library_for_files():
    code = "import sys, range_seg_ros.io.depth_messages; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    modules = set(run.stdout.split())
    assert "numpy" in modules
    assert not modules & {"cv2", "tifffile", "imagecodecs", "OpenEXR", "mcap", "rosbags"}


def test_bags_are_read_and_written_without_ros(tmp_path):
    bag = made.write_bag(tmp_path / "a", made.box_recording(1))
    modules = imported_by("run", bag, "-o", tmp_path / "out", "--outputs", "all", "--bag")
    assert "rosbags" in modules
    assert not modules & {"rclpy", "sensor_msgs", "cv_bridge"}
