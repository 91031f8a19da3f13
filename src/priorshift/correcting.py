"""Prior correction for any model's probabilities."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, warn
from priorshift._utils.pairing import check_paired
from priorshift.adaptation.adapt import deployed_source, known_prior
from priorshift.adaptation.drift import Features
from priorshift.adaptation.estimators import DEFAULT_METHOD, ESTIMATORS
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array
from priorshift.labels.estimating import adaptations
from priorshift.labels.known import Known
from priorshift.report.correction import Correction
from priorshift.report.findings import Findings
from priorshift.tables.columns import class_indices
from priorshift.tables.frames import as_frame, label_text
from priorshift.tables.order import given_groups
from priorshift.weights.correction import as_prior, as_proba
from priorshift.weights.stated import stated_counts


def _check_rows(name: str, values: Any, n: int) -> None:
    if (given := values.shape[0] if hasattr(values, "shape") else len(values)) != n:
        raise InputError(f"{name} has {given:,} rows, and its probabilities have {n:,}. Give one for each.")


def _held_out(labelled: Any, classes: Array, named: bool) -> Labelled:
    if not isinstance(labelled, tuple | list) or len(labelled) != 2:
        raise InputError(
            "labelled must be a pair: probabilities of rows that the model has not seen, and their labels."
        )
    proba, y = labelled
    check_paired("labelled[0]", proba, **{"labelled[1]": y})
    if named and hasattr(proba, "columns"):
        if set((frame := as_frame(proba)).columns) != set(classes.tolist()):
            raise InputError(
                f"labelled has the columns {listed(frame.columns)}. Give those of proba: {listed(classes)}."
            )
        proba = frame[classes.tolist()]
    values = as_proba(proba, "labelled", len(classes))
    text = label_text(y, classes, len(values), "labelled[1]")
    labels, unknown = class_indices(text, classes.astype(str).tolist(), "labelled")
    if unknown or (labels < 0).any():
        raise InputError(f"labelled has the label {listed(unknown or [''])}. Use the classes {listed(classes)}.")
    if len(missing := np.delete(classes, np.unique(labels))):
        raise InputError(f"labelled has no row of the class {listed(missing)}. Add at least one row of every class.")
    return Labelled(values, labels)


def _counts(source_prior: Any, classes: Array, values: Array) -> Array | None:
    if not isinstance(source_prior, str):
        if source_prior is None or hasattr(source_prior, "items"):
            return None if source_prior is None else stated_counts(classes, source_prior)
        if len(as_prior(source_prior)) != len(classes):
            raise InputError(
                f"source_prior has {len(source_prior)} values for {len(classes)} classes. Give one a class."
            )
        return np.asarray(source_prior, float)
    if source_prior not in ("uniform", "mean"):
        raise InputError(
            f'source_prior must be "uniform", "mean" or a mapping from class to share, not {source_prior!r}.'
        )
    return as_prior(values.mean(axis=0) if source_prior == "mean" else np.ones(len(classes)))


def _compared(features: Any, labelled_features: Any, held_out: Labelled) -> tuple[Labelled, Features, Features]:
    """A sample of the labelled rows' features, all of them, and the target's."""
    from priorshift.model.monitored import MonitoredColumns  # which is slow to import

    _check_rows("labelled_features", labelled_features, len(held_out.labels))
    monitored, reference = MonitoredColumns.of(None, labelled_features, held_out.labels)
    if not monitored or not reference or monitored(features, np.arange(1)) is None:
        raise InputError("features and labelled_features must be tables with the same columns, at most 2,000 of them.")
    return reference, partial(monitored, labelled_features), partial(monitored, features)


def adapt(
    proba: Any,
    source_prior: Any = None,
    labelled: tuple[Any, Any] | None = None,
    by: Any = None,
    known: Any = None,
    method: str | Callable[..., Any] = DEFAULT_METHOD,
    *,
    prior: str | Mapping[Any, float] | None = None,
    truth: Any = None,
    features: Any = None,
    labelled_features: Any = None,
    labelled_groups: Any = None,
    random_state: int = 0,
) -> Correction:
    """Correct a model's probabilities for the class mix of the rows that they are for.

    Parameters
    ----------
    proba : array (rows, K), whose classes are 0 to K - 1, or a data frame with a column for each class
    source_prior : mapping or series from class to share or count, "uniform" or "mean", default=None
        The mix that the model was trained on. "mean" is the mean probability, of the labelled rows if there are any.
        None estimates it from ``labelled``.
    labelled : (proba, y), default=None
        Rows of every class that the model was not trained on. They bring calibration, intervals and a check for drift.
    by : a value for each row, or a data frame of them, default=None
        Each group gets its own estimate and correction.
    known : a label or a missing value for each row, default=None
        The labels of a random few rows of each group, such as 20. They improve the correction, the shares and their
        intervals, and bring an estimate of accuracy.
    method : name or function, default="auto"
        "auto" follows a shift as far as it is likely to be real. Any other makes its full correction.
    prior : "uniform", "source", or a mapping from class to share or count, default=None
        The target's mix, where it is known.
    truth : a label or a missing value for each row, default=None
        It only scores the correction, on the rows that are not ``known``.
    features, labelled_features : tables, default=None
        Of the rows of ``proba`` and of ``labelled``. They show far more drift than probabilities do.
    labelled_groups : a value for each labelled row, default=None
        Its month, site or batch. Such groups teach how much of an apparent shift is real.
    random_state : int, default=0
        Of the draws behind the intervals.

    Returns
    -------
    An object with the corrected ``proba``, and ``summary()``, ``plot()`` and ``report(path)``.

    Examples
    --------
    >>> result = adapt([[0.9, 0.1]] * 160 + [[0.1, 0.9]] * 40, source_prior="uniform")
    >>> result.summary()["share"].round(1).tolist()
    [0.9, 0.1]
    """
    check_paired("proba", proba, by=by, known=known, truth=truth, features=features)
    frame, entry = as_frame(proba) if hasattr(proba, "columns") else None, ESTIMATORS.entry(method)
    if frame is not None and not (frame.columns.is_unique and all(map(pd.api.types.is_numeric_dtype, frame.dtypes))):
        raise InputError(
            f"proba has the columns {listed(frame.columns)}. Give one of numbers for each class, and no other."
        )
    values = as_proba(proba if frame is None else frame.to_numpy(float, na_value=np.nan), "proba")
    classes, n = np.arange(values.shape[1]) if frame is None else frame.columns.to_numpy(), len(values)
    if source_prior is None and labelled is None:
        raise InputError("Give source_prior, the class mix that the model was trained on, or labelled rows, or both.")
    if (features is None) != (labelled_features is None):
        raise InputError("Give features together with labelled_features, which they are compared with.")
    if labelled is None and not (features is None and labelled_groups is None):
        raise InputError("labelled_features and labelled_groups describe the rows of labelled. Give those too.")
    if prior is not None and (method != DEFAULT_METHOD or known is not None):
        raise InputError("A method and known labels estimate the class mix, but prior gives it. Drop one.")
    groups = given_groups(by, n, "by")

    with warnings.catch_warnings(record=True, action="always") as caught:
        held_out = codes = reference = of_labelled = of_target = None
        if labelled is not None:
            held_out = _held_out(labelled, classes, frame is not None)
            check_paired(
                "labelled[0]", labelled[0], labelled_features=labelled_features, labelled_groups=labelled_groups
            )
            if labelled_groups is not None:
                codes = given_groups(labelled_groups, len(held_out.labels), "labelled_groups").codes
            if features is not None:
                _check_rows("features", features, n)
                reference, of_labelled, of_target = _compared(features, labelled_features, held_out)
        known, truth = Known.given(known, classes, n, "known"), Known.given(truth, classes, n, "truth")
        counts = _counts(source_prior, classes, held_out.values if held_out else values)
        source = deployed_source(classes, counts, held_out, codes, reference, of_labelled)
        if isinstance(source_prior, str) and source_prior == "mean":
            source = replace(source, rows=len(held_out.labels) if held_out else np.inf)
        if prior is None:
            found = adaptations(values, of_target or values.__getitem__, source, entry, groups, known, random_state)
        else:
            given = known_prior(prior, source)
            found = [replace(given, rows=len(rows)) for rows in groups.rows]
    for warning in caught:
        warn(str(warning.message), warning.category)
    findings = Findings(source, groups, found, saw_features=features is not None)
    result = Correction.of(values, findings, truth, known, shell=False)
    shaped = result.proba if frame is None else pd.DataFrame(result.proba, frame.index, frame.columns, copy=False)
    return replace(result, proba=shaped, warnings=[str(warning.message) for warning in caught])
