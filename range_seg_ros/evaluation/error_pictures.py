"""Pictures of where a result differs from the truth."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.boundary_scores import boundary_errors
from range_seg_ros.evaluation.hoover import classify
from range_seg_ros.evaluation.object_scores import match_objects
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.result import Result

# Okabe and Ito's colours, which colour-blind readers tell apart.
GREEN, BLUE, YELLOW = (0, 158, 115), (86, 180, 233), (240, 228, 66)
RED, PURPLE, GREY = (213, 94, 0), (204, 121, 167), (70, 70, 70)
_KEY_HEIGHT = 24  # pixels
_KEY_WIDTH = 640  # pixels that the longest key needs

Layers = dict[str, tuple[tuple[int, int, int], NDArray]]


def error_picture(sample: Sample, result: Result) -> NDArray[np.uint8]:
    """The preview, and beside it a panel with a key for each kind of truth. RGB."""
    panels = [_with_key(result.preview, "result", {})]
    for title, layers, regions in _panels(sample, result):
        panel = sample.measured[..., None] * np.array(GREY, np.uint8)
        for colour, mask in layers.values():
            panel[mask] = colour
        if regions is not None:
            panel[1:][regions[1:] != regions[:-1]] //= 3
            panel[:, 1:][regions[:, 1:] != regions[:, :-1]] //= 3
        panels.append(_with_key(panel, title, layers))
    return np.hstack(panels)


def _panels(sample: Sample, result: Result) -> Iterator[tuple[str, Layers, NDArray | None]]:
    if sample.surfaces is not None:
        yield "surfaces", _surface_layers(sample.surfaces, result.labels), result.labels
    if sample.boundary is not None:
        errors = boundary_errors(sample.boundary, result.boundaries, sample.boundary_tolerance)
        colours = zip(errors._fields, (GREEN, PURPLE, RED), errors, strict=True)
        yield "boundaries", {name: (colour, mask) for name, colour, mask in colours}, None
    if sample.objects is not None:
        layers = _object_layers(sample.objects, result.objects, sample.scored)
        yield "objects", layers, result.objects
    if sample.foreground is not None:
        contents, claimed = sample.measured & (sample.foreground > 0), result.objects > 0
        layers = {
            "right": (GREEN, contents & claimed),
            "missed": (RED, contents & ~claimed),
            "no contents": (PURPLE, claimed & ~contents),
        }
        yield "contents", layers, result.objects
    if sample.support is not None:
        table = sample.support > 0
        main = result.labels == np.bincount(result.labels[table], minlength=2)[1:].argmax() + 1
        yield "table", {"one piece": (GREEN, table & main), "rest": (RED, table & ~main)}, None


def _surface_layers(truth: NDArray, labels: NDArray) -> Layers:
    classes = classify(truth, labels)
    swallowed = [label for group in classes.under.values() for label in group]
    return {
        "correct": (GREEN, np.isin(truth, list(classes.correct))),
        "over": (BLUE, np.isin(truth, list(classes.over))),
        "under": (YELLOW, np.isin(truth, swallowed)),
        "noise": (PURPLE, np.isin(labels, classes.noise)),
        "missed": (RED, np.isin(truth, classes.missed)),
    }


def _object_layers(truth: NDArray, found: NDArray, scored: NDArray) -> Layers:
    partner = np.zeros(int(truth.max()) + 1, found.dtype)
    for label, (match, _) in match_objects(truth, found, scored).items():
        partner[label] = match
    on_object, claimed = scored & (truth > 0), scored & (found > 0)
    return {
        "wrong object": (YELLOW, on_object & claimed),
        "right": (GREEN, claimed & (found == partner[truth])),
        "missed": (RED, on_object & ~claimed),
        "no object": (PURPLE, claimed & ~on_object),
    }


def _with_key(panel: NDArray, title: str, layers: Layers) -> NDArray[np.uint8]:
    picture = np.pad(panel, ((_KEY_HEIGHT, 0), (0, max(_KEY_WIDTH - panel.shape[1], 0)), (0, 0)))
    left, font, scale = 6, cv2.FONT_HERSHEY_SIMPLEX, 0.5
    for word, colour in [(title, (255, 255, 255)), *((w, c) for w, (c, _) in layers.items())]:
        cv2.putText(picture, word, (left, _KEY_HEIGHT - 7), font, scale, colour, 1, cv2.LINE_AA)
        left += cv2.getTextSize(word, font, scale, 1)[0][0] + 18
    return picture
