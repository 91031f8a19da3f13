"""From scores to a table, and the two pages that any study can have: its means, and its paired differences."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from pandas import DataFrame

from priorshift.study.summaries.pages import Bold, Page, Table
from priorshift.study.summaries.results import BASELINE, CEILINGS, Results
from priorshift.study.summaries.statistics import fixed, grouped, paired, summarise, with_interval, with_spread

Columns = Sequence[str]
_HEADINGS = {"dataset": "Data set", "known": "Labels a group", "subset": "Data sets"}
_ABOUT = "mean ± standard deviation over {0}s, with the best of a block in bold. Differences are paired, with their 95% intervals over {0}s."


def table(
    results: Results,
    summary: DataFrame,
    caption: str,
    blocks: Columns,
    columns: Columns,
    rows: Columns = ("method", "against"),
) -> Table:
    """Lay out the summary's ``cell`` by the values of its other columns. A cell that it lacks stays empty."""
    summary = summary.reset_index(drop=True)
    parts = {label: own["cell"] for label, own in results.parts(summary, columns)}
    lines = [[*(_HEADINGS.get(keys[0], keys[0].title()) for keys in (blocks, rows)), *parts]]
    for heading, block in results.parts(summary, blocks):
        for position, (label, line) in enumerate(results.parts(block, rows)):
            lines.append(
                [
                    "" if position else heading,
                    label,
                    *(next(iter(own.filter(line.index)), "") for own in parts.values()),
                ]
            )
    return Table(caption, lines, summary.drop(columns="cell"))


def differences(results: Results, scores: DataFrame, *references: Mapping[str, str]) -> DataFrame:
    """From each reference, or without any from Baseline, from the first method and from the first model."""
    usual = [BASELINE, results.first_method, {"model": next(iter(results.titles["model"]))}]
    parts = [paired(scores, own).assign(against=f"over {results.label(own, own)}") for own in references or usual]
    return pd.concat(parts if references else [parts[0], parts[1].query("method != 'baseline'"), parts[2]])


def cells(results: Results, scores: DataFrame, within: Columns, unit: str = "") -> DataFrame:
    """A ``cell`` for each metric, method and difference. Methods that print alike are equally good."""
    summary = summarise(scores, unit or results.unit, "metric", *within, "method", "against")
    usual = results.scores(summary["metric"]).groupby("metric")["value"].median().abs()
    digits = (
        summary["metric"].map((2 - np.floor(np.log10(usual[usual > 0]))).clip(2, 5)).fillna(2).astype(int)
    )  # three figures
    is_method = (summary["against"] == "") & ~summary["method"].isin(CEILINGS)
    printed = np.array(list(map(fixed, summary["mean"], digits)), float)
    losses = summary.assign(value=(summary["metric"].map(results.signs) * printed).where(is_method))
    is_best = losses["value"] == grouped(losses, "metric", *within).transform("min")
    texts = [
        with_interval(row, digits[i], "+") if row["against"] else with_spread(row, digits[i])
        for i, row in summary.iterrows()
    ]
    return summary.assign(
        cell=pd.Series(
            [
                Bold(text) if best and "method" not in within else text
                for text, best in zip(texts, is_best, strict=True)
            ],
            dtype=object,
        )
    )


def metric_tables(results: Results, summary: DataFrame, blocks: Columns, columns: Columns) -> list[Table]:
    return [
        table(results, own, f"{title}: {_ABOUT.format(results.unit)}", blocks, columns)
        for title, own in results.parts(summary, ["metric"])
    ]


def overview(
    results: Results,
    scores: DataFrame,
    caption: str,
    block: str,
    unit: str,
    columns: Columns = (),
    rows: Columns = ("method",),
) -> Table:
    """Plain means, with the metrics side by side."""
    blocks = [
        block,
        *(
            name
            for name in results.varying("model", "calibration", *results.swept)
            if name not in columns and scores[name].nunique() > 1
        ),
    ]
    summary = cells(results, scores, [*blocks, *columns, *rows], unit)
    summary["cell"] = [cell.partition(" ±")[0] for cell in summary["cell"]]
    return table(results, summary, caption, blocks, [*columns, "metric", "against"], rows)


def means_page(results: Results, scores: DataFrame | None = None) -> Page:
    """A table for each metric, with a column for each scenario, shift and swept value."""
    scores, blocks, columns = (
        results.scores(results.shown) if scores is None else scores,
        results.blocks,
        results.conditions,
    )
    return Page(
        metric_tables(results, cells(results, scores, [*blocks, *columns]), blocks, columns), [*results.notes()]
    )


def differences_page(results: Results) -> Page:
    return means_page(results, differences(results, results.scores(results.shown), *filter(None, [results.against])))


def ratios(
    results: Results, errors: DataFrame, reference: Mapping[str, str], *by: str, **subsets: Columns
) -> DataFrame:
    """Errors over the reference's: the geometric mean over data sets, and the sets won and lost.

    Each ``subset`` that differs from all data sets has its own: by tuning, without repeated rows, and any that are given.
    """
    logs, tuned = paired(errors.assign(value=np.log(errors["value"])), reference), results.flagged["tuned"]
    names = logs["dataset"]
    masks = {
        "Tuned on": names.isin(tuned),
        "Not tuned on": ~names.isin(tuned),
        "Without repeated rows": ~names.isin(results.flagged["repeats_rows"]),
    }
    masks |= {title: names.isin(own) for title, own in subsets.items()}
    parts = {"All": logs} | {title: logs[mask] for title, mask in masks.items() if not mask.all()}
    logs = pd.concat(own.assign(subset=f"{title} ({own['dataset'].nunique()})") for title, own in parts.items())
    found = summarise(logs, "dataset", "subset", *by).drop(columns="sd")
    found[["mean", "low", "high"]] = np.exp(found[["mean", "low", "high"]])
    scores = grouped(logs, "subset", *by).agg(lambda own: f"{(own < 0).sum()}–{(own > 0).sum()}")["value"]
    return found.assign(cell=[f"{with_interval(row)} {scores[i]}" for i, row in found.iterrows()])
