"""The range_seg node: its parts, and the lifecycle that switches them on and off."""

import traceback
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from std_srvs.srv import Trigger

from range_seg_ros.ros import READY
from range_seg_ros.ros.cameras import Calibrations
from range_seg_ros.ros.diagnostics import Diagnostics
from range_seg_ros.ros.kernels import load_kernels
from range_seg_ros.ros.receiver import Receiver
from range_seg_ros.ros.responder import Responder
from range_seg_ros.ros.settings import Settings
from range_seg_ros.ros.tally import Tally

_DISCOVERY_PERIOD = 0.5  # seconds between looks at who publishes; each costs about a millisecond
_REPORT_PERIOD = 1.0  # seconds, as is usual on /diagnostics


class RangeSegNode(LifecycleNode):
    """Configured, it has its kernels and publishers. Active, it also reads the camera.

    A bad parameter value raises ValueError. `stopping` cuts the first compilation short.
    """

    def __init__(self, stopping: Callable[[], bool]) -> None:
        super().__init__("range_seg", automatically_declare_parameters_from_overrides=True)
        self._stopping = stopping
        self._responder: Responder | None = None
        self._receiver: Receiver | None = None
        self.settings = Settings(self)
        self._tally = Tally(lambda text: self.get_logger().error(text))
        self._calibrations = Calibrations(lambda text: self.get_logger().warning(text))
        self._diagnostics = Diagnostics(self, self.settings, self._tally)
        self.create_service(Trigger, "~/reset", self._reset)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may stand still
        self.create_timer(_DISCOVERY_PERIOD, self._follow_publishers, clock=steady)
        self.create_timer(_REPORT_PERIOD, self._report, clock=steady)

    def autostart(self) -> bool:
        """Become active, unless that is left to a lifecycle manager. False if it failed."""
        return not self.settings.values.by_name["autostart"] or all(
            trigger() == TransitionCallbackReturn.SUCCESS
            for trigger in (self.trigger_configure, self.trigger_activate)
        )

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            load_kernels(lambda notice: self.get_logger().info(notice), self._stopping)
            self._responder = Responder(self, self.settings, self._tally)
        except InterruptedError:
            return TransitionCallbackReturn.FAILURE
        except Exception:  # rclpy would swallow it without a word
            self.get_logger().error(f"Could not configure\n{traceback.format_exc()}")
            return TransitionCallbackReturn.FAILURE
        return super().on_configure(state)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._responder is not None
        self._responder.forget()
        self._receiver = Receiver(
            self,
            self._tally,
            self._calibrations,
            lambda: self.settings.values.by_name,
            self._responder.answer,
        )
        self._follow_publishers()
        self.get_logger().info(READY)
        return super().on_activate(state)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._stop_receiving()
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._release()
        return super().on_cleanup(state)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._release()
        return super().on_shutdown(state)

    def on_error(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._release()
        return super().on_error(state)

    def destroy_node(self) -> None:
        self._release()
        super().destroy_node()

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._responder:
            self._responder.forget()
        response.success, response.message = True, "Forgot all ids and the background"
        return response

    def _follow_publishers(self) -> None:
        if self._receiver:
            self._receiver.follow_publishers()

    def _report(self) -> None:
        self._diagnostics.report(self._receiver)

    def _stop_receiving(self) -> None:
        if self._receiver:
            self._receiver.close()
        self._receiver = None

    def _release(self) -> None:
        self._stop_receiving()
        if self._responder:
            self._responder.close()
        self._responder = None
