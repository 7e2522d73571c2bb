"""What a run tells its user: a progress bar, warnings, errors and a summary."""

import sys
import threading
import time
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from range_seg_ros.cli.console import counted, printable

_MOST_ERRORS = 10  # printed for one recording; the same mistake usually spoils all of its frames


class Report:
    """Shared by the threads of all recordings."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._lock = threading.Lock()
        self._errors: Counter[object] = Counter()
        self._bar: tqdm | None = None
        self._frames = self._kept = 0
        self._pipeline_seconds = self._started = 0.0

    @property
    def failed(self) -> bool:
        return bool(self._errors)

    def say(self, text: str) -> None:
        if not self._quiet:
            self._print(text)

    def warn(self, text: str) -> None:
        self._print(f"warning: {text}")

    def fail(self, error: ValueError | str, recording: object = None) -> None:
        """Note an error. Name the recording for one that may recur in each of its frames."""
        with self._lock:
            self._errors[recording] += 1
            count = self._errors[recording]
        if recording is None or count <= _MOST_ERRORS:
            self._print(f"error: {error}")

    def expect(self, frames: int) -> None:
        """Count a recording's frames into the progress bar, which starts with the first."""
        with self._lock:
            if self._bar is None:
                # A log file gets a line now and then, a terminal a moving bar.
                pause = 0.1 if sys.stderr.isatty() else 10
                self._bar = tqdm(total=frames, unit="frame", disable=self._quiet, mininterval=pause)
                self._started = time.perf_counter()
            else:
                self._bar.total += frames

    def frame_done(self, pipeline_seconds: float) -> None:
        with self._lock:
            self._frames += 1
            self._pipeline_seconds += pipeline_seconds
            if self._bar is not None:
                self._bar.update()

    def frame_kept(self) -> None:
        with self._lock:
            self._kept += 1
            if self._bar is not None:
                self._bar.update()

    def finish(self, out: Path, jobs: int) -> None:
        seconds = time.perf_counter() - self._started
        if self._bar is not None:
            self._bar.close()
        if self._kept:
            self.say(f"{counted(self._kept, 'frame')} had all results already")
        if self._frames and not self._quiet:
            print(
                f"{counted(self._frames, 'frame')} in {seconds:.2f} s "
                f"({self._frames / seconds:.1f} a second), results in {printable(str(out))}\n"
                f"pipeline: {1000 * self._pipeline_seconds / self._frames:.1f} ms a frame, "
                f"{self._pipeline_seconds / seconds / jobs:.0%} of the time; "
                "the rest was spent waiting for reading and writing"
            )
        if self._errors.total() > 1:
            hidden = sum(max(0, n - _MOST_ERRORS) for key, n in self._errors.items() if key)
            self._print(f"{self._errors.total()} errors" + f", {hidden} not shown" * (hidden > 0))

    def _print(self, text: str) -> None:
        tqdm.write(f"range-seg: {printable(text)}", file=sys.stderr)
