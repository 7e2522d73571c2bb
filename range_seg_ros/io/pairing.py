"""Pairs depth frames with the messages of another stream by stamp, in nanoseconds."""

from collections import deque
from typing import Any

from range_seg_ros.io.headers import stamp_of

FARTHEST_PARTNER = 150 * 10**6  # a stream at 5 Hz always has one, even with some jitter
_USUAL_PERIOD = 10**9 // 30
_SAME_MOMENT = 10**9  # stamps farther apart come from another clock or another recording
_MOST_KEPT = 40  # messages; over a second's worth


class Pairing:
    """The latest messages of a stream of colour images or masks."""

    def __init__(self) -> None:
        self._messages: deque[tuple[int, Any]] = deque(maxlen=_MOST_KEPT)
        self._period = _USUAL_PERIOD
        self._missed: int | None = None  # the last frame's stamp, if it found no partner

    def __bool__(self) -> bool:
        return bool(self._messages)

    def add(self, message: Any) -> None:
        stamp = stamp_of(message)
        if self._messages:
            step = stamp - self._messages[-1][0]
            self._period = min(step, FARTHEST_PARTNER) if step > 0 else self._period
            if step <= 0:
                self._messages = deque((m for m in self._messages if m[0] < stamp), _MOST_KEPT)
        self._messages.append((stamp, message))
        if self._missed is not None and abs(stamp - self._missed) < _SAME_MOMENT:
            self._missed = None

    def awaits(self, stamp: int) -> bool:
        """Whether a nearer partner may yet come. A stream that has stopped is not waited for."""
        if self._missed is not None:
            return False
        return not any(
            -self._period <= 2 * (own - stamp) < _SAME_MOMENT for own, _ in self._messages
        )

    def nearest(self, stamp: int) -> tuple[Any, bool]:
        """The message nearest in time or None, and whether it is near enough to be a partner."""
        messages, self._missed = self._messages, stamp
        if not messages:
            return None, False
        own, message = min(messages, key=lambda entry: abs(entry[0] - stamp))
        while messages[0][0] < own - FARTHEST_PARTNER:
            messages.popleft()
        if abs(own - stamp) <= FARTHEST_PARTNER:
            self._missed = None
        return message, self._missed is None
