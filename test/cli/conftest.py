import json
from types import SimpleNamespace

import made_inputs as made
import pytest

from range_seg_ros.cli.main import main


@pytest.fixture
def range_seg(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, with arguments split at spaces unless in a list."""
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        try:
            status = main(
                arguments.split() if isinstance(arguments, str) else list(map(str, arguments))
            )
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def save_frame(tmp_path):
    """Writes NAME.depth.png and, beside it, NAME.json."""

    def save(name, depth=None, **camera):
        path = tmp_path / f"{name}.depth.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(made.encoded(made.box_mm() if depth is None else depth))
        intrinsics = dict(zip(("fx", "fy", "cx", "cy"), made.INTRINSICS, strict=True))
        (tmp_path / f"{name}.json").write_text(json.dumps(intrinsics | camera))
        return path

    return save
