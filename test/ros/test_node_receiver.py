"""The receiver over DDS, with an answer that ends when the test says so."""

import queue
import threading

import numpy as np
import pytest
from harness import PATIENCE

from range_seg_ros.ros import waiting
from range_seg_ros.ros.cameras import Calibrations
from range_seg_ros.ros.receiver import Receiver
from range_seg_ros.ros.settings import Values
from range_seg_ros.ros.tally import Tally

DEPTH = np.full((48, 64), 1500, np.uint16)


class Held:
    """A receiver that stays busy with each frame until `release`."""

    def __init__(self, rig):
        self.log, self._begun, self._may_end = [], queue.Queue(), threading.Semaphore(0)
        self.tally = Tally(self.log.append)
        calibrations = Calibrations(self.log.append)
        self.receiver = Receiver(
            rig.node, self.tally, calibrations, lambda: Values.checked({}).by_name, self._answer
        )
        self.receiver.follow_publishers()

    def _answer(self, inputs):
        self._begun.put(inputs)
        self._may_end.acquire()

    def next(self):
        return self._begun.get(timeout=PATIENCE)

    def release(self, frames=1):
        self._may_end.release(frames)


@pytest.fixture
def held(rig):
    held = Held(rig)
    yield held
    held.release(1000)
    held.receiver.close()


def messages_are_numbered(rig):
    driver = rig.camera("probe/image")
    probe = waiting.subscribe(rig.node, driver.images.msg_type, "probe/image", 1)
    rig.wait_for(driver.images.get_subscription_count)
    driver.send(DEPTH)
    driver.delivered()
    return waiting.take(probe).number is not None


@pytest.mark.parametrize("backlog", [5, 30])
def test_a_backlog_is_dropped_for_the_newest_frame_and_counted(rig, held, backlog):
    """From the very first frame on, and also what the queue of ten could not hold."""
    driver = rig.camera(qos=50).connect().calibrate()
    driver.send(DEPTH)
    held.next()
    last = [driver.send(DEPTH) for _ in range(backlog)][-1]
    driver.delivered()
    held.receiver.follow_publishers()
    held.release()
    assert held.next().image.header == last
    assert held.tally.dropped == (backlog if messages_are_numbered(rig) else min(backlog, 10)) - 1


def test_a_backlog_that_can_soon_be_worked_off_is_answered_in_order(rig, held, monkeypatch):
    monkeypatch.setattr("range_seg_ros.ros.receiver._CATCHING_UP", 10 * PATIENCE)
    driver = rig.camera(qos=50).connect().calibrate()
    driver.send(DEPTH)
    held.next()
    backlog = [driver.send(DEPTH) for _ in range(4)]
    driver.delivered()
    held.release(4)
    assert [held.next().image.header for _ in backlog] == backlog
    assert held.tally.dropped == 0


def test_frames_that_wait_for_the_first_camera_info_are_counted(rig, held):
    driver = rig.camera().connect()
    last = [driver.send(DEPTH) for _ in range(4)][-1]
    rig.wait_for(lambda: held.tally.received == 4)
    driver.calibrate()
    assert held.next().image.header == last
    assert (held.tally.dropped, held.tally.refused) == (3, 0)


def test_two_cameras_both_get_their_turn_and_their_counts_are_not_mixed(rig, held):
    left, right = (rig.camera(frame_id=side).connect().calibrate() for side in ("left", "right"))
    rig.wait_for(lambda: held.receiver.images.count_publishers() == 2)
    held.release(4)
    for _ in range(5):
        left.send(DEPTH)
        held.next()
    for driver in (right, left, right, left):
        driver.send(DEPTH)
        driver.delivered()
    held.release(2)
    both = held.next(), held.next()
    assert {(i.image.header.frame_id, i.info.header.frame_id) for i in both} == {
        ("left", "left"),
        ("right", "right"),
    }
    assert held.tally.dropped == 2


def test_a_camera_info_of_another_frame_serves_a_lone_camera_but_no_second(rig, held):
    held.release(1000)
    driver = rig.camera(frame_id="infra").connect().calibrate()
    driver.frame_id = "depth"
    driver.send(DEPTH)
    assert held.next().info.header.frame_id == "infra"
    (warning,) = held.log
    assert "'infra'" in warning and "'depth'" in warning

    driver.frame_id = "other"
    for _ in range(2):
        driver.send(DEPTH)
    rig.wait_for(lambda: held.tally.refused)
    assert "frame 'other', but there is CameraInfo only for 'infra'" in held.tally.last_refusal
