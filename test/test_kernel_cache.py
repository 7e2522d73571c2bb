"""Where compiled kernels are kept, and when they are compiled again."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import numpy as np
from range_seg_ros.painting import repaint
labels = np.ones(8, np.uint16)
repaint(labels, np.array([0, 7], np.uint16), labels)
assert (labels == 7).all()
"""


@pytest.fixture
def package(tmp_path):
    source = Path(__file__).parents[1] / "range_seg_ros"
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(source, tmp_path / source.name, ignore=ignored)
    (copy / "__pycache__").touch()  # a file in the folder's place stops root too
    return copy


def messages(package, home):
    hidden = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=package.parent,
        env=environment | {"HOME": str(home)},
        check=True,
        capture_output=True,
        text=True,
    ).stderr


def test_a_read_only_installation_compiles_once_for_each_edition(package, tmp_path):
    assert messages(package, tmp_path).count("Compiling") == 1
    assert "Compiling" not in messages(package, tmp_path)
    with (package / "flags.py").open("a") as other_kernels:
        other_kernels.write("# updated\n")
    assert "Compiling" in messages(package, tmp_path)


def test_with_nowhere_to_write_it_still_runs_and_names_the_remedy(package):
    assert "NUMBA_CACHE_DIR" in messages(package, package / "__pycache__")
