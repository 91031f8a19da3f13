"""From known labels to each group's adaptation: its correction, and its shares and accuracy with their intervals.

``learning.py`` has steps 1 to 5, and ``averaging.py`` step 6.

7. A share is the known count plus the estimate for the other rows. Its interval holds those of a beta law and of a
   normal law with that mean and variance. Labels that the model lacks are counted.
8. Accuracy is the share of the class "right", by the same steps but the fifth, under the hypotheses "right as it is"
   and "roughly calibrated". One Newton step takes a known row's own label out of its correction.
9. Where the effect on the labels so far is clearly below 0, a period is not corrected.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from priorshift.adaptation.adapt import HARMFUL, Adaptation, LabelFit, unchecked, without_chance_drift
from priorshift.adaptation.averaging import GroupEstimate
from priorshift.adaptation.constants import HYPOTHESES
from priorshift.adaptation.effect import Effect, tallies
from priorshift.adaptation.estimators.auto import ShrinkageResult
from priorshift.adaptation.learning import Sample, first_rows, learn
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import SIGNIFICANCE, enclosing
from priorshift.core.arrays import TRUNCATION, Array, softmax


class LabelledTarget(NamedTuple):
    """``groups`` has each group's rows, and ``periods`` its place in time.

    ``labels`` has each row's class, or -1 where it is unknown. The ``new_labels`` follow the model's classes.
    """

    outputs: Outputs
    groups: Sequence[Array]
    periods: Array
    labels: Array
    new_labels: Array


def _shares_and_intervals(labels: Array, mean: Array, variance: Array) -> Array:
    """Step 7. For each class, its share and interval: the known count, and a law for the unlabelled rows."""
    counts = np.bincount(labels[labels >= 0], minlength=len(mean))
    others = np.sum(labels < 0)
    inside = mean.clip(TRUNCATION, 1 - TRUNCATION)
    size = (inside * (1 - inside) / (variance + 1e-18) - 1).clip(1)
    levels = np.array([[SIGNIFICANCE / 2], [1 - SIGNIFICANCE / 2]])
    skewed = betaincinv(size * inside, size * (1 - inside), levels)
    symmetric = mean + ndtri(levels) * np.sqrt(variance)
    low, high = others * enclosing(*skewed, *symmetric).T  # only the latter can reach 0, for a class that is absent
    shares, *ends = (counts + np.array([others * mean, np.floor(low + 1e-6), np.ceil(high - 1e-6)])) / len(labels)
    return np.column_stack([shares, enclosing(shares, *ends)])


def _with_new_labels(found: GroupEstimate, labels: Array, so_far: Array) -> tuple[Array, Array]:
    """Labels that the model lacks are counted, from one further row in the proportions of all labels ``so_far``."""
    n_classes = len(found.mean)
    known = labels[labels >= 0]
    new = (np.bincount(known, minlength=len(so_far)) + so_far / so_far.sum().clip(1))[n_classes:] / (len(known) + 1)
    noise = 1 / (len(known) + 2) + 1 / max(len(labels) - len(known), 1)
    old = 1 - new.sum()
    variance = old**2 * found.variance + found.mean**2 * old * (1 - old) * noise
    return np.r_[old * found.mean, new], np.r_[variance, new * (1 - new) * noise]


def _shift_pvalue(source: Source, shares: Array, variance: Array, rows: int) -> float:
    """For the class that is furthest from the source, on the scale on which a count's noise is constant."""
    angle, usual = (2 * np.arcsin(np.sqrt(mix.clip(0, 1))) for mix in (shares, source.prior))
    z = np.abs(angle - usual) / np.sqrt(variance / (shares * (1 - shares) + 1e-12) + 1 / rows + 1 / source.rows)
    return float(min(1, 2 * ndtr(-z.max()) * (len(z) if len(z) > 2 else 1)))


def _left_out(found: GroupEstimate, logits: Array, labels: Array) -> Array:
    """The corrected probabilities. One Newton step takes each labelled row's own label out of its correction."""
    corrected = found.scale * logits + found.offset
    known = labels >= 0
    proba = softmax(corrected[known])
    gradient = np.eye(proba.shape[1])[labels[known]] - proba
    leverage = (found.offset_variance * proba * (1 - proba)).clip(max=0.5)
    newton_step = np.c_[np.vecdot(gradient, logits[known]), gradient] @ found.directions.T @ found.directions
    corrected[known] -= (
        found.offset_variance * gradient / (1 - leverage) + newton_step[:, :1] * logits[known] + newton_step[:, 1:]
    )
    return softmax(corrected)


def _accuracies(target: LabelledTarget, predicted: Array, confidence: Array) -> list[Array]:
    """Step 8. Accuracy is the share of the class "right", whose claimed probability is each prediction's."""
    right = np.where(target.labels < 0, -1, predicted == target.labels)
    logits = Outputs(np.column_stack([1 - confidence, confidence]).clip(0)).logits(-np.log(TRUNCATION))
    unshifted = np.zeros((len(target.groups), 2))
    about_calibrated = HYPOTHESES[1:3]
    sample = Sample(logits.__getitem__, right, target.groups, target.periods, unshifted, np.ones(2), about_calibrated)
    found = learn(sample, set_apart=False)  # the confidence allows for that already
    return [
        _shares_and_intervals(right[rows], group.mean, group.variance)[1]
        for rows, group in zip(target.groups, found, strict=True)
    ]


def _before_labels(shift: Shift) -> tuple[Adaptation, Array]:
    """The tests for a shift and for drift, and the apparent log weights."""
    test = shift.mismatch
    explained = shift.move and shift.move.explained()
    found = Adaptation(
        shift.full.target_prior, None, shift.pvalue, label_shift_pvalue=test and test.pvalue, explained=explained
    )
    warning = ShrinkageResult(shift.full).warning(shift)
    return replace(found, warned=bool(warning)), np.log(shift.mix(1.0) / shift.source.prior)


def _true_discovery_rates(pvalues: Array, periods: Array) -> Array:
    """For each group, the part of the groups so far with as clear an apparent shift that chance would not explain.

    That is one less Storey's false discovery rate. Otherwise the noise of many unshifted groups would teach that no
    shift is real, and hide the few that are.
    """
    parts = []
    for pvalue, period in zip(pvalues, periods, strict=True):
        so_far = pvalues[periods <= period]
        unshifted = min(2 * np.sum(so_far > 0.5), len(so_far))
        parts.append(1 - unshifted * pvalue / np.sum(so_far <= pvalue))
    return np.clip(parts, 0, 1)


def from_labels(source: Source, target: LabelledTarget, shifts: Iterable[Shift]) -> tuple[list[Adaptation], Array]:
    """For each group, with the ``tallies`` of its effect. Periods before the first label are not corrected."""
    outputs, groups, periods, labels, new_labels = target
    has_label = [np.isin(labels[rows], range(len(source.prior))).any() for rows in groups]
    start = periods[has_label].min(initial=len(groups))
    later = periods >= start
    found = list[Adaptation]()
    tallied = np.zeros((len(groups), 4))
    if later.any():
        from_start = target._replace(groups=list(compress(groups, later)), periods=periods[later] - start)
        found, tallied[later] = _adaptations(source, from_start, compress(shifts, later))
    nothing = LabelFit(0, 1.0, new_labels, np.zeros((len(new_labels), 3)), np.full((2, 3), np.nan))
    for g in np.flatnonzero(~later).tolist():
        found.insert(g, replace(unchecked(source, outputs[groups[g]]), label_fit=nothing))
    return found, tallied


def _scored(target: LabelledTarget, sample: Sample, estimates: Sequence[GroupEstimate]) -> tuple[Array, Array]:
    """For each group, its accuracy before and after correcting, and the ``tallies`` of the effect."""
    outputs, groups, _, labels, _ = target
    predicted = np.zeros((2, len(labels)), int)
    confidence = np.zeros((2, len(labels)))
    for rows, found in zip(groups, estimates, strict=True):
        after = _left_out(found, sample.logits(rows), np.where(labels[rows] < len(sample.prior), labels[rows], -1))
        predicted[:, rows] = outputs.values[rows].argmax(axis=1), after.argmax(axis=1)
        confidence[:, rows] = after[np.arange(len(rows)), predicted[:, rows]]
    accuracy = [_accuracies(target, *side) for side in zip(predicted, confidence, strict=True)]
    return np.stack(accuracy, axis=1), tallies(predicted[0], predicted[1], labels, groups)


def _adaptations(source: Source, target: LabelledTarget, shifts: Iterable[Shift]) -> tuple[list[Adaptation], Array]:
    outputs, groups, periods, labels, new_labels = target
    n_classes = len(source.prior)
    unlabelled, apparent = zip(*map(_before_labels, shifts), strict=True)
    depth = outputs[first_rows(groups, periods, n_classes)].depth()

    def logits(rows: Array) -> Array:
        return source.calibrated(outputs[rows], depth)

    without_new_labels = [rows[labels[rows] < n_classes] for rows in groups]
    real = _true_discovery_rates(np.array([adaptation.shift_pvalue for adaptation in unlabelled]), periods)
    sample = Sample(logits, labels, without_new_labels, periods, real[:, None] * np.array(apparent), source.prior)
    estimates = learn(sample)
    accuracy, tallied = _scored(target, sample, estimates)
    harmful = np.array([Effect.of(tallied[periods <= period]).verdict == "hurt" for period in range(periods.max() + 1)])

    counts = np.array([np.bincount(labels[rows] + 1, minlength=n_classes + len(new_labels) + 1)[1:] for rows in groups])
    adaptations = []
    for g, (rows, found, before) in enumerate(zip(groups, estimates, without_chance_drift(unlabelled), strict=True)):
        mean, variance = _with_new_labels(found, labels[rows], counts[periods <= periods[g]].sum(axis=0))
        figures, new_shares = np.split(_shares_and_intervals(labels[rows], mean, variance), [n_classes])
        variance = variance[:n_classes] * np.mean(labels[rows] < 0) ** 2
        mix = softmax(found.offset + found.scale * np.log(source.prior))
        label_fit = LabelFit(int(counts[g].sum()), found.scale, new_labels, new_shares, accuracy[g])
        adaptation = replace(
            before,
            target_prior=mix,
            estimated=figures[:, 0],
            intervals=figures[:, 1:],
            shift_pvalue=_shift_pvalue(source, figures[:, 0], variance, len(rows)) if source.counted else None,
            step=source.step(mix, before.target_prior),
            rows=len(rows),
            warned=before.warned or bool(counts[g, n_classes:].any()),
            label_fit=label_fit,
        )
        if harmful[periods[g]]:  # Step 9.
            label_fit = replace(label_fit, slope=1.0, accuracy=accuracy[g, [0, 0]])
            adaptation = replace(adaptation, target_prior=source.prior, step=0.0, label_fit=label_fit, withheld=HARMFUL)
        adaptations.append(adaptation)
    return adaptations, tallied * ~harmful[periods, None]
