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
from priorshift.adaptation.correction import Target, correct
from priorshift.adaptation.drift import Features
from priorshift.adaptation.estimators import DEFAULT_METHOD
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array
from priorshift.labels.known import Known
from priorshift.model.deployed import deployed_source
from priorshift.model.given import classes_of, outputs_of, predicted_labels
from priorshift.report.advice import Remedies
from priorshift.report.result import Report
from priorshift.tables.columns import class_indices
from priorshift.tables.frames import as_frame, label_text
from priorshift.tables.order import given_groups
from priorshift.weights.correction import as_prior
from priorshift.weights.stated import stated_counts


def _check_rows(name: str, values: Any, n: int) -> None:
    if (given := values.shape[0] if hasattr(values, "shape") else len(values)) != n:
        raise InputError(f"{name} has {given:,} rows, and its probabilities have {n:,}. Give one for each.")


def _held_out(given: Any, y: Any, classes: Array, logits: bool, by_name: bool) -> tuple[Outputs, Array]:
    check_paired("labelled[0]", given, **{"labelled[1]": y})
    outputs = outputs_of(given, classes, logits, "labelled", by_name)
    text = label_text(y, classes, len(outputs.values), "labelled[1]")
    labels, unknown = class_indices(text, classes.astype(str).tolist(), "labelled")
    if unknown or (labels < 0).any():
        raise InputError(f"labelled has the label {listed(unknown or [''])}. Use the classes {listed(classes)}.")
    if len(missing := np.delete(classes, np.unique(labels))):
        raise InputError(f"labelled has no row of the class {listed(missing)}. Add at least one row of every class.")
    return outputs, labels


def _stated(source_prior: Any, classes: Array) -> Array | str | None:
    if hasattr(source_prior, "items"):
        return stated_counts(classes, source_prior)
    if source_prior is None or isinstance(source_prior, str):
        if source_prior not in (None, "uniform", "mean"):
            choices = '"uniform", "mean" or a mapping from class to share'
            raise InputError(f"source_prior must be {choices}, not {source_prior!r}.")
        return source_prior
    if len(as_prior(source_prior)) != len(classes):
        raise InputError(f"source_prior has {len(source_prior)} values for {len(classes)} classes. Give one a class.")
    return np.asarray(source_prior, float)


def _compared(features: Any, labelled_features: Any, labels: Array) -> tuple[Labelled, Features, Features, list[str]]:
    """A sample of the labelled rows' features, all of them, the target's, and their names."""
    from priorshift.model.monitored import MonitoredColumns  # which is slow to import

    _check_rows("labelled_features", labelled_features, len(labels))
    monitored, reference = MonitoredColumns.of(None, labelled_features, labels)
    if not monitored or not reference or monitored(features, np.arange(1)) is None:
        raise InputError("features and labelled_features must be tables with the same columns, at most 2,000 of them.")
    return reference, partial(monitored, labelled_features), partial(monitored, features), monitored.feature_names


def adapt(
    proba: Any,
    source_prior: Any = None,
    labelled: tuple[Any, Any] | None = None,
    by: Any = None,
    known: Any = None,
    method: str | Callable[..., Any] = DEFAULT_METHOD,
    *,
    logits: bool = False,
    prior: str | Mapping[Any, float] | None = None,
    truth: Any = None,
    features: Any = None,
    labelled_features: Any = None,
    labelled_groups: Any = None,
    random_state: int = 0,
) -> Report:
    """Correct a model's outputs for the class mix of the rows that they are for.

    Without ``known`` or ``labelled`` nothing has checked the model, so its outputs stay as they are, unless ``prior``
    or ``method`` asks for a correction.

    Parameters
    ----------
    proba : the model's outputs
        An array (rows, K), whose classes are 0 to K - 1, or a data frame with a column for each class. Or a predicted
        label for each row, or a data frame of a label as text and that label's score.
    source_prior : mapping or series from class to share or count, "uniform" or "mean", default=None
        The mix that the model was trained on. "mean" is the mean probability: of the labelled rows if there are any,
        else of the first period. None estimates it from ``labelled``, and ``known`` needs none.
    labelled : (outputs, y), default=None
        Rows of every class that the model was not trained on. They bring calibration, intervals and a check for drift.
    by : a value for each row, or a data frame of them, default=None
        Each group gets its own estimate and correction. A time learns only from itself and from earlier times.
    known : a label or a missing value for each row, default=None
        The labels of a random few rows of each group, such as 20. They improve the correction, the shares and their
        intervals, and bring an estimate of accuracy.
    method : name or function, default="auto"
        "auto" follows a shift as far as it is likely to be real. Any other makes its full correction.
    logits : bool, default=False
        The outputs are logits, or scores on any scale.
    prior : "estimate", "uniform", "source", or a mapping from class to share or count, default=None
        The target's mix, where it is known. "estimate" asks for a correction, and takes the probabilities on trust.
    truth : a label or a missing value for each row, default=None
        It only scores the correction, on the rows that are not ``known``.
    features, labelled_features : tables, default=None
        Of the rows of ``proba`` and of ``labelled``. They show far more drift than probabilities do.
    labelled_groups : a value for each labelled row, default=None
        Its month, site or batch. Such groups teach how much of an apparent shift is real.
    random_state : int, default=0
        Of the draws behind the intervals that no labels of groups give.

    Returns
    -------
    An object with the corrected ``proba``, its ``effect`` on accuracy, ``summary()``, ``plot()`` and ``report(path)``.

    Examples
    --------
    >>> result = adapt([[0.9, 0.1]] * 160 + [[0.1, 0.9]] * 40, source_prior="uniform", prior="estimate")
    >>> result.summary()["share"].round(1).tolist()
    [0.9, 0.1]
    """
    check_paired("proba", proba, by=by, known=known, truth=truth, features=features)
    if source_prior is None and labelled is None and known is None:
        raise InputError("Give source_prior, the class mix that the model was trained on, or known or labelled rows.")
    if labelled is not None and not (isinstance(labelled, tuple | list) and len(labelled) == 2):
        raise InputError("labelled must be a pair: outputs for rows that the model has not seen, and their labels.")
    if (features is None) != (labelled_features is None):
        raise InputError("Give features together with labelled_features, which they are compared with.")
    if labelled is None and not (features is None and labelled_groups is None):
        raise InputError("labelled_features and labelled_groups describe the rows of labelled. Give those too.")
    classes = classes_of(
        proba, source_prior, [labels for labels in (labelled and labelled[1], known) if labels is not None]
    )
    outputs = outputs_of(proba, classes, logits, "proba")
    named = hasattr(proba, "columns") or predicted_labels(proba)
    n = len(outputs.values)

    with warnings.catch_warnings(record=True, action="always") as caught:
        target = Target(outputs, given_groups(by, n, "by"), Known.given(known, classes, n, "known"))
        held_out = codes = reference = of_labelled = None
        if labelled is not None:
            held_out = _held_out(*labelled, classes, logits, bool(named))
            beside = {"labelled_features": labelled_features, "labelled_groups": labelled_groups}
            check_paired("labelled[0]", labelled[0], **beside)
            if labelled_groups is not None:
                codes = given_groups(labelled_groups, len(held_out[1]), "labelled_groups").codes
            if features is not None:
                _check_rows("features", features, n)
                reference, of_labelled, of_target, names = _compared(features, labelled_features, held_out[1])
                target = target._replace(features=of_target, names=names)
        source = deployed_source(
            classes, _stated(source_prior, classes), held_out, codes, reference, of_labelled, target
        )
        truth = Known.given(truth, classes, n, "truth")
        correction = correct(source, target, method, prior, seed=random_state)
    for warning in caught:
        warn(str(warning.message), warning.category)
    result = Report.of(correction, target, truth, Remedies())
    if named:
        index = as_frame(proba).index if hasattr(proba, "columns") else proba.index if hasattr(proba, "iloc") else None
        labels = as_frame(proba).columns if not predicted_labels(proba) else classes
        result = replace(result, proba=pd.DataFrame(result.proba, index, labels, copy=False))
    return replace(result, warnings=[str(warning.message) for warning in caught])
