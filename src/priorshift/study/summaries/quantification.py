"""Our class shares beside a published table, under its protocol."""

import pandas as pd
from pandas import DataFrame

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import Plots, logarithmic
from priorshift.study.summaries.results import Results
from priorshift.study.summaries.statistics import fixed, grouped, summarise
from priorshift.study.summaries.tables import means_page, ratios, table

_PAIR = ["model", "method"]
_OFF = 1.75  # a factor between their figure and our run of it that shows the data or the protocol to differ
_BEST = {"model": "Published", "method": "best"}
_ABOUT = (
    "Mean absolute error of the class shares, in points. The last rows have ours over the best published: the geometric "
    "mean, its 95% interval, and the sets won and lost. Published figures are from "
    '"Stabilizing EM-Based Quantification under Label Shift" (pglez82/emq-stabilization on GitHub), on another split of '
    "the same data; the best is of its eight variants of EM."
)


def _ours(results: Results) -> DataFrame:
    """Under the first calibration, and the first value of whatever else varies."""
    return grouped(results.first(results.scores(["mae"]), "calibration", *results.conditions), "dataset", *_PAIR).mean()


def _errors(results: Results) -> DataFrame:
    ours, published = _ours(results).query("method != 'baseline'"), results.read("published")
    published = published.rename(columns={"best_of_8": "best"}).melt("dataset", ["em", "best"], "method")
    published = published[published["dataset"].isin(ours["dataset"])]
    results.titles["method"] |= {"em": "EM", "best": "best"}
    return pd.concat([ours, published.assign(model="Published", value=100 * published["value"])])


def mae_page(results: Results) -> Page:
    return means_page(results)._replace(numbers=_ours(results).eval("mae = value / 100").drop(columns="value"))


def quantification_page(results: Results) -> Page:
    """Their method is a linear model with EM, which we run too."""
    errors = _errors(results)
    em = (
        errors.query("method == 'em'").pivot_table("value", "dataset", "model").reindex(columns=["linear", "Published"])
    )
    agreeing = {
        f"Where our run of theirs is within a factor of {_OFF}": em.index[
            em.eval("linear / Published").between(1 / _OFF, _OFF)
        ]
    }
    overall = ratios(results, errors, _BEST, *_PAIR, **agreeing).rename(columns={"subset": "dataset"})
    both = pd.concat([errors.assign(cell=errors["value"].map(fixed), figure="Error"), overall.assign(figure="Ratio")])
    return Page([table(results, both, _ABOUT, ["figure"], _PAIR, ["dataset"])], [*results.notes()])


def quantification_figure(results: Results) -> Plots:
    plots = Plots(results)
    axes = plots.panel("", results.title("metric", "mae"))
    plots.dots(axes, summarise(_errors(results), "dataset", "dataset", *_PAIR), "dataset", *_PAIR)
    logarithmic(axes, "x")
    return plots
