"""Score probabilities before and after correcting, on the rows that have labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from priorshift._utils.errors import listed
from priorshift.core.arrays import Array, truncate
from priorshift.core.measures import measures, student, total_variation
from priorshift.labels.known import NOT_RANDOM
from priorshift.tables.order import Groups

HEADER = ["Labelled rows", "Accuracy", "Log loss", "Calibration error", "Share error"]
_WAY_OUT = " For the uncorrected probabilities, give --prior source. Or let some of these labels teach it, as --known."


class Change(NamedTuple):
    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, differences: Array, weights: Array, unseen: int = 0) -> Self:
        """A 95% interval, paired by row, which allows for so many ``unseen`` changes of 1."""
        weights, freedom = weights / weights.sum(), max(len(differences) - 1, 1)
        mean = float(weights @ differences)
        variance = weights**2 @ ((differences - mean) ** 2 + unseen / len(weights)) * len(weights) / freedom
        half = student(freedom) * np.sqrt(variance)
        return cls(mean, mean - half, mean + half)


def _right_and_loss(proba: Array, labels: Array) -> tuple[Array, Array]:
    """A label that the model lacks is an error, and its loss, which would be infinite, counts as 0."""
    own = truncate(proba)[np.arange(len(labels)), labels.clip(max=proba.shape[1] - 1)]
    return (proba.argmax(axis=1) == labels).astype(float), np.where(labels < proba.shape[1], -np.log(own), 0)


def _cells(before: Array, after: Array, labels: Array, shares: Array, weights: Array) -> list[str]:
    lacking, weights = (0, max(labels.max() + 1 - before.shape[1], 0)), weights / weights.sum()
    truth, figures = np.bincount(labels, weights, before.shape[1]), []
    for proba, estimate in [(before, weights @ before), (after, shares)]:
        right, loss = _right_and_loss(proba, labels)
        gap = measures(np.pad(proba, [(0, 0), lacking]), labels)["calibration_error"]
        mean_loss = weights @ loss / max(truth[: proba.shape[1]].sum(), 1e-12)
        error = total_variation(np.pad(estimate, lacking), truth)
        figures.append([f"{weights @ right:.1%}", f"{mean_loss:.3f}", f"{gap:.1%}", f"{error:.1%}"])
    return [f"{len(labels):,}", *map(" -> ".join, zip(*figures, strict=True))]


@dataclass(frozen=True)
class Scores:
    """``rows`` are a name and cells under ``HEADER``: each group that is scored, then all of them.

    A group counts by its size, however many labels it has. ``skewed`` ones have labels that are no random sample.
    """

    rows: list[list[str]]
    labelled: int = 0
    accuracy: Change | None = None
    log_loss: Change | None = None
    skewed: Sequence[str] = ()
    withheld: bool = False

    @classmethod
    def of(cls, before: Array, after: Array, labels: Array, codes: Array, groups: Groups, shares: Array) -> Self:
        """All arrays but ``shares``, which has each group's estimate, hold the labelled rows alone."""
        counts, sizes = np.bincount(codes, minlength=len(shares)), np.bincount(groups.codes)
        weights, parts = sizes[codes] / counts[codes], np.split(np.argsort(codes, kind="stable"), counts.cumsum()[:-1])
        rows = [
            [name, *_cells(before[own], after[own], labels[own], mix, weights[own])]
            for name, own, mix in zip(groups.names, parts, shares, strict=True)
            if len(own)
        ]
        if len(shares) > 1:
            overall = np.average(shares, 0, sizes * (counts > 0))
            rows.append(["All rows", *_cells(before, after, labels, overall, weights)])
        right, loss = np.subtract(_right_and_loss(after, labels), _right_and_loss(before, labels))
        # Few labelled rows may show no changed prediction by luck; allow for one each way.
        return cls(rows, len(labels), Change.of(right, weights, 2), Change.of(loss, weights))

    @property
    def sentence(self) -> str:
        if not (self.accuracy and self.log_loss):
            return f"There is no verdict on the correction, since {NOT_RANDOM}. Label rows that --to-label draws."
        said = f"There is no verdict on {listed(self.skewed, 6)}, where {NOT_RANDOM}. " if self.skewed else ""
        mean, low, high = (f"{100 * np.clip(value, -1, 1):+z.1f}" for value in self.accuracy)
        change = f"accuracy changed by {mean} points (95% interval {low} to {high}) on {self.labelled:,} labelled rows"
        said += "Correcting would have" if self.withheld else "Correcting"
        way_out = "" if self.withheld else _WAY_OUT
        if self.accuracy.low > 0:
            return f"{said} helped: {change}."
        if self.accuracy.high < 0:
            return f"{said} hurt: {change}.{way_out}"
        if self.labelled >= 30 and (self.log_loss.low > 1e-4 or self.log_loss.high < -1e-4):
            quality, way_out = ("better", "") if self.log_loss.high < 0 else ("worse", way_out)
            said += f" made the probabilities {quality}, but no clear difference to the predictions"
            return f"{said}: {change}.{way_out}"
        return f"{said} made no clear difference: {change}."
