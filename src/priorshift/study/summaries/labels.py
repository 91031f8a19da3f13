"""What a few labels a group are worth, to our model and to its rivals."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from priorshift.study.summaries import style
from priorshift.study.summaries.pages import Table
from priorshift.study.summaries.statistics import fixed
from priorshift.study.tidy import Titles

METHODS = {
    "auto": "auto",
    "counting": "Counting",
    "ppi": "PPI++",
    "recalibration": "Recalibration",
    "pooled_recalibration": "Recalibration, all groups",
    "baseline": "No correction",
    "best": "Best bias, from all labels",
}
MEASURES = {
    "gain": "Gain in accuracy",
    "share_error": "Error of a share",
    "share_covered": "Covered",
    "share_width": "Width",
    "accuracy_error": "Error of accuracy",
    "accuracy_covered": "Accuracy covered",
    "accuracy_width": "Accuracy's width",
}
_USUAL = 20  # labels a group


def _means(runs: pd.DataFrame) -> pd.DataFrame:
    """In points, by data set, number of labels and method."""
    return 100 * runs.groupby(["dataset", "labels", "method"])[list(MEASURES)].mean()


def _rows(heading: str, means: pd.DataFrame) -> list[list[str]]:
    methods = [method for method in METHODS if method in means.index]
    cells = means.loc[methods].map(lambda value: fixed(value, 1)).to_numpy().tolist()
    return [["" if i else heading, METHODS[method], *cells[i]] for i, method in enumerate(methods)]


def tables(runs: pd.DataFrame, titles: Titles) -> list[Table]:
    means, header = _means(runs), ["Method", *MEASURES.values()]
    overall, sizes = means.groupby(["labels", "method"]).mean(), sorted(runs["labels"].unique())
    usual = min(sizes, key=lambda size: abs(size - _USUAL))
    draws = len(runs.groupby(["repeat", "draw"]))
    caption = (
        f"Means over the data sets, each over its groups and {draws} draws of the labels, in points. A group reveals "
        "at most half of its labels, and the gain is measured on its other rows. Covered and width describe 95% "
        "intervals. Counting estimates the accuracy of the uncorrected model, and auto that of its correction."
    )
    by_size = [row for size in sizes for row in _rows(str(size), overall.loc[size])]
    by_set = [row for name, title in titles["dataset"].items() for row in _rows(title, means.loc[name, usual])]
    return [
        Table("labels", caption, ["Labels a group", *header], by_size, names=2),
        Table("labels-by-set", f"Each data set, with {usual} labels a group.", ["Data set", *header], by_set, names=2),
    ]


def figure(runs: pd.DataFrame) -> Figure:
    overall = _means(runs).groupby(["method", "labels"]).mean()
    sizes = sorted(runs["labels"].unique())
    drawing, grid = style.panels(2, 3, height=1.9, sharex=True)
    titles = MEASURES | {"share_covered": "Shares covered", "share_width": "Width of a share's interval"}
    for axes, name in zip(grid.ravel(), list(MEASURES)[:6], strict=True):
        for i, method in enumerate(method for method in METHODS if method in overall.index):
            line = overall.loc[method, name].reindex(sizes)
            look = {"color": style.colour(i), "marker": style.marker(i)}
            if method in ("baseline", "best"):
                look = {"color": style.GREY, "linestyle": ":" if method == "baseline" else "--"}
            if line.notna().any():
                axes.plot(np.arange(len(sizes)), line, label=METHODS[method], **look)
        if name.endswith("covered"):
            axes.axhline(95, color=style.GREY, linewidth=0.6)
        axes.set(title=titles[name], xlabel="Labels a group", xticks=range(len(sizes)), xticklabels=sizes)
        axes.tick_params(labelbottom=True)
    drawing.supylabel("Points", fontsize="medium")
    style.legend_below(drawing)
    return drawing
