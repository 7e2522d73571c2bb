"""The tree of frames that /tf and /tf_static describe, over time. Stamps are in nanoseconds.

pytransform3d has such a tree too, but one look-up there takes as long as segmenting a frame.
"""

import math
import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.rotations import matrix_of

TF, TF_STATIC = "/tf", "/tf_static"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"

_KEPT = 10 * 10**9  # of each moving link's past, as in tf2
_MOST_SAMPLES = 20_000  # of a link whose stamps hardly advance
_MOST_LINKS = 2000  # the first to have come give way
_RESTART = 10**9  # a stamp this far behind a link's newest begins another recording
_BRIDGED = 50 * 10**6  # beyond a link's first or last stamp, as at the two ends of a bag
_UNIT_TOLERANCE = 0.01  # on a quaternion's length
_MOST_LISTED = 8
_CDR_START = 4  # bytes, from whose end alignment counts
_FORMS = [[struct.Struct(order + form) for form in ("I", "iII", "7d")] for order in "><"]

Pose = Sequence[float]  # x, y and z, then a quaternion's x, y, z and w


@dataclass
class _Link:
    """Where a frame is in its parent."""

    parent: str
    is_static: bool
    stamps: list[int] = field(default_factory=list)
    poses: list[Pose] = field(default_factory=list)

    def add(self, stamp: int, pose: Pose) -> None:
        stamps, poses = self.stamps, self.poses
        if not stamps or stamp > stamps[-1]:
            stamps.append(stamp)
            poses.append(pose)
        else:
            start = bisect_left(stamps, stamp)
            end = len(stamps) if stamp < stamps[-1] - _RESTART else start + (stamps[start] == stamp)
            stamps[start:end], poses[start:end] = [stamp], [pose]
        if stamps[0] < stamp - _KEPT - _RESTART or len(stamps) > 2 * _MOST_SAMPLES:
            old = max(bisect_left(stamps, stamp - _KEPT) - 1, len(stamps) - _MOST_SAMPLES)
            del stamps[:old], poses[:old]

    def beyond(self, stamp: int) -> int:
        """How far a stamp lies outside the known ones. To ROS, 0 means the latest."""
        if self.is_static or not stamp:
            return 0
        return max(self.stamps[0] - stamp, stamp - self.stamps[-1], 0)

    def at(self, stamp: int) -> Pose:
        stamps, last = self.stamps, len(self.stamps) - 1
        if not (stamp and last):
            return self.poses[-1]
        # Beyond the ends, the motion is taken over as long a time as it is continued for.
        if stamp <= stamps[0]:
            a, b = 0, min(bisect_left(stamps, 2 * stamps[0] - stamp, 1), last)
        elif stamp > stamps[-1]:
            a, b = max(bisect_left(stamps, 2 * stamps[-1] - stamp) - 1, 0), last
        else:
            a = (b := bisect_left(stamps, stamp)) - 1
        return _blend(self.poses[a], self.poses[b], (stamp - stamps[a]) / (stamps[b] - stamps[a]))


class TransformTree:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}  # by child

    def add(self, parent: str, child: str, stamp: int, pose: Pose, is_static: bool) -> None:
        link = self._links.get(child)
        if link is None or is_static or link.is_static or link.parent != parent:
            link = self._links[child] = _Link(parent, is_static)
            if len(self._links) > _MOST_LINKS:
                del self._links[next(iter(self._links))]
        link.add(stamp, pose)

    def add_message(self, data: bytes, is_static: bool) -> None:
        """Add a serialized TFMessage."""
        try:
            for parent, child, stamp, pose in _transforms_in(data):
                self.add(parent, child, stamp, pose, is_static)
        except (struct.error, IndexError, UnicodeDecodeError):
            raise ValueError(f"a message on {TF_STATIC if is_static else TF} is corrupt") from None

    def knows(self, target: str, source: str, stamp: int) -> bool:
        """Whether `lookup` has all that it could use, so that there is nothing to wait for."""
        up, down = self._branches(source, target)
        return up[-1] == down[-1] and not any(
            self._links[frame].beyond(stamp) for frame in up[:-1] + down[:-1]
        )

    def lookup(self, target: str, source: str, stamp: int) -> NDArray:
        """4x4, from `source` to `target`. A ValueError names the link that is missing."""
        up, down = self._branches(source, target)
        try:
            if up[-1] != down[-1]:
                raise ValueError(self._why_apart(up, down))
            pose = self._chained(up, stamp)
            return np.linalg.solve(self._chained(down, stamp), pose) if down[1:] else pose
        except ValueError as error:
            raise ValueError(f"no transform from {source!r} to {target!r}: {error}") from None

    def _branches(self, source: str, target: str) -> tuple[list[str], list[str]]:
        """Each frame and its ancestors, up to the first that they share, if any."""
        up, down = self._ancestry(source), self._ancestry(target)
        for place, frame in enumerate(up):
            if frame in down:
                return up[: place + 1], down[: down.index(frame) + 1]
        return up, down

    def _ancestry(self, frame: str) -> list[str]:
        frames = {frame: None}
        while (link := self._links.get(frame)) and (frame := link.parent) not in frames:
            frames[frame] = None
        return list(frames)

    def _chained(self, branch: list[str], stamp: int) -> NDArray[np.float64]:
        matrix = np.eye(4)
        for frame in branch[:-1]:
            link = self._links[frame]
            name = f"the link from {link.parent!r} to {frame!r}"
            if (gap := link.beyond(stamp)) > _BRIDGED:
                # No figure, so that the same trouble gives the same message for each frame.
                when = "ends before" if stamp > link.stamps[-1] else "begins after"
                when = when.replace(" ", " over a second " if gap > 10**9 else " ")
                raise ValueError(
                    f"{name} {when} the image's stamp; check "
                    f"that it is published steadily on {TF}, and by the camera's clock"
                )
            pose = link.at(stamp)
            if not (math.isfinite(sum(pose)) and abs(math.hypot(*pose[3:]) - 1) < _UNIT_TOLERANCE):
                raise ValueError(f"{name} holds NaN, or a quaternion whose length is not 1")
            matrix = matrix_of(pose) @ matrix
        return matrix

    def _why_apart(self, up: list[str], down: list[str]) -> str:
        frames = sorted({*self._links, *(link.parent for link in self._links.values())})
        if not frames:
            return f"there is nothing on {TF} or {TF_STATIC}"
        listed = ", ".join(frames[:_MOST_LISTED]) + ", ..." * (len(frames) > _MOST_LISTED)
        for frame in (down[0], up[0]):
            if frame not in frames:
                return f"no transform names {frame!r}; the frames are {listed}"
        return f"nothing joins {up[-1]!r} to {down[-1]!r}; publish the transform between them"


def _blend(a: Pose, b: Pose, share: float) -> Pose:
    """At a steady speed, along a line and about one axis."""
    cosine = sum(p * q for p, q in zip(a[3:], b[3:], strict=True))
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-9)
    of_a, of_b = (math.sin(part * angle) / math.sin(angle) for part in (1 - share, share))
    of_b *= math.copysign(1, cosine)  # a quaternion and its negative are the same rotation
    return [
        *(p + (q - p) * share for p, q in zip(a[:3], b[:3], strict=True)),
        *(p * of_a + q * of_b for p, q in zip(a[3:], b[3:], strict=True)),
    ]


def _transforms_in(data: bytes) -> Iterator[tuple[str, str, int, Pose]]:
    """Read from the CDR bytes: rclpy's message objects would take most of a core at 1 kHz."""
    count, head, numbers = _FORMS[data[1] & 1]
    at = _CDR_START + count.size
    for _ in range(count.unpack_from(data, _CDR_START)[0]):
        seconds, nanoseconds, length = head.unpack_from(data, at)
        at += head.size + length
        parent = data[at - length : at - 1]
        at += -at % count.size
        (length,) = count.unpack_from(data, at)
        at += count.size + length
        child = data[at - length : at - 1]
        at += (_CDR_START - at) % 8
        stamp, pose = seconds * 10**9 + nanoseconds, numbers.unpack_from(data, at)
        yield parent.decode().lstrip("/"), child.decode().lstrip("/"), stamp, pose
        at += numbers.size
