from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("rclpy") else ["test_*.py"]


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """Once, here, or each node that a test starts at the same time would compile by itself."""
    from range_seg_ros.ros.kernels import load_kernels

    load_kernels(print)


@pytest.fixture
def rig(tmp_path):
    from harness import Rig

    with Rig(tmp_path) as rig:
        yield rig
