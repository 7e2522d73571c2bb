"""How close fitted shapes and fitted depth come to the truth."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter, minimum_filter

from range_seg_ros.evaluation.overlap import overlap
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.evaluation.tally import Ratio

SMALLEST_MEASURED = 2000  # pixels of a true face
_INSIDE_WINDOW = 5  # pixels; filled by one face, its middle is more than two pixels inside


class ShapeError(NamedTuple):
    """Of one true face: degrees for a plane, else a share of the radius. Infinite if not found."""

    flat: bool
    right_kind: bool
    error: float


def shape_errors(sample: Sample, labels: NDArray, surfaces: Iterable[Any]) -> Iterator[ShapeError]:
    """Hold each large true face to the surface that covers most of it."""
    assert sample.surfaces is not None
    by_label = {surface.label: surface for surface in surfaces}
    counts = overlap(sample.surfaces, labels)
    for label, size, shared in zip(counts.true, counts.true_sizes, counts.shared, strict=True):
        if size < SMALLEST_MEASURED or label not in sample.shapes:
            continue
        kind, normal, radius = sample.shapes[label]
        found = by_label[counts.found[shared.argmax()]] if shared.any() else None
        error = math.inf
        if found and normal:
            across = np.linalg.norm(np.cross(found.normal, normal))
            error = math.degrees(math.atan2(across, np.dot(found.normal, normal)))
        elif found and radius and found.radius:
            error = abs(found.radius / radius - 1)
        yield ShapeError(kind == "plane", found is not None and found.kind == kind, error)


def squared_depth_errors(sample: Sample, fitted: NDArray) -> Ratio:
    """The input's squared error over the fitted depth's, well inside the faces of objects.

    A pixel that the fit drops counts with the input's error, so dropping gains nothing.
    """
    assert sample.surfaces is not None and sample.objects is not None
    faces = sample.surfaces * (sample.objects > 0) * sample.measured
    inside = (faces > 0) & (
        minimum_filter(faces, _INSIDE_WINDOW) == maximum_filter(faces, _INSIDE_WINDOW)
    )
    assert sample.exact_depth is not None
    before, after = ((d[inside] - sample.exact_depth[inside]) ** 2 for d in (sample.metres, fitted))
    return Ratio(float(before.sum()), float(np.where(np.isnan(after), before, after).sum()))
