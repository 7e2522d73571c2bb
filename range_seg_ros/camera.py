"""The camera model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

RAY_TABLE_DEGREE = 7

_MOST_COEFFICIENTS = 14  # OpenCV's longest model
_FISHEYE_COEFFICIENTS = 4


@dataclass(frozen=True)
class Camera:
    """Intrinsics of a depth image, in pixels.

    `depth_scale` is metres per unit; left out, integers are millimetres and floats are metres.
    `distortion` is `k1 k2 p1 p2 k3 k4 k5 k6`, missing values being 0, or `k1 k2 k3 k4` of the
    equidistant model if `fisheye` is set.

    `ray_table` serves a cloud that no lens model explains. It holds three polynomials in
    `(v - cy) / fy` and `(u - cx) / fx`, for the x, y and z of the direction of pixel (u, v).
    """

    fx: float
    fy: float
    cx: float
    cy: float
    depth_scale: float | None = None
    distortion: Sequence[float] = ()
    fisheye: bool = False
    ray_table: Sequence[float] = ()

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, _finite(name, getattr(self, name)))
        if self.fx <= 0 or self.fy <= 0:
            raise ValueError(
                f"the camera is not calibrated: fx={self.fx:g} and fy={self.fy:g} must be "
                "positive focal lengths in pixels"
            )
        if self.depth_scale is not None:
            scale = _finite("depth_scale", self.depth_scale)
            if scale <= 0:
                raise ValueError(
                    f"depth_scale is {scale:g}; give metres per unit, such as 0.001 for millimetres"
                )
            object.__setattr__(self, "depth_scale", scale)
        given = () if self.distortion is None else self.distortion
        coefficients = [_finite("distortion", value) for value in given]
        while coefficients and coefficients[-1] == 0:
            coefficients.pop()
        most = _FISHEYE_COEFFICIENTS if self.fisheye else _MOST_COEFFICIENTS
        if len(coefficients) > most:
            raise ValueError(
                f"distortion has {len(coefficients)} coefficients; this lens model takes {most}"
            )
        object.__setattr__(self, "distortion", tuple(coefficients))
        table = tuple(_finite("ray_table", value) for value in self.ray_table)
        if len(table) not in (0, length := 3 * (RAY_TABLE_DEGREE + 1) ** 2):
            raise ValueError(f"ray_table has {len(table)} numbers, but it takes {length}")
        object.__setattr__(self, "ray_table", table)


def _finite(name: str, value: float) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"the camera's {name} must be a finite number, not {value!r}")
    return number
