from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("rclpy") else ["test_*.py"]


@pytest.fixture
def rig(tmp_path):
    from harness import Rig

    with Rig(tmp_path) as rig:
        yield rig
