from pathlib import Path

import pytest
import yaml

from range_seg_ros import Config


def preset(name):
    text = (Path(__file__).parents[2] / "config" / f"paper_{name}.yaml").read_text("utf-8")
    return Config.from_mapping(yaml.safe_load(text)["/**"]["ros__parameters"])


@pytest.fixture(scope="session")
def surface_preset():
    return preset("surfaces")


@pytest.fixture(scope="session")
def boundary_preset():
    return preset("boundaries")
