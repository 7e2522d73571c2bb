"""Large outputs, on the middleware's defaults and on the user's own settings."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import CHECKOUT, as_points, profile
from rclpy.utilities import get_rmw_implementation_identifier

from range_seg_ros import Camera
from range_seg_ros.ros.transport import advice_on_loss

SHIPPED = CHECKOUT / "config/fastdds_shared_memory.xml"
DEPTH = np.full((480, 640), 1500, np.uint16)


def test_no_surfaces_are_lost_beside_points(rig):
    rig.start_node()
    surfaces, points = rig.outputs("surfaces", "points")
    driver = rig.camera(qos=60).connect().calibrate(Camera(560, 560, 319.5, 239.5), DEPTH.shape)
    for _ in range(60):
        last = driver.send(DEPTH)
        rig.spin(1 / 30)
    rig.wait_for(lambda: all(got and got[-1].header == last for got in (surfaces, points)))
    driver.send(DEPTH[:1])  # once this is refused, the counts are final
    _, values = rig.status(lambda _, values: values["frames refused"] == "1")
    assert len(surfaces) == int(values["frames answered"])
    assert all(np.allclose(as_points(cloud)["z"], 1.5) for cloud in points)


def own_segments(node):
    """Sizes in bytes. Fast DDS holds a lock file beside each segment that it made."""
    folder = Path(f"/proc/{node.popen.pid}")
    maps = re.findall(r"/dev/shm/fast\w+?_[0-9a-f]{16}$", (folder / "maps").read_text(), re.M)
    held = {str(file.resolve()) for file in (folder / "fd").iterdir()}
    return [Path(file).stat().st_size for file in maps if f"{file}_el" in held]


@pytest.mark.skipif("fastrtps" not in get_rmw_implementation_identifier(), reason="needs Fast DDS")
@pytest.mark.parametrize("settings", ["none", "variable", "file", "transports"])
def test_the_segment_is_enlarged_unless_the_user_has_settings(rig, tmp_path, settings):
    users = SHIPPED.read_text().replace("33554432", str(2**20))
    names = {"file": ["DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml"]}
    for name in names.get(settings, ["own.xml"]):
        (tmp_path / name).write_text(users)
    environments = {
        "variable": profile(tmp_path / "own.xml"),
        "transports": {"FASTDDS_BUILTIN_TRANSPORTS": "DEFAULT"},
    }
    node = rig.start_node(**environments.get(settings, {}))
    megabytes = max(own_segments(node)) // 2**20
    assert megabytes in {"none": range(2, 80), "transports": [0]}.get(settings, [1])
    assert node.stop() == 0 and "XMLPARSER" not in node.log


def test_advice_fits_the_middleware():
    assert "fastdds_shared_memory.xml" in advice_on_loss("rmw_fastrtps_dynamic_cpp")
    for middleware, word in (
        ("rmw_cyclonedds_cpp", "Cyclone"),
        ("rmw_zenoh_cpp", "Zenoh"),
        ("rmw_connextdds", "rmw_connextdds"),
    ):
        assert word in advice_on_loss(middleware) and "Fast" not in advice_on_loss(middleware)
