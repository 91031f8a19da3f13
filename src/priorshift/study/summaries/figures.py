"""The figures that any study can have, for its first metric: its sweeps, and its paired differences."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pandas import DataFrame

from priorshift.study.summaries.plots import curves, dots, with_lines
from priorshift.study.summaries.results import SAMPLES, Results
from priorshift.study.summaries.statistics import paired, summarise
from priorshift.study.summaries.tables import rival_scores, spelt_out

_BINS = 5  # of the targets, by their distance from the source's mix


def _along(scores: DataFrame, column: str, label: str) -> DataFrame:
    """The column becomes ``x``, so that it no longer tells panels apart."""
    return scores.assign(x=scores[column], along=label, **{column: np.nan})


def _sweeps(results: Results) -> Iterator[DataFrame]:
    """Bags of all shifts are taken together. All methods that differ only in a swept parameter make one curve."""
    for sweep, label in (SAMPLES | {"shift": "Strength of shift"}).items():
        yield _along(results.scores(results.shown[:1], sweep, sweep=sweep), sweep, label)
    scores = results.scores(results.shown[:1], "strength")
    if "target" in scores:
        scores["shift"] = np.nan
        shifted = scores.query("scenario == 'domain_adaptation'").sort_values("strength")
        bins = np.ceil(_BINS * shifted.groupby("dataset")["strength"].rank(method="min", pct=True))
        x = 100 * shifted.groupby(["dataset", bins])["strength"].transform("mean")
        yield shifted.assign(x=x, along="Total variation from the source (points)")
    for key in results.varying(*results.swept):
        yield _along(scores, key, key)
    for (family, key), values in results.parameters:
        yield scores.assign(x=scores["method"].map(values), method=family, along=f"{key} of {family}")


def sweeps_figure(results: Results) -> Figure:
    """Without any sweep, it has the table's scores at their size."""
    scores = pd.concat(_sweeps(results)).dropna(subset="x")
    if scores.empty:
        scores = _along(results.scores(results.shown[:1], "n_p"), "n_p", SAMPLES["n_p"])
    by = ["dataset", *results.varying("calibration", *results.conditions)]
    lines = [*results.varying("model"), "method"]
    summary = summarise(scores, "repeat", *by, *lines, "along", "x")
    spans_decades = summary["mean"].max() > 10 * summary["mean"].min() > 0
    figure = curves(
        results, summary, by, lines, results.title("metric", results.shown[0]), "y" if spans_decades else ""
    )
    if lines == ["method"] and scores["method"].nunique() == 2:  # there is room to show each repeat of the method
        for axes, (_, rows) in zip(figure.axes, results.parts(scores, [*by, "along"]), strict=True):
            repeats = rows.query("method != 'baseline'").infer_objects().pivot_table("value", "x", "repeat")
            axes.plot(repeats, color="C0", linewidth=0.35, alpha=0.45)
    return figure


def rivals_figure(results: Results) -> Figure:
    """A panel for each metric, against the first swept setting."""
    key = [*results.varying(*results.swept), "scenario"][0]
    lines = [*results.varying("model"), "method"]
    by = ["dataset", *(name for name in results.varying("calibration", *results.conditions) if name != key), "metric"]
    scores = _along(rival_scores(results), key, spelt_out(key))
    log = "x" if key in results.swept and scores["x"].min() > 0 else ""
    return curves(results, summarise(scores, "repeat", *by, *lines, "along", "x"), by, lines, "", log)


def differences_figure(results: Results) -> Figure:
    reference = results.against or results.first_method
    by = ["dataset", *results.varying("calibration"), *results.conditions]
    summary = summarise(paired(results.scores(results.shown[:1]), reference), "repeat", *by, "model", "method")
    xlabel = f"{results.title('metric', results.shown[0])} over {results.label(reference, reference)}"
    return with_lines(dots(results, summary, by, "method", ["model"], xlabel), repeat(0))
