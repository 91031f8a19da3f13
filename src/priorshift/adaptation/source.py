"""What is known about the source when a target arrives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from priorshift.adaptation.calibration import Calibration, implied_prior
from priorshift.adaptation.constants import FEWEST_COUNTED
from priorshift.adaptation.drift import Reference
from priorshift.adaptation.move import Yardstick
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import TRUNCATION, Array, softmax, truncate
from priorshift.weights.correction import reweight

MAX_HELD_OUT = 20_000
MAX_REFERENCE = 2_000


@dataclass(frozen=True)
class GroupValidation:
    """What labelled groups showed, each taken as a target.

    ``drift`` is the largest ``Move.rest`` among them, and ``evidence`` their labels' log likelihood at each point of
    the grid in ``belief``.
    """

    groups: int
    drift: float
    evidence: Array


@dataclass(frozen=True)
class Source:
    """``held_out`` has posteriors of rows that the model did not train on; ``reference`` has rows' features.

    ``counted`` is false when ``prior`` is itself an estimate, which no shift can be tested against. ``rows`` is the
    size of the sample behind a counted prior, where that is known. ``calibration`` is None unless the held-out rows
    show that the model's probabilities need it.
    """

    classes: Array
    prior: Array
    held_out: Labelled | None = None
    reference: Labelled | None = None
    counted: bool = True
    rows: float = np.inf
    calibration: Calibration | None = None
    validation: GroupValidation | None = None

    @classmethod
    def of(
        cls,
        classes: Array,
        counts: Array | None,
        held_out: Labelled | None = None,
        reference: Labelled | None = None,
        *,
        stated: bool = False,
        calibrated: bool = False,
    ) -> Self:
        """From the counts of the training rows, or without them from the held-out rows alone.

        What a user ``stated`` may be shares or percentages. A model that is ``calibrated`` on these rows stays so.
        """
        if counts is None:
            assert held_out
            implied = implied_prior(held_out.values, held_out.labels).clip(100 * TRUNCATION)  # or that floor dominates
            prior, rows = implied / implied.sum(), np.inf
        else:
            total = float(counts.sum())
            prior, rows = counts / total, max(total, FEWEST_COUNTED * stated) if (counts % 1 == 0).all() else np.inf
        sample = held_out and held_out.sample(MAX_HELD_OUT)
        calibration = Calibration.if_needed(sample.values, sample.labels, prior) if sample and not calibrated else None
        return cls(classes, prior, sample, reference, counts is not None, rows, calibration)

    def posteriors(self, proba: Array, slope: float = 1.0) -> Array:
        """The model's probabilities as we return them, under ``prior``. A target's labels may give a ``slope``."""
        if slope != 1:
            return reweight(softmax(slope * np.log(self.likelihood(proba))), self.prior)
        return self.calibration(proba) if self.calibration else proba

    def likelihood(self, proba: Array) -> Array:
        """Each row's calibrated ``p(x | y)``, up to a factor."""
        return truncate(self.posteriors(proba)) / self.prior

    def corrected(self, proba: Array, target_prior: Array, slope: float = 1.0) -> Array:
        """The same under another class mix."""
        return reweight(self.posteriors(proba, slope), target_prior / self.prior)

    def step(self, mix: Array, full: Array) -> float:
        """How far ``mix`` is on the way from the prior to ``full``."""
        return float(np.clip((mix - self.prior) @ (way := full - self.prior) / (way @ way + 1e-300), 0, 1))

    @cached_property
    def effective_rows(self) -> float:
        """The size of a sample that would be as noisy as the prior and any fitted calibration together."""
        if not self.held_out or (self.counted and not self.calibration):
            return self.rows
        right = Labelled(self.corrected(self.held_out.values, self.held_out.mix), self.held_out.labels).means.trace()
        skill = np.clip((right - 1) / (len(self.prior) - 1), 1e-6, 1 - 1e-6)
        beyond_the_count = max(1 / len(self.held_out.labels) - 1 / self.rows, 0)  # the same rows' errors cancel
        return float(1 / (1 / self.rows + (1 / skill - 1) * beyond_the_count))

    @cached_property
    def yardstick(self) -> Yardstick | None:
        return Yardstick.of(self.reference) if self.reference else None

    @cached_property
    def comparable(self) -> Reference | None:
        return Reference.of(self.reference) if self.reference else None
