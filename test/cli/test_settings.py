from pathlib import Path

import pytest
from run_results import depths

from range_seg_ros import Config
from range_seg_ros.cli.settings import read_settings
from range_seg_ros.io.stream_parameters import STREAM_PARAMETERS

OURS = "range_seg:\n  ros__parameters:\n    max_depth: 1.5\n"
OTHER = "driver:\n  ros__parameters:\n    max_depth: 9.0\n    fps: 30\n"


def read(folder, text, *assignments):
    (folder / "params.yaml").write_text(text, newline="")
    return read_settings(folder / "params.yaml", assignments)


@pytest.mark.parametrize(
    "text",
    [
        OURS,
        "max_depth: 15e-1",
        "\ufeff" + OURS.replace("\n", "\r\n"),
        OURS.replace("range_seg", "/**"),
        OURS.replace("range_seg", "/left/range_seg"),
        OURS.replace("range_seg", "renamed"),
        OURS.replace("range_seg", "renamed") + OTHER,
        "left:\n  range_seg:\n    ros__parameters: {max_depth: 1.5}",
        OTHER + OURS,
        OURS + OTHER + "/**:\n  ros__parameters: {max_depth: 4, robot_name: r2}",
        OURS + "    use_sim_time: true\n    qos_overrides./x.publisher.depth: 3\n",
        OURS + "".join(f"    {n}: {p.default!r}\n" for n, p in STREAM_PARAMETERS.items()),
    ],
)
def test_parameter_files_as_people_write_them(tmp_path, text):
    assert read(tmp_path, text)[0] == Config(max_depth=1.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OURS.replace("max_depth", "max_dpeth"), "did you mean 'max_depth'"),
        ("", "holds no parameters"),
        (OURS.replace("ros__", "ros_"), "ros__parameters"),
        (OURS.replace("    max", "  max"), "max_depth must be indented under"),
        (OURS.replace(": 1.5", ":1.5"), "a space after"),
        (OURS.replace("1.5", "1,5"), "must be a number"),
        (OURS.replace("1.5", "-1"), "must be from"),
        (OURS + "    max_depth: 2\n", "given twice"),
        (OTHER + OTHER.replace("driver", "planner"), "no parameters for range_seg"),
        (OURS + OURS.replace("range_seg", "/b/range_seg").replace("1.5", "2"), "differently"),
    ],
)
def test_a_mistake_in_a_parameter_file_is_named(tmp_path, text, cause):
    with pytest.raises(ValueError, match=f"params.yaml: .*{cause}"):
        read(tmp_path, text)


def test_a_parameter_on_the_command_line_overrides_the_file(tmp_path):
    config, _ = read(tmp_path, OURS, "max_depth=3", "min_depth:=0.5")
    assert config == Config(min_depth=0.5, max_depth=3)


def test_the_shipped_parameter_files_are_accepted():
    shipped = list(Path(__file__).parents[2].glob("config/*.yaml"))
    assert Config() in [read_settings(path, [])[0] for path in shipped]


def test_the_parameter_file_reaches_the_pipeline(range_seg, save_frame):
    save_frame("a")
    Path("params.yaml").write_text(OURS)
    assert range_seg("run a.depth.png -o out --config params.yaml").status == 0
    assert depths("out/a.surfaces.json") == [1.2]
