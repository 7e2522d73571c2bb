"""Writes docs/parameters.md and config/range_seg.yaml from the declarations: `make docs`."""

import json
import textwrap
from pathlib import Path

from range_seg_ros.config import PARAMETERS, Parameter
from range_seg_ros.io.stream_parameters import STREAM_PARAMETERS

_GROUPS = {"Stream": STREAM_PARAMETERS, "Segmentation": PARAMETERS}

_PAGE_START = """\
# Parameters

<!-- Written by `make docs` from config.py and io/stream_parameters.py. -->

The defaults suit every camera, because thresholds follow the noise measured in each frame.
The node and `range-seg run --config` both read [range_seg.yaml](../config/range_seg.yaml).
The segmentation parameters are also the arguments of `Config` in Python.

```sh
ros2 launch range_seg_ros range_seg.launch.py params_file:=my_robot.yaml
ros2 run range_seg_ros range_seg_node --ros-args -p max_depth:=3
ros2 param set /range_seg max_depth 2.5
```

All but `autostart` can be changed while the node runs. A bad value is refused with the reason, and
at start-up it stops the node. A name that the node does not know is logged with the nearest one.
"""

_FILE_START = """\
# Every parameter of range_seg_node, at its default. Copy this file and keep the lines you change.
# `range-seg run --config` reads it too. Written by `make docs`.

/**:  # any node name, in any namespace
  ros__parameters:
"""


def generated_files() -> dict[str, str]:
    """Each file's text, by its path in the checkout."""
    page, file = [_PAGE_START], [_FILE_START]
    for title, parameters in _GROUPS.items():
        page.append(f"\n## {title}\n\n| Name | Default | Values | Meaning |\n|---|---|---|---|\n")
        file.append(f"\n    # ---- {title} ----\n")
        for name, parameter in parameters.items():
            default, allowed = _as_yaml(parameter.default), _allowed(parameter)
            meaning = parameter.help.replace("|", "\\|")
            page.append(f"| `{name}` | `{default}` | {allowed} | {meaning} |\n")
            comment = textwrap.fill(f"{parameter.help} ({allowed})", 90)
            file.append(f"\n{textwrap.indent(comment, '    # ')}\n    {name}: {default}\n")
    return {"docs/parameters.md": "".join(page), "config/range_seg.yaml": "".join(file)}


def _as_yaml(value: object) -> str:
    return value if isinstance(value, str) and value else json.dumps(value)


def _allowed(parameter: Parameter) -> str:
    if isinstance(parameter.default, tuple):
        return f"{len(parameter.default)} numbers, in {parameter.unit}"
    if parameter.limits:
        return f"{parameter.limits[0]:g} to {parameter.limits[1]:g} {parameter.unit}".strip()
    if isinstance(parameter.default, bool):
        return "true, false"
    return ", ".join(parameter.choices) or "any"


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8")
