"""Warn when posteriors cannot determine some class's share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from scipy.spatial.distance import cdist

from priorshift._utils.errors import listed, warn
from priorshift.core.arrays import Array, class_means
from priorshift.weights.correction import PriorShiftWarning

_NEVER = 1e-6  # the largest probability of a class that the model never predicts
_PARALLEL = 0.94  # the cosine between the columns of two classes that the model may not tell apart
_SKILL = 0.03  # of the variance between two classes; a fit to a few hundred rows explains that much by chance
_CLOSE = 0.2  # two classes whose mean posteriors are within this total variation must prove that they differ


_names: ContextVar[Array | None] = ContextVar("names", default=None)


@contextmanager
def naming(classes: Array) -> Iterator[None]:
    """Let warnings call classes by their labels instead of by their columns."""
    token = _names.set(classes)
    try:
        yield
    finally:
        _names.reset(token)


def warn_about(columns: Iterable[int], problem: str) -> None:
    names = _names.get()
    columns = [int(column) for column in columns]
    who = f"in column {', '.join(map(str, columns))} (from 0)" if names is None else listed(names[columns])
    warn(f"{'Classes' if len(columns) > 1 else 'Class'} {who}: {problem}", PriorShiftWarning)


def _warn_of_twins(pair: Iterable[int]) -> None:
    warn_about(pair, "cannot be told apart, so only the sum of their shares is known. Merge them, or add rows.")


def warn_if_never_predicted(proba: Array) -> None:
    if len(unseen := np.flatnonzero(proba.max(axis=0) <= _NEVER)):
        warn_about(unseen, "never predicted. That means absent only if the model can recognise such rows.")


def warn_if_unidentified(proba: Array) -> None:
    """From unlabelled rows: look for a column that is nowhere above zero, and for two columns in proportion."""
    warn_if_never_predicted(proba)
    columns = np.flatnonzero(proba.mean(axis=0) > 0.05 / proba.shape[1])
    products = (proba.T @ proba)[np.ix_(columns, columns)]
    norms = np.sqrt(products.diagonal())
    for pair in columns[np.argwhere(np.triu(products / np.outer(norms, norms), 1) > _PARALLEL)]:
        first = proba[:, pair[0]]
        both = proba[:, pair].sum(axis=1) + 1e-300
        mean = first.sum() / both.sum()
        if np.average((first / both - mean) ** 2, weights=both) < _SKILL * mean * (1 - mean):
            _warn_of_twins(pair)
            return


def warn_if_unrecognised(proba: Array, labels: Array) -> None:
    """From held-out labelled rows: look for a class that is never predicted, and for two that look alike."""
    if len(unseen := np.setdiff1d(np.arange(proba.shape[1]), proba.argmax(axis=1))):
        warn_about(unseen, "never predicted on held-out rows, so the estimated share is unreliable. Add rows.")
    means = class_means(proba, labels).T
    for a, b in np.argwhere(np.triu(cdist(means, means, "cityblock") / 2 < _CLOSE, 1)):
        gap_in_a, gap_in_b = (proba[labels == k, a] - proba[labels == k, b] for k in (a, b))
        error = (gap_in_a.var() / len(gap_in_a) + gap_in_b.var() / len(gap_in_b)) ** 0.5
        if gap_in_a.mean() - gap_in_b.mean() <= 3 * error + 1e-9:
            _warn_of_twins((a, b))
            return


def warn_of_single_rows(labels: Array) -> None:
    if len(single := np.flatnonzero(np.bincount(labels) == 1)):
        remedy = "Add rows, or merge classes."
        warn_about(single, f"only one training row, so predictions and shares are unreliable. {remedy}")
