"""The figures that any study can have, for its first metric: its sweeps, and its paired differences."""

from collections.abc import Iterator
from itertools import repeat

import pandas as pd
from matplotlib.figure import Figure
from pandas import DataFrame

from priorshift.study.summaries.plots import curves, dots, with_lines
from priorshift.study.summaries.results import SAMPLES, Results
from priorshift.study.summaries.statistics import summarise

_BINS = 5  # of the targets, by their distance from the source's mix


def _sweeps(results: Results) -> Iterator[DataFrame]:
    """Scores, each with its ``x``. All methods that differ only in a swept parameter make one curve."""
    for sweep, along in (SAMPLES | {"shift": "Strength of shift"}).items():
        scores = results.scores(results.shown[:1], sweep, sweep=sweep)
        yield scores.assign(x=scores[sweep], along=along)
    scores = results.scores(results.shown[:1], "strength", "n_p")
    if "target" in scores:
        shifted = scores.query("scenario == 'domain_adaptation'").sort_values("strength")
        bins = shifted.groupby("dataset")["strength"].rank(method="min", pct=True).round(9) * _BINS // 1.000001
        x = 100 * shifted.groupby(["dataset", bins])["strength"].transform("mean")
        yield shifted.assign(x=x, along="Total variation from the source (points)")
    for key in results.varying(*results.swept):
        yield scores.assign(x=scores[key], along=key)
    for (family, key), values in results.parameters:
        yield scores.assign(x=scores["method"].map(values), method=family, along=f"{key} of {family}")


def sweeps_figure(results: Results) -> Figure:
    """Without any sweep, it has the table's scores at their size."""
    scores = pd.concat(_sweeps(results)).dropna(subset="x")
    scores = (
        scores if len(scores) else results.scores(results.shown[:1], "n_p").eval("x = n_p").assign(along=SAMPLES["n_p"])
    )
    by, lines = ["dataset", *results.varying("calibration", "scenario")], [*results.varying("model"), "method"]
    summary = summarise(scores, "repeat", *by, *lines, "along", "x")
    figure = curves(
        results,
        summary,
        by,
        lines,
        results.title("metric", results.shown[0]),
        "y" * bool(summary["mean"].max() > 10 * summary["mean"].min() > 0),
    )
    if lines == ["method"] and scores["method"].nunique() == 2:  # there is room to show each repeat of the method
        for axes, (_, own) in zip(figure.axes, results.parts(scores, [*by, "along"]), strict=True):
            repeats = own.query("method != 'baseline'").infer_objects().pivot_table("value", "x", "repeat")
            axes.plot(repeats, color="C0", linewidth=0.35, alpha=0.45)
    return figure


def differences_figure(results: Results) -> Figure:
    differences = results.differences(results.scores(results.shown[:1]), results.against or results.first_method)
    by = ["dataset", *results.varying("calibration"), *results.conditions]
    summary = summarise(differences, "repeat", *by, "model", "method")
    xlabel = results.label(differences.iloc[0], ["metric", "against"])
    return with_lines(dots(results, summary, by, "method", ["model"], xlabel), repeat(0))
