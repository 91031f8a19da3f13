"""The change in accuracy from a model's own predictions to the corrected ones, as labelled rows show it.

Only a row whose prediction changed can gain or lose. Those rows are counted, so the labels are needed for one figure
alone: the mean gain of such a row, which is 1 where it became right, -1 where it became wrong, and else 0.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np

from priorshift.core.arrays import Array
from priorshift.core.measures import Z_95


def tallies(before: Array, after: Array, labels: Array, groups: Sequence[Array]) -> Array:
    """A row for each group, of sums over its labelled rows whose prediction changed: of w, w², w gain and w gain².

    The weight w is the number of the group's rows that one label stands for. ``labels`` are -1 where unknown.
    """
    sums = np.zeros((len(groups), 4))
    for g, rows in enumerate(groups):
        labelled = rows[labels[rows] >= 0]
        changed = labelled[before[labelled] != after[labelled]]
        weight = len(rows) / max(len(labelled), 1)
        won, lost = ((predicted[changed] == labels[changed]).sum() for predicted in (after, before))
        sums[g] = weight * np.array([len(changed), weight * len(changed), won - lost, won + lost])
    return sums


class Effect(NamedTuple):
    """In percentage points, with the ends of the 95% interval."""

    points: float
    low: float
    high: float

    @classmethod
    def of(cls, tallied: Array, changed: float = 1.0) -> Self:
        """From some groups' ``tallies``, and the share of those groups' rows whose prediction ``changed``."""
        weights, squares, gains, decisive = tallied.sum(axis=0)
        rows = weights**2 / squares if weights else 0  # so many rows of equal weight would say as much
        mean, mean_square = (gains / weights, decisive / weights) if weights else (0, 0)
        # A few rows may all agree by luck, so the interval adds one row that won and one that lost.
        centre = rows * mean / (rows + 2)
        centre_square = (rows * mean_square + 2) / (rows + 2)
        half = Z_95 * np.sqrt((centre_square - centre**2) / (rows + 2))
        return cls(*(100 * changed * np.clip([mean, centre - half, centre + half], -1, 1) + 0.0).tolist())

    @property
    def verdict(self) -> Literal["helped", "hurt", "unclear"]:
        return "helped" if self.low > 0 else "hurt" if self.high < 0 else "unclear"

    def __str__(self) -> str:
        digits = 1 if min(abs(self.low), abs(self.high)) >= 0.05 else 3  # so that neither end is rounded to 0
        points, low, high = (f"{value:+z.{digits}f}" for value in self)
        return f"{points} points (95% interval {low} to {high})"
