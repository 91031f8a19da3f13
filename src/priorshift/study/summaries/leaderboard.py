"""Ranks, and Wilcoxon's tests with Holm's correction (Demšar, 2006), within a calibration.

The models of one data set share its rows, so across data sets they count as one unit, through their mean.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pandas import DataFrame
from scipy.stats import studentized_range, wilcoxon

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import dots
from priorshift.study.summaries.results import Results
from priorshift.study.summaries.statistics import fixed
from priorshift.study.summaries.tables import cells, metric_tables

LEVEL = 0.05
_DIGITS = 10  # beyond which two methods that compute the same thing differ by rounding alone


def ranked(losses: DataFrame, against: str) -> DataFrame:
    """From a row for each independent unit and a column for each method. One that lacks a unit is left out.

    A method has its ``average_rank``, its adjusted two-sided ``pvalue``, and whether its signed ranks are ``better``.
    """
    losses = losses.dropna(axis=1).round(_DIGITS)
    gaps = losses.sub(losses.get(against, np.nan), axis=0).round(_DIGITS).drop(columns=against, errors="ignore")
    pvalues = pd.Series(
        {name: wilcoxon(gap[gap != 0]).pvalue if (gap != 0).sum() > 1 else 1.0 for name, gap in gaps.items()},
        dtype=float,
    )
    holm = (pvalues.sort_values() * np.arange(len(pvalues), 0, -1)).cummax().clip(upper=1)
    better = (np.sign(gaps) * gaps[gaps != 0].abs().rank()).sum() < 0
    columns = {"average_rank": losses.rank(axis=1).mean(), "pvalue": holm, "better": better}
    return DataFrame(columns).rename_axis("method")


def _against(results: Results) -> str:
    return {**results.first_method, **results.against}["method"]


def _ranks(results: Results, scores: DataFrame, unit: str, *by: str) -> DataFrame:
    losses = scores.assign(value=scores["metric"].map(results.signs) * scores["value"])
    groups = losses.groupby(list(by), sort=False, dropna=False)
    return groups.apply(lambda rows: ranked(rows.pivot_table("value", unit, "method"), _against(results))).reset_index()


def _how_tested(results: Results) -> str:
    """With n units the least p-value is 2 / 2ⁿ, and Holm multiplies it by the number of comparisons."""
    needed = int(np.log2(2 * max(results.runs["method"].nunique() - 1, 1) / LEVEL)) + 1
    return (
        f"↑ is better and ↓ worse than {results.title('method', _against(results))} at {LEVEL:.0%} by Wilcoxon's "
        "signed-rank test with Holm's correction, over repeats or for a rank over data sets. "
        f"It takes {needed} of them to reach that level."
    )


def leaderboard_page(results: Results) -> Page:
    """The shift ``all`` is the mean over the shifts. The CSV file has the metrics as runs.csv does, not scaled."""
    columns = list(dict.fromkeys(["scenario", "shift", *results.conditions]))
    scores = results.scores(results.shown, "shift")
    shared = ["metric", "calibration", *columns]
    scores = pd.concat([scores, scores.dropna(subset="shift").assign(shift="all")])
    across = _ranks(results, scores, "dataset", *shared)
    within = _ranks(results, scores, "repeat", *shared, "dataset", "model").drop(columns="average_rank")
    summary = cells(results, scores, [*shared, "dataset", "model"]).merge(within, "left")

    numbers = summary.drop(columns=["cell", "best", "against"])
    numbers = numbers.merge(across, "left", [*shared, "method"], suffixes=("", "_across"))
    for name in ("mean", "sd", "low", "high"):
        numbers[name] /= numbers["metric"].map(results.scales)

    if results.varying("dataset"):
        ranks = across.assign(dataset="Average rank", against="", cell=across["average_rank"].map(fixed))
        summary = pd.concat([summary, ranks], ignore_index=True)
    summary["cell"] += summary["better"].map({True: " ↑", False: " ↓"}).where(summary["pvalue"] < LEVEL, "")
    if not results.varying("shift"):
        summary = summary.query("shift != 'all'")
    return Page(
        metric_tables(results, summary, results.blocks, columns), [_how_tested(results), *results.notes], numbers
    )


def ranks_figure(results: Results) -> Figure:
    """Over repeats, for the first metric. A bar is as long as Nemenyi's critical difference."""
    scores = results.scores(results.shown[:1])
    by = ["dataset", *results.varying("model", "scenario")]
    ranks = _ranks(results, scores, "repeat", *by, "calibration").rename(columns={"average_rank": "mean"})
    k = max(ranks["method"].nunique(), 2)
    n = scores["repeat"].nunique()
    half = studentized_range.ppf(1 - LEVEL, k, np.inf) * (k * (k + 1) / (12 * n)) ** 0.5 / 2
    bars = ranks.assign(low=ranks["mean"] - half, high=ranks["mean"] + half)
    return dots(results, bars, by, "method", ["calibration"], "Average rank", across=len(bars.drop_duplicates(by)))
