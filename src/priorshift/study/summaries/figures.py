"""The study's three figures."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from priorshift.core.arrays import Array
from priorshift.study.summaries import style
from priorshift.study.tidy import SCENARIOS, SIZE_SWEEPS, Titles, scenarios_of

_PANELS = [*SIZE_SWEEPS, *((scenario, "shift") for scenario in SCENARIOS)]
_AXES = {
    "n_p": "Source rows $n_p$",
    "n_q": "Unlabelled rows $n_q$",
    "n_s": "Auxiliary rows $n_s$",
    "shift": "Strength of shift",
}
_MOST_PANELS = 5  # side by side


def _lines(titles: Titles) -> Iterator[tuple[str, str, str, str, str]]:
    """The model, method, label, colour and line of each curve. With several models, colour tells them apart."""
    several = len(titles["model"]) > 1
    for i, (model, model_title) in enumerate(titles["model"].items()):
        for j, (method, title) in enumerate(titles["method"].items()):
            colour = style.colour(i) if several else style.colour(j - 1) if j else style.GREY
            label = title if list(titles["model"]) == ["klr"] else f"{model_title}, {title}"
            line = style.marker(j - 1) + ("-" if j == 1 or not several else ":") if j else "s--"
            yield model, method, label, colour, line


def _apart(values: Array) -> Array:
    """Both ends, and the value nearest their middle if there is room for its label."""
    gaps = np.abs(values - (values[0] + values[-1]) / 2)
    middle = [gaps.argmin()] if gaps.min() < 0.15 * np.ptp(values) else []
    return np.unique(values[[0, -1, *middle]])


def sample_size(runs: pd.DataFrame, titles: Titles) -> Figure:
    """Accuracy along each sweep that was run, or at the table's sizes if none was."""
    if (runs["sweep"] == "table").all():
        runs = runs.assign(sweep="n_p")
    panels = [
        (scenario, sweep)
        for scenario, sweep in _PANELS
        if ((runs["scenario"] == scenario) & (runs["sweep"] == sweep)).any()
    ]
    strips = [panels]
    if len(panels) > _MOST_PANELS:  # the shift's go below
        strips = [[panel for panel in panels if (panel[1] == "shift") == below] for below in (False, True)]
    several = runs["repeat"].nunique() > 1
    figure, grid = style.panels(runs["dataset"].nunique() * len(strips), max(map(len, strips)))
    for row, (dataset, strip) in zip(grid, product(runs["dataset"].unique(), strips), strict=True):
        for axes, (scenario, sweep) in zip(row, strip, strict=False):
            cell = runs[(runs["dataset"] == dataset) & (runs["scenario"] == scenario) & (runs["sweep"] == sweep)]
            for model, method, label, colour, line in _lines(titles):
                if len(rows := cell[(cell["model"] == model) & (cell["method"] == method)]):
                    style.band(axes, (100 * rows["accuracy"]).groupby(rows[sweep]), line, colour, label)
                    if several and method != "baseline":
                        each = 100 * rows.pivot(index=sweep, columns="repeat", values="accuracy")
                        axes.plot(each, color=colour, linewidth=0.35, alpha=0.45, zorder=1.5)
            axes.set_ylim(max(axes.get_ylim()[0], 0), min(axes.get_ylim()[1], 100.2))
            axes.set(xlabel=_AXES[sweep], xticks=_apart(np.unique(cell[sweep])), title=SCENARIOS[scenario])
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        for axes in row[len(strip) :]:
            axes.set_axis_off()
        row[0].set_ylabel(f"{style.heading(titles['dataset'][dataset])}\nAccuracy (%)", parse_math=False)
    repeats = runs.loc[runs["sweep"] != "table", "repeat"].nunique()
    if repeats > 1:
        label = f"95% interval of the mean of {repeats} repeats"
        grid[-1, 0].fill_between([], [], color=style.GREY, alpha=0.2, label=label)
        grid[-1, 0].plot([], [], color=style.BLUE, linewidth=0.35, label="One repeat")
    style.legend_below(figure)
    return figure


def class_mixes(classes: pd.DataFrame, titles: Titles) -> Figure:
    """The class shares of each part, for the first repeat and its first target."""
    first = classes[(classes["repeat"] == 0) & (classes["target"] == 0)]
    parts = {"source": style.GREY, "test": style.BLUE, "unlabelled": style.ORANGE, "auxiliary": style.GREEN}
    figure, grid = style.panels(first["dataset"].nunique(), len(scenarios := scenarios_of(classes)))
    for row, (dataset, rows) in zip(grid, first.groupby("dataset", sort=False), strict=True):
        for axes, (scenario, title) in zip(row, scenarios.items(), strict=True):
            cell = rows[rows["scenario"] == scenario].sort_values(["source", "test"], ascending=False)
            present, x = [part for part in parts if cell[part].any()], np.arange(len(cell))
            named = len(cell) <= 26
            for i, part in enumerate(present):
                shares = 100 * cell[part] / cell[part].sum()
                look = {"color": parts[part], "label": f"{part.title()} rows"}
                if named:
                    axes.bar(x + (i + 0.5) * 0.8 / len(present) - 0.4, shares, 0.8 / len(present), **look)
                else:
                    axes.plot(x, shares, alpha=0.8, linestyle=":" if i == 2 else "-", **look)
            if named:
                names = [style.shortened(name) for name in cell["class"]]
                upright = 90 if (max(map(len, names)) + 0.5) * len(names) > (40 if len(x) >= 15 else 28) else 0
                axes.set_xticks(x, names, parse_math=False, rotation=upright, fontsize=7 if len(x) < 15 else 5)
            axes.set(title=title, xlabel="Class" if named else "Class, by rank")
            axes.grid(axis="x", visible=False)
        row[0].set_ylabel(f"{style.heading(titles['dataset'][dataset])}\nShare (%)", parse_math=False)
    style.legend_below(figure)
    return figure


def weights(classes: pd.DataFrame, titles: Titles) -> Figure:
    """Estimated against true weights: a point for each class, target and repeat. Eq. 3 estimates nothing."""
    estimated = scenarios_of(classes[classes["scenario"] != "long_tailed"]) or scenarios_of(classes)
    figure, grid = style.panels(classes["dataset"].nunique(), len(estimated), height=2.0)
    for row, (dataset, rows) in zip(grid, classes.groupby("dataset", sort=False), strict=True):
        for axes, (scenario, title) in zip(row, estimated.items(), strict=True):
            points = rows.loc[rows["scenario"] == scenario, ["true_weight", "estimated_weight"]].to_numpy()
            limits = (-0.01 if scenario == "domain_adaptation" else 0.7 * points.min(), 1.4 * points.max())
            axes.plot(limits, limits, color=style.GREY, linewidth=0.6)
            alpha = float(np.clip(12 / len(points) ** 0.5, 0.08, 0.7))
            axes.scatter(*points.T, s=6, color=style.BLUE, alpha=alpha, linewidths=0, rasterized=True)
            for set_scale in (axes.set_xscale, axes.set_yscale):
                set_scale("symlog", linthresh=0.1, linscale=0.5)  # absent classes have weight 0
            axes.set(xlim=limits, ylim=limits, xlabel="True weight", title=title)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter("{x:g}")
        row[0].set_ylabel(f"{style.heading(titles['dataset'][dataset])}\nEstimated weight", parse_math=False)
    return figure
