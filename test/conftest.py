import os
from pathlib import Path

import pytest

from range_seg_ros.kernels.calling import FixedKernel

FixedKernel.checks_types = True  # the commands and nodes that tests start still run as users' do


@pytest.fixture(scope="session")
def data():
    """The folder of reference frames, which is not part of the project."""
    folder = os.environ.get("RANGE_SEG_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set RANGE_SEG_DATA to the folder of reference frames")
    return Path(folder)
