"""Ranks, their critical difference, and Wilcoxon's tests with Holm's correction (Demšar, 2006).

A table of ``scores`` has a row for each independent unit and a column for each method, and lower is better.
"""

import numpy as np
import pandas as pd
from scipy.stats import studentized_range, wilcoxon

LEVEL = 0.05
_DIGITS = 12  # beyond which two methods that compute the same thing differ by rounding alone


def average_ranks(scores: pd.DataFrame) -> pd.Series:
    """Among the methods that have every score."""
    return scores.dropna(axis=1).round(_DIGITS).rank(axis=1).mean()


def critical_difference(methods: int, units: int) -> float:
    """Nemenyi's: two average ranks that are further apart differ at ``LEVEL``."""
    return float(studentized_range.ppf(1 - LEVEL, methods, np.inf) * (methods * (methods + 1) / (12 * units)) ** 0.5)


def units_needed(comparisons: int) -> int:
    """With n units the least p-value is 2 / 2ⁿ, and Holm multiplies it by the number of comparisons."""
    return int(np.log2(2 * max(comparisons, 1) / LEVEL)) + 1


def holm(pvalues: pd.Series) -> pd.Series:
    ordered = pvalues.sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(pvalues.index)


def tests(scores: pd.DataFrame, against: str) -> pd.DataFrame:
    """For each other method the adjusted two-sided ``pvalue``, and whether its signed ranks are ``better``."""
    scores = scores.dropna(axis=1)
    others = scores.drop(columns=against) if against in scores else scores[[]]
    gaps = {name: (own - scores[against]).round(_DIGITS) for name, own in others.items()}
    pvalues = {name: wilcoxon(own[own != 0]).pvalue if (own != 0).sum() > 1 else 1.0 for name, own in gaps.items()}
    better = {
        name: np.sign(own) @ own[own != 0].abs().rank().reindex(own.index).fillna(0) < 0 for name, own in gaps.items()
    }
    return pd.DataFrame({"pvalue": holm(pd.Series(pvalues, dtype=float)), "better": pd.Series(better, dtype=bool)})
