"""The target's class shares, known or estimated, with what can be said about them."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc

from priorshift.adaptation import uncertainty
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.adaptation.mismatch import label_shift_pvalue
from priorshift.adaptation.source import Source
from priorshift.arrays import Array
from priorshift.errors import InputError, listed, suggestion
from priorshift.weights.correction import PriorShiftWarning
from priorshift.weights.identifiability import naming, warn_about, warn_if_unidentified, warn_if_unrecognised

METHODS = ("auto", *ESTIMATORS)
LEVEL = 0.05
MIN_TESTED = 30  # rows of the target and of the reference below which the mismatch tests do not hold their level
MAX_TESTED = 2_000
MAX_CELLS = 4_000_000  # of the posteriors that an estimate uses; more rows would barely change it


@dataclass(frozen=True)
class Adaptation:
    """What could not be computed from the evidence at hand is None."""

    target_prior: Array
    intervals: Array | None = None
    shift_pvalue: float | None = None
    label_shift_pvalue: float | None = None
    converged: bool = True


def some_rows(n: int, most: int) -> Array:
    """All rows, or a fixed random choice of ``most``."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def known_prior(prior: str | Mapping[Any, float], source: Source) -> Adaptation:
    """From "uniform", "source", or shares, counts or percentages by label."""
    classes = source.classes.tolist()
    if isinstance(prior, str) and prior in ("uniform", "source"):
        return Adaptation(source.prior if prior == "source" else np.full(len(classes), 1 / len(classes)))
    if not hasattr(prior, "items"):
        raise InputError(f'prior must be "uniform", "source" or a mapping from label to share, not {prior!r}.')
    given = dict(prior.items())
    if unknown := [label for label in given if label not in classes]:
        raise InputError(f"The prior names the unknown class {unknown[0]!r}. The classes are {listed(classes)}.")
    shares = np.array([given.get(label, 0) for label in classes], dtype=float)
    if not (np.isfinite(shares).all() and (shares >= 0).all() and shares.any()):
        raise InputError("A prior's shares must be finite and not negative, and at least one must be positive.")
    if missing := [k for k, label in enumerate(classes) if label not in given]:
        if shares.sum() < 0.98:
            raise InputError(f"The prior leaves out {listed(source.classes[missing])}. Give every class a share.")
        with naming(source.classes):
            warn_about(missing, "not in the prior, so taken to be absent. List a share of 0 to confirm that.")
    return Adaptation(shares / shares.sum())


def check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. {suggestion(str(method), METHODS)}")


def estimated_prior(proba: Array, source: Source, method: str = "auto", features: Array | None = None) -> Adaptation:
    """From the target's posteriors, and from its features in the space of ``source.reference``.

    "auto" is EM, calibrated where there are held-out rows, and shrunk towards the source by the evidence for a
    shift, so that it costs next to nothing when nothing shifted.
    """
    check_method(method)
    proba = proba[some_rows(len(proba), max(20_000, MAX_CELLS // proba.shape[1]))].astype(np.float64)
    held_out, freedom = source.held_out, len(source.prior) - 1
    with naming(source.classes):
        if held_out:
            warn_if_unrecognised(held_out.values, held_out.labels)
        else:
            warn_if_unidentified(proba)
        estimate = ESTIMATORS[method if method != "auto" else "bcts" if held_out else "em"](proba, source)
    shares, shift_pvalue = estimate.target_prior, None
    if source.counted:
        if held_out:
            statistic = uncertainty.shift_statistic(proba, held_out, source.prior)
        else:
            statistic = uncertainty.likelihood_ratio(proba, ESTIMATORS["em"](proba, source).weights)
        shift_pvalue = float(chdtrc(freedom, statistic))
        if method == "auto":
            shares = shares + (source.prior - shares) * freedom / max(statistic, freedom)
    intervals = uncertainty.share_intervals(proba, held_out, shares) if held_out else None
    return Adaptation(shares, intervals, shift_pvalue, _mismatch(features, source, shares), estimate.converged)


def _mismatch(features: Array | None, source: Source, shares: Array) -> float | None:
    if features is None or source.reference is None or min(len(features), len(source.reference.labels)) < MIN_TESTED:
        return None
    pvalue = label_shift_pvalue(features[some_rows(len(features), MAX_TESTED)], source.reference, shares)
    if pvalue < LEVEL:
        warnings.warn(
            f"Label shift does not explain the target (p = {pvalue:.2g}): it may hold a new class, or its features "
            "may have drifted, and then the correction misleads. Label some target rows to check.",
            PriorShiftWarning,
            stacklevel=4,
        )
    return pvalue
