"""How often intervals cover and tests fire, and what a correction does to small batches and to faulty models."""

import pandas as pd
from matplotlib.figure import Figure
from pandas import DataFrame

from priorshift.study.summaries.pages import Page, Table
from priorshift.study.summaries.plots import dots, with_lines
from priorshift.study.summaries.results import BASELINE, Results
from priorshift.study.summaries.statistics import summarise
from priorshift.study.summaries.tables import overview

_RATES = {
    "shifted": ["covered", "width", "shift_test", "warning"],
    "unshifted": ["shift_test", "drift_test"],
    "novel": ["warning"],
}
_GOALS = {"covered": 95, "shift_test": 5, "drift_test": 5, "warning": 80}  # the last with a new class
_ABOUT = "A repeat is a new source sample with fresh targets. Every second one has a skewed mix."


def _scores(results: Results, trial: str, *metrics: str) -> DataFrame:
    scores = results.scores(metrics, "trial", "batch_size", "population")
    return scores[scores["trial"].fillna("uniform") == trial]


def _rates(results: Results) -> DataFrame:
    return results.first(pd.concat(_scores(results, trial, *metrics) for trial, metrics in _RATES.items()), "model")


def _by_dataset(results: Results, scores: DataFrame, caption: str, *columns: str) -> Table:
    """It ends with the mean over data sets."""
    with_mean = pd.concat([scores, scores.assign(dataset="All data sets")])
    return overview(results, with_mean, caption, "dataset", "repeat", *columns, rows=["method", "batch_size"])


def diagnostics_page(results: Results) -> Page:
    batches = results.differences(results.first(_scores(results, "batch", *results.shown), "model"), BASELINE)
    uniform = results.first(_scores(results, "uniform", "balanced_accuracy", *results.shown), "model")
    deployed = _scores(results, "deployed", *results.shown)
    tables = [
        _by_dataset(
            results,
            _rates(results),
            "The first model's 95% intervals, and how often its tests fire at 5%.",
            "trial",
            *results.varying("shift"),
        ),
        _by_dataset(
            results, batches.query("method != 'true'"), "Its change with no shift, when each batch is corrected alone."
        ),
        _by_dataset(
            results, uniform, "The same model on a balanced target, by the source's mix.", "scenario", "population"
        ),
        _by_dataset(
            results, deployed, "Each model as deployed: known only by labelled rows that have the target's mix."
        ),
    ]
    return Page(tables, [_ABOUT, *results.notes])


def diagnostics_figure(results: Results) -> Figure:
    rates = results.first(_rates(results), "method", "calibration", "shift", *results.swept)
    rates = rates.query("trial != 'shifted' or metric == 'covered'")
    summary = summarise(rates, "repeat", "trial", "metric", "dataset", "population").drop(columns="low")
    figure = dots(results, summary, ["trial", "metric"], "dataset", ["population"], "", across=4)
    return with_lines(figure, summary.drop_duplicates(["trial", "metric"])["metric"].map(_GOALS))
