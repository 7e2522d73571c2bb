import made_cell as cell
import made_inputs as made
import numpy as np
import pytest
from numpy.testing import assert_allclose

from range_seg_ros.io.transforms import TF_MESSAGE, TransformTree

SECOND = 10**9


def swing(seconds):
    return cell.pose((0.3 * seconds, 0, 1), (0, 0, 2.5 * seconds))


def add(tree, parent, child, matrix, seconds=None):
    stamp = round((seconds or 0) * SECOND)
    tree.add(parent, child, stamp, cell.numbers(matrix), is_static=seconds is None)


@pytest.mark.parametrize("little_endian", [True, False])
def test_any_two_frames_of_a_random_tree_read_from_its_message(little_endian):
    random, world, links = np.random.default_rng(0), {"é": np.eye(4)}, []
    for length in range(1, 20):  # names of every length give every padding
        parent, link = random.choice(list(world)), cell.pose(*random.normal(size=(2, 3)))
        world["f" * length] = world[parent] @ link
        links.append((f"/{parent}", "f" * length, link))
    data = made.ROS2.serialize_cdr(cell.transforms(links), TF_MESSAGE, little_endian=little_endian)
    tree = TransformTree()
    tree.add_message(bytes(data), is_static=True)
    for target, source in random.choice(list(world), (100, 2)):
        expected = np.linalg.inv(world[target]) @ world[source]
        assert_allclose(tree.lookup(target, source, 5), expected, atol=1e-9)
    for cut in range(0, len(data), 37):
        with pytest.raises(ValueError, match="corrupt"):
            tree.add_message(bytes(data[:cut]), is_static=True)


def test_steady_motion_is_exact_between_samples_in_any_order_and_just_beyond_them():
    tree = TransformTree()
    for seconds in (1.0, 1.6, 1.3, 1.3, 2.0):  # past half a turn, where quaternions change sign
        add(tree, "base", "tool", swing(seconds), seconds)
    for seconds in (0.96, 1.0, 1.1, 1.27, 1.45, 2.0, 2.04):
        stamp = round(seconds * SECOND)
        assert_allclose(tree.lookup("base", "tool", stamp), swing(seconds), atol=1e-7)
        assert tree.knows("base", "tool", stamp) == (1 <= seconds <= 2)
    assert_allclose(tree.lookup("base", "tool", 0), swing(2.0), atol=1e-9)


@pytest.mark.parametrize(
    ("target", "seconds", "words"),
    [
        ("bse", 5, "no transform names 'bse'; the frames are base, broken"),
        ("map", 5, "nothing joins 'base' to 'map'"),
        ("base", 5.2, "from 'base' to 'tool' ends before"),
        ("base", 1, "from 'base' to 'tool' begins over a second after"),
        ("broken", 5, "from 'tool' to 'broken' holds NaN, or a quaternion"),
        ("loop", 5, "nothing joins"),
    ],
)
def test_what_is_missing_is_named(target, seconds, words):
    tree = TransformTree()
    add(tree, "base", "tool", np.eye(4), 5)
    for parent, child in (("tool", "camera"), ("map", "odom"), ("loop", "pool"), ("pool", "loop")):
        add(tree, parent, child, np.eye(4))
    tree.add("tool", "broken", 0, [0] * 7, is_static=True)
    with pytest.raises(ValueError, match=words):
        tree.lookup(target, "camera", round(seconds * SECOND))


def test_a_stale_link_above_the_shared_frame_does_not_matter():
    tree = TransformTree()
    add(tree, "map", "base", swing(1), 1)
    add(tree, "base", "camera", swing(2))
    assert tree.knows("base", "camera", 50 * SECOND)
    assert_allclose(tree.lookup("base", "camera", 50 * SECOND), swing(2), atol=1e-9)


def test_the_far_past_is_forgotten_and_so_is_the_future_when_time_starts_again():
    tree = TransformTree()
    for seconds in range(1, 40):
        add(tree, "base", "tool", np.eye(4), seconds)
    known = [tree.knows("base", "tool", seconds * SECOND) for seconds in (20, 30, 39)]
    assert known == [False, True, True]
    add(tree, "base", "tool", np.eye(4), 33.5)
    assert not tree.knows("base", "tool", 34 * SECOND)
