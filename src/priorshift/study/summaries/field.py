"""Real groups as targets: what correcting did, and whether the shares and warnings could be trusted."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorshift.study.summaries import style
from priorshift.study.summaries.pages import Table
from priorshift.study.summaries.statistics import fixed, interval, with_interval
from priorshift.study.tidy import Titles

WITH, WITHOUT = "with_groups", "without_groups"
_NAMES = ["Data set", "Correction", "Accuracy", "Change [95%]", "Log loss"]
_PERCENTS = {"prior_error": 1, "covered": 0, "width": 1, "warning": 0}  # and their decimals


def _lines(rows: pd.DataFrame, titles: Titles) -> list[tuple[str, pd.DataFrame]]:
    """The title and the rows of each correction that ran."""
    lines = [(WITHOUT, "baseline", "None")]
    for method, title in list(titles["method"].items())[1:]:
        lines += [(WITH, method, f"{title}, trained with groups"), (WITHOUT, method, title)]
    found = dict(list(rows.groupby(["scenario", "method"])))
    return [(title, found[*key]) for *key, title in [*lines, (WITHOUT, "true", "True shares")] if (*key,) in found]


def tables(runs: pd.DataFrame, titles: Titles) -> list[Table]:
    rows = []
    for (dataset, model), block in runs.groupby(["dataset", "model"], sort=False):
        heading = titles["dataset"][dataset] + (f", {titles['model'][model]}" if len(titles["model"]) > 1 else "")
        before = block[block["method"] == "baseline"].groupby("group")["accuracy"].mean()
        for position, (title, line) in enumerate(_lines(block, titles)):
            change = with_interval(*interval(100 * (line.groupby("group")["accuracy"].mean() - before)))
            accuracy, loss = fixed(100 * line["accuracy"].mean(), 1), fixed(line["cross_entropy"].mean(), 3)
            others = [fixed(100 * line[name].astype(float).mean(), digits) for name, digits in _PERCENTS.items()]
            rows.append(["" if position else heading, title, accuracy, change if position else "", loss, *others])
    caption = (
        f"Means over groups and {runs['repeat'].nunique()} repeats, in percent except for log loss. The change in "
        "accuracy has its interval over groups. Share error is the total variation from the group's true shares; "
        "with no correction the shares are the mean probabilities. Covered and width describe the 95% intervals."
    )
    return [Table("field", caption, [*_NAMES, "Share error", "Covered", "Width", "Warned"], rows, names=2)]


def _over_groups(axes: Axes, shares: pd.DataFrame) -> None:
    """For the class whose true share varies most."""
    name = shares.groupby("class")["true"].std().round(9).iloc[::-1].idxmax()
    line = shares[shares["class"] == name].sort_values("position")
    x, few = np.arange(len(line)), len(line) <= 20
    low, high = 100 * line["low"], 100 * line["high"]
    if few:
        axes.vlines(x, low, high, color=style.BLUE, alpha=0.3, linewidth=4, label="95% interval")
        names = [style.shortened(group) for group in line["group"]]
        axes.set_xticks(x, names, parse_math=False, rotation=90 if (max(map(len, names)) + 1) * len(x) > 75 else 0)
    else:
        axes.fill_between(x, low, high, color=style.BLUE, alpha=0.2, linewidth=0)
    axes.plot(x, 100 * line["true"], "s" if few else "-", color="black", linewidth=0.6, label="True share")
    axes.plot(x, 100 * line["share"], "o" if few else "-", color=style.BLUE, linewidth=0.6, label="Estimated share")
    axes.set(xlabel="Group" if few else "Group, in order", ylim=(0, None))
    axes.set_title(f"Class {style.shortened(name)}", parse_math=False)


def figure(classes: pd.DataFrame, titles: Titles) -> Figure:
    """From the first repeat, in which each group is a target once, and the first model and estimator."""
    title, first = _lines(classes[classes["repeat"] == 0], titles)[:2][-1]
    drawing, grid = style.panels(len(titles["dataset"]), 2, height=1.6, width_ratios=[3, 1])
    drawing.set_figwidth(style.WIDTH)
    for (left, right), (dataset, heading) in zip(grid, titles["dataset"].items(), strict=True):
        shares = first[first["dataset"] == dataset]
        _over_groups(left, shares)
        left.set_ylabel(f"{style.heading(heading)}\nShare (%)", parse_math=False)
        right.plot([0, 100], [0, 100], color=style.GREY, linewidth=0.6)
        right.scatter(100 * shares["true"], 100 * shares["share"], s=5, color=style.BLUE, alpha=0.6, linewidths=0)
        right.set(title="All classes", xlabel="True (%)", ylabel="Estimated (%)")
    drawing.suptitle(f"Correction: {title}", parse_math=False)
    style.legend_below(drawing)
    return drawing
