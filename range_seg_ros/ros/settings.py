"""The node's ROS parameters: declared from their one declaration, and checked at every change."""

import sys
from collections.abc import Collection, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node

from range_seg_ros.config import PARAMETERS, Config, Parameter, unknown_parameter
from range_seg_ros.io.stream_parameters import NODE_PARAMETERS
from range_seg_ros.io.yaml_files import read_mapping, read_value

_READ_AT_START_ONLY = ("autostart",)
_ROS_OWN = ("use_sim_time", "start_type_description_service")


class Values(NamedTuple):
    """Every parameter's value. Replaced as a whole, so that a frame never sees half a change."""

    by_name: dict[str, Any]
    config: Config

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "Values":
        """The given values and the others' defaults, or a ValueError that names the bad one."""
        by_name = {
            name: parameter.checked(name, _typed(given.get(name, parameter.default), parameter))
            for name, parameter in NODE_PARAMETERS.items()
        }
        return cls(by_name, Config(**{name: by_name[name] for name in PARAMETERS}))


class Settings:
    """Keeps `values` equal to a node's parameters.

    The node must have been made with `automatically_declare_parameters_from_overrides`, which is
    the only public way to learn of a misspelt name.
    """

    def __init__(self, node: Node) -> None:
        given = {name: node.get_parameter(name).value for name in node.get_parameters_by_prefix("")}
        self.values = Values.checked(given)
        for file in (b for a, b in pairwise(sys.argv) if a == "--params-file"):
            if doubt := _doubt_about(Path(file), given, node.get_fully_qualified_name()):
                node.get_logger().warning(doubt)
        for name in given.keys() - _ROS_OWN:
            node.undeclare_parameter(name)
            if name not in NODE_PARAMETERS:
                # Not fatal: a robot's parameter file may address all of its nodes with /**.
                node.get_logger().warning(f"Ignoring {unknown_parameter(name, NODE_PARAMETERS)}")
        for name, value in self.values.by_name.items():
            node.declare_parameter(name, value, _describe(name), ignore_override=True)
        node.add_on_set_parameters_callback(self._change)

    def _change(self, changes: list) -> SetParametersResult:
        try:
            self.values = Values.checked(self.values.by_name | {p.name: p.value for p in changes})
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _typed(value: Any, parameter: Parameter) -> Any:
    """`ros2 param set` sends a list as text if it mixes integers and decimals."""
    return read_value(value) if (type(value), type(parameter.default)) == (str, tuple) else value


def _doubt_about(file: Path, given: Collection[str], node_name: str) -> str:
    """ROS says nothing of a parameter file that addresses a node of another name or namespace."""
    try:
        ours = sorted(NODE_PARAMETERS.keys() & _names_in(read_mapping(file)))
    except (ValueError, OSError) as error:  # such as a name given twice, which ROS lets pass
        return f"{file}: {error}"
    if ours and not any(name in given for name in ours):
        return (
            f"{file} sets {', '.join(ours)}, but not for this node. "
            f"Put them under {node_name}: or under /**:"
        )
    return ""


def _names_in(section: Any) -> set:
    return set(section).union(*map(_names_in, section.values())) if type(section) is dict else set()


def _describe(name: str) -> ParameterDescriptor:
    parameter: Parameter = NODE_PARAMETERS[name]
    kind = type(parameter.default)
    descriptor = ParameterDescriptor(
        description=parameter.help + (f" Unit: {parameter.unit}." if parameter.unit else ""),
        additional_constraints=", ".join(parameter.choices),
        read_only=name in _READ_AT_START_ONLY,
        # People type 3 for 3.0 and true for "true"; Parameter.checked has the last word.
        dynamic_typing=kind in (float, str, tuple),
    )
    if parameter.limits and kind is not tuple:  # ROS has ranges for single numbers only
        low, high = map(kind, parameter.limits)
        if kind is int:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
