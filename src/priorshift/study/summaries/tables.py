"""From scores to a table, and the pages that any study can have: its means, its paired differences, and its rivals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas import DataFrame

from priorshift.study.summaries.pages import Bold, Page, Table
from priorshift.study.summaries.results import BASELINE, ORACLES, Results
from priorshift.study.summaries.statistics import fixed, grouped, paired, summarise, with_interval, with_spread

Columns = Sequence[str]
_HEADINGS = {"dataset": "Data set", "origin": "Data set", "subset": "Data sets", "known": "Labels a group"}
_ROWS = ("method", "against")
_MEANS = "Mean ± standard deviation over {}s, with the best of a block in bold."
_DIFFERENCES = "Differences are paired, with their 95% intervals over {}s."


def table(
    results: Results,
    summary: DataFrame,
    caption: str,
    blocks: Columns,
    columns: Columns,
    rows: Columns = _ROWS,
) -> Table:
    """Lay out the summary's ``cell`` by the values of its other columns. A cell that it lacks stays empty."""
    summary = summary.reset_index(drop=True)
    if columns[1:] and set(summary.get("scenario", [])) == {"domain_adaptation"}:  # which then goes without saying
        columns = [name for name in columns if name != "scenario"]
    texts = {i: Bold(row["cell"]) if row.get("best") is True else row["cell"] for i, row in summary.iterrows()}
    parts = {label or "Mean": set(part.index) for label, part in results.parts(summary, columns)}
    lines = [[*(_HEADINGS.get(keys[0], keys[0].title()) for keys in (blocks, rows)), *parts]]
    for heading, block in results.parts(summary, blocks):
        for label, line in results.parts(block, rows):
            filled = [next((texts[i] for i in line.index if i in column), "") for column in parts.values()]
            lines.append([heading, label, *filled])
            heading = ""
    return Table(caption, lines, summary.drop(columns=["cell", "best"], errors="ignore"))


def cells(results: Results, scores: DataFrame, within: Columns, unit: str = "", rows: Columns = ()) -> DataFrame:
    """A ``cell`` for each metric, method and difference, with three figures of a usual value.

    The ``best`` methods are those that print alike. Those that differ only in the ``rows`` compete too.
    """
    summary = summarise(scores, unit or results.unit, "metric", *within, *rows, "method", "against")
    if summary.empty:
        return summary.assign(cell="", best=False)
    medians = results.runs.filter(results.scales).astype(float).abs().median()
    usual = summary["metric"].map(medians * pd.Series(results.scales))
    digits = (2 - np.floor(np.log10(usual.where(usual > 0, 1)))).clip(2, 5).astype(int)
    losses = summary["metric"].map(results.signs) * np.array(list(map(fixed, summary["mean"], digits)), float)
    losses = losses.mask((summary["against"] != "") | summary["method"].isin(ORACLES))
    summary["best"] = losses == grouped(summary.assign(value=losses), "metric", *within).transform("min")
    summary["cell"] = [
        with_interval(row, digits[i], "+") if row["against"] else with_spread(row, digits[i])
        for i, row in summary.iterrows()
    ]
    return summary


def metric_tables(
    results: Results, summary: DataFrame, blocks: Columns, columns: Columns, rows: Columns = _ROWS
) -> list[Table]:
    notes = [_DIFFERENCES if is_difference else _MEANS for is_difference in summary["against"].astype(bool).unique()]
    about = " ".join(notes).replace("{}", results.unit)
    return [
        table(results, part, f"{title}. {about}", blocks, columns, rows)
        for title, part in results.parts(summary, ["metric"])
    ]


def overview(
    results: Results, scores: DataFrame, caption: str, block: str, unit: str, *columns: str, rows: Columns = ("method",)
) -> Table:
    """Plain means, with the metrics side by side."""
    blocks = [
        block,
        *(name for name in results.varying("model", "calibration", *results.swept) if scores[name].nunique() > 1),
    ]
    summary = cells(results, scores, [*blocks, *columns, *rows], unit).drop(columns="best")
    summary = summary.replace({"cell": " ±.*"}, "", regex=True)
    return table(results, summary, caption, blocks, [*columns, "metric", "against"], rows)


def scores_page(results: Results, scores: DataFrame) -> Page:
    """A table for each metric, with a column for each scenario, shift and swept value."""
    summary = cells(results, scores, results.blocks + results.conditions)
    return Page(metric_tables(results, summary, results.blocks, results.conditions), results.notes)


def means_page(results: Results) -> Page:
    return scores_page(results, results.scores(results.shown))


def differences_page(results: Results) -> Page:
    return scores_page(results, results.differences(results.scores(results.shown), results.against))


def spelt_out(key: str) -> str:
    return key.replace("_", " ").capitalize()


def rival_scores(results: Results) -> DataFrame:
    """Without a method that changes nothing for a model, such as Eq. 3 for one that was trained for equal shares."""
    scores = results.scores(results.shown)
    changing = paired(scores, BASELINE).query("abs(value) > 1e-9")[["model", "calibration", "method"]].drop_duplicates()
    return pd.concat([scores.query("method == 'baseline'"), scores.merge(changing)])


def rivals_page(results: Results) -> Page:
    """All models, methods and calibrations compete in one block. The first metric's paired differences follow."""
    scores = rival_scores(results)
    columns = results.varying(*results.conditions) or ["scenario"]
    rows = [*results.varying("model"), "method", *results.varying("calibration")]
    for key in results.swept.keys() & columns:
        results.titles[key] = {value: f"{spelt_out(key)} {value:g}" for value in sorted(scores[key].dropna().unique())}
    means = cells(results, scores, ["dataset", *columns], rows=rows)
    gaps = results.differences(scores[scores["metric"] == results.shown[0]], results.against or BASELINE)
    gaps = cells(results, gaps, ["dataset", *columns], rows=rows)
    tables = metric_tables(results, means, ["dataset"], columns, rows)
    for title, part in results.parts(gaps, ["metric", "against"]):
        tables.append(table(results, part, f"{title}. {_DIFFERENCES.format(results.unit)}", ["dataset"], columns, rows))
    return Page(tables, results.notes)
