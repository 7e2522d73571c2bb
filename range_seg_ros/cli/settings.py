"""Settings from the node's parameter file and from -p."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from range_seg_ros.config import PARAMETERS, Config, unknown_parameter
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.stream_parameters import NODE_PARAMETERS
from range_seg_ros.io.yaml_files import read_mapping, read_value

_OF_EVERY_NODE = ("use_sim_time", "qos_overrides", "start_type_description_service")
_SECTION = "ros__parameters"
_NODE_NAME = "range_seg"
_DEEPEST_NAMESPACE = 4


def read_settings(path: Path | None, assignments: Sequence[str]) -> tuple[Config, dict[str, Any]]:
    """The pipeline's Config, and the value of each of the node's other parameters."""
    values = {name: parameter.default for name, parameter in NODE_PARAMETERS.items()}
    if path is not None:
        with naming(path):
            values |= _checked(_node_parameters(read_mapping(path)))
    for assignment in assignments:
        with naming(f"-p {assignment}"):
            parts = re.split(r":?=", assignment, maxsplit=1)
            if len(parts) != 2:
                raise ValueError("write it as NAME=VALUE, such as max_depth=3")
            values |= _checked({parts[0].strip(): read_value(parts[1])})
    config = Config(**{name: values.pop(name) for name in PARAMETERS})
    return config, values


def _checked(given: dict[Any, Any]) -> dict[str, Any]:
    values = {}
    for name, value in given.items():
        if name in NODE_PARAMETERS:
            values[name] = NODE_PARAMETERS[name].checked(name, value)
        elif str(name).partition(".")[0] not in _OF_EVERY_NODE:
            raise ValueError(unknown_parameter(name, NODE_PARAMETERS))
    return values


def _node_parameters(content: dict[Any, Any]) -> dict[Any, Any]:
    """Our node's parameters in a file that may serve other nodes too, or a plain list of them."""
    if not content:
        raise ValueError("the file holds no parameters; leave out --config to use the defaults")
    sections = dict(_sections(content, ()))
    if not sections:
        if any(isinstance(v, dict) for name, v in content.items() if name not in _OF_EVERY_NODE):
            raise ValueError(f"parameters go under `{_NODE_NAME}:`, then `{_SECTION}:` (two _)")
        return content
    shared = [node for node in sections if node.endswith("*")]
    named = [node for node in sections if node not in shared]
    ours = [node for node in named if _NODE_NAME in node.rpartition("/")[2]]
    if not ours:  # renamed in a launch file, it is known by its parameters
        ours = [node for node in named if len(sections) == 1 or _is_ours(sections[node])]
    if not ours and not shared:
        raise ValueError(f"the file has no parameters for {_NODE_NAME}, only {', '.join(named)}")
    if any(sections[node] != sections[ours[0]] for node in ours):
        raise ValueError(f"the file sets {' and '.join(ours)} differently; keep one of them")
    # Beside other nodes' sections, a wildcard's names may be meant for them.
    others = len(named) > len(ours)
    values = {
        n: v
        for node in shared
        for n, v in sections[node].items()
        if n in NODE_PARAMETERS or not others
    }
    return values | (sections[ours[0]] if ours else {})


def _is_ours(parameters: dict[Any, Any]) -> bool:
    names = set(parameters) - set(_OF_EVERY_NODE)
    return bool(names) and names <= set(NODE_PARAMETERS)


def _sections(content: dict[Any, Any], node: tuple[str, ...]) -> Iterator[tuple[str, dict]]:
    """Each node's full name and its parameters."""
    found = []
    for key, value in content.items():
        if key == _SECTION:
            if not isinstance(value, dict | None):
                raise ValueError(f"{_SECTION} must hold `name: value` lines, a space after each :")
            found.append(("/".join(node), value or {}))
        elif isinstance(value, dict) and len(node) <= _DEEPEST_NAMESPACE:
            found += _sections(value, (*node, str(key)))
    if found and (stray := [key for key in content if key in NODE_PARAMETERS]):
        raise ValueError(f"{stray[0]} must be indented under {_SECTION}")
    yield from found
