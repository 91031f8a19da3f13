"""Ranks, their critical difference, and Wilcoxon's tests with Holm's correction (Demšar, 2006)."""

import numpy as np
import pandas as pd
from scipy.stats import studentized_range, wilcoxon

LEVEL = 0.05
_DIGITS = 10  # beyond which two methods that compute the same thing differ by rounding alone


def units_needed(comparisons: int) -> int:
    """With n units the least p-value is 2 / 2ⁿ, and Holm multiplies it by the number of comparisons."""
    return int(np.log2(2 * max(comparisons, 1) / LEVEL)) + 1


def critical_difference(methods: int, units: int) -> float:
    """Nemenyi's: two average ranks that are further apart differ at ``LEVEL``."""
    spread = (methods * (methods + 1) / (12 * units)) ** 0.5
    return studentized_range.ppf(1 - LEVEL, methods, np.inf) * spread if methods > 1 else 0


def ranked(losses: pd.DataFrame, unit: str, against: str) -> pd.DataFrame:
    """For each method that has a ``value`` on every unit: its ``average_rank``, its two-sided adjusted ``pvalue``
    against one of them, and whether its signed ranks are ``better``.
    """
    table = losses.pivot_table("value", unit, "method", sort=False).dropna(axis=1).round(_DIGITS)
    gaps = table.drop(columns=against).sub(table[against], axis=0).round(_DIGITS) if against in table else table[[]]
    pvalues = pd.Series(
        {name: wilcoxon(own[own != 0]).pvalue if (own != 0).sum() > 1 else 1.0 for name, own in gaps.items()},
        dtype=float,
    )
    holm = (pvalues.sort_values() * np.arange(len(pvalues), 0, -1)).cummax().clip(upper=1)
    better = (np.sign(gaps) * gaps[gaps != 0].abs().rank()).sum() < 0
    return pd.DataFrame({"average_rank": table.rank(axis=1).mean(), "pvalue": holm, "better": better}).rename_axis(
        "method"
    )
