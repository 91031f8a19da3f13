"""Columns that name rows and measure nothing. In a table that is sorted by class, they would give the class away."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, quoted
from priorshift.core.arrays import Array
from priorshift.tables.encoding import MAX_CATEGORIES
from priorshift.tables.frames import as_dates, as_text, holds_dates, text_columns

_FEWEST = 10  # rows that can show a pattern
_NEIGHBOURS = 20
_IN_ORDER = 0.99  # a column's rank correlation with the order of the rows
_NAMED = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|index|idx|key|no|nr|obs|unnamed \d+|level 0|row(names?)?|record|serial|case"
    r"|(row|record|serial|case|account|order|invoice|customer|patient|sample|user) ?(no|nr|num|number|id)"
)


def named_as_identifier(name: str) -> bool:
    return bool(_NAMED.fullmatch(" ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()))


def _numbered(values: Array) -> bool:
    """Whether whole numbers were handed out in turn.

    Rounded measurements have about one tie for every two pairs of neighbouring values, and these have next to none.
    Unless the rows are in their order, they must also fill half of their range.
    """
    steps = np.diff(np.sort(values)).astype(np.int64)
    ties = (steps == 0).sum()
    neighbours = (steps == max(np.gcd.reduce(steps), 1)).sum()
    in_order = max((np.diff(values) > 0).mean(), (np.diff(values) < 0).mean()) > 0.9
    enough = neighbours >= min(_NEIGHBOURS, len(steps)) and ties <= neighbours / _NEIGHBOURS
    return bool(enough and (in_order or neighbours >= len(steps) / 2))


def _counts_rows(values: Array, labels: Array) -> bool:
    """From the top, or anew for each class, as when a file of each was joined."""
    starts = np.r_[0, np.flatnonzero(np.diff(values) != 1) + 1]
    if len(starts) > len(values) / _FEWEST or not np.isin(values[starts], (0, 1)).all():
        return False
    return len(set(labels[starts])) == len(starts) and bool((labels[starts[1:]] != labels[starts[1:] - 1]).all())


def _is_sorted(labels: Array) -> bool:
    """Whether the class changes from row to row far less often than it would in a random order."""
    counts = np.unique(labels, return_counts=True)[1]
    by_chance = len(labels) - counts @ counts / len(labels)
    return (labels[1:] != labels[:-1]).sum() < len(counts) + by_chance / _NEIGHBOURS


def _follows_the_rows(cells: pd.Series) -> bool:
    return abs(np.corrcoef(cells.rank(), range(len(cells)))[0, 1]) > _IN_ORDER


def _judged(name: str, cells: pd.Series, labels: Array, is_sorted: bool) -> bool | None:
    """True for an identifier, and None for what could be either."""
    cells = cells.dropna()
    is_number = cells.dtype.kind in "iuf"
    distinct = (cells if is_number else as_text(cells)).nunique()
    if distinct < _FEWEST:
        return False
    is_whole = is_number and (cells % 1 == 0).all()
    is_date = holds_dates(cells)
    is_code = is_whole or not (is_number or is_date or cells.dtype.kind == "m")
    is_distinct = distinct >= 0.9 * len(cells)
    if is_code and named_as_identifier(name) and (is_distinct or distinct > max(MAX_CATEGORIES, len(cells) / 10)):
        return is_distinct or None
    if is_code and not is_whole:
        return distinct == len(cells)
    if is_whole and len(cells) == len(labels) and _counts_rows(cells.to_numpy(float), labels):
        return True
    if is_sorted and _follows_the_rows(as_dates(cells) if is_date else cells):
        return None
    if is_whole and is_distinct and cells.abs().max() < 2**53 and _numbered(cells.to_numpy(float)):
        return None
    return False


def identifiers(features: pd.DataFrame, labels: Array, declared: Collection[str], remedy: str) -> list[str]:
    """The columns that are surely identifiers, of those not ``declared`` to be features. A doubtful one is an error."""
    is_sorted = _is_sorted(labels)
    judged = {
        str(name): _judged(str(name), cells, labels, is_sorted)
        for name, cells in features.items()
        if name not in declared
    }
    found = [name for name, verdict in judged.items() if verdict]
    doubtful = [name for name, verdict in judged.items() if verdict is None]
    if len(found) == features.shape[1]:  # no feature would be left
        doubtful = found
    if doubtful:
        problem = "looks like an identifier, or follows the order of the rows"
        harm = "which gives the class away in a sorted table"
        raise InputError(f"Column {quoted(doubtful[0])} {problem}, {harm}. {remedy}")
    return found


def frame_identifiers(frame: pd.DataFrame, labels: Array) -> list[str]:
    """Of a caller's frame. Its columns are features if they have no names, or the dtype float or category says so."""
    if not all(isinstance(name, str) for name in frame.columns):
        return []
    declared = [
        str(name)
        for (name, cells), is_text in zip(frame.items(), text_columns(frame), strict=True)
        if cells.dtype == "category"
        or not (is_text or cells.dtype.kind in "iu" or holds_dates(cells) or named_as_identifier(str(name)))
    ]
    return identifiers(frame, labels, declared, "Drop it. If it is a feature, give it the dtype float or category.")
