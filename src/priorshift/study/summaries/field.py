"""Real groups as targets: what correcting did, whether its shares could be trusted, and what a few labels are worth."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pandas import DataFrame

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import curves
from priorshift.study.summaries.results import BASELINE, Results
from priorshift.study.summaries.statistics import summarise
from priorshift.study.summaries.tables import overview

_OF_LABELS = ("mae", "covered", "width", "accuracy_error", "accuracy_covered", "accuracy_width")
_UNLABELLED = ("cross_entropy", "prior_error", "warning")  # which the first page has
_USUAL = 20  # labels a group
_REVEALED = (
    "A group reveals at most half of its labels, and accuracy is measured on its other rows. Counting estimates the "
    "accuracy of the uncorrected model, and auto that of its correction."
)


def _with_gain(results: Results, *metrics: str) -> DataFrame:
    scores = results.scores(["accuracy", *metrics], "known", "training_groups")
    return pd.concat([scores, results.differences(scores.query("metric == 'accuracy'"), BASELINE)])


def field_page(results: Results) -> Page:
    scores = _with_gain(results, *results.shown).query("known == 0 and not (training_groups and method == 'baseline')")
    caption = "Means over groups and repeats, with a 95% interval over groups."
    return Page(
        [overview(results, scores, caption, "dataset", "group", rows=["method", "training_groups"])], results.notes
    )


def labels_page(results: Results) -> Page:
    others = [name for name in results.shown if name not in _UNLABELLED]
    scores = _with_gain(results, *_OF_LABELS, *others).query("not training_groups")
    usual = min(scores["known"].unique(), key=lambda size: abs(size - _USUAL))
    results.titles["known"] = {size: str(size) for size in scores["known"].unique()}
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
    return Page(tables, [_REVEALED, *results.notes])


def labels_figure(results: Results) -> Figure:
    scores = _with_gain(results, *_OF_LABELS[:5]).query(
        "not training_groups and (metric != 'accuracy' or against != '')"
    )
    scores = results.first(scores, "model", "calibration", *results.swept).sort_values("known", kind="stable")
    summary = summarise(scores.assign(x=scores["known"].astype(str)), "dataset", "metric", "against", "method", "x")
    summary = summary.assign(along="Labels a group").drop(columns="low")
    return curves(results, summary, ["metric", "against"], ["method"], "", across=3)


def field_figure(results: Results) -> Figure:
    """The class whose share varies most, in the first repeat, by the first model and estimator."""
    classes = results.read("classes").query("method != 'baseline'").sort_values(["target", "training_groups"])
    classes = results.first(classes, "repeat", "model", "calibration", "method", *results.swept)
    classes = classes.drop_duplicates(["dataset", "group", "class"], keep="last")
    spread = (
        classes.groupby(["dataset", "class"], as_index=False)["true_share"]
        .std()
        .round(9)
        .sort_values(["true_share", "class"])
    )
    shares = classes.merge(spread.drop_duplicates("dataset", keep="last")[["dataset", "class"]]).eval("mean = share")
    truth = shares.eval("mean = true_share").assign(method="True share", training_groups=False, low=np.nan, high=np.nan)
    both = pd.concat([shares, truth]).eval("x = group").assign(along="")
    both["class"] = "class " + both["class"]
    figure = curves(results, both, ["dataset", "class"], ["method", "training_groups"], "Share of the class", across=2)
    for axes in figure.axes:
        axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
        axes.tick_params("x", rotation=30)
    return figure
