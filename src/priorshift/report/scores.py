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
class Effect:
    """What one step did to the labelled rows."""

    rows: int
    accuracy: Change
    log_loss: Change

    @classmethod
    def of(cls, before: Array, after: Array, labels: Array, weights: Array) -> Self | None:
        """None if it changed no probability."""
        if np.allclose(before, after, rtol=0, atol=1e-9):
            return None
        right, loss = np.subtract(_right_and_loss(after, labels), _right_and_loss(before, labels))
        # Few labelled rows may show no changed prediction by luck; allow for one each way.
        return cls(len(labels), Change.of(right, weights, 2), Change.of(loss, weights))

    @property
    def outcome(self) -> str:
        if self.accuracy.low > 0 or self.accuracy.high < 0:
            return "helped" if self.accuracy.low > 0 else "hurt"
        if self.rows >= 30 and (self.log_loss.low > 1e-4 or self.log_loss.high < -1e-4):
            quality = "better" if self.log_loss.high < 0 else "worse"
            return f"made the probabilities {quality}, but no clear difference to the predictions"
        return "made no clear difference"

    @property
    def harmful(self) -> bool:
        return self.outcome == "hurt" or "worse" in self.outcome

    def __str__(self) -> str:
        mean, low, high = (f"{100 * np.clip(value, -1, 1):+z.1f}" for value in self.accuracy)
        change = f"accuracy changed by {mean} points (95% interval {low} to {high})"
        return f"{self.outcome}: {change} on {self.rows:,} labelled rows."


@dataclass(frozen=True)
class Scores:
    """``cells`` are under ``HEADER``, by the index of each group that is scored; ``overall`` has them for all.

    A group counts by its size, however many labels it has. ``skewed`` ones have labels that are no random sample.
    ``correcting`` starts from what ``calibrating`` left, so that neither gets the other's credit.
    """

    cells: dict[int, list[str]]
    overall: Sequence[str] = ()
    calibrating: Effect | None = None
    correcting: Effect | None = None
    skewed: Sequence[str] = ()

    @classmethod
    def of(cls, stages: Sequence[Array], labels: Array, codes: Array, groups: Groups, shares: Array) -> Self:
        """``stages`` are probabilities as given, calibrated and corrected. Only ``shares`` has a row for each group."""
        (before, between, after), sizes = stages, np.bincount(groups.codes)
        counts = np.bincount(codes, minlength=len(shares))
        weights, parts = sizes[codes] / counts[codes], np.split(np.argsort(codes, kind="stable"), counts.cumsum()[:-1])
        cells = {
            g: _cells(before[own], after[own], labels[own], shares[g], weights[own])
            for g, own in enumerate(parts)
            if len(own)
        }
        overall = _cells(before, after, labels, np.average(shares, 0, sizes * (counts > 0)), weights)
        calibrating, correcting = (
            Effect.of(before, between, labels, weights),
            Effect.of(between, after, labels, weights),
        )
        return cls(cells, overall, calibrating, correcting)

    def sentences(self, withheld: bool) -> list[str]:
        if not self.cells:
            return [f"There is no verdict on the correction, since {NOT_RANDOM}."]
        said = [f"There is no verdict on {listed(self.skewed, 6)}, where {NOT_RANDOM}."] * bool(self.skewed)
        said += [f"Calibrating {self.calibrating}"] * bool(self.calibrating)
        if not self.correcting:
            return [*said, "Correcting made no difference, since no labelled row was corrected."]
        return [*said, f"Correcting{' would have' * withheld} {self.correcting}"]
