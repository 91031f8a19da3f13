"""The posterior of each group's correction and shares, given known labels.

Row i of group g has the logits z, calibrated first if there are held-out rows. Its label follows

    softmax(a (z - origin) + base + s d_g + level + own_g),    own_g ~ N(0, v I)

a is the scale, d_g the group's apparent log weights and s their real part. ``level`` is a bias that the groups share.

1. Units. The first period gives each class's mean logit m, and the standard deviation σ around those. Groups that are
   no times are all one period. d is at most log 10.
2. Priors. The five ``HYPOTHESES`` are equally likely, and each is crossed with five values of v. With p the source's
   mix, or without one the first period's mean probability, what a hypothesis ``uses`` of the model sets the rest:

       uses            origin   base    unit of a   d
       probabilities   log p    log p   1           the apparent shift, shrunk by the false discovery rate
       classes         0        0       1 / σ       the log of how often each class leads in z - m, over the first
       rows            m        log p   1 / σ       period's; for both

   For a useless model a goes to 0, and the shares go to the counts.
3. Update. ``laplace.py`` fits all groups of a period together. The marginal likelihood multiplies each model's weight.
4. Time. The posterior is the next period's prior, after ``level`` has taken a random step of one of the ``WALKS``.
5. A group apart. Each group is also fitted alone, from the first priors with v of 0.4 or 2. That fit is used if it
   makes its labels 20 times likelier than the shared posterior's mode does. The group stays in the shared posterior.

``averaging.py`` has step 6, and ``labelled.py`` the rest.
"""

from collections.abc import Callable, Sequence
from itertools import compress, product
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp

from priorshift.adaptation.averaging import GroupEstimate, model_average
from priorshift.adaptation.constants import AMPLIFICATION, DRIFTS, HYPOTHESES, WALKS, Hypothesis
from priorshift.adaptation.laplace import Data, Normal, fit
from priorshift.adaptation.outputs import units
from priorshift.adaptation.uncertainty import SIGNIFICANCE
from priorshift.core.arrays import TRUNCATION, Array, softmax, some_rows

# For time alone: the logits that give the units or that one period learns from, but at least so many labels a group.
_MOST_CELLS, _FEWEST_LABELS = 2_000_000, 1000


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
        laws = []
        log_prior = np.log(sample.prior)
        zeros = np.zeros_like(sample.prior)
        for uses, scale, real_part, level_variance in sample.hypotheses:
            origin = {"probabilities": log_prior, "classes": zeros, "rows": centre}[uses]
            base = zeros if uses == "classes" else log_prior
            unit = 1 if uses == "probabilities" else spread
            mean, deviation = np.column_stack([np.divide(scale, unit), real_part])
            precision = np.diag(deviation**-2)
            laws.append((mean, precision, base - mean[0] * origin, np.c_[-origin, zeros], zeros + level_variance))
        hypothesis, own_variance = map(np.array, zip(*product(range(len(laws)), variances), strict=True))
        law = Normal(*map(np.array, zip(*laws, strict=True))).take(hypothesis)
        return cls(law, hypothesis, own_variance, *np.zeros((2, len(hypothesis))))

    def take(self, index: Array) -> Self:
        return type(self)(self.law.take(index), *(part[index] for part in self[1:]))

    def with_walks(self) -> Self:
        copies = self.take(np.arange(len(self.walk)).repeat(len(WALKS)))
        return copies._replace(walk=np.resize(WALKS, len(copies.walk)))

    def a_period_later(self) -> Self:
        """Step 4. The level walks. Of the models that are far behind, those that adapt fastest may yet win again."""
        floor = self.log_weights.max() + np.log(TRUNCATION)
        kept = self.take((self.log_weights > floor) | (self.walk == max(WALKS)))
        law = kept.law._replace(variance=kept.law.variance + kept.walk[:, None])
        return kept._replace(law=law, log_weights=kept.log_weights.clip(floor))

    def given(self, data: Data) -> tuple[Self, list[Normal], Array]:
        """Step 3. The models after these labels, the law of each group's correction, and its labels' log likelihood."""
        found = fit(self.law, self.own_variance, data._replace(covariates=data.covariates[:, self.hypothesis]))
        after = self._replace(law=found.shared, log_weights=self.log_weights + found.evidence)
        return after, found.groups, logsumexp(found.group_evidence, axis=1, b=softmax(after.log_weights))


def _log_predicted_shares(logits: Array) -> Array:
    """The log share of the rows in which each class comes first, with Jeffreys's half a row."""
    counts = np.bincount(logits.argmax(axis=1), minlength=logits.shape[1]) + 0.5
    return np.log(counts / counts.sum())


def _labelled(sample: Sample, groups: list[int], covariates: Array) -> Data:
    most = max(_MOST_CELLS // len(sample.prior) // len(groups), _FEWEST_LABELS)
    known = (sample.rows[g][sample.labels[sample.rows[g]] >= 0] for g in groups)
    used = [rows[some_rows(len(rows), most)] for rows in known]
    rows = np.concatenate(used)
    members = np.arange(len(groups)).repeat(list(map(len, used)))
    return Data(sample.logits(rows), sample.labels[rows], members, covariates[groups])


def first_rows(rows: Sequence[Array], periods: Array, n_classes: int) -> Array:
    """Of the first period, which alone sets the units, so that later ones change nothing."""
    first = np.concatenate(list(compress(rows, periods == 0)))
    return first[some_rows(len(first), _MOST_CELLS // n_classes)]


def learn(sample: Sample, set_apart: bool = True) -> list[GroupEstimate]:
    """For each group, from its own period and the earlier ones. Without ``set_apart``, step 5 is left out."""
    # Step 1.
    first = sample.logits(first_rows(sample.rows, sample.periods, len(sample.prior)))
    centre, spread = units(first)
    from_predictions = np.array([_log_predicted_shares(sample.logits(rows) - centre) for rows in sample.rows])
    from_predictions -= _log_predicted_shares(first - centre)
    apparent = [
        sample.shifts if hypothesis.uses == "probabilities" else from_predictions for hypothesis in sample.hypotheses
    ]
    covariates = np.stack(apparent, axis=1).clip(max=np.log(AMPLIFICATION))

    models = _Models.of(sample, centre, spread, DRIFTS[1:])
    fresh = _Models.of(sample, centre, spread, DRIFTS[3:5])
    found = {}
    for period in range(sample.periods.max() + 1):
        if period:
            models = (models.with_walks() if period == 1 else models).a_period_later()
        groups = np.flatnonzero(sample.periods == period).tolist()
        models, laws, likelihoods = models.given(_labelled(sample, groups, covariates))
        for i, g in enumerate(groups):
            law = laws[i]
            log_weights = models.log_weights
            rows = sample.rows[g]

            # Step 5. A group whose labels contradict what the others taught is fitted alone.
            if set_apart and (period or len(groups) > 1) and (sample.labels[rows] >= 0).any():
                alone, its_laws, _ = fresh.given(_labelled(sample, [g], covariates))
                if logsumexp(alone.log_weights, b=SIGNIFICANCE / len(alone.log_weights)) > likelihoods[i]:
                    law = its_laws[0]
                    log_weights = alone.log_weights
            found[g] = model_average(law, log_weights, sample.logits(rows[sample.labels[rows] < 0]))
    return [found[g] for g in sorted(found)]
