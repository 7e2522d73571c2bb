"""Imports point one way, as docs/architecture.md draws them."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "range_seg_ros"
LAYERS = [
    {"ros", "cli"},
    {"evaluation"},
    {"io", "second_compiler"},
    {"pipeline"},
    {"rehearsal"},
    {"result"},
    {"scene"},
    {"tracking"},
    {"objects"},
    {"color"},
    {"graph"},
    {"surfaces", "boundaries", "published"},
    {"sensing", "clustering"},
    {"kernels"},
    {"camera", "config", "limits"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
ROS_MODULES = ("rclpy", "rcl_interfaces", "_msgs")
SOURCES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "relative imports would escape this test"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_a_module_imports_only_from_its_own_part_or_below(path):
    part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
    for top, *rest in imports(path):
        if top == "range_seg_ros" and rest[0] not in (part, "__version__"):
            assert DEPTH[rest[0].lower()] > DEPTH[part], rest
        assert part == "ros" or not top.endswith(ROS_MODULES), top
