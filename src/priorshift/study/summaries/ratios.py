"""Ratios of errors over many data sets: the survey's, and our class shares' beside a published table."""

from collections.abc import Mapping
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pandas import DataFrame

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import dots, with_lines
from priorshift.study.summaries.results import BASELINE, Results
from priorshift.study.summaries.statistics import fixed, grouped, paired, summarise, with_interval
from priorshift.study.summaries.tables import means_page, table

_PAIR = ["model", "method"]
_FLOOR = 0.1  # a mean error rate below this percentage counts as this, so that a ratio stays finite
# A factor between a published error and our run of its method that shows the data or the protocol to differ.
_OFF = 1.75
_ABOUT = (
    "A ratio is the geometric mean over data sets, with its 95% interval and the sets won and lost. Below 1 is better."
)
_PUBLISHED = (
    "Mean absolute error of the class shares, in points, and its ratio to the best published. Published figures are "
    'from "Stabilizing EM-Based Quantification under Label Shift" (pglez82/emq-stabilization on GitHub), on another '
    "split of the same data; the best is of its eight variants of EM. Of several scenarios, calibrations or values "
    "of a setting this is the first, and the table `mae` has all."
)


def _logs(errors: DataFrame, reference: Mapping[str, str]) -> DataFrame:
    return paired(errors.assign(value=np.log(errors["value"])), reference)


def _ratios(logs: DataFrame, *by: str) -> DataFrame:
    found = summarise(logs, "dataset", *by).drop(columns="sd")
    found[["mean", "low", "high"]] = np.exp(found[["mean", "low", "high"]])
    found["score"] = grouped(logs, *by).agg(lambda values: f"{(values < 0).sum()}–{(values > 0).sum()}")["value"]
    return found.assign(cell=[f"{with_interval(row)} {row.score}" for _, row in found.iterrows()])


def _in_subsets(results: Results, logs: DataFrame, **others: Any) -> DataFrame:
    """The rows, and again for each ``subset`` of the data sets that is not all of them."""
    names = set(logs["dataset"])
    subsets = {
        "Tuned on": results.tuned,
        "Not tuned on": names - set(results.tuned),
        "Without repeated rows": names - set(results.repeating),
    }
    logs = logs.query("method != 'baseline'")
    parts = {"All": logs} | {
        title: logs[logs["dataset"].isin(members)]
        for title, members in (subsets | others).items()
        if names - set(members)
    }
    return pd.concat(part.assign(subset=f"{title} ({part['dataset'].nunique()})") for title, part in parts.items())


def _error_rates(results: Results) -> DataFrame:
    accuracy = grouped(results.scores(["accuracy"]), *results.blocks, *_PAIR, *results.conditions).mean()
    return accuracy.assign(value=(100 - accuracy["value"]).clip(lower=_FLOOR))


def survey_page(results: Results) -> Page:
    errors = _error_rates(results)
    paper = results.against or {"model": "klr", "method": "ccp"}
    trees = errors.query("model in ('extra_trees', 'boosting')").assign(model="trees")
    trees = grouped(trees, *errors.columns.drop("value")).min()
    with_trees = pd.concat([errors.query("model == 'recipe'"), trees])
    corrected = _logs(errors, BASELINE).assign(subset="All")
    over_paper = _in_subsets(results, _logs(errors, paper))
    over_trees = _in_subsets(results, _logs(with_trees, {"model": "trees"}))
    questions = {
        "Does correcting help? Errors over those of the same model uncorrected.": corrected,
        f"Which model? Errors over those of {results.label(paper, paper)}.": over_paper,
        "The recipe's errors over those of each data set's better tree model.": over_trees,
    }
    rows = [*_PAIR, *results.varying("calibration")]
    columns = results.conditions
    tables = []
    for caption, logs in questions.items():
        ratios = _ratios(logs, "subset", *rows, *columns).assign(table=caption)
        tables.append(table(results, ratios, caption, ["subset"], columns, rows))
    return Page(tables, [_ABOUT, *results.notes])


def survey_figure(results: Results) -> Figure:
    by = ["method", *results.varying("calibration"), *results.conditions]
    ratios = _ratios(_logs(_error_rates(results), BASELINE), "dataset", "model", *by)
    return with_lines(
        dots(results, ratios, by, "dataset", ["model"], "Errors over Baseline's", "x", across=3), repeat(1)
    )


def _share_errors(results: Results) -> DataFrame:
    """Ours in the first scenario's main case, and the published ones."""
    ours = grouped(results.main_case(results.first(results.scores(["mae"]), "scenario")), "dataset", *_PAIR).mean()
    published = results.read("published").rename(columns={"best_of_8": "best"})
    published = published.melt("dataset", ["em", "best"], "method").merge(ours["dataset"].drop_duplicates())
    results.titles["method"] |= {"em": "EM", "best": "best"}
    return pd.concat([ours, published.assign(model="Published").eval("value = 100 * value")])


def mae_page(results: Results) -> Page:
    by = ["dataset", *_PAIR, *results.varying("calibration", *results.conditions)]
    means = grouped(results.scores(["mae"]), *by).mean()
    return means_page(results)._replace(numbers=means.eval("mae = value / 100").drop(columns="value"))


def quantification_page(results: Results) -> Page:
    """Their method is a linear model with EM, which we run too."""
    errors = _share_errors(results).query("method != 'baseline'")
    rerun = _logs(errors.query("method == 'em'"), {"model": "Published"})
    rerun = rerun.query(f"model == 'linear' and abs(value) < {np.log(_OFF)}")
    logs = _in_subsets(
        results,
        _logs(errors, {"model": "Published", "method": "best"}),
        **{f"Where our run of theirs is within a factor of {_OFF}": rerun["dataset"]},
    )
    ratios = _ratios(logs, "subset", *_PAIR).rename(columns={"subset": "dataset"}).assign(figure="Ratio")
    both = pd.concat([errors.assign(cell=errors["value"].map(fixed), figure="Error"), ratios])
    return Page([table(results, both, _PUBLISHED, ["figure"], _PAIR, ["dataset"])], [_ABOUT, *results.notes])


def quantification_figure(results: Results) -> Figure:
    errors = _share_errors(results).query("method != 'baseline'")
    errors = summarise(errors, "dataset", "dataset", *_PAIR).assign(metric="mae")
    return dots(results, errors, ["metric"], "dataset", _PAIR, "", "x", across=1)
