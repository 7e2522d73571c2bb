"""What came of each tote, and whether the cell meets its targets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simulation.cell import Cell
from simulation.episode import Step
from simulation.gripper import Outcome

_LEAST_PICKED = 0.95
_ENOUGH = 0.3  # share of a thing's pixels


@dataclass(frozen=True)
class Score:
    name: str
    things: int
    outcomes: Counter[Outcome]
    left: tuple[tuple[str, str], ...]  # each thing still in the tote: its kind, and why
    reported_empty: bool

    @classmethod
    def of(
        cls, cell: Cell, outcomes: Sequence[Outcome], last: Step, reported_empty: bool
    ) -> "Score":
        left = tuple((cell.kinds[body.thing], _why_left(body.thing, last)) for body in cell.inside)
        name = f"Tote {cell.seed} ({cell.rig.name})"
        return cls(name, len(cell.kinds), Counter(outcomes), left, reported_empty)

    def __str__(self) -> str:
        picked = self.outcomes[Outcome.PICKED]
        spilled = self.things - picked - len(self.left)
        words = (
            f"{self.name}: {picked} of {self.things} picked",
            "reported empty" if self.reported_empty else "given up",
            ", ".join(f"{kind} left ({why})" for kind, why in self.left),
            f"spilled: {spilled}" if spilled else "",
            _failures(self.outcomes),
        )
        return "; ".join(filter(None, words))


def summary(scores: Sequence[Score]) -> str:
    outcomes, things = _totals(scores)
    emptied = [score.reported_empty for score in scores if not score.left]
    early = sum(score.reported_empty for score in scores if score.left)
    left = Counter(why for score in scores for _, why in score.left)
    return (
        f"Picked: {outcomes[Outcome.PICKED]} of {things} things, in {outcomes.total()} tries\n"
        f"Left: {', '.join(f'{n} {why}' for why, n in left.most_common()) or 'none'}\n"
        f"Failed tries: {_failures(outcomes) or 'none'}\n"
        f"Tried on the tote: {outcomes[Outcome.ON_TOTE]}\n"
        f"Emptied totes reported empty: {sum(emptied)} of {len(emptied)}\n"
        f"Totes reported empty too early: {early}"
    )


def shortfalls(scores: Sequence[Score]) -> list[str]:
    outcomes, things = _totals(scores)
    targets = {
        f"Under {_LEAST_PICKED:.0%} picked": outcomes[Outcome.PICKED] >= _LEAST_PICKED * things,
        "The tote was tried": not outcomes[Outcome.ON_TOTE],
        "An empty tote was not reported empty": all(s.reported_empty or s.left for s in scores),
    }
    return [shortfall for shortfall, is_met in targets.items() if not is_met]


def _why_left(thing: int, last: Step) -> str:
    own = last.frame.truth == thing
    if not own.any() or (last.frame.depth[own] > 0).mean() < _ENOUGH:
        return "hidden or without depth"
    ids = last.answer.objects[own]
    if (ids > 0).mean() < _ENOUGH:
        return "not reported"
    has_grasp = np.bincount(ids[ids > 0]).argmax() in last.answer.grasps["object"]
    return "grasps fail" if has_grasp else "no grasp"


def _totals(scores: Sequence[Score]) -> tuple[Counter[Outcome], int]:
    return sum((score.outcomes for score in scores), Counter()), sum(s.things for s in scores)


def _failures(outcomes: Counter[Outcome]) -> str:
    counts = outcomes.most_common()
    return ", ".join(f"{n} {kind.value}" for kind, n in counts if kind is not Outcome.PICKED)
