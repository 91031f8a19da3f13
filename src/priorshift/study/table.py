"""The accuracy table, in the poster's shape."""

import html
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from priorshift.files.escape import csv_text, for_latex, for_markdown
from priorshift.study.summary import interval, markdown_table, with_interval
from priorshift.study.tidy import SCENARIOS

MEASURED, REPORTED = "measured", "reported, on other splits"
_METHODS = {"baseline": "Baseline", "ccp": "CCP", "gain": "Gain"}
_HEADER = ["Data set", "Method", *SCENARIOS.values()]
_STATISTICS = ("mean", "sd", "low", "high")


def summarise(runs: pd.DataFrame, poster: pd.DataFrame) -> pd.DataFrame:
    """Accuracy in percent for each data set, origin, method and scenario. The gain is paired by repeat."""
    rows: list[dict[str, Any]] = []
    for dataset, own in runs[runs["sweep"] == "table"].groupby("dataset", sort=False):
        accuracy = 100 * own.pivot(index=["scenario", "repeat"], columns="method", values="accuracy")
        accuracy["gain"] = accuracy["ccp"] - accuracy["baseline"]
        for method in _METHODS:
            for scenario in SCENARIOS:
                values = accuracy.loc[scenario, method]
                mean, low, high = interval(values)
                key = {"dataset": dataset, "origin": MEASURED, "method": method, "scenario": scenario}
                rows.append(key | {"mean": mean, "sd": values.std(), "low": low, "high": high})
        rows += poster[poster["dataset"] == dataset].assign(origin=REPORTED).to_dict("records")
    return pd.DataFrame(rows)


def caption(runs: pd.DataFrame) -> str:
    table = runs[(runs["sweep"] == "table") & runs["method"].isin(list(_METHODS))]
    repeats, failed = table["repeat"].nunique(), int((~table["converged"]).sum())
    if repeats == 1:
        text = "Test accuracy in percent from one repeat, the better in bold. Gain is CCP minus Baseline."
    else:
        text = (
            f"Test accuracy in percent: mean ± standard deviation over {repeats} repeats, the better in bold. "
            "Gain is CCP minus Baseline, paired by repeat, with its 95% interval."
        )
    return text + (f" {failed} of {len(table)} runs did not converge; runs.csv marks them." if failed else "")


def _rows(summary: pd.DataFrame, titles: Mapping[str, str], bold: Callable[[str], str]) -> Iterator[list[str]]:
    """The measured rows of all data sets, then the reported ones."""
    for (dataset, origin), block in summary.sort_values("origin", kind="stable").groupby(
        ["dataset", "origin"], sort=False
    ):
        best = block[block["method"] != "gain"].groupby("scenario")["mean"].max().round(2)
        for position, (method, own) in enumerate(block.groupby("method", sort=False)):
            cells = []
            for scenario, row in own.set_index("scenario").loc[list(SCENARIOS)].iterrows():
                text = f"{row['mean']:.2f}" + ("" if np.isnan(row["sd"]) else f" ± {row['sd']:.2f}")
                if method == "gain":
                    text = with_interval(row["mean"], row["low"], row["high"])
                elif np.round(row["mean"], 2) == best[scenario]:
                    text = bold(text)
                cells.append(text)
            title = titles[dataset] + (f" (poster: {REPORTED})" if origin == REPORTED else "")
            yield ["" if position else title, _METHODS[method], *cells]


def as_markdown(summary: pd.DataFrame, titles: Mapping[str, str], note: str) -> str:
    rows = _rows(summary, {name: for_markdown(title) for name, title in titles.items()}, "**{}**".format)
    return f"{markdown_table(list(rows), _HEADER)}\n{note}\n"


def as_html(summary: pd.DataFrame, titles: Mapping[str, str], note: str) -> str:
    """For Snakemake's report, which shows a page but offers Markdown and CSV only as downloads."""
    rows = _rows(summary, {name: html.escape(title) for name, title in titles.items()}, "<b>{}</b>".format)
    table = tabulate(list(rows), _HEADER, tablefmt="unsafehtml", disable_numparse=True)
    look = "body {font-family: sans-serif} td, th {padding: 0.3em 0.8em; text-align: left}"
    head = f'<!doctype html>\n<meta charset="utf-8">\n<title>Accuracy</title>\n<style>{look}</style>'
    return f"{head}\n{table}\n<p>{html.escape(note)}</p>\n"


def as_latex(summary: pd.DataFrame, titles: Mapping[str, str], note: str) -> str:
    """A ``table`` environment that needs the booktabs package."""
    lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{for_latex(note)}}}", r"\begin{tabular}{lccc}"]
    lines += [r"\toprule", " & ".join(["Method", *SCENARIOS.values()]) + r" \\"]
    for title, *cells in _rows(summary, titles, r"\textbf{{{}}}".format):
        if title:
            lines += [r"\midrule", rf"\multicolumn{{4}}{{l}}{{\emph{{{for_latex(title)}}}}} \\"]
        lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]).replace("±", r"$\pm$")


def as_csv(summary: pd.DataFrame) -> str:
    """A row for each data set, origin and method; ``low`` and ``high`` bound the mean at 95%."""
    keys = ["dataset", "origin", "method"]
    rows: list[list[Any]] = [keys + [f"{scenario}_{name}" for scenario in SCENARIOS for name in _STATISTICS]]
    for key, own in summary.groupby(keys, sort=False):
        values = own.set_index("scenario").loc[list(SCENARIOS), list(_STATISTICS)].to_numpy(float).ravel()
        rows.append([*key, *("" if np.isnan(value) else f"{value:.4f}" for value in values)])
    return csv_text(rows)
