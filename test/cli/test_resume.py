import fcntl
import os
import signal
import subprocess
import sys
from pathlib import Path

import made_inputs as made
import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from run_results import INTRINSICS, depths, files, start

FRAMES = 12


def changing_scene(index):
    """The box comes and goes, so that its ids depend on all frames before."""
    return made.box_mm(index, index) if index % 4 else np.full((240, 320), 700, np.uint16)


@pytest.fixture
def inputs(range_seg, save_frame):
    frames = [changing_scene(index) for index in range(FRAMES)]
    images = [(made.DEPTH_TOPIC, made.image(f, stamp=100 + i / 30)) for i, f in enumerate(frames)]
    made.write_bag(Path("a"), [(made.INFO_TOPIC, made.camera_info()), *images])
    for index, frame in enumerate(frames):
        save_frame(f"set/a_{index:06d}", frame)


def content(folder):
    found = {}
    for path in Path(folder).iterdir():
        if path.is_dir():
            with AnyReader([path]) as bag:
                found[path.name] = [(c.topic, time, data) for c, time, data in bag.messages()]
        else:
            found[path.name] = path.read_bytes()
    return found


def run_after(preparation, arguments):
    """The command in a process of its own, which first runs some code."""
    code = f"import sys; from range_seg_ros.cli.main import main\n{preparation}\nsys.exit(main())"
    paths = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-c", code, *arguments.split()]
    environment = os.environ | {"PYTHONPATH": paths}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


# The signal comes just before a result of the sixth frame gets its name.
SIGNAL = """
import os
def hook(event, details):
    if event == "os.rename" and str(details[1]).endswith("a_000005.preview.png"):
        os.kill(os.getpid(), {:d})
sys.addaudithook(hook)
"""
LITTLE_MEMORY = """
import resource
main("run set/a.depth.png -o warm -q".split())
taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (taken + 100 * 2**20,) * 2)
"""


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ("a --outputs all --bag --video", signal.SIGKILL),
        ("a --outputs all --bag-storage mcap --video", signal.SIGHUP),
        ("set --sequence --outputs default,objects", signal.SIGKILL),
        ("set", signal.SIGKILL),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(range_seg, inputs, options, kind):
    assert range_seg(f"run {options} -o whole").status == 0
    stopped = run_after(SIGNAL.format(kind), f"run {options} -o out")
    assert stopped.returncode in (130, -signal.SIGKILL)
    assert "a_000005.labels.png" in files()
    done = {path: path.stat().st_ino for path in Path("out").glob("a_*")}
    run = range_seg(f"run {options} -o out")
    assert run.status == 1
    assert "--resume" in run.err

    assert range_seg(f"run {options} -o out --resume").status == 0
    assert content("out") == content("whole")
    assert done == {path: path.stat().st_ino for path in done}
    run = range_seg(f"run {options} -o out --resume")
    assert run.status == 0
    assert f"{FRAMES} frames had all results already" in run.err


def test_a_lost_result_comes_back_with_its_history(range_seg, inputs):
    assert range_seg("run a -o out --resume").status == 0
    before = content("out")
    Path("out/a_000006.labels.png").unlink()
    Path("out/a_000009.surfaces.json").write_bytes(b"")  # as after a power cut
    assert range_seg("run a -o out --resume").status == 0
    assert content("out") == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--resume -p max_depth=1.5", "other settings"),
        ("--resume --depth-scale 0.002", "other settings"),
        ("--resume --outputs all", "other output options"),
        ("--outputs objects -p max_depth=1.5", "other settings"),
        ("--resume", "changed input"),
    ],
)
def test_two_runs_are_not_mixed(range_seg, inputs, save_frame, options, cause):
    assert range_seg("run set -o out").status == 0
    before = content("out")
    if "input" in cause:
        save_frame("set/a_000003", made.box_mm(99))
    run = range_seg(f"run set -o out {options}")
    assert run.status == 1
    assert cause in run.err
    assert content("out") == before


def test_more_outputs_of_the_same_run_may_be_added(range_seg, inputs):
    assert range_seg("run a -o out --outputs labels").status == 0
    assert range_seg("run a -o out --outputs edges").status == 0
    assert len(files()) == 2 * FRAMES


@pytest.mark.parametrize("shorter", ["short/a", "short/set"])
def test_overwriting_leaves_nothing_of_the_earlier_run_and_all_else(
    range_seg, inputs, save_frame, shorter
):
    for index in range(2):
        save_frame(f"short/set/a_{index:06d}")
    made.write_bag(Path("short/a"), made.box_recording(2))
    save_frame("b")
    assert range_seg(f"run {Path(shorter).name} -o out --bag --video").status == 0
    assert range_seg("run b.depth.png -o out --outputs labels").status == 0
    Path("out/a_000000.objects.png").write_text("the user's own")
    assert range_seg(f"run {shorter} -o out --outputs labels --overwrite").status == 0
    assert files() == [
        "a_000000.labels.png",
        "a_000000.objects.png",
        "a_000001.labels.png",
        "b.labels.png",
    ]


def test_overwriting_from_unusable_input_removes_nothing(range_seg, inputs):
    assert range_seg("run a -o out").status == 0
    before = content("out")
    assert range_seg("run a -o out --overwrite --topic /nothing").status == 1
    assert content("out") == before


def test_a_run_waits_for_the_one_that_writes_to_its_folder(range_seg, save_frame):
    save_frame("a")
    Path("out").mkdir()
    handle = os.open("out", os.O_RDONLY)
    fcntl.flock(handle, fcntl.LOCK_EX)
    with start("run a.depth.png -o out -q") as process:
        said, written = process.stderr.readline(), files()
        os.close(handle)
        process.communicate()
    assert "another run is writing to out" in said
    assert (written, process.returncode) == ([], 0)
    assert depths("out/a.surfaces.json") == [2.0, 1.2]


def test_running_out_of_memory_is_a_message_and_the_run_can_be_resumed(range_seg, save_frame):
    save_frame("set/a")
    save_frame("set/b", np.full((3600, 4800), 2000, np.uint16))
    command = f"run set -o out --outputs labels,normals -q {INTRINSICS}"
    run = run_after(LITTLE_MEMORY, command)
    assert run.returncode == 1
    assert "out of memory" in run.stderr
    assert "Traceback" not in run.stderr
    assert range_seg(f"{command} --resume").status == 0
    assert len(files()) == 4
