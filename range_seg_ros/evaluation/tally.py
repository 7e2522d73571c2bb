"""A score that can be added up over frames."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Ratio:
    """`part` out of `whole`. Adding ratios pools their counts."""

    part: float = 0
    whole: float = 0

    def __add__(self, other: "Ratio") -> "Ratio":
        return Ratio(self.part + other.part, self.whole + other.whole)

    @property
    def value(self) -> float:
        """NaN if there was nothing to count."""
        return float(self.part / self.whole) if self.whole else math.nan


NOTHING = Ratio()
