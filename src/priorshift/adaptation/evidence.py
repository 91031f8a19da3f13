"""What an estimator is given, and its result: shares, intervals, the test of label shift, and its warning."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from priorshift._utils.errors import blaming
from priorshift._utils.registry import Entry
from priorshift.adaptation.calibration import Calibration
from priorshift.adaptation.drift import MIN_TESTED, tail_excess
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import SIGNIFICANCE, Labelled, textbook_intervals
from priorshift.core.arrays import Array
from priorshift.core.measures import total_variation
from priorshift.weights.correction import Estimate, reweight
from priorshift.weights.identifiability import warn_about
from priorshift.weights.returned import applied, as_weights

NOVEL = 0.06  # the excess of strange rows that is worth a warning
MISLEADING = 0.05  # likewise, the share of the population that a doubtful estimate moves to another class
_EXPLAINED = 0.9


@dataclass(frozen=True)
class Evidence:
    """All that an estimator may see. What the scenario hides is None; without ``target_proba`` the target is uniform.

    Attributes
    ----------
    source_prior : array (K,)
        The class mix that the model was trained on.
    target_proba : array (rows, K)
        The model's posteriors for unlabelled target rows.
    labelled_proba, labels : arrays (rows, K) and (rows,)
        Its posteriors for labelled rows that it did not train on, and their classes as column indices.
    """

    source_prior: Array | None
    target_proba: Array | None
    labelled_proba: Array | None
    labels: Array | None
    # For built-in estimators: what is worked out once for all targets, and once for all questions about this one.
    source: Source | None = field(default=None, repr=False)
    shift: Shift | None = field(default=None, repr=False)
    memo: dict[Any, Any] | None = field(default=None, repr=False)  # one for all targets that are drawn from one pool

    @classmethod
    def of(cls, source: Source, shift: Shift | None = None, memo: dict[Any, Any] | None = None) -> Self:
        values, labels = (source.held_out.values, source.held_out.labels) if source.held_out else (None, None)
        return cls(source.prior, shift.proba if shift else None, values, labels, source, shift, memo)


class Mismatch(NamedTuple):
    """``pvalue`` is small when no class mix explains the target. ``novel`` is the excess of strange rows."""

    pvalue: float
    novel: float


def mismatch(shift: Shift) -> Mismatch | None:
    """Three tests share the level: for rows far from the source's, rows that the model is unsure of, and a move."""
    source, features, reference = shift.source, shift.features, shift.source.comparable
    if features is None or len(features) < MIN_TESTED or not reference or not source.held_out:
        return None
    expected = shift.fully_corrected.mean(axis=0)
    own, found = (-np.round(proba.max(axis=1), 12) for proba in (source.held_out.values, shift.proba))
    unsure = tail_excess(Labelled(own, source.held_out.labels), found, expected)
    remote = reference.neighbour_distance(features, expected)
    kernel_pvalue, distance = reference.mean_discrepancy(features, expected)
    # A miscalibrated model's confidence changes with the size of its training set, so its folds are no guide.
    pvalue = min(1.0, 3 * min(remote.pvalue, 1 if source.calibration else unsure.pvalue, kernel_pvalue))
    # Drift moves the mean, which the step allows for. Where the mix explains the mean, what is left is a new shape.
    reshaped = kernel_pvalue < SIGNIFICANCE and (move := shift.moved(spread=False)) and move.explained() > _EXPLAINED
    return Mismatch(pvalue, max(remote.size, unsure.size, distance if reshaped else 0))


@dataclass(frozen=True)
class Result:
    """What a plain estimate comes to: its full correction, with label shift taken for granted.

    An estimator that knows better returns a subclass. A study applies its ``calibration`` before the weights, or its
    ``correction`` in their place. ``step`` is the part of the full correction that the weights make, and ``reported``
    is the best estimate of the mix, where that is not theirs.
    """

    DRIFT_REMEDY = "this correction may do harm. Use auto, best with some known labels."

    estimate: Estimate
    calibration: Calibration | None = None
    step: float = 1.0
    reported: Array | None = None
    correction: Callable[[Array], Array] | None = None
    trust: Array | None = None  # as in Adaptation

    @property
    def shares(self) -> Array:
        return self.estimate.target_prior if self.reported is None else self.reported

    def corrected(self, proba: Array) -> Array:
        """As a study scores it."""
        if self.correction:
            return self.correction(proba)
        return reweight(self.calibration(proba) if self.calibration else proba, self.estimate.weights)

    def intervals(self, shift: Shift, held_out: Labelled) -> Array:
        if len(few := np.flatnonzero((np.bincount(held_out.labels) < 10) & (self.shares > 0.05))):
            warn_about(few, "under 10 labelled rows, so the intervals may be too narrow. Add rows, or use auto.")
        return textbook_intervals(shift.proba, held_out, self.shares)

    def warning(self, shift: Shift, found: Mismatch | None) -> str | None:
        """Where label shift fails by enough to matter."""
        if found is None or found.pvalue >= SIGNIFICANCE:
            return None
        start = "Label shift does not explain the target:"
        if found.novel > NOVEL:
            remedy = "Label some target rows to check."
            return f"{start} it has rows unlike any of the source's, as from a new class. {remedy}"
        if shift.beyond_drift > 0.5 or total_variation(shift.mix(1.0), shift.start) < MISLEADING:
            return None
        return f"{start} its features have drifted, so {self.DRIFT_REMEDY}"


def _of_function(correction: Callable[[Array], Array], evidence: Evidence, n_classes: int) -> Result:
    """Its shares are the mean of the target's corrected posteriors."""
    uniform = np.full(n_classes, 1 / n_classes)
    shares = uniform if evidence.target_proba is None else correction(evidence.target_proba).mean(axis=0)
    prior = uniform if evidence.source_prior is None else evidence.source_prior
    return Result(Estimate(prior, shares), correction=correction)


def _run_users(entry: Entry, evidence: Evidence) -> Result | Estimate | None:
    """The function gets copies, and what it returns is checked."""
    seen = [evidence.source_prior, evidence.target_proba, evidence.labelled_proba, evidence.labels]
    copies: list[Any] = [None if array is None else array.copy() for array in seen]
    with blaming(entry.described):
        if (found := entry.load()(Evidence(*copies))) is None:
            return None
        whole = isinstance(found, Estimate)
        outcome = (bool(found.converged), int(found.n_iter), float(found.residual)) if whole else ()
        values = found.weights if whole else found
    n_classes = next(array for array in seen if array is not None).shape[-1]
    if callable(values):
        return _of_function(partial(applied, values, entry.described), evidence, n_classes)
    weights = as_weights(values, n_classes, entry.described)
    if (prior := evidence.source_prior) is None:  # the target is uniform, so the weights are a claim about the source
        inverse = 1 / np.maximum(weights, 1e-100)
        prior = inverse / inverse.sum()
    return Estimate(prior, weights * prior / (weights @ prior), *outcome)


def run_estimator(entry: Entry, evidence: Evidence) -> Result | None:
    """None where the estimator does not apply."""
    found = entry.load()(evidence) if entry.built_in else _run_users(entry, evidence)
    return Result(found) if isinstance(found, Estimate) else found
