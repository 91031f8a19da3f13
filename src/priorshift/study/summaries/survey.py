"""Rivals on the poster's splits: each difference on a few data sets, or ratios of errors over many."""

import numpy as np
import pandas as pd
from pandas import DataFrame

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import Plots, logarithmic
from priorshift.study.summaries.results import BASELINE, Results
from priorshift.study.summaries.statistics import grouped, paired, summarise
from priorshift.study.summaries.tables import differences, ratios, table

_PAPER = {"model": "klr", "method": "ccp"}
_FLOOR = 0.1  # a mean error below this percentage counts as this, so that a ratio stays finite
_ABOUT = "A cell has the geometric mean over data sets, its 95% interval, and the sets won and lost. Below 1 is better."


def comparison_figure(results: Results) -> Plots:
    """The first metric's difference from `against` under the full shift, and the first model's gain by strength."""
    plots, scores = (
        Plots(results),
        results.first(results.scores(results.shown[:1], "shift"), "calibration", *results.swept),
    )
    for rows in plots.by(scores, "dataset"):
        weaker = pd.to_numeric(rows["shift"], "coerce") < 1
        for title, own in results.parts(differences(results, rows[~weaker], results.against or _PAPER), ["scenario"]):
            axes = plots.panel(title, results.label(own.iloc[0], ["metric", "against"]))
            plots.dots(axes, summarise(own, "repeat", "method", "model"), "method", "model")
        shifted = results.first(rows[rows["scenario"].isin(rows["scenario"][weaker])], "model")
        plots.along(differences(results, shifted, BASELINE), "shift", "Strength of shift", "model", "method")
    return plots


def _errors(results: Results) -> DataFrame:
    accuracy = grouped(results.scores(["accuracy"]), *results.blocks, "model", "method", *results.conditions).mean()
    return accuracy.assign(value=(100 - accuracy["value"]).clip(lower=_FLOOR))


def survey_page(results: Results) -> Page:
    errors, columns, paper = _errors(results), results.conditions, results.against or _PAPER
    rows = ["model", *results.varying("calibration"), "method"]
    trees = errors.query("model in ('extra_trees', 'boosting')").assign(model="trees")
    with_trees = pd.concat([errors.query("model == 'recipe'"), grouped(trees, *errors.columns.drop("value")).min()])
    questions = {
        "Does correcting help? Errors over those of the same model uncorrected.": (errors, BASELINE),
        f"Which model? Errors over those of {results.label(paper, paper)}.": (errors, paper),
        "The recipe's errors over those of each data set's better tree model.": (with_trees, {"model": "trees"}),
    }
    found = {
        caption: ratios(results, *pair, *rows, *columns).assign(table=caption) for caption, pair in questions.items()
    }
    return Page(
        [table(results, own, caption, ["subset"], columns, rows) for caption, own in found.items()],
        [_ABOUT, *results.notes()],
    )


def survey_figure(results: Results) -> Plots:
    """The first method's errors over Baseline's, and the last one's over the paper's."""
    plots, errors = Plots(results), results.first(_errors(results), "calibration", *results.conditions[1:])
    for method, reference in ((results.first_method["method"], BASELINE), (errors["method"].iloc[-1], _PAPER)):
        plots.row()
        logs = paired(errors.assign(value=np.log(errors["value"])), reference)
        for title, own in results.parts(logs[logs["method"] == method], ["scenario"]):
            axes = plots.panel(
                title, f"Errors with {results.title('method', method)} over {results.label(reference, reference)}"
            )
            plots.dots(axes, own.assign(mean=np.exp(own["value"]), low=np.nan, high=np.nan), "dataset", "model")
            axes.axvline(1, color="grey", linewidth=0.7)
            logarithmic(axes, "x")
    return plots
