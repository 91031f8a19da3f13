"""One target beside the source: how strong the evidence of a shift is, and how far to follow it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, chdtri

from priorshift.adaptation import uncertainty
from priorshift.adaptation.drift import MIN_TESTED, Excess, MeanShift, tail_excess
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array, truncate
from priorshift.weights.correction import Estimate, reweight
from priorshift.weights.matching import maximise_likelihood, maximise_posterior

PSEUDO_COUNT = 0.2  # rows a class, of the starting mix, that steady the estimate
STRICTNESS = 0.02  # the estimate is not followed at all until the shift is significant at this level
NO_STEP, FULL_STEP = 0.3, 0.7  # of the explained part of the features' move
MAX_LOW_CONFIDENCE = 0.3  # the excess of unsure rows at which the training groups stop speaking for a target
FEW_ROWS = 10  # so few count for half: tests are rough there, and such rows are seldom independent
MIN_COMPARED = 10  # target rows, to say anything of their features
_RISE = 0.02  # of a share over its class's mean probability; a smaller one does no harm
_AMPLIFIED, _WILD = 3, 15  # times that mean
_FLOOR = 0.1  # of the source share: a class whose probability is never lower is never ruled out


def _with_caps(found: Estimate, proba: Array, pseudo_counts: Array) -> tuple[Estimate, Array]:
    """Hold inflated classes at their mean probabilities and estimate the others again. Also which were held.

    Maximum likelihood explains a slight excess in a rare class's probabilities, as from smoothing, by a large share.
    """
    prior, mean, shares = found.source_prior, proba.mean(axis=0), found.target_prior
    most = np.where(proba.min(axis=0) > _FLOOR * prior, _AMPLIFIED, _WILD) * mean
    held = np.zeros(len(prior), bool)
    while len(proba) >= MIN_TESTED and (inflated := shares > np.maximum(most, mean + _RISE)).any():
        held |= inflated
        others = maximise_posterior((truncate(proba) / prior)[:, ~held], prior[~held], pseudo_counts[~held])
        shares = np.where(held, mean, 0)
        shares[~held] = others.target_prior * (1 - shares.sum())
    return replace(found, target_prior=shares), np.flatnonzero(held)


@dataclass
class Shift:
    """``proba`` is as the model gave it, and ``features`` are those of the ``tested`` rows, or of all.

    ``trained_on`` is the model's class mix, where that is not the source's.
    """

    source: Source
    proba: Array
    features: Array | None = None
    tested: Array | None = None
    trained_on: Array | None = None

    @property
    def freedom(self) -> int:
        return len(self.source.prior) - 1

    @cached_property
    def likelihood(self) -> Array:
        return self.source.likelihood(self.proba)

    @cached_property
    def likeliest(self) -> Array:
        return maximise_likelihood(self.likelihood, self.source.prior).target_prior

    def _statistic(self, mix: Array) -> float:
        """The smaller of two tests: one fails for a few rows, and the other for an imperfect calibration."""
        held_out, rows = self.source.held_out, self.source.rows
        shares = self.likeliest if held_out else self.full.target_prior
        ratio = uncertainty.likelihood_ratio(self.likelihood, shares, mix)
        if not held_out:
            return ratio / (1 + len(self.proba) / rows)
        return min(ratio, uncertainty.mean_statistic(self.proba, held_out, mix, rows))

    @cached_property
    def _source_statistic(self) -> float:
        return self._statistic(self.source.prior)

    @cached_property
    def pvalue(self) -> float | None:
        """Small when the target's mix is not the source's."""
        return float(chdtrc(self.freedom, self._source_statistic)) if self.source.counted else None

    @cached_property
    def start(self) -> Array:
        """The mix to stay at without evidence: the source's, unless the labelled rows' is clearly nearer.

        A model trained on undersampled rows has a source mix that no target ever had.
        """
        prior, held_out = self.source.prior, self.source.held_out
        if self.trained_on is not None:
            return self.trained_on
        if not held_out or len(self.proba) < MIN_TESTED:
            return prior
        nearer = uncertainty.likelihood_ratio(self.likelihood, held_out.mix, prior) > chdtri(self.freedom, STRICTNESS)
        return held_out.mix if nearer and np.ptp(np.bincount(held_out.labels)) > 1 else prior

    @cached_property
    def statistic(self) -> float:
        """Of the move from ``start``."""
        return self._source_statistic if self.start is self.source.prior else self._statistic(self.start)

    @cached_property
    def evidence(self) -> float:
        """From 0, for a move that chance explains, to 1."""
        critical = float(chdtri(self.freedom, STRICTNESS))
        return self._enough * float(1 - np.exp(min(critical - self.statistic, 0) / 2))

    @property
    def _enough(self) -> float:
        return len(self.proba) ** 2 / (len(self.proba) ** 2 + FEW_ROWS**2)

    @cached_property
    def _capped_estimate(self) -> tuple[Estimate, Array]:
        """More target rows cannot outweigh a calibration from few, so the pseudo-counts grow with them."""
        n, held_out = len(self.proba), self.source.held_out
        pseudo_counts = PSEUDO_COUNT * len(self.start) * self.start * (1 + n / len(held_out.labels) if held_out else 1)
        found = maximise_posterior(self.likelihood, self.source.prior, pseudo_counts)
        return (found, np.empty(0, int)) if held_out else _with_caps(found, self.proba, pseudo_counts)

    @property
    def full(self) -> Estimate:
        """The shares if label shift is all there is."""
        return self._capped_estimate[0]

    @property
    def capped(self) -> Array:
        return self._capped_estimate[1]

    def corrected(self, shares: Array) -> Array:
        """The probabilities that are returned for this mix."""
        return reweight(self._posteriors, shares / self.source.prior)

    @cached_property
    def _posteriors(self) -> Array:
        return self.source.posteriors(self.proba)

    @cached_property
    def move(self) -> MeanShift | None:
        if self.features is None or len(self.features) < MIN_COMPARED or not self.source.comparable:
            return None
        joint = (self.likelihood if self.tested is None else self.likelihood[self.tested]) * self.full.target_prior
        posteriors = joint / joint.sum(axis=1, keepdims=True)
        return self.source.comparable.move(self.features, posteriors, posteriors.mean(axis=0), self.start)

    @property
    def explained(self) -> float:
        return self.move.explained if self.move else 1.0

    @cached_property
    def expected(self) -> Array:
        """The mix of source classes that the target is compared with."""
        return self.corrected(self.full.target_prior).mean(axis=0)

    @cached_property
    def low_confidence(self) -> Excess:
        """Is the model less sure of the target's rows than of held-out ones?"""
        assert self.source.held_out
        own, found = (-np.round(proba.max(axis=1), 12) for proba in (self.source.held_out.values, self.proba))
        return tail_excess(Labelled(own, self.source.held_out.labels), found, self.expected)

    def trusting(self, step: float, weight: float, usually_explained: float) -> float:
        """How much of the estimated move to take for label shift, given what training groups showed."""
        alone = np.clip((self.explained - NO_STEP) / (FULL_STEP - NO_STEP), 0, 1)
        if not weight:
            return float(alone)
        # The groups speak for targets like them: not one with a far less explained move, or with many unsure rows.
        learnt = step * min(1.0, 4 * self.explained / max(usually_explained, 1e-9))
        excess = max(self.low_confidence.size - self.low_confidence.error, 0)
        learnt *= float(np.clip(1 - (excess / MAX_LOW_CONFIDENCE) ** 2, 0, 1))
        return float(weight * learnt + (1 - weight) * alone)

    @cached_property
    def trust(self) -> float:
        found = self.source.validation
        return self.trusting(found.step, found.weight, found.explained) if found else self.trusting(0, 0, 1)

    @property
    def change(self) -> Array:
        return self.full.target_prior - self.start

    @property
    def step(self) -> float:
        return self.evidence and self.evidence * self.trust

    @cached_property
    def shares(self) -> Array:
        """The mix that the default correction uses."""
        return self.start + self.step * self.change if self.step else self.start

    @property
    def reported(self) -> Array:
        """The best estimate of the mix: the mean of the corrected probabilities."""
        return self.shares + self._enough * (self.corrected(self.shares).mean(axis=0) - self.shares)
