"""What labelled training groups say of a correction: how much of an apparent shift is real, and how far shares err.

A group's true logits are ``log(P / p) + log(mix) + own``, with ``own ~ N(0, v I)``. Each point of a grid has a real
part s of the apparent shift, which gives the mix, and a variance v.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from priorshift._utils.errors import warn
from priorshift.adaptation.constants import DRIFTS, REAL_PARTS
from priorshift.adaptation.drift import MAX_TESTED, Features
from priorshift.adaptation.laplace import Data, Normal, fit
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import GroupValidation, Source
from priorshift.adaptation.uncertainty import SIGNIFICANCE
from priorshift.core.arrays import Array, class_shares, softmax, some_rows
from priorshift.core.folds import OutOfGroup
from priorshift.weights.correction import PriorShiftWarning

REAL, VARIANCE = np.array([*product(REAL_PARTS, DRIFTS[:-1])]).T
LABEL_SHIFT = (REAL == 1) & (DRIFTS[0] == VARIANCE)
_MOST_GROUPS, _FIXED = 300, 1e-12  # for time alone; the variance of a parameter that is not learnt


def real_part(evidence: Array) -> float:
    """The posterior mean of s. To ask for a correction is to give plain label shift even odds at first."""
    return float(softmax(evidence + np.log(np.where(LABEL_SHIFT, len(REAL) - 1, 1))) @ REAL)


def supported(source: Source, careful: bool = False) -> bool:
    """Do the groups' labels leave most of an apparent shift real? Without groups, nothing speaks against it.

    To be ``careful``, they must rule out that it is unreal, from a flat prior.
    """
    if not (found := source.validation):
        return not careful
    return bool(
        softmax(found.evidence) @ (REAL == 0) < SIGNIFICANCE or (real_part(found.evidence) > 0.5 and not careful)
    )


def _evidence(shift: Shift, labels: Array) -> Array:
    """The labels' log marginal likelihood at each point of the grid."""
    log_mixes = np.log(shift.significant_mix(REAL))
    n = len(REAL)
    slopes = np.ones((n, 2)), np.tile(np.eye(2) / _FIXED, (n, 1, 1))
    prior = Normal(*slopes, 0 * log_mixes, np.zeros((*log_mixes.shape, 2)), np.full_like(log_mixes, _FIXED))
    return fit(prior, VARIANCE, Data(np.log(shift.likelihood), labels, 0 * labels, log_mixes[None])).evidence


def sampling_variance(proba: Array) -> Array:
    """Of the rows' shares, if these are their true probabilities."""
    return (proba * (1 - proba)).mean(axis=0) / len(proba)


def _errors(targets: list[tuple[Shift, Array]], real: float) -> Array:
    """By the method of moments. Few groups say little of one class, so it gets at least the variance of all."""
    excess, units = np.zeros((2, len(targets[0][0].start)))
    for shift, labels in targets:
        proba = shift.corrected(shift.significant_mix(real))
        shares = proba.mean(axis=0)
        excess += (class_shares(labels, len(shares)) - shares) ** 2 - sampling_variance(proba)
        units += (shares * (1 - shares)) ** 2
    return np.sqrt((excess / units).clip(max(excess.sum() / units.sum(), 0)))


def validate_on_groups(source: Source, out_of_group: OutOfGroup, features: Features) -> Source:
    """The source with what its groups showed, each taken as a target. ``features`` gives those of some of its rows."""
    usable = np.flatnonzero(np.bincount(out_of_group.groups) > 1)
    targets = []
    for group in usable[some_rows(len(usable), _MOST_GROUPS)]:
        rows = np.flatnonzero(out_of_group.groups == group)
        rows = rows[some_rows(len(rows), MAX_TESTED)]
        mix = None if out_of_group.mixes is None else out_of_group.mixes[group]
        shift = Shift(source, Outputs(out_of_group.proba[rows]), features(rows), None, mix)
        targets.append((shift, out_of_group.labels[rows]))
    if len(targets) < 2:
        message = "There are not two groups of several rows, so nothing is learnt from the groups."
        warn(f"{message} Give the month, site or batch of each row.", PriorShiftWarning)
        return source
    drift = max(shift.move.rest if shift.move else 0.0 for shift, _ in targets)
    evidence = np.sum([_evidence(*target) for target in targets], axis=0)
    errors = _errors(targets, real_part(evidence))
    found = GroupValidation(len(targets), float(drift), evidence - evidence.max(), errors)
    return replace(source, validation=found)
