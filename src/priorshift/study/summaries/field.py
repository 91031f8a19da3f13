"""Real groups as targets: what correcting did, whether its shares could be trusted, and what a few labels are worth."""

import pandas as pd
from pandas import DataFrame

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import Plots, against_truth, shortened
from priorshift.study.summaries.results import BASELINE, Results
from priorshift.study.summaries.statistics import summarise
from priorshift.study.summaries.tables import differences, overview

_OF_LABELS = ("mae", "covered", "width", "accuracy_error", "accuracy_covered", "accuracy_width")
_USUAL = 20  # labels a group
_REVEALED = (
    "A group reveals at most half of its labels, and accuracy is measured on its other rows. Counting estimates the "
    "accuracy of the uncorrected model, and auto that of its correction."
)


def _with_gain(results: Results, *metrics: str) -> DataFrame:
    scores = results.scores(["accuracy", *metrics], "known", "training_groups")
    return pd.concat([scores, differences(results, scores.query("metric == 'accuracy'"), BASELINE)])


def field_page(results: Results) -> Page:
    scores = _with_gain(results, *results.shown).query("known == 0 and not (training_groups and method == 'baseline')")
    caption = "Means over groups and repeats, with a 95% interval over groups."
    return Page(
        [overview(results, scores, caption, "dataset", "group", rows=["method", "training_groups"])], [*results.notes()]
    )


def labels_page(results: Results) -> Page:
    scores = _with_gain(results, *_OF_LABELS, *results.shown).query("not training_groups")
    usual = min(scores["known"].unique(), key=lambda size: abs(size - _USUAL))
    tables = [
        overview(results, scores, "Means over data sets, with a 95% interval over them.", "known", "dataset"),
        overview(
            results,
            scores[scores["known"] == usual],
            f"Each data set, with {usual} labels a group.",
            "dataset",
            "group",
        ),
    ]
    return Page(tables, [_REVEALED, *results.notes()])


def labels_figure(results: Results) -> Plots:
    scores = _with_gain(results, *_OF_LABELS).query("not training_groups and (metric != 'accuracy' or against != '')")
    plots, scores = Plots(results), results.first(scores, "model", "calibration", *results.swept)
    for i, (title, own) in enumerate(results.parts(scores, ["metric", "against"])):
        if i == 4:
            plots.row()
        summary = summarise(own, "dataset", "known", "method").sort_values("known").astype({"known": str})
        plots.curves(plots.panel(title, "Labels a group"), summary.eval("low = mean\nhigh = mean"), "known", "method")
    return plots


def field_figure(results: Results) -> Plots:
    """From the first repeat, in which each group is a target once, and the first model and estimator."""
    classes = results.first(
        results.read("classes").query("method != 'baseline'"),
        "repeat",
        "model",
        "calibration",
        "method",
        *results.swept,
    )
    shares = classes.drop_duplicates(["dataset", "group", "class"], keep="last").rename(
        columns={"share": "mean"}
    )  # with groups
    plots = Plots(results)
    for rows in plots.by(shares, "dataset"):
        name = rows.groupby("class")["true_share"].std().round(9).iloc[::-1].idxmax()  # the class that varies most
        line = rows[rows["class"] == name].sort_values("target")
        axes = plots.panel(f"Class {shortened(name)}", "Group", "Share")
        plots.curves(axes, line, "target", "method", "training_groups")
        axes.plot(line["target"], line["true_share"], ".-", color="black", linewidth=0.6, label="True share")
        if len(line) <= 20:
            axes.set_xticks(line["target"], map(shortened, line["group"]), rotation=90)
        against_truth(plots.panel("All classes", "True share"), rows["true_share"], rows["mean"])
    return plots
