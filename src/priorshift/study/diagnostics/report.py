"""The tables and the figure of the diagnostics."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from priorshift.study.summaries import style
from priorshift.study.summaries.pages import Table
from priorshift.study.summaries.statistics import fixed
from priorshift.study.tidy import Titles

FAULTS = {"undersampled": "Undersampled", "weighted": "Class-weighted", "overconfident": "Overconfident"}
_COVERED, _NOVEL = "Covered", "New class: warning"
_ALARMS = {"No shift: shift test": "shift_test", "No shift: drift test": "drift_test"}


def _rates(runs: pd.DataFrame) -> dict[str, float]:
    shifted, unshifted, novel = (runs[runs["kind"] == kind] for kind in ("shifted", "unshifted", "novel"))
    return {
        _COVERED: shifted["covered"].sum() / shifted["present"].sum(),
        "Width": shifted["width"].sum() / shifted["present"].sum(),
        **{title: unshifted[column].mean() for title, column in _ALARMS.items()},
        "Shift: shift test": shifted["shift_test"].mean(),
        "Shift: warning": shifted["warning"].mean(),
        _NOVEL: novel["warning"].mean(),
    }


def _effects(runs: pd.DataFrame) -> list[str]:
    def means(kind: str, *keys: str) -> pd.DataFrame:
        return runs[runs["kind"] == kind].groupby(["method", *keys])[["accuracy", "cross_entropy"]].mean()

    batches, transfer = means("batch", "size"), means("transfer")["accuracy"]
    before, after = batches.loc["baseline"], batches.loc["auto"]
    cells = [
        fixed(100 * (after / before - 1)["cross_entropy"].max(), 2, "+"),
        fixed(100 * (after - before)["accuracy"].min(), 2, "+"),
    ]
    for losses in (means(fault)["cross_entropy"] for fault in FAULTS):
        cells.append(fixed(losses["auto"] / losses["platt"], 3) if len(losses) else "")
    return cells + [fixed(100 * transfer.get(method, np.nan), 1) for method in ("ccp", "auto", "true")]


def _by_dataset(runs: pd.DataFrame, titles: Titles) -> dict[str, pd.DataFrame]:
    return {title: runs[runs["dataset"] == name] for name, title in titles["dataset"].items()}


def tables(runs: pd.DataFrame, titles: Titles) -> list[Table]:
    parts = _by_dataset(runs, titles) | {"All": runs}
    rates = pd.DataFrame({title: _rates(part) for title, part in parts.items()}).T
    rows = [[title, *(fixed(100 * rate, 1) for rate in row)] for title, row in rates.iterrows()]
    first = (
        f"The recipe's 95% intervals under label shift, and how often its tests fire at 5%, in percent. Each data set "
        f"has {runs['repeat'].nunique()} source samples, every second one skewed, and fresh targets for each."
    )
    second = (
        "What auto does. With no shift, at its worst batch size from 1 to 1,000 rows: the change in log loss in "
        "percent, and in accuracy in points. For three faulty models: its log loss over Platt scaling's. For transfer "
        "from 4 labelled rows a class: balanced accuracy beside Eq. 5 and the known source mix."
    )
    header = ["Data set", "Log loss", "Accuracy", *FAULTS.values(), "Eq. 5", "auto", "Known"]
    return [
        Table("diagnostics-tests", first, ["Data set", *rates.columns], rows),
        Table("diagnostics-effects", second, header, [[title, *_effects(part)] for title, part in parts.items()]),
    ]


def figure(runs: pd.DataFrame, titles: Titles) -> Figure:
    parts = _by_dataset(runs, titles)
    panels = {_COVERED: ("Intervals cover", 95), **{title: (title, 5) for title in _ALARMS}, _NOVEL: (_NOVEL, 80)}
    drawing, grid = style.panels(1, len(panels), height=0.8 + 0.18 * len(parts))
    for i, (source, label) in enumerate({"natural": "The data set's own mix", "skewed": "A skewed mix"}.items()):
        chosen = [part[part["source"] == source] for part in parts.values()]
        rates = pd.DataFrame([_rates(part) if len(part) else {} for part in chosen], columns=list(panels))
        for axes, name in zip(grid[0], panels, strict=True):
            y = np.arange(len(parts)) + 0.24 * i - 0.12
            axes.plot(100 * rates[name], y, style.marker(i), color=style.colour(i), label=label)
    for axes, (title, goal) in zip(grid[0], panels.values(), strict=True):
        axes.axvline(goal, color=style.GREY, linestyle=":", label="Goal")
        axes.set_yticks(range(len(parts)), list(parts) if axes is grid[0, 0] else [""] * len(parts), parse_math=False)
        axes.set(title=title, xlabel="Percent", ylim=(len(parts) - 0.5, -0.5))
    style.legend_below(drawing)
    return drawing
