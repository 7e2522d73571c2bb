"""The package as pip installs it, used away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions

import numpy as np
from harness import CAMERA, CHECKOUT, START_PATIENCE, as_array, box_scene, lend_kernels

from range_seg_ros.io.image_files import read_image
from range_seg_ros.ros import READY


def test_both_commands_work_from_an_installed_wheel(rig, tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    litter = shutil.ignore_patterns(".*", "build", "install", "log", "out", "*.egg-info", "__pyc*")
    shutil.copytree(CHECKOUT, source, ignore=litter)
    install = ["install", "--quiet", "--no-deps", "--target", str(target), str(source)]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    shutil.rmtree(source)
    lend_kernels(target)
    path = {"PYTHONPATH": os.pathsep.join([str(target), os.environ.get("PYTHONPATH", "")])}

    np.save(tmp_path / "box.npy", box_scene())
    intrinsics = ["--intrinsics", *map(str, (CAMERA.fx, CAMERA.fy, CAMERA.cx, CAMERA.cy))]
    run = [target / "bin/range-seg", "run", "box.npy", *intrinsics, "-o", "out"]
    command = rig.run(run, **path)
    assert command.exit_status(START_PATIENCE) == 0, command.log

    in_namespace = ["--ros-args", "-r", f"__ns:={rig.namespace}"]
    node = rig.run([target / "bin/range_seg_node", *in_namespace], **path)
    node.wait_for_log(READY, START_PATIENCE)
    (labels,) = rig.outputs("labels")
    answer = as_array(*rig.camera().connect().calibrate().ask(box_scene(), labels))
    assert len(np.unique(answer[answer > 0])) == 2
    np.testing.assert_array_equal(answer, read_image(tmp_path / "out/box.labels.png"))
    assert (target / "share/range_seg_ros/config/range_seg.yaml").is_file()


def test_every_library_that_the_source_imports_is_required():
    imported = {
        name.partition(".")[0]
        for path in (CHECKOUT / "range_seg_ros").rglob("*.py")
        for name in re.findall(
            r"^ *(?:from|import) ([\w.]+)(?: import| as|$)", path.read_text(), re.M
        )
    }
    required = set(re.findall(r"^[\w.-]+", (CHECKOUT / "requirements.txt").read_text(), re.M))
    of_ros = set(re.findall(r"<exec_depend>(\w+)<", (CHECKOUT / "package.xml").read_text()))
    others = {"range_seg_ros", "compression", "mujoco", *sys.stdlib_module_names, *of_ros}
    providers = packages_distributions()
    assert "numba" in imported
    for module in imported - others:
        assert required & {name.lower() for name in providers.get(module, [module])}, module
