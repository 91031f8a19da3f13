"""Score probabilities before and after correcting, on the rows that have labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from priorshift.core.arrays import Array, class_shares, truncate
from priorshift.core.measures import measures, student, total_variation

HEADER = ["Labelled rows", "Accuracy", "Log loss", "Calibration error", "Share error"]


class Change(NamedTuple):
    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, differences: Array, least_variance: float = 0.0) -> Self:
        """A 95% interval, paired by row: it speaks of these groups, not of others to come."""
        freedom, mean = max(len(differences) - 1, 1), float(differences.mean())
        half = student(freedom) * np.sqrt((differences.var() + least_variance) / freedom)
        return cls(mean, mean - half, mean + half)


def _cells(before: Array, after: Array, labels: Array, shares: Array) -> list[str]:
    truth, pair = class_shares(labels, before.shape[1]), [measures(proba, labels) for proba in (before, after)]
    errors = [total_variation(estimate, truth) for estimate in (before.mean(axis=0), shares)]
    layouts = {"accuracy": ".1%", "cross_entropy": ".3f", "calibration_error": ".1%"}
    cells = [" -> ".join(format(scores[name], layout) for scores in pair) for name, layout in layouts.items()]
    return [f"{len(labels):,}", *cells, " -> ".join(f"{error:.1%}" for error in errors)]


@dataclass(frozen=True)
class Scores:
    """``rows`` are a name and cells under ``HEADER``: each group that has labels, then all of them."""

    rows: list[list[str]]
    labelled: int
    accuracy: Change
    log_loss: Change
    withheld: bool = False

    @classmethod
    def of(cls, before: Array, after: Array, labels: Array, groups: Array, names: Sequence[str], shares: Array) -> Self:
        """All arrays but ``shares``, which has each group's estimate, hold the labelled rows alone."""
        counts, n = np.bincount(groups, minlength=len(names)), len(labels)
        parts = zip(names, np.split(np.argsort(groups, kind="stable"), counts.cumsum()[:-1]), shares, strict=True)
        rows = [[name, *_cells(before[own], after[own], labels[own], mix)] for name, own, mix in parts if len(own)]
        if len(names) > 1:
            rows.append(["All rows", *_cells(before, after, labels, counts @ shares / n)])
        right = [(proba.argmax(axis=1) == labels).astype(float) for proba in (before, after)]
        losses = [-np.log(truncate(proba)[np.arange(n), labels]) for proba in (before, after)]
        # Few labelled rows may show no changed prediction by luck; allow for one each way.
        return cls(rows, n, Change.of(right[1] - right[0], 2 / n), Change.of(losses[1] - losses[0]))

    @property
    def sentence(self) -> str:
        mean, low, high = (f"{100 * np.clip(value, -1, 1):+z.1f}" for value in self.accuracy)
        change = f"accuracy changed by {mean} points (95% interval {low} to {high}) on {self.labelled:,} labelled rows"
        correcting = "Correcting would have" if self.withheld else "Correcting"
        if self.accuracy.low > 0 or self.accuracy.high < 0:
            return f"{correcting} {'helped' if self.accuracy.low > 0 else 'hurt'}: {change}."
        if self.labelled >= 30 and (self.log_loss.low > 1e-4 or self.log_loss.high < -1e-4):
            quality = "better" if self.log_loss.high < 0 else "worse"
            return (
                f"{correcting} made the probabilities {quality}, but no clear difference to the predictions: {change}."
            )
        return f"{correcting} made no clear difference: {change}."
