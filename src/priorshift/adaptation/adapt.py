"""The target's class shares, known or estimated, with what can be said about them."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from priorshift._utils.errors import InputError, listed, warn
from priorshift._utils.registry import Entry
from priorshift.adaptation.belief import validate_on_groups
from priorshift.adaptation.drift import MAX_TESTED, MIN_TESTED, Features
from priorshift.adaptation.estimators import HELD_OUT
from priorshift.adaptation.evidence import Evidence, Result, run_estimator
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import MAX_REFERENCE, Source
from priorshift.adaptation.uncertainty import SIGNIFICANCE, Labelled
from priorshift.core.arrays import Array, some_rows
from priorshift.core.folds import OutOfGroup
from priorshift.weights.correction import PriorShiftWarning
from priorshift.weights.identifiability import naming, warn_if_unidentified, warn_if_unrecognised
from priorshift.weights.stated import shares_by_class

if TYPE_CHECKING:  # a study's jobs start faster without pandas
    from priorshift.tables.order import Groups

MAX_CELLS = 4_000_000  # of the posteriors that an estimate uses; more rows would barely change it


@dataclass(frozen=True)
class Learnt:
    """From ``rows`` known labels of one group, and those of the others. A figure is an estimate and its interval.

    ``accuracy`` has a figure before and after correcting, and ``new_shares`` one for each label that the model lacks.
    """

    rows: int
    slope: float
    new_labels: Array
    new_shares: Array
    accuracy: Array


@dataclass(frozen=True)
class Adaptation:
    """``target_prior`` is the mix that the correction uses. What the evidence at hand cannot give is None.

    ``estimated`` is the best estimate of the target's mix, where that is another. ``explained`` is the part of the
    features' move that a changed mix accounts for, and ``step`` the part of the full correction that was made.
    ``trust`` is what ``auto`` left of that after visible drift, and then after the training groups' labels.
    """

    target_prior: Array
    intervals: Array | None = None
    shift_pvalue: float | None = None
    label_shift_pvalue: float | None = None
    estimated: Array | None = None
    explained: float | None = None
    step: float | None = None
    rows: int | None = None
    warned: bool = False
    trust: Array | None = None
    learnt: Learnt | None = None

    @property
    def slope(self) -> float:
        return self.learnt.slope if self.learnt else 1.0

    @property
    def shares(self) -> Array:
        return self.target_prior if self.estimated is None else self.estimated

    @property
    def verdict(self) -> str:
        if self.warned:
            return "drift"
        if self.step is None:
            return "given"
        if self.shift_pvalue is None:
            return "untested"
        return "shifted" if self.shift_pvalue < SIGNIFICANCE else "no evidence"


def deployed_source(
    classes: Array,
    counts: Array | None,
    held_out: Labelled | None = None,
    groups: Array | None = None,
    reference: Labelled | None = None,
    features: Features | None = None,
) -> Source:
    """Of a model that was trained elsewhere. Where there are no features, its probabilities stand in for them."""
    source = Source.of(
        classes, counts, held_out, reference or (held_out and held_out.sample(MAX_REFERENCE)), stated=True
    )
    if groups is None or not held_out:
        return source
    out_of_group = OutOfGroup(groups, held_out.labels, held_out.values)
    return validate_on_groups(source, out_of_group, features or held_out.values.__getitem__)


def known_prior(prior: str | Mapping[Any, float], source: Source) -> Adaptation:
    """From "uniform", "source", or shares, counts or percentages by label."""
    n_classes = len(source.classes)
    if isinstance(prior, str) and prior in ("uniform", "source"):
        return Adaptation(source.prior if prior == "source" else np.full(n_classes, 1 / n_classes))
    if isinstance(prior, str) or not hasattr(prior, "items"):
        raise InputError(f'prior must be "uniform", "source" or a mapping from label to share, not {prior!r}.')
    shares, missing = shares_by_class(prior, source.classes)
    if missing:
        remedy = "Give every class a share, and 0 to one that is absent."
        raise InputError(f"The prior leaves out {listed(source.classes[missing])}. {remedy}")
    return Adaptation(shares / shares.sum())


def assess(result: Result, shift: Shift, rows: int) -> Adaptation:
    """Add intervals, tests and warnings to a result from unlabelled rows."""
    found, held_out = shift.mismatch, shift.source.held_out
    if warning := result.warning(shift):
        warn(warning, PriorShiftWarning)
    return Adaptation(
        result.estimate.target_prior,
        intervals=result.intervals(shift, held_out) if held_out else None,
        shift_pvalue=shift.pvalue if shift.source.counted else None,
        label_shift_pvalue=found and found.pvalue,
        estimated=result.reported,
        explained=shift.move and shift.move.explained(),
        step=result.step,
        rows=rows,
        warned=bool(warning),
        trust=result.trust,
    )


def _check_source(source: Source, method: Entry) -> None:
    """Warn of what would spoil an estimate for any target."""
    if source.held_out:
        warn_if_unrecognised(source.held_out.values, source.held_out.labels)
    if HELD_OUT not in method.needs and source.calibration:
        problem = "trusts the model's probabilities, which the labelled rows show to be miscalibrated"
        warn(f"{method.described} {problem}. Use auto or bcts.", PriorShiftWarning)


def shift_of(proba: Array, rows: Array, source: Source, features: Features, seed: int = 0) -> Shift:
    tested = some_rows(len(rows), MAX_TESTED)
    kept = np.union1d(some_rows(len(rows), max(20_000, MAX_CELLS // proba.shape[1])), tested)
    seen = features(rows[tested]), np.searchsorted(kept, tested)
    return Shift(source, proba[rows[kept]].astype(np.float64), *seen, seed=seed)


def _estimate(shift: Shift, n: int, method: Entry, cache: dict[Any, Any]) -> Adaptation:
    source = shift.source
    if not source.held_out and n >= MIN_TESTED:
        warn_if_unidentified(shift.proba)
    if result := run_estimator(method, Evidence.of(source, shift, cache=cache)):
        if result.correction:
            raise InputError(f"{method.described} returned a function, which only a study can score. Return weights.")
        return assess(result, shift, n)
    if method.built_in and not source.held_out:
        raise InputError("This method needs labelled rows that the model was not trained on. Give some, or use em.")
    raise InputError(f"{method.described} does not apply to unlabelled target rows. Choose another.")


def estimate_mixes(
    proba: Array, features: Features, source: Source, method: Entry, groups: "Groups | None" = None, seed: int = 0
) -> list[Adaptation]:
    """From the posteriors as the model gave them, for each group alone. A warning comes once, and names its groups."""
    found, concerned, cache = [], dict[tuple[str, type[Warning]], list[str]](), dict[Any, Any]()
    with naming(source.classes):
        _check_source(source, method)
        for name, rows in zip(groups.names, groups.rows, strict=True) if groups else [("", np.arange(len(proba)))]:
            with warnings.catch_warnings(record=True, action="always") as caught:
                found.append(_estimate(shift_of(proba, rows, source, features, seed), len(rows), method, cache))
            for warning in caught:
                concerned.setdefault((str(warning.message), warning.category), []).append(name)
    for (message, category), names in concerned.items():
        named = groups and groups.keys.shape[1]
        where = f"In {len(names)} of {len(found)} groups ({listed(names, 6)}): " if named else ""
        warn(where + message, category)
    return found
