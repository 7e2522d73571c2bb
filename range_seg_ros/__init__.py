"""Surface labels and occlusion boundaries for every frame of a depth camera."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from range_seg_ros.camera import Camera
    from range_seg_ros.config import Config
    from range_seg_ros.pipeline import Pipeline
    from range_seg_ros.result import Result, Surface

__version__ = "0.1.0"
__all__ = ["Camera", "Config", "Pipeline", "Result", "Surface"]

_HOMES = {
    "Camera": "camera",
    "Config": "config",
    "Pipeline": "pipeline",
    "Result": "result",
    "Surface": "result",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `range-seg --help` does not wait for numba.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
