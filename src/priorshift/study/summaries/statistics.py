"""Means and paired differences with their 95% intervals, and how they are printed."""

from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

import numpy as np
from pandas import DataFrame, Series
from scipy.special import stdtrit


def grouped(scores: DataFrame, *by: str) -> Any:
    return scores.groupby(list(dict.fromkeys(by)), sort=False, dropna=False, as_index=False)["value"]


def summarise(scores: DataFrame, unit: str, *by: str) -> DataFrame:
    """The ``mean`` and ``sd`` over units, and Student's interval from ``low`` to ``high``. One unit gives no interval.

    A unit's targets are not independent, so they count only through their mean.
    """
    found = grouped(grouped(scores, *by, unit).mean(), *by).agg(mean="mean", sd="std", units="count")
    half = stdtrit(found["units"] - 1, 0.975) * found["sd"] / found["units"] ** 0.5
    return found.assign(low=found["mean"] - half, high=found["mean"] + half)


def paired(scores: DataFrame, reference: Mapping[str, Any]) -> DataFrame:
    """Each other row's value, minus that of the row which differs from it only in having the ``reference`` values."""
    is_reference = scores[list(reference)].eq(Series(reference)).all(axis=1)
    theirs = scores[is_reference].drop(columns=list(reference)).rename(columns={"value": "theirs"})
    both = scores[~is_reference].merge(theirs)
    both["value"] -= both.pop("theirs")
    return both


def fixed(value: float, digits: int = 2, sign: str = "") -> str:
    """How every table rounds: halves away from zero, whatever the order of summing left in the last bits."""
    if not np.isfinite(value):
        return ""
    return format(Decimal(f"{value:.9f}").quantize(Decimal(10) ** -digits, ROUND_HALF_UP, Context(400)), f"{sign}zf")


def with_interval(row: Any, digits: int = 2, sign: str = "") -> str:
    mean, low, high = (fixed(row[name], digits, sign) for name in ("mean", "low", "high"))
    return f"{mean} [{low}, {high}]" if low else mean


def with_spread(row: Any, digits: int = 2) -> str:
    return " ± ".join(filter(None, [fixed(row["mean"], digits), fixed(row["sd"], digits)]))
