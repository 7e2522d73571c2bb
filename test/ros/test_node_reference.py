"""The files that repeat what the code declares."""

import re
from xml.etree import ElementTree

import pytest
import yaml
from harness import CHECKOUT, output_class

import range_seg_ros
from range_seg_ros.io.outputs import OUTPUTS
from range_seg_ros.ros.reference import generated_files
from range_seg_ros.ros.settings import NODE_PARAMETERS


@pytest.mark.parametrize("path", generated_files())
def test_generated_files_are_current(path):
    assert (CHECKOUT / path).read_text() == generated_files()[path], "run `make docs`"


def test_the_parameter_file_holds_every_default_in_its_type():
    read = yaml.safe_load((CHECKOUT / "config/range_seg.yaml").read_text())["/**"]
    assert {
        name: repr(tuple(value) if type(value) is list else value)
        for name, value in read["ros__parameters"].items()
    } == {name: repr(parameter.default) for name, parameter in NODE_PARAMETERS.items()}


def test_the_topic_page_lists_every_output_with_its_type():
    page = (CHECKOUT / "docs/topics.md").read_text()
    listed = dict(re.findall(r"^\| `~/(\w+)` \| `\w+/(\w+)`", page, re.MULTILINE))
    assert listed == {topic: output_class(topic).__name__ for topic in OUTPUTS}


def test_rviz_shows_topics_that_exist():
    view = yaml.safe_load((CHECKOUT / "config/range_seg.rviz").read_text())
    shown = {
        display["Topic"]["Value"].removeprefix("range_seg/"): display["Class"].split("/")[1]
        for display in view["Visualization Manager"]["Displays"]
    }
    assert shown and shown == {topic: output_class(topic).__name__ for topic in shown}


def test_one_file_holds_our_use_of_rclpys_private_parts():
    private = re.compile(r"rclpy\.impl|_rclpy|\.handle\b|GuardCondition")
    sources = (CHECKOUT / "range_seg_ros/ros").glob("*.py")
    assert [file.name for file in sources if private.search(file.read_text())] == ["waiting.py"]


def test_the_three_version_numbers_agree():
    manifest = ElementTree.parse(CHECKOUT / "package.xml").findtext("version")
    assert manifest == range_seg_ros.__version__
    assert f'version="{manifest}"' in (CHECKOUT / "setup.py").read_text()


def test_the_troubleshooting_page_quotes_real_messages():
    page = (CHECKOUT / "docs/troubleshooting.md").read_text()
    files = [*CHECKOUT.glob("range_seg_ros/**/*.py"), *CHECKOUT.glob("launch/*.py")]
    source = "".join(file.read_text() for file in files)
    quoted = re.findall(r"^\| `([^`]+)` \|", page, re.MULTILINE)
    assert len(quoted) > 10
    assert [words for words in quoted if words not in source] == []
