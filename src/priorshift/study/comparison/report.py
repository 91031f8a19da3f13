"""The comparison's table and figure. Every difference is paired by repeat."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from priorshift.files.escape import for_markdown
from priorshift.study import style
from priorshift.study.summary import interval, markdown_table, with_interval
from priorshift.study.tidy import SCENARIOS

PAPER, AUTO = "KLR + CCP (paper)", "auto"
_NAMES = {
    ("klr", "baseline"): "KLR, uncorrected",
    ("klr", "ccp"): PAPER,
    ("klr", "em"): "KLR + EM",
    ("klr", "bcts"): "KLR + BCTS + EM",
    ("klr", "bbse"): "KLR + BBSE",
    ("klr", "kdey"): "KLR + KDEy-ML",
    ("klr", "auto"): "KLR + auto weights",
    ("klr", "true"): "KLR + true weights",
    ("logistic", "ccp"): "Linear, corrected",
    ("logistic", "auto"): "Linear, corrected",
    ("svc", "class_weight"): "SVC, class-weighted",
    ("svc", "ccp"): "SVC, corrected",
    ("svc", "auto"): "SVC, corrected",
    ("trees", "ccp"): "Extra trees, corrected",
    ("trees", "auto"): "Extra trees, corrected",
    ("auto", "baseline"): "auto, uncorrected",
    ("auto", "ccp"): AUTO,
    ("auto", "auto"): AUTO,
    ("auto", "true"): "auto + true weights",
}
_ORDER = list(dict.fromkeys(_NAMES.values()))
_MEASURES = {
    "balanced_accuracy": ("Balanced accuracy", 100, ".2f"),
    "cross_entropy": ("Cross-entropy", 1, ".3f"),
    "calibration_error": ("Calibration error", 100, ".1f"),
    "prior_error": ("Prior error", 100, ".1f"),
    "seconds": ("Seconds", 1, ".1f"),
}
_CURVES = {
    PAPER: (style.BLUE, "o-"),
    "KLR + BBSE": (style.ORANGE, "v-"),
    "KLR + KDEy-ML": (style.PURPLE, "^-"),
    "KLR + auto weights": (style.GREEN, "s-"),
    "KLR + true weights": (style.GREY, "--"),
}


def _named(runs: pd.DataFrame) -> pd.DataFrame:
    """The reported rows, with the gain in points over the paper's method and over the same model uncorrected."""
    runs = runs.assign(name=[_NAMES.get(key) for key in zip(runs["model"], runs["method"], strict=True)])
    keys = ["dataset", "scenario", "strength", "repeat"]
    paper = runs[runs["name"] == PAPER].set_index(keys)["accuracy"].rename("paper")
    baseline = runs[runs["method"] == "baseline"].set_index([*keys, "model"])["accuracy"].rename("baseline")
    runs = runs.join(paper, on=keys).join(baseline, on=[*keys, "model"]).dropna(subset="name")
    return runs.assign(
        over_paper=100 * (runs["accuracy"] - runs["paper"]), over_baseline=100 * (runs["accuracy"] - runs["baseline"])
    )


def _headlines(runs: pd.DataFrame, titles: Mapping[str, str]) -> str:
    means = runs[runs["strength"] == 1].groupby(["name", "dataset", "scenario"])[["accuracy", "seconds"]].mean()
    errors = ((1 - means.loc[AUTO, "accuracy"]) / (1 - means.loc[PAPER, "accuracy"])).mean()
    times = (means.loc[AUTO, "seconds"] / means.loc[PAPER, "seconds"]).max()
    lines = [
        f"- auto makes {errors:.3f} times the errors of the paper's method, as the mean ratio over data sets and "
        f"scenarios, and takes at most {times:.1f} times as long."
    ]
    for name in (AUTO, PAPER):
        unshifted = runs[(runs["strength"] == 0) & (runs["name"] == name)].groupby("dataset", sort=False)
        if changes := [f"{titles[d]} {with_interval(*interval(own['over_baseline']))}" for d, own in unshifted]:
            lines.append(f"- With no shift, adapting by {name} changes accuracy by: {'; '.join(changes)}.")
    return "\n".join(lines)


def as_markdown(runs: pd.DataFrame, titles: Mapping[str, str]) -> str:
    runs, rows, titles = _named(runs), [], {name: for_markdown(title) for name, title in titles.items()}
    for dataset, own in runs[runs["strength"] == 1].groupby("dataset", sort=False):
        for scenario, title in SCENARIOS.items():
            by_name = own[own["scenario"] == scenario].groupby("name")
            for position, name in enumerate(name for name in _ORDER if name in by_name.groups):
                cell = by_name.get_group(name)
                others = [
                    "" if np.isnan(mean := cell[key].mean()) else format(scale * mean, spec)
                    for key, (_, scale, spec) in _MEASURES.items()
                ]
                gain = "" if name == PAPER else with_interval(*interval(cell["over_paper"]))
                where = "" if position else f"**{titles[dataset]}, {title.lower()}**"
                rows.append([where, name, f"{100 * cell['accuracy'].mean():.2f}", gain, *others])
    header = ["Problem", "Method", "Accuracy", "Over the paper's [95%]", *(name for name, _, _ in _MEASURES.values())]
    note = (
        f"Means over {runs['repeat'].nunique()} repeats. Cross-entropy is in nats and the other measures in percent. "
        "Prior error is the total variation from the target's shares (for transfer, the source's)."
    )
    return f"{markdown_table(rows, header)}\n{note}\n\n{_headlines(runs, titles)}\n"


def figure(runs: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    runs = _named(runs)
    drawing, grid = style.panels(runs["dataset"].nunique(), 4, height=2.2)
    for row, (dataset, own) in zip(grid, runs.groupby("dataset", sort=False), strict=True):
        for axes, (scenario, title) in zip(row, SCENARIOS.items(), strict=False):
            axes.axvline(0, color=style.BLUE, linewidth=0.7)
            for name, cell in own[(own["scenario"] == scenario) & (own["strength"] == 1)].groupby("name"):
                (mean, low, high), y = interval(cell["over_paper"]), _ORDER.index(name)
                colour = {AUTO: style.RED, PAPER: style.BLUE}.get(name, style.GREY)
                axes.plot([low, high], [y, y], "-", [mean], [y], "o", color=colour)
            axes.set_yticks(range(len(_ORDER)), _ORDER if axes is row[0] else [""] * len(_ORDER))
            axes.set(ylim=(len(_ORDER) - 0.5, -0.5), title=title, xlabel="Points over the paper's")
        for name, (colour, line) in _CURVES.items():
            cell = own[(own["scenario"] == "domain_adaptation") & (own["name"] == name)]
            style.band(row[3], cell.groupby("strength")["over_baseline"], line, color=colour, label=name)
        row[3].set(title="By strength of shift", xlabel="Strength", ylabel="Points over uncorrected")
        row[0].set_ylabel(titles[dataset], parse_math=False, fontweight="bold")
    style.legend_below(drawing, columns=5)
    return drawing
