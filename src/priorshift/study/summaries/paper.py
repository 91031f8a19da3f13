"""The poster's study: its accuracy table and the figures of its classes."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from pandas import DataFrame

from priorshift._utils.errors import shortened
from priorshift.study.designs._sizes import is_thin
from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.plots import panels
from priorshift.study.summaries.results import BASELINE, ORACLES, SCENARIOS, Results
from priorshift.study.summaries.statistics import with_spread
from priorshift.study.summaries.tables import cells, metric_tables, scores_page

_REPORTED = "reported, on other splits"
_SHORT = 0.02  # of a share, by which a sample may miss it unremarked


def _classes(results: Results) -> DataFrame:
    return results.first(results.main_case(results.read("classes")), "model")


def _caveats(results: Results) -> Iterator[str]:
    """Whether a balanced test set is too small, and how often a class ran out of rows."""
    for title, rows in results.parts(_classes(results), ["dataset", "scenario"]):
        test = rows.drop_duplicates("class")["test"]
        if not rows["unlabelled"].any() and is_thin(test.sum(), len(test)):
            yield f"{title}: there are only {test.sum()} balanced test rows, too few to mean anything."
        short = (
            (rows["requested_share"] - rows["reached_share"] > _SHORT).groupby([rows["repeat"], rows["target"]]).any()
        )
        if short.any():
            what = f"a class ran out of rows, and fell over {100 * _SHORT:g} points short of its share"
            yield f"{title}: in {short.sum()} of {len(short)} shifted samples {what}."


def _by_scenario(results: Results, summary: DataFrame) -> DataFrame:
    """A row for each data set, origin and method or difference, with each scenario's figures side by side."""
    keys = ["dataset", "origin", "method"]
    figures = ["mean", "sd", "low", "high"]
    others = ["model", "metric", *results.varying("calibration"), *results.conditions[1:]]
    rows = pd.concat(part for _, part in results.parts(summary, ["dataset", "origin", *others, "method", "against"]))
    rows["method"] += rows["against"].str.lower().str.replace("over ", "_over_")
    rows = rows.replace({"method": "ccp_over_baseline"}, "gain").round(4)
    wide = rows[keys + others].drop_duplicates()
    for scenario in SCENARIOS:
        of_scenario = rows.loc[rows["scenario"] == scenario, keys + others + figures]
        wide = wide.merge(of_scenario.rename(columns={name: f"{scenario}_{name}" for name in figures}), "left")
    return wide[[*wide.columns.drop(others), *others]]


def accuracy_page(results: Results) -> Page:
    """Under each method stand its paired differences. The poster's figures follow where they fit the columns."""
    scores = results.scores(results.shown)
    blocks = ["origin", *results.blocks]
    columns = results.conditions
    measured = pd.concat([scores, results.differences(scores, {})]).assign(origin="measured")
    summary = cells(results, measured, [*blocks, "model", *columns])
    ours = summary[["dataset", "scenario", "metric"]].drop_duplicates()
    poster = results.read("poster").assign(metric="accuracy").merge(ours)
    if columns == ["scenario"] and len(poster):
        poster = poster.assign(cell=poster.apply(with_spread, axis=1), origin=_REPORTED, model="klr", against="")
        summary = pd.concat([summary, poster])
    results.titles["origin"] = {"measured": "", _REPORTED: f"Poster ({_REPORTED})"}
    tables = metric_tables(results, summary, blocks, columns)
    for row in (row for table in tables for row in table.rows if row[1] == "CCP over Baseline"):
        row[1] = "Gain"
    return Page(
        tables, ["Gain is CCP over Baseline.", *results.notes, *_caveats(results)], _by_scenario(results, summary)
    )


def ceiling_page(results: Results) -> Page:
    results.titles["method"] |= ORACLES
    scores = results.scores(["accuracy", "cross_entropy"])
    return scores_page(results, pd.concat([scores, results.differences(scores, BASELINE)]))


def class_mixes_figure(results: Results) -> Figure:
    """The class shares of each part, for the first repeat and its first target."""
    first = results.first(_classes(results), "repeat", "target")
    names = ["source", "test", "unlabelled", "auxiliary"]
    figure, parts = panels(results, first.sort_values(names, ascending=False), ["dataset", "scenario"])
    for axes, rows in parts:
        shares = (100 * rows[names] / rows[names].sum()).add_suffix(" rows")
        if len(rows) > 26:
            shares.reset_index(drop=True).plot(ax=axes, legend=False, xlabel="Class, by rank")
        else:
            shares.set_axis(rows["class"].map(shortened)).plot.bar(
                ax=axes, legend=False, xlabel="Class", width=0.9, fontsize=5
            )
    figure.supylabel("Share (%)")
    return figure


def weights_figure(results: Results) -> Figure:
    """Estimated against true weights: a point for each class, target and repeat. Eq. 3 estimates nothing."""
    estimated = _classes(results).query("scenario != 'long_tailed'")
    figure, parts = panels(results, estimated if len(estimated) else _classes(results), ["dataset", "scenario"], 2)
    for axes, rows in parts:
        axes.plot(rows["true_weight"], rows["true_weight"], color="grey", linewidth=0.6)
        alpha = min(12 / len(rows) ** 0.5, 0.7)
        axes.scatter(rows["true_weight"], rows["estimated_weight"], 6, alpha=alpha, linewidths=0, rasterized=True)
        for axis, set_scale in ((axes.xaxis, axes.set_xscale), (axes.yaxis, axes.set_yscale)):
            set_scale("symlog", linthresh=0.1, linscale=0.5)  # absent classes have weight 0
            axis.set_major_formatter("{x:g}")
        axes.set(xlabel="True weight", ylabel="Estimated weight")
    return figure
