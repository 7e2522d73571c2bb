"""The node's health, on /diagnostics and, where the user must act, in the log."""

import time
from statistics import fmean
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.utilities import get_rmw_implementation_identifier

from range_seg_ros.io.frame_axes import axes_of
from range_seg_ros.ros import status_name, topics
from range_seg_ros.ros.receiver import Receiver
from range_seg_ros.ros.settings import Settings
from range_seg_ros.ros.tally import Tally, Timing
from range_seg_ros.ros.transport import advice_on_loss

_PATIENCE = 3.0  # seconds of silence; discovery takes up to 2, and some cameras send at 1 Hz
_REMIND_AFTER = 30.0  # seconds, before the same warning is logged again
_TOLERATED_DROPS = 0.1  # of the frames since the last report; any machine hiccups now and then
_OVERLOADED = 0.7  # of the time spent on frames; below this, drops are not for lack of speed


class _Period(NamedTuple):
    """What happened between two reports."""

    seconds: float
    received: int
    dropped: int
    refused: int
    timings: list[Timing]


class Diagnostics:
    """Each call of `report` tells of the time since the last."""

    def __init__(self, node: Node, settings: Settings, tally: Tally) -> None:
        self._node, self._settings, self._tally = node, settings, tally
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._reported_at = self._heard_at = time.monotonic()
        self._counts = (0, 0, 0)
        self._dropping = False
        self._logged, self._logged_at = "", 0.0

    def report(self, receiver: Receiver | None) -> None:
        """Publish the state. There is no receiver while the node is not active."""
        tally, now = self._tally, time.monotonic()
        before, self._counts = self._counts, (tally.received, tally.dropped, tally.refused)
        received, dropped, refused = (a - b for a, b in zip(self._counts, before, strict=True))
        period = _Period(now - self._reported_at, received, dropped, refused, tally.take_timings())
        self._reported_at = now
        if received:
            self._heard_at = now
        if receiver is None:
            self._publish(DiagnosticStatus.OK, "Not active", "", self._figures(period))
        else:
            level, text = self._judge(receiver, period, now)
            self._publish(level, text, receiver.images.topic, self._figures(period))

    def _judge(self, receiver: Receiver, period: _Period, now: float) -> tuple[bytes, str]:
        settled = now - receiver.started_at > _PATIENCE
        was_dropping = self._dropping
        self._dropping = settled and period.dropped > _TOLERATED_DROPS * period.received
        if settled and (missing := self._missing_input(receiver, now)):
            self._log(missing, now)
            return DiagnosticStatus.ERROR, missing
        if period.refused:
            level = DiagnosticStatus.WARN if period.timings else DiagnosticStatus.ERROR
            return level, f"Skipping frames: {self._tally.last_refusal}"
        if self._dropping:
            if was_dropping:  # a stream's first second often loses some
                self._log(_why_dropping(period), now)
            return DiagnosticStatus.WARN, _why_dropping(period)
        if settled and (trouble := receiver.side.color_trouble()):
            self._log(trouble, now)
            return DiagnosticStatus.WARN, trouble
        if period.timings:
            return DiagnosticStatus.OK, "Running"
        return DiagnosticStatus.OK, "No subscribers" if period.received else "Waiting for depth"

    def _missing_input(self, receiver: Receiver, now: float) -> str:
        if now - self._heard_at > _PATIENCE:
            silent = f"No depth images on {receiver.images.topic}."
            if receiver.images.count_publishers():
                return (
                    f"{silent} It has a publisher, which is idle or whose images get lost. "
                    + advice_on_loss(get_rmw_implementation_identifier())
                )
            return f"{silent} {topics.no_image_advice(self._node)}"
        if not (receiver.calibrations or receiver.reads_clouds):
            silent = f"No CameraInfo on {receiver.infos.topic}."
            if receiver.infos.count_publishers():
                return f"{silent} It has a publisher, which has sent none since this node started."
            return f"{silent} {topics.no_info_advice(self._node)}"
        return ""

    def _figures(self, period: _Period) -> dict[str, object]:
        work, age = zip(*(period.timings or [Timing(0.0, 0.0)]), strict=True)
        frame = self._tally.frame
        return {
            "input rate (Hz)": f"{period.received / period.seconds:.1f}",
            "output rate (Hz)": f"{len(period.timings) / period.seconds:.1f}",
            "mean latency (ms)": f"{1e3 * fmean(work):.2f}",
            "worst latency (ms)": f"{1e3 * max(work):.2f}",
            "mean age (ms)": f"{1e3 * fmean(age):.2f}",
            "frames received": self._tally.received,
            "frames answered": self._tally.answered,
            "frames dropped": self._tally.dropped,
            "frames refused": self._tally.refused,
            "last refusal": self._tally.last_refusal,
            "frame": frame,
            "frame axes": axes_of(frame, self._settings.values.by_name["frame_axes"]),
        }

    def _log(self, warning: str, now: float) -> None:
        if warning != self._logged or now - self._logged_at > _REMIND_AFTER:
            self._logged, self._logged_at = warning, now
            self._node.get_logger().warning(warning)

    def _publish(self, level: bytes, text: str, topic: str, figures: dict) -> None:
        status = DiagnosticStatus(
            level=level,
            name=status_name(self._node.get_fully_qualified_name()),
            message=text,
            hardware_id=topic,
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)


def _why_dropping(period: _Period) -> str:
    if sum(timing.work for timing in period.timings) > _OVERLOADED * period.seconds:
        return (
            "Dropping frames: they come faster than they can be answered. "
            "Lower the camera's rate or size, or subscribe to fewer outputs."
        )
    advice = advice_on_loss(get_rmw_implementation_identifier())
    return f"Dropping frames: they are lost on the way here, or come in bursts. {advice}"
