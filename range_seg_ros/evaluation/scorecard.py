"""Every score that a set's truth allows, gathered frame by frame."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from statistics import median
from typing import Any

from numpy.typing import NDArray

from range_seg_ros.config import Config
from range_seg_ros.evaluation.boundary_scores import BoundaryScore, score_boundaries
from range_seg_ros.evaluation.box_scores import WorldBox, sound_boxes, steady_boxes, world_boxes
from range_seg_ros.evaluation.hoover import classify
from range_seg_ros.evaluation.id_scores import flow, score_ids
from range_seg_ros.evaluation.object_scores import (
    found_whole,
    match_objects,
    object_f,
    on_contents,
    purity_and_pieces,
    real_objects,
    table_in_one_piece,
)
from range_seg_ros.evaluation.outline_scores import outline_marked
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.evaluation.shape_scores import shape_errors, squared_depth_errors
from range_seg_ros.evaluation.tally import Ratio
from range_seg_ros.pipeline import Pipeline
from range_seg_ros.result import Result

CLUTTERED = 10  # true objects in a frame

# The name of each score, and how a table shows it.
SCORES = {
    "frames": ("Frames", "d"),
    "labelled": ("Measured pixels labelled", ".1%"),
    "true_surfaces": ("True surfaces", "d"),
    "correct": ("  correct", "d"),
    "over_segmented": ("  over-segmented", "d"),
    "under_segmented": ("  under-segmented (found regions)", "d"),
    "missed": ("  missed", "d"),
    "noise": ("  noise (found regions)", "d"),
    "surfaces_correct": ("Surfaces correct", ".1%"),
    "flat_correct": ("Flat faces correct", ".1%"),
    "curved_correct": ("Curved faces correct", ".1%"),
    "worst_table": ("Worst table in one piece", ".1%"),
    "purity": ("Purity", ".3f"),
    "pieces": ("Pieces per object", ".2f"),
    "boundary_precision": ("Boundary precision", ".3f"),
    "boundary_recall": ("Boundary recall", ".3f"),
    "boundary_f": ("Boundary F", ".3f"),
    "boundary_thickness": ("Boundary thickness", ".2f"),
    "outline_marked": ("Outline marked", ".3f"),
    "true_objects": ("True objects", "d"),
    "whole": ("  found whole", ".1%"),
    "reported_objects": ("Reported objects", "d"),
    "real": ("  real", ".1%"),
    "object_f": ("Object F", ".3f"),
    "object_f_cluttered": (f"  in frames of {CLUTTERED} objects or more", ".3f"),
    "object_precision": ("Found object pixels that lie on objects", ".1%"),
    "on_contents": ("Object pixels on contents", ".3f"),
    "contents_covered": ("Contents covered", ".3f"),
    "sound_boxes": ("Sound boxes", ".1%"),
    "steady_boxes": ("Steady boxes", ".1%"),
    "ids_per_object": ("Ids used per true object", ".2f"),
    "kind_correct": ("Kind of shape correct", ".1%"),
    "normal_error": ("Median normal error, degrees", ".2f"),
    "radius_error": ("Median radius error", ".1%"),
    "depth_gain": ("RMS depth error, input over fitted", ".2f"),
    "surface_ids_kept": ("Surface ids kept", ".1%"),
    "surface_ids_kept_if_found_again": ("  of surfaces found again", ".1%"),
    "surface_ids_strayed": ("  passed to another surface", ".1%"),
    "surface_ids_kept_strictly": ("  strictly", ".1%"),
    "object_ids_kept": ("Object ids kept", ".1%"),
    "object_ids_kept_if_found_again": ("  of objects found again", ".1%"),
    "object_ids_strayed": ("  passed to another object", ".1%"),
    "object_ids_kept_strictly": ("  strictly", ".1%"),
}


def shown(name: str, value: float) -> str:
    """A score as tables show it. A median error is infinite where most shapes were not found."""
    return format(value, SCORES[name][1]) if math.isfinite(value) else "not found"


class Scorecard:
    """Counts are pooled over the frames. Another method's labels or masks can be added too."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._ratios: dict[str, Ratio] = defaultdict(Ratio)
        self._values: dict[str, list[float]] = defaultdict(list)
        self._boundaries = BoundaryScore()
        self._sequence = 0
        self._ids_used: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._earlier: tuple[Sample, Result, dict[int, WorldBox]] | None = None

    def add(self, sample: Sample, result: Result, follows: bool = False) -> None:
        """Score each output that the sample has truth for.

        If it `follows` the last sample, and both have poses, ids and boxes are compared too.
        """
        self._counts["frames"] += 1
        self.add_labels(sample, result.labels)
        self.add_boundaries(sample, result.boundaries)
        boxes = {}
        self._sequence += not follows
        if sample.objects is not None or sample.foreground is not None:
            whole = self.add_objects(sample, result.objects)
            self._ratios["sound_boxes"] += sound_boxes(sample, result.objects, result.object_list)
            for true, label in whole.items():
                self._ids_used[self._sequence, true].append(label)
            if sample.pose is not None:
                boxes = world_boxes(whole, result.object_list, sample.pose)
        if follows and self._earlier is not None:
            self._add_ids(self._earlier[:2], (sample, result))
            self._ratios["steady_boxes"] += steady_boxes(self._earlier[2], boxes)
        self._earlier = sample, result, boxes
        if sample.surfaces is not None and sample.shapes:
            for flat, right_kind, error in shape_errors(sample, result.labels, result.surfaces):
                self._values["normal_error" if flat else "radius_error"].append(error)
                self._ratios["kind_correct"] += Ratio(right_kind, 1)
        if all(part is not None for part in (sample.exact_depth, sample.surfaces, sample.objects)):
            self._ratios["depth_gain"] += squared_depth_errors(sample, result.fitted_depth)

    def add_labels(self, sample: Sample, labels: NDArray) -> None:
        measured = sample.measured
        self._ratios["labelled"] += Ratio(int((labels[measured] > 0).sum()), int(measured.sum()))
        if sample.surfaces is not None:
            self._add_classes(sample.surfaces, sample.curved, labels)
        if sample.support is not None and sample.support.any():
            self._values["worst_table"].append(table_in_one_piece(sample.support, labels))
        if sample.objects is not None:
            purity, pieces = purity_and_pieces(sample.objects, labels, sample.scored)
            if purity.whole:  # each frame counts alike, whatever its size
                self._ratios["purity"] += Ratio(purity.value, 1)
            self._ratios["pieces"] += pieces

    def add_boundaries(self, sample: Sample, mask: NDArray) -> None:
        if sample.boundary is not None:
            self._boundaries += score_boundaries(sample.boundary, mask, sample.boundary_tolerance)
        if sample.objects is not None:
            self._ratios["outline_marked"] += outline_marked(sample.objects, sample.metres, mask)

    def add_objects(self, sample: Sample, found: NDArray) -> dict[int, int]:
        """Score an image of objects. Returns the found id of each true object that is whole."""
        if sample.foreground is not None:
            on, covered = on_contents(sample.foreground, found, sample.measured)
            self._ratios["on_contents"] += on
            self._ratios["contents_covered"] += covered
        if sample.objects is None:
            return {}
        matches = match_objects(sample.objects, found, sample.scored)
        whole = found_whole(matches)
        real = real_objects(sample.objects, found, whole)
        self._counts.update(true_objects=len(matches), reported_objects=int(real.whole))
        self._ratios["whole"] += Ratio(len(whole), len(matches))
        self._ratios["real"] += real
        self._ratios["object_f"] += object_f(matches)
        if len(matches) >= CLUTTERED:
            self._ratios["object_f_cluttered"] += object_f(matches)
        on_object = sample.objects[sample.scored & (found > 0)] > 0
        self._ratios["object_precision"] += Ratio(int(on_object.sum()), on_object.size)
        return whole

    def _add_ids(self, earlier: tuple[Sample, Result], later: tuple[Sample, Result]) -> None:
        moved = flow(earlier[0], later[0])
        for kind, output in (("surface", "labels"), ("object", "objects")):
            score = score_ids(getattr(earlier[1], output), getattr(later[1], output), moved)
            for name, ratio in score._asdict().items():
                self._ratios[f"{kind}_ids_{name}"] += ratio

    def scores(self) -> dict[str, float]:
        """The scores that had something to count, in the order of SCORES."""
        found = {**self._counts, **{name: ratio.value for name, ratio in self._ratios.items()}}
        for name, values in self._values.items():
            found[name] = min(values) if name == "worst_table" else median(values)
        found["depth_gain"] = math.sqrt(found.get("depth_gain", math.nan))
        used = [len(set(ids)) for ids in self._ids_used.values() if len(ids) > 1]
        found["ids_per_object"] = Ratio(sum(used), len(used)).value
        found["boundary_f"] = self._boundaries.f
        for name in ("precision", "recall", "thickness"):
            found[f"boundary_{name}"] = getattr(self._boundaries, name).value
        return {name: found[name] for name in SCORES if not math.isnan(found.get(name, math.nan))}

    def _add_classes(self, truth: NDArray, curved: frozenset[int], labels: NDArray) -> None:
        classes = classify(truth, labels)
        swallowed = [label for group in classes.under.values() for label in group]
        true = [*classes.correct, *classes.over, *swallowed, *classes.missed]
        names = ("true_surfaces", "correct", "over_segmented", "under_segmented", "missed", "noise")
        self._counts.update(dict(zip(names, map(len, (true, *classes)), strict=True)))
        for label in true:
            for name in ("surfaces", "curved" if label in curved else "flat"):
                self._ratios[f"{name}_correct"] += Ratio(label in classes.correct, 1)


def evaluate(
    samples: Iterable[Sample],
    config: Config | None = None,
    each: Callable[[Sample, Result], None] = lambda sample, result: None,
    *,
    color: bool = False,
    separately: bool = False,
) -> dict[str, float]:
    """Run the pipeline and score it, with each sample's picture if `color` is set.

    It has no history, except along frames that have poses, and none at all if run `separately`.
    The poses serve only the scores: the pipeline is not given them.
    """
    pipeline, card = Pipeline(config or Config()), Scorecard()
    had_pose = False
    for sample in samples:
        follows = (
            had_pose and sample.pose is not None and not (separately or sample.starts_sequence)
        )
        if not follows:
            pipeline.reset()
        if color and sample.color is None:
            raise ValueError(
                f"{sample.name} has no colour; put {sample.name}.color.jpg or .png beside its "
                "depth, or score without colour"
            )
        picture: dict[str, Any] = {"color": sample.color} if color else {}
        result = pipeline.process(sample.depth, sample.camera, **picture)
        card.add(sample, result, follows)
        had_pose = sample.pose is not None
        each(sample, result)
    return card.scores()
