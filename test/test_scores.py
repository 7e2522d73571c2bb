"""The scorers, on cases small enough to work out by hand."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from range_seg_ros.camera import Camera
from range_seg_ros.evaluation.boundary_scores import EITHER, SURE, score_boundaries
from range_seg_ros.evaluation.box_scores import sound_boxes, steady_boxes, world_boxes
from range_seg_ros.evaluation.hoover import classify
from range_seg_ros.evaluation.object_scores import (
    match_objects,
    object_f,
    on_contents,
    purity_and_pieces,
    table_in_one_piece,
)
from range_seg_ros.evaluation.outline_scores import outline_marked
from range_seg_ros.evaluation.sample import NOT_SCORED, Sample
from range_seg_ros.evaluation.scorecard import Scorecard
from range_seg_ros.evaluation.tally import Ratio


def strip(text, rows=1):
    """A label image with one digit per column."""
    return np.tile(np.array([int(digit) for digit in text.replace(" ", "")], np.uint16), (rows, 1))


def test_each_of_the_five_classes():
    truth = strip("11111 222222 333444 55555 00000")
    found = strip("11110 222333 444444 00000 55555")
    assert classify(truth, found) == ({1: 1}, {2: [2, 3]}, {4: [3, 4]}, [5], [5])


@pytest.mark.parametrize(
    ("truth", "found", "correct"),
    [
        ("1111111111", "7777777700", True),
        ("1111111111", "7777777000", False),
        ("1111111100", "7777777777", True),
        ("1111111000", "7777777777", False),  # pixels without truth count towards the size
    ],
)
def test_correct_needs_80_percent_both_ways(truth, found, correct):
    expected = ({1: 7}, {}, {}, [], []) if correct else ({}, {}, {}, [1], [7])
    assert classify(strip(truth), strip(found)) == expected


def test_a_sliver_beside_a_correct_region_is_noise():
    assert classify(strip("1111111111"), strip("2222222223")) == ({1: 2}, {}, {}, [], [3])


def test_pieces_that_cover_too_little_are_not_an_over_segmentation():
    assert classify(strip("1111111111"), strip("2222333000")) == ({}, {}, {}, [1], [2, 3])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(1, 30)), min_size=1))
def test_every_region_is_in_exactly_one_class(runs):
    true_labels, found_labels, lengths = np.array(runs).T
    classes = classify(np.repeat(true_labels, lengths), np.repeat(found_labels, lengths))
    swallowed = [label for group in classes.under.values() for label in group]
    pieces = [label for group in classes.over.values() for label in group]
    true = [*classes.correct, *classes.over, *swallowed, *classes.missed]
    found = [*classes.correct.values(), *pieces, *classes.under, *classes.noise]
    assert sorted(true) == sorted(set(true_labels) - {0})
    assert sorted(found) == sorted(set(found_labels) - {0})
    assert all(len(group) > 1 for group in [*classes.over.values(), *classes.under.values()])


def test_images_of_different_sizes_are_refused():
    with pytest.raises(ValueError, match=r"\(1, 4\).*\(2, 2\)"):
        classify(strip("1122"), strip("12", rows=2))


def test_boundary_counts():
    truth, found = np.zeros((2, 9, 9), np.uint8)
    truth[1, 1] = truth[1, 7] = SURE
    truth[7, 1] = EITHER
    found[2, 2] = found[0, 1] = 255  # both right: the window is square
    found[7, 2] = 255  # neither right nor wrong
    found[7, 7] = 255  # wrong
    score = score_boundaries(truth, found, 1)
    assert (score.precision, score.recall) == (Ratio(2, 3), Ratio(1, 2))
    assert score.thickness == Ratio(4, 3)
    assert score.f == pytest.approx(4 / 7)
    assert score_boundaries(truth, found, 0).f == 0
    perfect = score_boundaries(truth, truth == SURE, 0)
    assert perfect.f == 1
    assert (score + perfect).f == pytest.approx(2 / (5 / 4 + 4 / 3))


def test_boundary_f_without_boundaries():
    none, some = strip("000"), strip("010") * SURE
    assert math.isnan(score_boundaries(none, none, 1).f)
    assert score_boundaries(none, some, 1).f == score_boundaries(some, none, 1).f == 0


def test_table_in_one_piece_ignores_label_zero_and_pixels_off_the_table():
    assert table_in_one_piece(strip("1111111111 0000"), strip("0000011122 2222")) == 0.3


def test_purity_and_pieces():
    objects = strip("1111111111 2222222222 0000", rows=30)
    labels = strip("1111122223 4444440055 5555", rows=30)
    purity, pieces = purity_and_pieces(objects, labels, np.ones(objects.shape, bool))
    assert purity.value == 16 / 20
    assert pieces == Ratio(2 + 1, 2)
    assert purity_and_pieces(objects, labels, labels > 0)[0].value == 16 / 18


def test_object_f_matches_one_to_one():
    truth = strip("111111 2222 3 4444", rows=100)  # object 3 is too small to count
    found = strip("777777 7777 0 8800", rows=100)
    measured = np.ones(truth.shape, bool)
    assert object_f(match_objects(truth, found, measured)).value == pytest.approx(
        (12 / 16 + 0 + 4 / 6) / 3
    )
    measured[:, -2:] = False
    assert object_f(match_objects(truth, found, measured)).value == pytest.approx(
        (12 / 16 + 0 + 1) / 3
    )
    assert object_f(match_objects(truth, 0 * found, measured)) == Ratio(0, 3)


def test_whole_and_real_leave_out_what_is_not_scored():
    truth = strip("11111 2222 0000 9999 9999", rows=100)
    found = strip("33300 4455 6666 3377 7777", rows=100)  # 3 is whole, with F of exactly 0.75
    truth[truth == 9] = NOT_SCORED
    card = Scorecard()
    sample = Sample("strip", np.ones(truth.shape), Camera(100, 100, 10, 50), objects=truth)
    assert card.add_objects(sample, found) == {1: 3}
    assert (card.scores()["whole"], card.scores()["real"]) == (1 / 2, 1 / 4)


def test_contents_count_only_pixels_with_depth():
    scores = on_contents(strip("1111 1000"), strip("0220 2220"), strip("1111 0111") > 0)
    assert scores == (Ratio(2, 4), Ratio(2, 4))


def test_an_outline_is_sure_only_before_a_step():
    objects = strip("0" * 20 + "1" * 30 + "0" * 20, rows=5)
    depth = np.where(objects, 1, 1.03).astype(np.float32)
    depth[:, :20] = 1.05
    for column, marked in ((16, 5), (15, 0), (49, 0)):
        boundaries = np.zeros(objects.shape, np.uint8)
        boundaries[:, column] = 255
        assert outline_marked(objects, depth, boundaries) == Ratio(marked, 5)


def box(label=1, x=0.0, size=(0.1, 0.05, 0.02), degrees=0):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    return SimpleNamespace(
        label=label, center=np.array([x, 0, 1]), rotation=rotation, size=np.array(size)
    )


@pytest.mark.parametrize(
    ("size", "sound"), [((0.09, 0.05, 0.002), 1), ((0.11, 0.05, 0.01), 0), ((0.04, 0.03, 0.001), 0)]
)
def test_sound_boxes(size, sound):
    found = strip("11111", rows=4)  # 4 by 3 cm, so 5 cm across
    sample = Sample("strip", np.ones(found.shape), Camera(100, 100, 2, 2))
    assert sound_boxes(sample, found, [box(size=size)]) == Ratio(sound, 1)


@pytest.mark.parametrize(
    ("later", "steady"),
    [
        (box(x=-0.096, degrees=189), 1),
        (box(x=-0.094), 0),
        (box(x=-0.1, degrees=11), 0),
        (box(x=-0.1, size=(0.1, 0.056, 0.02)), 0),
        (box(2, x=-0.1), 0),
    ],
)
def test_boxes_are_compared_in_the_world(later, steady):
    moved = np.eye(4)
    moved[0, 3] = 0.1
    before = world_boxes({7: 1}, [box()], np.eye(4))
    assert steady_boxes(before, world_boxes({7: later.label}, [later], moved)) == Ratio(steady, 1)
