"""What is known about the source when a target arrives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from priorshift.adaptation.calibration import Calibration, implied_prior
from priorshift.adaptation.drift import Reference
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array
from priorshift.weights.correction import reweight

MAX_HELD_OUT = 20_000
MAX_REFERENCE = 2_000


@dataclass(frozen=True)
class GroupValidation:
    """What the training groups, each taken as a target, showed.

    ``step`` is how far it paid to follow the estimate, and ``weight`` how sure that is, from 0 to 1. ``explained``
    is the part of their features' moves that changed mixes accounted for. ``errors`` is each class's root mean
    square error of the shares, beyond sampling.
    """

    groups: int
    step: float
    weight: float
    explained: float
    errors: Array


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
            prior, rows = implied_prior(held_out.values, held_out.labels), np.inf
        else:
            are_counts = not stated or ((counts % 1 == 0).all() and counts.sum() > 101)
            prior, rows = counts / counts.sum(), float(counts.sum()) if are_counts else np.inf
        sample = held_out and held_out.sample(MAX_HELD_OUT)
        calibration = Calibration.if_needed(sample.values, sample.labels, prior) if sample and not calibrated else None
        return cls(classes, prior, sample, reference, counts is not None, rows, calibration)

    def posteriors(self, proba: Array) -> Array:
        """The model's probabilities as we return them, under ``prior``."""
        return self.calibration(proba) if self.calibration else proba

    def corrected(self, proba: Array, target_prior: Array) -> Array:
        """The same under another class mix."""
        return reweight(self.posteriors(proba), target_prior / self.prior)

    @cached_property
    def bcts(self) -> Calibration:
        assert self.held_out
        return Calibration.temperature(self.held_out.values, self.held_out.labels, self.prior, truncated=True)

    def likelihood(self, proba: Array) -> Array:
        """Each row's ``p(x | y)`` up to a factor, by the best calibration at hand."""
        if self.held_out and not self.calibration:
            return self.bcts(proba) / self.prior
        return self.posteriors(proba) / self.prior

    @cached_property
    def comparable(self) -> Reference | None:
        return Reference.of(self.reference) if self.reference else None
