"""What an estimator is given, and its result: shares, intervals and a warning."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from priorshift._utils.errors import blaming
from priorshift._utils.registry import Entry
from priorshift.adaptation.calibration import Calibration
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import SIGNIFICANCE, Labelled, textbook_intervals
from priorshift.core.arrays import Array
from priorshift.core.measures import total_variation
from priorshift.weights.correction import Estimate
from priorshift.weights.identifiability import warn_about
from priorshift.weights.returned import applied, as_weights

NOVEL = 0.06  # the excess of strange rows that is worth a warning
MISLEADING = 0.05  # likewise, the share of the population that a doubtful estimate moves to another class
T = TypeVar("T")


@dataclass(frozen=True)
class Evidence:
    """All that an estimator may see. What the scenario hides is None; without ``target_proba`` the target is uniform.

    Attributes
    ----------
    source_prior : array (K,)
        The class mix that the model was trained on.
    target_proba : array (rows, K)
        The model's probabilities for unlabelled target rows.
    labelled_proba, labels : arrays (rows, K) and (rows,)
        Its probabilities for labelled rows that it did not train on, and their classes as column indices.
    groups, group_proba, group_labels : arrays (rows,), (rows, K) and (rows,)
        In a study of real groups: each source row's group, its probabilities from a model that saw none of that
        group, and its class.
    known : array (rows,)
        For each row of ``target_proba``, its class if that is known, else -1. A class that the model lacks is K.
    batch, position : list of Evidence, and int
        With ``known``: the evidence of all groups that may learn from each other, and this one's place among them.
    period : int
        The group's place in time, counted from 0. A group learns from no later period. Groups that are not times all
        have 0.
    """

    source_prior: Array | None
    target_proba: Array | None
    labelled_proba: Array | None
    labels: Array | None
    groups: Array | None = None
    group_proba: Array | None = None
    group_labels: Array | None = None
    known: Array | None = None
    batch: Sequence[Self] | None = field(default=None, repr=False)
    position: int | None = None
    period: int = 0
    # What `auto` and the intervals work out from the above, and from the rows' features.
    source: Source | None = field(default=None, repr=False)
    shift: Shift | None = field(default=None, repr=False)
    cache: dict[Hashable, Any] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, source: Source, shift: Shift | None = None, **others: Any) -> Self:
        values, labels = (source.held_out.values, source.held_out.labels) if source.held_out else (None, None)
        return cls(source.prior, shift.proba if shift else None, values, labels, source=source, shift=shift, **others)

    @property
    def n_classes(self) -> int:
        return next(array for array in (self.source_prior, self.labelled_proba) if array is not None).shape[-1]

    @property
    def complete(self) -> tuple[Array, Array, Array, Array] | None:
        """The first four arrays, where the scenario hides none of them."""
        if self.source_prior is None or self.target_proba is None or self.labelled_proba is None or self.labels is None:
            return None
        return self.source_prior, self.target_proba, self.labelled_proba, self.labels

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """``compute()``, worked out once for all targets that have the same labelled rows."""
        if self.cache is None:
            return compute()
        if key not in self.cache:
            self.cache[key] = compute()
        return self.cache[key]


@dataclass(frozen=True)
class Result:
    """What a plain estimate comes to: its full correction, with label shift taken for granted.

    An estimator that knows better returns a subclass. A study applies its ``calibration`` before the weights, or its
    ``correction`` in their place. ``step`` is the part of the full correction that the weights make, and ``reported``
    is the best estimate of the mix, where that is not theirs. In a study it may state its own 95% ``bounds`` on the
    shares, a row a class, and the target's ``accuracy`` as an estimate and two bounds.
    """

    DRIFT_REMEDY = "this correction may do harm. Use auto, best with some known labels."

    estimate: Estimate
    calibration: Calibration | None = None
    step: float = 1.0
    reported: Array | None = None
    correction: Callable[[Array], Array] | None = None
    trust: Array | None = None  # as in Adaptation
    bounds: Array | None = None
    accuracy: Array | None = None

    @property
    def shares(self) -> Array:
        return self.estimate.target_prior if self.reported is None else self.reported

    def intervals(self, shift: Shift, held_out: Labelled) -> Array:
        if len(few := np.flatnonzero((np.bincount(held_out.labels) < 10) & (self.shares > 0.05))):
            warn_about(few, "under 10 labelled rows, so the intervals may be too narrow. Add rows, or use auto.")
        return textbook_intervals(shift.proba, held_out, self.shares)

    def warning(self, shift: Shift) -> str | None:
        """Where label shift fails by enough to matter."""
        if (found := shift.mismatch) is None or found.pvalue >= SIGNIFICANCE:
            return None
        start = "Label shift does not explain the target:"
        if found.novel > NOVEL:
            remedy = "Label some target rows to check."
            return f"{start} it has rows unlike any of the source's, as from a new class. {remedy}"
        if shift.drift_factor > 0.5 or total_variation(shift.mix(1.0), shift.start) < MISLEADING:
            return None
        return f"{start} its features have drifted, so {self.DRIFT_REMEDY}"


def _run_users(entry: Entry, evidence: Evidence) -> Result | Estimate | None:
    """The function gets copies, and what it returns is checked."""
    copies: Any = {name: array.copy() for name, array in vars(evidence).items() if isinstance(array, np.ndarray)}
    with blaming(entry.described):
        found = entry.load()(replace(evidence, **copies))
        if found is None or isinstance(found, Result):
            return found
        whole = isinstance(found, Estimate)
        outcome = (bool(found.converged), int(found.n_iter), float(found.residual)) if whole else ()
        values = found.weights if whole else found
    if callable(values):
        return Result(unchanged(evidence), correction=partial(applied, values, entry.described))
    weights = as_weights(values, evidence.n_classes, entry.described)
    if (prior := evidence.source_prior) is None:  # the target is uniform, so the weights are a claim about the source
        inverse = 1 / np.maximum(weights, 1e-100)
        prior = inverse / inverse.sum()
    return Estimate(prior, weights * prior / (weights @ prior), *outcome)


def unchanged(evidence: Evidence) -> Estimate:
    """Weights of 1."""
    uniform = np.full(evidence.n_classes, 1 / evidence.n_classes)
    prior = uniform if evidence.source_prior is None else evidence.source_prior
    return Estimate(prior, prior)


def run_estimator(entry: Entry, evidence: Evidence) -> Result | None:
    """None where the estimator does not apply."""
    found = entry.load()(evidence) if entry.built_in else _run_users(entry, evidence)
    return Result(found) if isinstance(found, Estimate) else found
