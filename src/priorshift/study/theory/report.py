"""Slopes of log risk on log size, and their figure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from priorshift.core.arrays import Array
from priorshift.study.summaries import style
from priorshift.study.theory.experiments import FLOOR_N_P
from priorshift.study.theory.families import FAMILIES
from priorshift.study.tidy import SCENARIOS

_SCENARIO_LINES = [(style.BLUE, "o-"), (style.ORANGE, "s-"), (style.GREEN, "^-")]
_CASES = {
    "true": ("True posterior", style.BLUE, "o-"),
    "absent": ("A class absent", style.RED, "v-"),
    "floor": (f"Fitted, $n_p$ = {FLOOR_N_P}", style.PURPLE, "s-"),
}


def _resamples(repeats: int) -> Array:
    return np.random.default_rng(0).integers(repeats, size=(2000, repeats))


def _resampled_mean(risks: pd.Series) -> tuple[float, float, float]:
    """Risks are skewed, so Student's interval can reach below zero, which a log axis cannot show."""
    low, high = np.quantile(risks.to_numpy()[_resamples(len(risks))].mean(axis=1), [0.025, 0.975])
    return float(risks.mean()), float(low), float(high)


def slope(runs: pd.DataFrame) -> tuple[float, float, float]:
    """The least-squares slope of the log mean risk, and its 95% interval from resampling the repeats."""
    risks = runs.pivot(index="repeat", columns="size", values="risk")
    means = np.vstack([risks.mean(), risks.to_numpy()[_resamples(len(risks))].mean(axis=1)])
    slopes = np.polyfit(np.log(risks.columns.to_numpy(float)), np.log(means.T), 1)[0]
    low, high = np.quantile(slopes[1:], [0.025, 0.975])
    return float(slopes[0]), float(low), float(high)


def rates(runs: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The bound's slope for ``n_q`` and ``n_s`` is -1, up to its logarithm."""
    reported = runs[runs["case"].isin(["fitted", "true"])]
    for (sweep, name, scenario), cell in reported.groupby(["sweep", "family", "scenario"], sort=False):
        family, slopes = FAMILIES[name], np.round(slope(cell), 3).tolist()
        yield (
            {"scenario": scenario, "sweep": sweep, "family": name, "d": family.d, "alpha": family.alpha}
            | {"beta": family.beta, "repeats": cell["repeat"].nunique()}
            | dict(zip(("slope", "slope_low", "slope_high"), slopes, strict=True))
            | {"theory_slope": round(family.theory_slope, 3) if sweep == "n_p" else -1.0}
        )


def _curve(axes: Axes, runs: pd.DataFrame, label: str, colour: str, line: str) -> None:
    style.band(axes, runs.groupby("size")["risk"], line, colour, f"{label}: {slope(runs)[0]:.2f}", _resampled_mean)


def _bound(axes: Axes, runs: pd.DataFrame, exponent: float, sweep: str) -> None:
    """The theorem gives a slope and no constant, so its line starts at the first measured point."""
    means = runs.groupby("size")["risk"].mean()
    sizes = means.index.to_numpy()
    axes.plot(sizes, means.iloc[0] * (sizes / sizes[0]) ** exponent, "k--", label=f"Bound: {exponent:.2f}")
    axes.set(xscale="log", yscale="log", xlabel=f"${sweep}$")
    axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
    axes.set_xticks([], minor=True)


def figure(runs: pd.DataFrame) -> Figure:
    drawing, grid = style.panels(3, 3, height=2.1)
    *by_family, n_q, n_s, truncation, place = grid.ravel()
    for axes, (name, family) in zip(by_family, FAMILIES.items(), strict=True):
        cell = runs[(runs["family"] == name) & (runs["sweep"] == "n_p")]
        for (scenario, title), look in zip(SCENARIOS.items(), _SCENARIO_LINES, strict=True):
            _curve(axes, cell[cell["scenario"] == scenario], title, *look)
        _bound(axes, cell, family.theory_slope, "n_p")
        axes.set_title(f"d = {family.d}, α = {family.alpha:g}, β {'≥ 1' if family.beta >= 1 else f'= {family.beta:g}'}")
    for axes, sweep, title in ((n_q, "n_q", "Domain adaptation"), (n_s, "n_s", "Transfer")):
        for case, cell in runs[runs["sweep"] == sweep].groupby("case", sort=False):
            _curve(axes, cell, *_CASES[case])
        _bound(axes, runs[(runs["sweep"] == sweep) & (runs["case"] == "true")], -1, sweep)
        axes.set_title(title)
    for case, colour in (("tuned", style.BLUE), ("overfitted", style.RED)):
        cell = runs[runs["case"] == case]
        style.band(truncation, cell.groupby("size")["risk"], "o-", colour, case.title(), _resampled_mean)
        rare = cell.groupby("size")["risk_where_rare"].mean()
        rest = cell.groupby("size")["risk"].mean() - rare
        for part, line, where in ((rare, "o-", "a class below 1%"), (rest, "s--", "other rows")):
            place.plot(part - part.iloc[0], line, color=colour, label=f"{case.title()}, {where}")
    truncation.set(xscale="log", yscale="log", xlabel="Truncation $t$", title="Truncation")
    place.set(xscale="log", xlabel="Truncation $t$", ylabel="Change in risk (nats)", title="Where truncation acts")
    for axes in grid.ravel():
        axes.legend(fontsize=6, loc="center left" if axes is truncation else "lower left")
        axes.yaxis.set_minor_formatter(NullFormatter())
    for axes in (*by_family, n_q, n_s):
        low, high = axes.get_ylim()
        axes.set_ylim(min(low * (low / high) ** 0.3, high / 11), high)  # room for the legend, and for a labelled tick
    for axes in grid[:, 0]:
        axes.set_ylabel("Excess risk (nats)")
    return drawing
