"""What has become of the frames so far."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

_REPEAT_AFTER = 10.0  # seconds, before the same complaint is logged again
_MOST_COMPLAINTS = 20  # different ones in that time; a corrupt stream makes each frame's differ
_MOST_TIMINGS = 1000  # far more frames than come between two reports


class Timing(NamedTuple):
    """Of one answered frame, in seconds."""

    work: float  # from taking the image to publishing its last output
    age: float  # from its stamp to then


class Tally:
    """Counted by the frame thread, and read by the diagnostics."""

    def __init__(self, log_error: Callable[[str], Any]) -> None:
        self.received = self.answered = self.dropped = self.refused = 0
        self.last_refusal = ""
        self.frame = ""  # of the latest image
        self._timings: deque[Timing] = deque(maxlen=_MOST_TIMINGS)
        self._log_error = log_error
        self._logged: set[str] = set()
        self._logged_since = time.monotonic()

    def answer(self, timing: Timing) -> None:
        self.answered += 1
        self._timings.append(timing)

    def refuse(self, reason: str) -> None:
        self.last_refusal = reason
        self.refused += 1
        if time.monotonic() - self._logged_since > _REPEAT_AFTER:
            self._logged, self._logged_since = set(), time.monotonic()
        if reason not in self._logged and len(self._logged) < _MOST_COMPLAINTS:
            self._logged.add(reason)
            self._log_error(f"Skipped a frame: {reason}")

    def take_timings(self) -> list[Timing]:
        """Those since the last call."""
        return [self._timings.popleft() for _ in range(len(self._timings))]
