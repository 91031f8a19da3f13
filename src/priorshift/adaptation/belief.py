"""How much of an apparent shift is real, and how much drift stays hidden: a posterior on a grid, which labels teach.

A group's correction is ``softmax(log P + b)``, with ``b ~ N(log(mix / p), v I)``. Each point of the grid has a real
part of the shift, which gives the mix, and a variance v.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from priorshift._utils.errors import warn
from priorshift.adaptation.constants import DRIFTS, REAL_PARTS
from priorshift.adaptation.drift import MAX_TESTED, Features
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import GroupValidation, Source
from priorshift.adaptation.uncertainty import SIGNIFICANCE
from priorshift.core.arrays import Array, softmax, some_rows
from priorshift.core.folds import OutOfGroup
from priorshift.weights.correction import PriorShiftWarning

REAL, VARIANCE = np.array([*product(REAL_PARTS, DRIFTS)]).T
_PLAIN, _UNREAL = (REAL == 1) & (DRIFTS[0] == VARIANCE), REAL == 0
MOST_GROUPS, _MOST_STEPS, _PAIRS = 300, 200, 500  # for time alone


def chances(shift: Shift) -> tuple[Array, float]:
    """For a target without labels, and the chance that visible drift has taken from plain label shift.

    To ask for a correction is to assume plain label shift, at even odds where groups can object. The other points
    allow for drift already. What is taken is unreal, with the groups' variance or else an unknown one.
    """
    believed, hidden = _PLAIN.astype(float), np.full(len(DRIFTS), 1 / len(DRIFTS))
    if found := shift.source.validation:
        believed = softmax(found.evidence + np.log(np.where(_PLAIN, len(REAL) - 1, 1)))
        hidden = believed.reshape(-1, len(DRIFTS)).sum(axis=0)
    taken = float(believed @ _PLAIN) * (1 - shift.beyond_drift)
    return believed + taken * (_UNREAL * np.resize(hidden, len(REAL)) - _PLAIN), taken


def vouched(source: Source) -> bool:
    """Do the labelled groups, with no help from the assumption, rule out that apparent shifts are unreal?"""
    found = source.validation
    return bool(found and softmax(found.evidence) @ _UNREAL < SIGNIFICANCE)


def class_sums(likelihood: Array, mixes: Array) -> tuple[Array, Array]:
    """For each row of ``mixes``, the sums over rows of the corrected posteriors R, and of ``R (1 - R)``."""
    inverse = mixes @ likelihood.T
    sums = mixes * (np.reciprocal(inverse, out=inverse) @ likelihood)
    return sums, np.maximum(sums - mixes**2 * (np.square(inverse, out=inverse) @ likelihood**2), 0)


class Bias(NamedTuple):
    """A normal law of a group's log mix, with a row for each point of the grid."""

    mean: Array
    variance: Array

    @classmethod
    def of(cls, shift: Shift) -> Self:
        """Before any of the group's own labels."""
        sampling = 1 / (np.square(shift.fully_corrected).sum(axis=0) + 0.5)  # the variance of an estimated log share
        return cls(np.log(shift.mix(REAL)), VARIANCE[:, None] + np.outer(REAL**2 * shift.beyond_chance, sampling))

    def given(self, likelihood: Array, labels: Array) -> tuple[Self, Array]:
        """The law after these labels and their log likelihood at each point, by Laplace's approximation."""
        (centre, variance), b = self, self.mean.copy()
        counts, parts = np.bincount(labels, minlength=b.shape[1]), softmax(-np.log(variance))
        for _ in range(_MOST_STEPS):  # twice the diagonal bounds the Hessian
            sums, curvature = class_sums(likelihood, softmax(b))
            b += (step := ((counts - sums - (b - centre) / variance) / (2 * curvature + 1 / variance)).clip(-1, 1))
            b -= ((b - centre) * parts).sum(axis=1, keepdims=True)  # a common offset, which only the prior feels
            if np.abs(step).max() < 1e-3:
                break
        fit = b @ counts - np.log(np.exp(b) @ likelihood.T).sum(axis=1) - ((b - centre) ** 2 / variance).sum(axis=1) / 2
        fit += np.log(likelihood[np.arange(len(labels)), labels]).sum()
        # The Hessian is taken to be a multinomial's, diag(h) - h hᵀ / Σ h, with about the true diagonal.
        h = curvature / (1 - (curvature / (curvature.sum(axis=1, keepdims=True) + 1e-9)).clip(max=0.5)) + 1e-9
        left = 1 / (1 + variance * h)
        volume = np.log(left).sum(axis=1) - np.log(np.average(left, axis=1, weights=h))
        return type(self)(b, variance * left), fit + volume / 2


def draws(chances: Array, n_classes: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Points of the grid in proportion, each twice, and for each draw two normal numbers a class, in opposite pairs."""
    points = np.searchsorted(chances.cumsum(), (np.arange(_PAIRS) + 0.5) / _PAIRS).repeat(2)
    half = rng.standard_normal((2, _PAIRS, n_classes))
    half[1] = (half[1] - half[1].mean(axis=1, keepdims=True)) / (1 - 1 / n_classes) ** 0.5  # shares keep their sum
    first, second = np.stack([half, -half], axis=2).reshape(2, len(points), -1)
    return points, first, second


def validate_on_groups(source: Source, out_of_group: OutOfGroup, features: Features) -> Source:
    """The source with what its groups showed, each taken as a target. ``features`` gives those of some of its rows."""
    usable, targets = np.flatnonzero(np.bincount(out_of_group.groups) > 1), []
    for group in usable[some_rows(len(usable), MOST_GROUPS)]:
        rows = np.flatnonzero(out_of_group.groups == group)
        rows = rows[some_rows(len(rows), MAX_TESTED)]
        mix = None if out_of_group.mixes is None else out_of_group.mixes[group]
        targets.append((Shift(source, out_of_group.proba[rows], features(rows), None, mix), out_of_group.labels[rows]))
    if len(targets) < 2:
        message = "There are not two groups of several rows, so nothing is learnt from the groups."
        warn(f"{message} Give the month, site or batch of each row.", PriorShiftWarning)
        return source
    drift = max(shift.move.rest if shift.move else 0.0 for shift, _ in targets)
    evidence = np.sum([Bias.of(own).given(own.likelihood, labels)[1] for own, labels in targets], axis=0)
    return replace(source, validation=GroupValidation(len(targets), float(drift), evidence - evidence.max()))
