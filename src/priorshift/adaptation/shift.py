"""One target beside the source: its apparent shift, and how much of that chance or visible drift would explain."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from priorshift.adaptation.constants import AMPLIFICATION, CALIBRATION_LEVEL, WORTHWHILE
from priorshift.adaptation.drift import MIN_TESTED, tail_excess
from priorshift.adaptation.move import Move
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import SIGNIFICANCE, Labelled
from priorshift.core.arrays import Array
from priorshift.weights.correction import Estimate
from priorshift.weights.matching import maximise_posterior

_EXPLAINED = 0.9


class Mismatch(NamedTuple):
    """``pvalue`` is small when no class mix explains the target. ``novel`` is the excess of strange rows."""

    pvalue: float
    novel: float


@dataclass
class Shift:
    """``outputs`` are as the model gave them, and ``features`` are those of the ``tested`` rows, or of all.

    ``trained_on`` is the model's class mix, where that is not the source's.
    """

    source: Source
    outputs: Outputs
    features: Array | None = None
    tested: Array | None = None
    trained_on: Array | None = None
    seed: int = 0

    @cached_property
    def proba(self) -> Array:
        return self.outputs.proba

    @cached_property
    def start(self) -> Array:
        """The mix to stay at without evidence. A faulty model implies one that no target has, unlike labelled rows."""
        source = self.source
        if self.trained_on is not None:
            return self.trained_on
        if source.counted or not source.held_out:
            return source.prior
        nearer = chdtrc(len(source.prior) - 1, self._ratio(source.held_out.mix, source.prior)) < CALIBRATION_LEVEL
        return source.held_out.mix if nearer else source.prior

    def _ratio(self, mix: Array, other: Array) -> float:
        return max(0.0, 2 * float(np.log((self.likelihood @ mix) / (self.likelihood @ other)).sum()))

    @cached_property
    def likelihood(self) -> Array:
        return self.source.likelihood(self.outputs)

    @cached_property
    def _likeliest(self) -> tuple[Estimate, Array]:
        """With half a row a class, as Jeffreys would add, but in the source's mix. Also which classes were capped.

        Where no held-out row has checked the model, a share of over ten times both its mean probability and its source
        share is capped at the larger of those.
        """
        start = self.start
        mean = self.proba.mean(axis=0)
        capped = np.zeros(len(self.start), bool)
        pseudo_counts = len(start) / 2 * start
        found = maximise_posterior(self.likelihood, self.source.prior, pseudo_counts)
        shares = found.target_prior
        while not self.source.held_out and (inflated := shares > AMPLIFICATION * np.maximum(mean, start)).any():
            capped |= inflated
            others = maximise_posterior(self.likelihood[:, ~capped], start[~capped], pseudo_counts[~capped])
            shares = np.where(capped, np.maximum(mean, start), 0)
            shares[~capped] = others.target_prior * (1 - shares.sum())
        return replace(found, target_prior=shares), np.flatnonzero(capped)

    @property
    def full(self) -> Estimate:
        """The shares if label shift is all there is."""
        return self._likeliest[0]

    @property
    def capped(self) -> Array:
        return self._likeliest[1]

    @cached_property
    def statistic(self) -> float:
        """The likelihood ratio, deflated for the source's noise: χ² with K - 1 degrees of freedom under no shift."""
        return self._ratio(self.full.target_prior, self.start) / (1 + len(self.proba) / self.source.effective_rows)

    @property
    def pvalue(self) -> float:
        return float(chdtrc(len(self.start) - 1, self.statistic))

    @property
    def james_stein_factor(self) -> float:
        """James and Stein's factor. A row is no evidence for its own correction, so one of them does not count."""
        return max(0.0, 1 - (len(self.start) - 1) / max(self.statistic, 1e-9)) * (1 - 1 / len(self.proba))

    def mix(self, real: Array | float) -> Array:
        """If this part of the shift beyond chance is real; a row for each part."""
        return self.start + np.multiply.outer(real * self.james_stein_factor, self.full.target_prior - self.start)

    def significant_mix(self, real: Array | float) -> Array:
        """The same, where the test finds a shift. A false alarm costs about 2 nats, which few rows cannot bear."""
        is_significant = self.pvalue < min(SIGNIFICANCE, WORTHWHILE * len(self.proba) / 2)
        return self.mix(real * is_significant)

    def corrected(self, mix: Array) -> Array:
        joint = self.likelihood * mix
        return joint / joint.sum(axis=1, keepdims=True)

    @cached_property
    def fully_corrected(self) -> Array:
        return self.corrected(self.full.target_prior)

    def moved(self, spread: bool = True) -> Move | None:
        if self.features is None or len(self.features) < 2 or not self.source.moments:
            return None
        corrected = self.fully_corrected if self.tested is None else self.fully_corrected[self.tested]
        return self.source.moments.move(self.features, corrected, self.start, spread)

    move = cached_property(moved)

    @property
    def drift_factor(self) -> float:
        """The part of the apparent shift that is left after drift beyond any training group's.

        We assume that drift may have caused as much of the apparent shift as we see elsewhere in the features.
        """
        usual = self.source.validation.drift if self.source.validation else 0
        return max(0.0, 2 - 1 / max(self.move.explained(usual), 1e-9)) if self.move else 1.0

    def moved_columns(self) -> Array:
        """The features whose mean is clearly not that of the source's classes in the likeliest mix, furthest first."""
        assert self.features is not None and self.source.reference
        reference = self.source.reference
        shares = self.fully_corrected.mean(axis=0)
        gaps = self.features.mean(axis=0) - reference.means @ shares
        variance = self.features.var(axis=0) / len(self.features) + np.square(reference.noise(shares)).sum(axis=0)
        statistics = gaps**2 / (variance + 1e-12)
        order = np.argsort(-statistics, kind="stable")
        return order[chdtrc(1, statistics[order]) < SIGNIFICANCE / len(order)]

    @cached_property
    def mismatch(self) -> Mismatch | None:
        """Three tests share the level: for rows far from the source's, rows that the model is unsure of, and a move."""
        source = self.source
        features = self.features
        tests = source.drift_tests
        if features is None or len(features) < MIN_TESTED or not tests or not source.held_out:
            return None
        expected = self.fully_corrected.mean(axis=0)
        in_source, found = (-np.round(proba.max(axis=1), 12) for proba in (source.held_out.values, self.proba))
        unsure = tail_excess(Labelled(in_source, source.held_out.labels), found, expected)
        remote = tests.neighbour_distance(features, expected)
        kernel_pvalue, distance = tests.mean_discrepancy(features, expected)
        # A miscalibrated model's confidence changes with the size of its training set, so its folds are no guide.
        pvalue = min(1.0, 3 * min(remote.pvalue, 1 if source.calibration else unsure.pvalue, kernel_pvalue))
        # Drift moves the mean, which the step allows for. Where the mix explains the mean, what is left is a new shape.
        reshaped = kernel_pvalue < SIGNIFICANCE and (move := self.moved(spread=False)) and move.explained() > _EXPLAINED
        return Mismatch(pvalue, max(remote.size, unsure.size, distance if reshaped else 0))
