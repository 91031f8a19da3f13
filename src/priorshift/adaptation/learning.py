"""The posterior of each group's correction and shares, given known labels. The steps are those of docs/trust.md.

``laplace`` does the fitting. Here are the priors, the passage through time, and the average over hypotheses.
"""

from collections.abc import Callable, Sequence
from itertools import compress, product
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp

from priorshift.adaptation.constants import AMPLIFICATION, DRIFTS, HYPOTHESES, WALKS, Hypothesis
from priorshift.adaptation.laplace import Data, Normal, centred, fit, multinomial_curvature
from priorshift.adaptation.uncertainty import SIGNIFICANCE
from priorshift.core.arrays import TRUNCATION, Array, softmax, some_rows

# These bound the time alone.
_SAMPLED, _PICKED = 1000, 12  # rows and models that give a share's error
_MOST_CELLS = 2_000_000  # of the logits that give the units, and of those that one period learns from


class Sample(NamedTuple):
    """All that is learnt from. ``logits`` gives those of some rows, and ``labels`` has each row's class or -1.

    For each group, ``rows`` are its rows, ``periods`` its place in time, and ``shifts`` its apparent log weights.
    ``prior`` is the mix under which the logits claim to be calibrated.
    """

    logits: Callable[[Array], Array]
    labels: Array
    rows: Sequence[Array]
    periods: Array
    shifts: Array
    prior: Array
    hypotheses: Sequence[Hypothesis] = HYPOTHESES


class Estimated(NamedTuple):
    """Of one group: the correction, and the ``mean`` and ``variance`` of each share among its unlabelled rows."""

    scale: float
    offset: Array
    offset_variance: Array
    mean: Array
    variance: Array


class _Models(NamedTuple):
    """The hypotheses, crossed with the variances of a group's own offset and of the level's walk."""

    law: Normal
    hypothesis: Array
    own_variance: Array
    walk: Array
    log_weights: Array

    @classmethod
    def of(cls, sample: Sample, centre: Array, spread: float, variances: Sequence[float]) -> Self:
        """Step 2. The logits are ``a (z - origin) + base``, so the level's mean falls as the scale a rises."""
        laws, log_prior, zeros = [], np.log(sample.prior), np.zeros_like(sample.prior)
        for believes, scale, real_part, level_variance in sample.hypotheses:
            origin = {"probabilities": log_prior, "classes": zeros, "rows": centre}[believes]
            base, unit = zeros if believes == "classes" else log_prior, 1 if believes == "probabilities" else spread
            mean, deviation = np.column_stack([np.divide(scale, unit), real_part])
            precision = np.diag(deviation**-2)
            laws.append((mean, precision, base - mean[0] * origin, np.c_[-origin, zeros], zeros + level_variance))
        hypothesis, own_variance = map(np.array, zip(*product(range(len(laws)), variances), strict=True))
        law = Normal(*map(np.array, zip(*laws, strict=True))).take(hypothesis)
        return cls(law, hypothesis, own_variance, *np.zeros((2, len(hypothesis))))

    def with_walks(self) -> Self:
        index = np.arange(len(self.walk)).repeat(len(WALKS))
        copies = type(self)(self.law.take(index), *(part[index] for part in self[1:]))
        return copies._replace(walk=np.resize(WALKS, len(index)))

    def a_period_later(self) -> Self:
        """Step 4. The level walks, and no model falls so far behind that it could not win again."""
        law = self.law._replace(variance=self.law.variance + self.walk[:, None])
        return self._replace(law=law, log_weights=self.log_weights.clip(self.log_weights.max() + np.log(TRUNCATION)))

    def given(self, data: Data) -> tuple[Self, list[Normal], Array]:
        """Step 3. The models after these labels, the law of each group's correction, and its labels' log likelihood."""
        found = fit(self.law, self.own_variance, data._replace(covariates=data.covariates[:, self.hypothesis]))
        after = self._replace(law=found.shared, log_weights=self.log_weights + found.evidence)
        return after, found.groups, logsumexp(found.group_evidence, axis=1, b=softmax(after.log_weights))


def _log_tally(logits: Array) -> Array:
    """The log share of the rows in which each class comes first, with Jeffreys's half a row."""
    counts = np.bincount(logits.argmax(axis=1), minlength=logits.shape[1]) + 0.5
    return np.log(counts / counts.sum())


def _squared_error(law: Normal, logits: Array, estimate: Array, n_rows: int) -> Array:
    """Under one model, of this estimate of the shares of ``n_rows`` rows that are like these. By the delta method."""
    proba = softmax(law.mean[0] * logits + law.offset)
    diagonal = (proba * (1 - proba)).mean(axis=0)
    curvature = multinomial_curvature(diagonal)
    part = curvature / curvature.sum()

    # The shares' derivative in the offsets is the multinomial's Hessian.
    terms = curvature**2 * law.variance
    by_offsets = diagonal**2 * law.variance + part**2 * (terms.sum() - terms)
    gradient = curvature[:, None] * (law.loading - part @ law.loading)
    gradient[:, 0] += (proba * centred(logits, proba)).mean(axis=0)
    by_slopes = (gradient @ np.linalg.inv(law.precision) * gradient).sum(axis=1)
    return (proba.mean(axis=0) - estimate) ** 2 + by_offsets + by_slopes + diagonal / n_rows


def _averaged(law: Normal, log_weights: Array, unlabelled: Array, checked: bool) -> Estimated:
    """Step 6. No model is exactly right, so the error is taken under the square root of their weights.

    Until some label has ``checked`` the logits, they stay as they are.
    """
    weights = softmax(log_weights)
    scale, offset, offset_variance = float(weights @ law.mean[:, 0]), weights @ law.offset, weights @ law.variance
    if not checked:
        scale, offset = 1.0, np.zeros_like(offset)
    if not len(unlabelled):
        return Estimated(scale, offset, offset_variance, *np.zeros((2, len(offset))))
    corrected, some = softmax(scale * unlabelled + offset), some_rows(len(unlabelled), _SAMPLED)

    # A systematic sample of the models, from the narrowest to the widest.
    order = np.argsort(law.variance.sum(axis=1), kind="stable")
    picked = order[np.searchsorted(softmax(log_weights[order] / 2).cumsum(), (np.arange(_PICKED) + 0.5) / _PICKED)]
    picked, counts = np.unique(picked, return_counts=True)
    errors = [
        _squared_error(law.take(i), unlabelled[some], corrected[some].mean(axis=0), len(unlabelled)) for i in picked
    ]
    return Estimated(scale, offset, offset_variance, corrected.mean(axis=0), counts @ np.array(errors) / _PICKED)


def _labelled(sample: Sample, groups: list[int], covariates: Array) -> Data:
    most = max(_MOST_CELLS // len(sample.prior) // len(groups), _SAMPLED)
    known = (sample.rows[g][sample.labels[sample.rows[g]] >= 0] for g in groups)
    used = [own[some_rows(len(own), most)] for own in known]
    rows, members = np.concatenate(used), np.arange(len(groups)).repeat(list(map(len, used)))
    return Data(sample.logits(rows), sample.labels[rows], members, covariates[groups])


def first_rows(rows: Sequence[Array], periods: Array, n_classes: int) -> Array:
    """Of the first period, which alone sets the units, so that later ones change nothing."""
    first = np.concatenate(list(compress(rows, periods == 0)))
    return first[some_rows(len(first), _MOST_CELLS // n_classes)]


def learn(sample: Sample) -> list[Estimated]:
    """For each group, from its own period and the earlier ones."""
    # Step 1.
    first = sample.logits(first_rows(sample.rows, sample.periods, len(sample.prior)))
    first -= first.mean(axis=1, keepdims=True)
    centre = first.mean(axis=0)
    spread = np.sqrt((first - centre).var() + first.var() / min(len(first), _SAMPLED)) or 1.0  # the centre is uncertain
    tallies = np.array([_log_tally(sample.logits(own) - centre) for own in sample.rows]) - _log_tally(first - centre)
    covariates = np.stack(
        [sample.shifts if own.believes == "probabilities" else tallies for own in sample.hypotheses], axis=1
    )
    covariates = covariates.clip(-np.log(AMPLIFICATION), np.log(AMPLIFICATION))

    models = _Models.of(sample, centre, spread, DRIFTS)
    fresh = _Models.of(sample, centre, spread, DRIFTS[-2:])
    found, checked = {}, False
    for period in range(sample.periods.max() + 1):
        if period:
            models = (models.with_walks() if period == 1 else models).a_period_later()
        groups = np.flatnonzero(sample.periods == period).tolist()
        data = _labelled(sample, groups, covariates)
        models, laws, likelihoods = models.given(data)
        checked |= len(data.labels) > 0
        for i, g in enumerate(groups):
            law, log_weights, own = laws[i], models.log_weights, sample.rows[g]

            # Step 5. A group whose labels contradict what the others taught is fitted alone.
            if (period or len(groups) > 1) and (sample.labels[own] >= 0).any():
                alone, its_laws, _ = fresh.given(_labelled(sample, [g], covariates))
                if logsumexp(alone.log_weights, b=SIGNIFICANCE / len(alone.log_weights)) > likelihoods[i]:
                    law, log_weights = its_laws[0], alone.log_weights
            found[g] = _averaged(law, log_weights, sample.logits(own[sample.labels[own] < 0]), checked)
    return [found[g] for g in sorted(found)]
