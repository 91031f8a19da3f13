"""Every method on the same targets: means, ranks and tests. Methods are compared within a model and a calibration."""

import pandas as pd
from pandas import DataFrame

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import Plots
from priorshift.study.summaries.ranks import LEVEL, critical_difference, ranked, units_needed
from priorshift.study.summaries.results import Results
from priorshift.study.summaries.statistics import fixed, grouped
from priorshift.study.summaries.tables import cells, metric_tables

_BINS = 5  # of the targets, by their distance from the source's mix


def _ranked(results: Results, scores: DataFrame, unit: str, *by: str) -> DataFrame:
    losses = grouped(
        scores.assign(value=scores["metric"].map(results.signs) * scores["value"]), *by, "method", unit
    ).mean()
    against = {**results.first_method, **results.against}["method"]
    return (
        losses.groupby(list(by), sort=False, dropna=False)
        .apply(ranked, unit, against, include_groups=False)
        .reset_index()
    )


def _marked(summary: DataFrame) -> DataFrame:
    marks = summary["better"].map({True: " ↑", False: " ↓"}).where(summary["pvalue"] < LEVEL, "")
    return summary.assign(
        cell=pd.Series(
            [type(cell)(cell + mark) for cell, mark in zip(summary["cell"], marks, strict=True)], summary.index, object
        )
    )


def leaderboard_page(results: Results) -> Page:
    """The shift ``all`` is the mean over the shifts."""
    scores, columns = (
        results.scores(results.shown, "shift"),
        list(dict.fromkeys(["scenario", "shift", *results.conditions])),
    )
    scores = pd.concat([scores, scores.dropna(subset="shift").assign(shift="all")])
    shared = ["metric", "calibration", *columns]
    across = _ranked(results, scores, "dataset", *shared)
    within = _ranked(results, scores, "repeat", *shared, "dataset", "model").drop(columns="average_rank")
    summary = cells(results, scores, [*shared, "dataset", "model"]).merge(within, "left")
    numbers = summary.merge(across, "left", [*shared, "method"], suffixes=("", "_across")).drop(
        columns=["cell", "against"]
    )
    for name in ("mean", "sd", "low", "high"):
        numbers[name] /= numbers["metric"].map(results.scales)
    if results.varying("dataset"):
        summary = pd.concat(
            [summary, across.assign(dataset="Average rank", against="", cell=across["average_rank"].map(fixed))]
        )
    summary = _marked(summary if results.varying("shift") else summary.query("shift != 'all'"))
    note = (
        f"↑ is better and ↓ worse than {results.label({**results.first_method, **results.against}, ['method'])} at {LEVEL:.0%} by Wilcoxon's "
        "signed-rank test with Holm's correction, over repeats or for a rank over data sets. It takes "
        f"{units_needed(scores['method'].nunique() - 1)} of them to reach that level."
    )
    return Page(
        metric_tables(results, summary, results.blocks, columns[scores["shift"].notna().all() :]),
        [note, *results.notes()],
        numbers,
    )


def leaderboard_figure(results: Results) -> Plots:
    """For the first metric: ranks, and curves along the shift and along each swept setting or parameter."""
    plots = Plots(results)
    for rows in plots.by(results.scores(results.shown[:1], "strength"), *results.blocks):
        for title, own in results.parts(rows, ["scenario"]):
            ranks = _ranked(results, own, "repeat", "metric").rename(columns={"average_rank": "mean"})
            half = critical_difference(len(ranks), own["repeat"].nunique()) / 2
            axes = plots.panel(title, "Average rank; bars that do not overlap differ at 5%")
            plots.dots(axes, ranks.assign(low=ranks["mean"] - half, high=ranks["mean"] + half), "method", "method")
            axes.set_xlim(0.5, len(ranks) + 0.5)
        shifted = rows.query("scenario == 'domain_adaptation'")
        bins = shifted["strength"].rank(method="min", pct=True).mul(_BINS).floordiv(1).clip(upper=_BINS - 1)
        plots.along(
            shifted.assign(x=100 * shifted["strength"].groupby(bins).transform("mean")),
            "x",
            "Total variation from the source (points)",
            "method",
        )
        plots.along_swept(rows, "method")
    return plots
