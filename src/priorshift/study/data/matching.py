"""Which label belongs to which row, where a model's outputs and their labels are in two files."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, warn
from priorshift.core.arrays import Array, class_shares
from priorshift.tables.columns import text_of
from priorshift.tables.spelling import match_names

_REMEDY = "Give both files the same column of identifiers, or put the labels in the table of the model's outputs."
_FEWEST, _CLEARLY = 100, 3  # rows, and standard errors, with which labels can be seen to follow the probabilities


def _cells(table: pd.DataFrame, without: Collection[str]) -> dict[str, pd.Index]:
    """Of the unnamed columns only a first one, which holds row names. pandas writes 7 as 7.0 beside a gap."""
    kept = [(j, name) for j, name in enumerate(table.columns) if name not in without and (name or not j)]
    return {name: pd.Index(text_of(table.iloc[:, [j]], name)).str.removesuffix(".0") for j, name in kept}


def _order(ours: pd.Index, theirs: pd.Index) -> Array | None:
    """Each of our rows' place among theirs, if the cells identify it."""
    found = theirs.get_indexer(ours) if ours.is_unique and theirs.is_unique else None
    return found if found is not None and found.min() >= 0 else None


def matched_rows(name: str, outputs: pd.DataFrame, labelled: pd.DataFrame, label: str) -> Array | None:
    """The row of ``labelled`` for each row of ``outputs``, by their shared columns. None leaves only the position."""
    ours = _cells(outputs, [label])
    theirs = _cells(labelled, [label])
    shared = match_names(list(ours), list(theirs))
    if any(shared):  # row names count only where nothing else does
        shared.pop("", None)
    pairs = [(ours[mine], theirs[other]) for mine, other in shared.items()]
    orders = [order for pair in pairs if (order := _order(*pair)) is not None]
    if not orders and len(pairs) > 1:  # the columns may identify a row together
        together = _order(*map(pd.MultiIndex.from_arrays, zip(*pairs, strict=True)))
        orders = [] if together is None else [together]
    if orders and all((order == orders[0]).all() for order in orders):
        return orders[0]
    if not all(mine.equals(other) for mine, other in pairs):
        problem = f"its two files differ in the column {listed(shared)}, which does not pair their rows one to one"
        raise InputError(f"data.{name}: {problem}. {_REMEDY}")
    for mine, other in ((mine, other) for mine in ours for other in theirs if not ours[mine].equals(theirs[other])):
        if _order(ours[mine], theirs[other]) is not None:
            problem = f"the columns {listed([mine, other])} of its two files hold the same values in another order"
            raise InputError(f"data.{name}: {problem}. {_REMEDY}")
    return None


def check_related(name: str, proba: Array, labels: Array, in_doubt: bool) -> None:
    """Labels that say nothing of the probabilities were sorted or shuffled, or else the model is useless.

    Position is all that arrays have, so theirs is not ``in_doubt``. A table may have been sorted by any program.
    """
    given = proba[np.arange(len(labels)), labels] - proba @ class_shares(labels, proba.shape[1])
    if len(labels) >= _FEWEST and given.mean() < _CLEARLY * given.std() / len(labels) ** 0.5:
        problem = "its labels, paired with its rows by position, agree with the model no better than chance"
        message = f"data.{name}: {problem}, so one file may be in another order. {_REMEDY}"
        if in_doubt:
            raise InputError(message)
        warn(message)
