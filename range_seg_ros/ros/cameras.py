"""Tells apart the cameras that share a pair of topics, by their frame ids."""

from collections.abc import Callable
from typing import Any, TypeVar

from range_seg_ros.io.headers import frame_of

Value = TypeVar("Value")

_MOST_CAMERAS = 8  # remembered at once; a stream whose frame id keeps changing must not fill memory


def remember(by_frame: dict[str, Value], frame: str, value: Value) -> Value | None:
    """Store a camera's value. Gives the one that had to go: its last, or the stalest camera's."""
    gone = by_frame.pop(frame, None)
    by_frame[frame] = value
    return by_frame.pop(next(iter(by_frame))) if len(by_frame) > _MOST_CAMERAS else gone


class Calibrations:
    """The latest CameraInfo of each frame. They outlive subscriptions: some are sent only once."""

    def __init__(self, warn: Callable[[str], Any]) -> None:
        self._warn = warn
        self._infos: dict[str, Any] = {}
        self._lent_to: dict[str, str] = {}  # for a CameraInfo's frame, that of its images

    def __bool__(self) -> bool:
        return bool(self._infos)

    def add(self, info: Any) -> None:
        remember(self._infos, frame_of(info), info)

    def info_for(self, frame: str, one_publisher: Callable[[], bool]) -> Any:
        """The CameraInfo of this frame's images, or None.

        Some drivers name another frame in it, or none. That is accepted while nothing shows that
        there is a second camera.
        """
        if frame in self._infos:
            remember(self._lent_to, frame, frame)
            return self._infos[frame]
        if len(self._infos) != 1:
            return None
        ((named, info),) = self._infos.items()
        if named not in self._lent_to and (not frame or one_publisher()):
            self._lent_to[named] = frame
            if named:
                self._warn(
                    f"Using the CameraInfo of frame {named!r} for images in frame {frame!r}; "
                    "check that it is the depth image's"
                )
        return info if self._lent_to.get(named) == frame else None

    def why_none(self, frame: str) -> str:
        return (
            f"it is in frame {frame!r}, but there is CameraInfo only for "
            f"{', '.join(map(repr, sorted(self._infos)))}; publish each camera's CameraInfo with "
            "its images' frame_id, or give each camera its own topics and node"
        )
