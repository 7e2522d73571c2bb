"""What release 0.1.0 wrote or shipped still opens.

Its files come from `range-seg run --outputs all --bag` on a rendered 96x72 table with two things.
"""

import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from range_seg_ros.cli.main import main
from range_seg_ros.cli.settings import read_settings
from range_seg_ros.io.bags import Bag, deserialize
from range_seg_ros.io.depth_messages import decode_depth
from range_seg_ros.io.image_files import read_depth, read_image
from range_seg_ros.io.yaml_files import read_mapping

STORED = Path(__file__).parent / "stored/0.1.0"
SURFACES = json.loads((STORED / "table.surfaces.json").read_text())
INTRINSICS = ["--intrinsics", *(str(SURFACES["camera"][n]) for n in ("fx", "fy", "cx", "cy"))]


def test_the_images_agree_with_the_numbers_beside_them():
    for image, document in (("labels", "surfaces"), ("objects", "objects")):
        ids = read_image(STORED / f"table.{image}.png")
        rows = json.loads((STORED / f"table.{document}.json").read_text())[document]
        assert [(ids == row["label"]).sum() for row in rows] == [r["pixels"] for r in rows] != []


@pytest.mark.parametrize(("name", "topics"), [("table", 9), ("sqlite", 3)])
def test_a_bag_holds_what_the_files_hold(name, topics):
    with closing(Bag(STORED / f"{name}.results", pytest.fail)) as bag:
        found = {record.topic: deserialize(record) for record in bag.records(bag.topics)}
        assert (len(found), bag.damage) == (topics, "")
    for file in ("labels.png", "fitted_depth.tiff"):
        message = found[f"/range_seg/{Path(file).stem}"]
        np.testing.assert_array_equal(decode_depth(message), read_depth(STORED / f"table.{file}"))


def test_todays_files_have_every_key_and_field_of_the_stored_ones(tmp_path):
    bag = [str(STORED / "table.results"), "--topic", "/range_seg/fitted_depth"]
    assert main(["run", *bag, *INTRINSICS, "-o", str(tmp_path), "--outputs", "all"]) == 0
    for kind in ("surfaces", "outlines", "objects"):
        old = json.loads((STORED / f"table.{kind}.json").read_text())
        new = json.loads((tmp_path / f"table.results_000000.{kind}.json").read_text())
        assert new["format_version"] == old["format_version"]
        assert new.keys() >= old.keys()
        assert new[kind][0].keys() >= old[kind][0].keys()
    clouds = STORED / "table.points.pcd", tmp_path / "table.results_000000.points.pcd"
    old, new = (cloud.read_bytes().partition(b"DATA binary\n")[0] for cloud in clouds)
    assert new == old


def test_the_parameter_file_is_read():
    (section,) = read_mapping(STORED / "range_seg.yaml").values()
    config, _ = read_settings(STORED / "range_seg.yaml", [])
    assert config.boundary_min_step == section["ros__parameters"]["boundary_min_step"]
