import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of reference frames, which is not part of the project."""
    folder = os.environ.get("RANGE_SEG_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set RANGE_SEG_DATA to the folder of reference frames")
    return Path(folder)
