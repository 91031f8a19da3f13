"""How often intervals cover and tests fire, and what a correction does to small batches and to faulty models."""

import pandas as pd
from matplotlib.figure import Figure
from pandas import DataFrame

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import dots
from priorshift.study.summaries.results import BASELINE, Results
from priorshift.study.summaries.statistics import summarise
from priorshift.study.summaries.tables import overview

_RATES = {
    "shifted": ["covered", "width", "shift_test", "warning"],
    "unshifted": ["shift_test", "drift_test"],
    "novel": ["warning"],
}
_ABOUT = "A repeat is a new source sample with fresh targets. Every second one has a skewed mix."


def _scores(results: Results, trial: str, *metrics: str) -> DataFrame:
    scores = results.scores(metrics, "trial", "batch_size", "population")
    return scores[scores["trial"].fillna("uniform") == trial]


def _rates(results: Results) -> DataFrame:
    return results.first(pd.concat(_scores(results, trial, *metrics) for trial, metrics in _RATES.items()), "model")


def diagnostics_page(results: Results) -> Page:
    """Each table ends with the mean over data sets."""
    batches = results.first(_scores(results, "batch", *results.shown), "model")
    uniform = results.first(_scores(results, "uniform", "balanced_accuracy", *results.shown), "model")
    contents = {
        "The first model's 95% intervals, and how often its tests fire at 5%: under label shift, with none, and with a novel class.": (
            _rates(results),
            "trial",
        ),
        "Its change with no shift, when each batch of rows is corrected alone.": (
            results.differences(batches, BASELINE),
            "batch_size",
        ),
        "The same model on a balanced target, after a skewed source.": (uniform, "scenario"),
        "Each model as deployed: known only by labelled rows that have the target's mix.": (
            _scores(results, "deployed", *results.shown),
            "trial",
        ),
    }
    tables = [
        overview(results, pd.concat([rows, rows.assign(dataset="All")]), caption, "dataset", "repeat", column)
        for caption, (rows, column) in contents.items()
    ]
    return Page(tables, [_ABOUT, *results.notes])


def diagnostics_figure(results: Results) -> Figure:
    rates = results.first(_rates(results), "method", "calibration", *results.swept).query(
        "trial != 'shifted' or metric == 'covered'"
    )
    summary = summarise(rates, "repeat", "trial", "metric", "dataset", "population")
    return dots(
        results, summary.eval("low = mean\nhigh = mean"), ["trial", "metric"], "dataset", ["population"], "", across=4
    )
