"""The scorers, on cases small enough to work out by hand."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from range_seg_ros.evaluation.boundary_scores import EITHER, SURE, score_boundaries
from range_seg_ros.evaluation.hoover import classify
from range_seg_ros.evaluation.object_scores import object_f, purity_and_pieces, table_in_one_piece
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
    assert object_f(truth, found, measured).value == pytest.approx((12 / 16 + 0 + 4 / 6) / 3)
    measured[:, -2:] = False
    assert object_f(truth, found, measured).value == pytest.approx((12 / 16 + 0 + 1) / 3)
    assert object_f(truth, 0 * found, measured) == Ratio(0, 3)
