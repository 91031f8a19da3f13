"""The accuracy table, in the poster's shape."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from priorshift.study.data.sizes import is_thin
from priorshift.study.summaries.pages import Bold, Table
from priorshift.study.summaries.statistics import fixed, interval, with_interval, with_spread
from priorshift.study.tidy import SCENARIOS, Titles, scenarios_of
from priorshift.tables.escape import csv_text

MEASURED, REPORTED = "measured", "reported, on other splits"
_SHORT = 0.02
_STATISTICS = ("mean", "sd", "low", "high")


def _lines(accuracy: pd.DataFrame, model: str, titles: Titles) -> Iterator[tuple[str, str, bool, pd.Series]]:
    """The name, the title, whether it is a difference, and the values of each line of one model's block."""
    for method, title in titles["method"].items():
        if (model, method) not in accuracy:
            continue
        yield method, title, False, accuracy[model, method]
        references = {}
        if method == "ccp":
            references["gain", "Gain"] = model, "baseline"
        elif method != "baseline":
            references[f"{method}_over_baseline", f"{title} over Baseline"] = model, "baseline"
            references[f"{method}_over_ccp", f"{title} over CCP"] = model, "ccp"
        if model != "klr" and method in ("baseline", "ccp"):
            references[f"{method}_over_klr", f"{title} over KLR's"] = "klr", method
        for names, reference in references.items():
            if reference in accuracy:
                yield *names, True, accuracy[model, method] - accuracy[reference]


def summarise(runs: pd.DataFrame, poster: pd.DataFrame, titles: Titles) -> pd.DataFrame:
    """Accuracy in percent for each data set, origin, model, method and scenario. Differences are paired by repeat."""
    rows: list[dict[str, Any]] = []
    for dataset, measured in runs[runs["sweep"] == "table"].groupby("dataset", sort=False):
        accuracy = 100 * measured.pivot(index=["scenario", "repeat"], columns=["model", "method"], values="accuracy")
        for model in titles["model"]:
            for method, title, is_difference, values in _lines(accuracy, model, titles):
                line = {"dataset": dataset, "origin": MEASURED, "model": model, "method": method, "title": title}
                for scenario in scenarios_of(runs):
                    mean, low, high = interval(values[scenario].dropna())
                    found = {"mean": mean, "sd": values[scenario].std(), "low": low, "high": high}
                    rows.append(line | {"is_difference": is_difference, "scenario": scenario} | found)
        reported = poster[(poster["dataset"] == dataset) & poster["scenario"].isin(scenarios_of(runs))]
        reported = reported.assign(origin=REPORTED, model="klr", is_difference=False)
        rows += reported.assign(title=reported["method"].map(titles["method"])).to_dict("records")
    return pd.DataFrame(rows)


def thin_tests(classes: pd.DataFrame, titles: Titles) -> str:
    """A sentence for each data set whose balanced test set is too small."""
    first = classes[(classes["repeat"] == 0) & (classes["scenario"] != "domain_adaptation")]
    first = first.drop_duplicates(["dataset", "class"]).groupby("dataset", sort=False)
    return "".join(
        f" {titles['dataset'][dataset]} has only {rows.sum()} balanced test rows, too few to mean anything."
        for dataset, rows in first["test"]
        if is_thin(rows.sum(), len(rows))
    )


def milder_shifts(classes: pd.DataFrame, titles: Titles) -> str:
    """A sentence on the sources and targets that ran out of a class's rows."""
    parts = classes.assign(part=np.where(classes["scenario"] == "domain_adaptation", "targets", "sources"))
    parts = parts.drop_duplicates(["dataset", "part", "repeat", "target", "class"])
    short = (parts["requested_share"] - parts["reached_share"] > _SHORT).groupby(
        [parts[key] for key in ("dataset", "part", "repeat", "target")], sort=False
    )
    counts = short.any().groupby(["dataset", "part"], sort=False).agg(["sum", "size"])
    found = [
        f"{n} of {total} {part} of {titles['dataset'][name]}" for (name, part), n, total in counts.itertuples() if n
    ]
    cause = f" A class ran out of rows, and fell over {100 * _SHORT:g} points short of its share, in"
    return f"{cause} {'; '.join(found)}. classes.csv has the shares that were reached." if found else ""


def caption(runs: pd.DataFrame, titles: Titles) -> str:
    table = runs[(runs["sweep"] == "table") & runs["method"].isin(list(titles["method"]))]
    repeats, failed = table["repeat"].nunique(), int((~table["converged"]).sum())
    plain = len(titles["model"]) == 1 and len(titles["method"]) == 2
    bold = "the better in bold" if plain else "each block's best in bold"
    if repeats == 1:
        text = f"Test accuracy in percent from one repeat, {bold}. Gain is CCP minus Baseline."
    else:
        text = (
            f"Test accuracy in percent: mean ± standard deviation over {repeats} repeats, {bold}. "
            "Gain is CCP minus Baseline, paired by repeat, with its 95% interval."
        )
    if not plain:
        text += " The other differences are paired likewise. A cell is empty where a method does not apply."
    return text + (f" {failed} of {len(table)} runs did not converge; runs.csv marks them." if failed else "")


def _cell(row: pd.Series, best: float) -> str:
    if np.isnan(row["mean"]):
        return ""
    if row["is_difference"]:
        return with_interval(row["mean"], row["low"], row["high"])
    text = with_spread(row["mean"], row["sd"])
    return Bold(text) if fixed(row["mean"]) == fixed(best) else text


def accuracy_table(summary: pd.DataFrame, titles: Titles, note: str, label: str = "accuracy") -> Table:
    """The measured blocks of all data sets and models, then the reported ones."""
    rows, blocks = [], summary.sort_values("origin", kind="stable").groupby(["dataset", "origin", "model"], sort=False)
    for (dataset, origin, model), block in blocks:
        best = block[~block["is_difference"]].groupby("scenario")["mean"].max()
        heading = titles["dataset"][dataset]
        if origin == REPORTED:
            heading += f" (poster: {REPORTED})"
        elif list(titles["model"]) != ["klr"]:
            heading += f", {titles['model'][model]}"
        for position, (_, line) in enumerate(block.groupby("method", sort=False)):
            line = line.set_index("scenario").loc[list(scenarios_of(summary))]
            cells = [_cell(row, best[scenario]) for scenario, row in line.iterrows()]
            rows.append(["" if position else heading, line["title"].iloc[0], *cells])
    return Table(
        label, "", ["Data set", "Method", *scenarios_of(summary).values()], rows, names=2, note=note, blocks=True
    )


def as_csv(summary: pd.DataFrame) -> str:
    """A row for each data set, origin, method and model; ``low`` and ``high`` bound the mean at 95%."""
    keys = ["dataset", "origin", "method"]
    header = [*keys, *(f"{scenario}_{name}" for scenario in SCENARIOS for name in _STATISTICS), "model"]
    rows = []
    for (*key, model), line in summary.groupby([*keys, "model"], sort=False):
        values = line.set_index("scenario").reindex(SCENARIOS)[list(_STATISTICS)].to_numpy(float).ravel()
        rows.append([*key, *(fixed(value, 4) for value in values), model])
    return csv_text([header, *rows])
