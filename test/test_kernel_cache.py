"""Where compiled kernels are kept, and when they are compiled again."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import numpy as np
from range_seg_ros.kernels.painting import repainted
from range_seg_ros.scene.runs import label_runs
labels = repainted(np.ones((2, 4), np.uint16), np.array([0, 7], np.uint16))
assert label_runs(labels, labels[0, :1]).table.tolist() == [(0, 0, 4, 1), (1, 0, 4, 1)]
"""


@pytest.fixture
def package(tmp_path):
    source = Path(__file__).parents[1] / "range_seg_ros"
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(source, tmp_path / source.name, ignore=ignored)
    for folder in (copy, copy / "kernels", copy / "scene"):
        (folder / "__pycache__").touch()  # a file in the folder's place stops root too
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


def test_a_read_only_installation_compiles_for_changed_code_and_not_for_comments(package, tmp_path):
    assert messages(package, tmp_path).count("Compiling") == 1
    helper, kernel = package / "kernels" / "flags.py", package / "scene" / "runs.py"
    for source in (helper, kernel):
        source.write_text("# a comment\n" + source.read_text().replace('"""Append', '"""Add'))
    assert "Compiling" not in messages(package, tmp_path)
    helper.write_text(helper.read_text().replace("count += 1", "count = 1 + count"))
    assert "Compiling" in messages(package, tmp_path)


def test_a_damaged_cache_is_compiled_again(package, tmp_path):
    messages(package, tmp_path)
    files = sorted((tmp_path / ".cache").rglob("*.kernel"))
    damages = (
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:4096] + bytes(4096) + content[8192:],
    )
    kernels = [file for file in files if "label_runs" not in file.name]  # that routine calls two
    for file, damage in zip(kernels, damages, strict=True):
        file.write_bytes(damage(file.read_bytes()))
    assert "Compiling" in messages(package, tmp_path)
    assert "Compiling" not in messages(package, tmp_path)


def test_with_nowhere_to_write_it_still_runs_and_names_the_remedy(package):
    assert "NUMBA_CACHE_DIR" in messages(package, package / "__pycache__")
