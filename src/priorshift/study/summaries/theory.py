"""Slopes of log risk on log size, and their figure."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pandas import DataFrame, Series

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import BOUND, curves
from priorshift.study.summaries.results import SAMPLES, Results
from priorshift.study.summaries.statistics import fixed, with_interval
from priorshift.study.summaries.tables import table
from priorshift.study.theory.families import FAMILIES

_TITLES = {
    "case": {"fitted": "", "true": "true posterior", "absent": "a class absent", "floor": "fitted posterior"},
    "family": {
        name: f"d = {family.d}, α = {family.alpha:g}, β {'≥ 1' if family.beta >= 1 else f'= {family.beta:g}'}"
        for name, family in FAMILIES.items()
    },
}


def _resampled(runs: DataFrame) -> DataFrame:
    """The mean risk at each size, then that of resampled repeats. Risks are too skewed for Student's interval."""
    risks = runs.pivot(index="repeat", columns="size", values="risk")
    draws = np.random.default_rng(0).integers(len(risks), size=(2000, len(risks)))
    return DataFrame(np.vstack([risks.mean(), risks.to_numpy()[draws].mean(axis=1)]), columns=risks.columns)


def _interval(values: Series) -> Series:
    return Series([values[0], *values[1:].quantile([0.025, 0.975])], ["mean", "low", "high"])


def slope(runs: DataFrame) -> Series:
    """The least-squares slope of the log mean risk."""
    means = _resampled(runs)
    return _interval(Series(np.polyfit(np.log(means.columns), np.log(means.T), 1)[0]))


def _bound(sweep: str, family: str) -> float:
    """The slope for ``n_q`` and ``n_s`` is -1, up to a logarithm."""
    return FAMILIES[family].theory_slope if sweep == "n_p" else -1.0


def rates_page(results: Results) -> Page:
    results.titles |= _TITLES
    rows = []
    for (sweep, name, scenario), runs in results.runs.query("case in ('fitted', 'true')").groupby(
        ["sweep", "family", "scenario"], sort=False
    ):
        key = {
            "scenario": scenario,
            "sweep": sweep,
            "family": name,
            **asdict(FAMILIES[name]),
            "repeats": runs["repeat"].nunique(),
        }
        found = slope(runs)
        bound = _bound(sweep, name)
        rows.append(key | dict(found) | {"theory_slope": bound, "cell": f"{with_interval(found)}; {fixed(bound)}"})
    rates = DataFrame(rows).round(3).rename(columns={"mean": "slope", "low": "slope_low", "high": "slope_high"})
    caption = "The slope of log risk on log size, its 95% interval; and the bound's slope."
    return Page([table(results, rates, caption, ["sweep"], ["scenario"], ["family"])], [])


def rates_figure(results: Results) -> Figure:
    """The theorem gives a slope and no constant, so its line starts at the first measured point."""
    results.titles |= _TITLES
    rare = (
        results.runs.dropna(subset="risk_where_rare")
        .eval("risk = risk_where_rare")
        .assign(family="Where a class is below 1%")
    )
    groups = pd.concat([results.runs, rare]).groupby(["sweep", "family", "scenario", "case"], sort=False, dropna=False)
    risks = groups.apply(lambda runs: _resampled(runs).apply(_interval).T).reset_index().rename(columns={"size": "x"})
    bounds = (
        risks.query("case in ('fitted', 'true')")
        .drop_duplicates(["sweep", "family", "x"])
        .drop(columns=["scenario", "low", "high"])
    )
    first = bounds.groupby(["sweep", "family"])[["x", "mean"]].transform("first")
    bounds["mean"] = first["mean"] * (bounds["x"] / first["x"]) ** list(map(_bound, bounds["sweep"], bounds["family"]))
    summary = pd.concat([risks, bounds.assign(case=BOUND)])
    summary["along"] = summary["sweep"].map(SAMPLES).fillna("Truncation t")
    results.titles["sweep"] = dict.fromkeys([*SAMPLES, "t"], "")  # in this order; the axis names it
    return curves(results, summary, ["sweep", "family"], ["scenario", "case"], "Excess risk (nats)", "xy", across=3)
