"""Every parameter, declared once. Validation, ROS parameters and the docs come from here."""

import difflib
import math
import operator
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any


@dataclass(frozen=True)
class Parameter:
    """What a setting means and which values it takes. Its default fixes its type."""

    default: Any
    help: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    def checked(self, name: str, value: Any) -> Any:
        """The value in this parameter's type, or a ValueError that says what is allowed."""
        kind = type(self.default)
        if kind is tuple:
            return self._checked_numbers(name, value)
        accepted = {float: Real, int: Integral}.get(kind, kind)
        if not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool):
            wanted = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}
            raise ValueError(f"{name} must be {wanted[kind]}, not {value!r}")
        typed = kind(value)
        if self.limits and not self.limits[0] <= typed <= self.limits[1]:
            span = f"{self.limits[0]:g} to {self.limits[1]:g} {self.unit}".strip()
            raise ValueError(f"{name} must be from {span}, not {value!r}")
        if self.choices and typed not in self.choices:
            raise ValueError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        return typed

    def _checked_numbers(self, name: str, value: Any) -> tuple[float, ...]:
        count = len(self.default)
        numbers = self.default if value is None else value
        if isinstance(numbers, str) or not isinstance(numbers, Collection) or len(numbers) != count:
            raise ValueError(f"{name} must be a list of {count} numbers, not {value!r}")
        each = replace(self, default=0.0)
        return tuple(each.checked(name, number) for number in numbers)


def _declare(default: Any, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"parameter": Parameter(default, help, **details)})


@dataclass(frozen=True, kw_only=True)
class Config:
    """Settings of a pipeline. The defaults suit every camera: thresholds follow measured noise."""

    min_depth: float = _declare(
        0.0, "Ignore anything nearer than this.", unit="m", limits=(0, 1000)
    )
    max_depth: float = _declare(
        0.0, "Ignore anything farther than this. 0 sets no limit.", unit="m", limits=(0, 1000)
    )
    threads: int = _declare(
        1,
        "2 finds boundaries beside surfaces, for less latency and the same results.",
        limits=(1, 2),
    )

    # Surfaces
    min_surface_pixels: int = _declare(
        50, "Smaller surfaces get no label.", unit="pixels", limits=(1, 1_000_000)
    )
    surface_method: str = _declare(
        "refined",
        "refined: thresholds follow the noise. published: per-pixel normals, fixed thresholds.",
        choices=("refined", "published"),
    )
    surface_components: int = _declare(
        16, "Components with which the mixture starts.", limits=(1, 64)
    )
    surface_samples: int = _declare(
        256, "Normals to which the mixture is fitted.", limits=(16, 8192)
    )
    surface_angle: float = _declare(
        8.0,
        "Components whose means lie closer than this are merged.",
        unit="degrees",
        limits=(0.5, 45),
    )
    surface_jump: float = _declare(
        0.01,
        "In the published method, the depth step that marks a jump and ends a set of pixels.",
        unit="m",
        limits=(0.0001, 10),
    )

    # Boundaries
    boundary_min_step: float = _declare(
        0.007,
        "The smallest depth step that is a boundary, as a share of the depth. Noise raises it.",
        limits=(0.001, 0.5),
    )
    boundary_features: str = _declare(
        "scaled",
        "scaled: free of slope and in units of the noise. raw: as published, with FAST corners.",
        choices=("scaled", "raw"),
    )
    boundary_landmarks: int = _declare(
        8, "Landmarks from which the spectral embedding is estimated.", limits=(2, 200)
    )
    boundary_eigenvectors: int = _declare(
        2, "Eigenvectors in the spectral embedding.", limits=(2, 10)
    )

    # Objects
    workspace: tuple[float, ...] = _declare(
        (0.0,) * 6,
        "Least and greatest x, y and z of reported objects' centres, in the fixed frame if there "
        "is one. All 0 sets no limit.",
        unit="m",
        limits=(-math.inf, math.inf),
    )
    min_object_size: float = _declare(
        0.01, "Objects whose longest side is shorter are not reported.", unit="m", limits=(0, 100)
    )
    max_object_size: float = _declare(
        1.2, "Objects whose longest side is longer are not reported.", unit="m", limits=(0.001, 100)
    )
    id_memory: float = _declare(
        10.0,
        "For how long a surface or an object that is hidden or out of view keeps its id.",
        unit="s",
        limits=(0, 3600),
    )

    def __post_init__(self) -> None:
        for name, parameter in PARAMETERS.items():
            object.__setattr__(self, name, parameter.checked(name, getattr(self, name)))
        if 0 < self.max_depth <= self.min_depth:
            raise ValueError(
                f"max_depth ({self.max_depth:g} m) must exceed min_depth ({self.min_depth:g} m), "
                "or be 0 for no limit"
            )
        if self.max_object_size <= self.min_object_size:
            raise ValueError(
                f"max_object_size ({self.max_object_size:g} m) must exceed min_object_size "
                f"({self.min_object_size:g} m)"
            )
        lows, highs = self.workspace[::2], self.workspace[1::2]
        if any(self.workspace) and any(map(operator.ge, lows, highs)):
            raise ValueError(
                "workspace must be x_min, x_max, y_min, y_max, z_min, z_max, each minimum below "
                f"its maximum, not {list(self.workspace)}"
            )

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Config":
        """A Config from names and values that a user typed."""
        for name in values:
            if name not in PARAMETERS:
                raise ValueError(unknown_parameter(name, PARAMETERS))
        return cls(**values)


PARAMETERS: dict[str, Parameter] = {f.name: f.metadata["parameter"] for f in fields(Config)}


def unknown_parameter(name: str, known: Mapping[str, Parameter]) -> str:
    """The message for a misspelt name, with the likeliest right one."""
    close = difflib.get_close_matches(str(name), list(known), n=1)
    remedy = f"did you mean {close[0]!r}?" if close else f"the parameters are {', '.join(known)}"
    return f"unknown parameter {name!r}: {remedy}"
