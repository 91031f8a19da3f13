"""Warn when posteriors cannot determine some class's share."""

import warnings

import numpy as np

from priorshift.arrays import Array
from priorshift.weights.correction import PriorShiftWarning

_NEVER = 1e-6  # the largest probability of a class that the model never predicts
_PARALLEL = 1 - 1e-6  # the cosine between the columns of two classes that the model cannot tell apart


def warn_if_unidentified(proba: Array) -> None:
    """Look for a column that is nowhere above zero, and for two columns in proportion."""
    seen = proba.max(axis=0) > _NEVER
    if not seen.all():
        warnings.warn(
            f"The classes in columns {np.flatnonzero(~seen).tolist()} (from 0) are never predicted. Either they "
            "are absent or the model cannot recognise them; their shares are only as good as that.",
            PriorShiftWarning,
            stacklevel=3,
        )
    columns = np.flatnonzero(seen)
    unit = proba[:, seen] / np.linalg.norm(proba[:, seen], axis=0)
    if len(twins := np.argwhere(np.triu(unit.T @ unit, 1) > _PARALLEL)):
        first, second = columns[twins[0]]
        warnings.warn(
            f"The classes in columns {first} and {second} (from 0) cannot be told apart in these rows, so only "
            "the sum of their shares is known. Merge them, or use a better model or more rows.",
            PriorShiftWarning,
            stacklevel=3,
        )
