import re
import sys

from harness import START_PATIENCE

from range_seg_ros.io.image_files import read_image


def test_the_demo_reports_its_figures_and_leaves_a_picture(rig, tmp_path):
    demo = rig.run([sys.executable, "-m", "range_seg_ros.ros.demo", "--seconds", "0.5"])
    assert demo.exit_status(START_PATIENCE) == 0, demo.log
    assert re.search(r"Rate: +[\d.]+ Hz.*\nLatency: +median [\d.]+ ms", demo.log)
    assert int(re.search(r"Surfaces: (\d+)", demo.log)[1]) >= 8
    assert "Traceback" not in demo.log
    picture = read_image(tmp_path / "out" / "demo.png")
    assert picture.shape == (480, 640, 3) and picture.std() > 10
