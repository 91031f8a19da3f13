"""Where the study departs from the poster although its claims may hold: the level of accuracy, and the weights."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from priorshift.study.summaries.pages import Table
from priorshift.study.summaries.statistics import fixed, interval, with_interval
from priorshift.study.tidy import SCENARIOS, Titles

FAR = 2  # the factor beyond which a weight is far from the true one
_FEW = 10  # unlabelled rows, below which a class's true weight is mostly noise
_METHODS = {"baseline": "Baseline", "ccp": "CCP"}


def levels(runs: pd.DataFrame, poster: pd.DataFrame) -> pd.DataFrame:
    """Our accuracy in each of the poster's cells that was run. ``side`` is empty unless it clearly differs."""
    runs, keys = runs[(runs["sweep"] == "table") & (runs["model"] == "klr")], ["dataset", "scenario", "method"]
    ours = [(*key, *interval(100 * rows["accuracy"])) for key, rows in runs.groupby(keys, sort=False)]
    both = pd.DataFrame(ours, columns=[*keys, "ours", "low", "high"]).merge(poster, on=keys)
    return both.assign(
        side=np.select([both["low"] > both["mean"], both["high"] < both["mean"]], ["above", "below"], "")
    )


def weight_errors(classes: pd.DataFrame) -> pd.DataFrame:
    """The factor between estimated and true weights, whichever is larger. Eq. 3 estimates nothing."""
    rows = classes[(classes["scenario"] == "transfer") | (classes["unlabelled"] >= _FEW)]
    ratios = rows["estimated_weight"] / rows["true_weight"]
    factors = np.maximum(ratios, 1 / ratios).groupby([rows["dataset"], rows["scenario"]], sort=False)
    return factors.agg(median="median", far=lambda own: (own > FAR).mean(), largest="max").reset_index()


def _cells(rows: pd.DataFrame, titles: Titles) -> str:
    named = rows["scenario"].map(SCENARIOS).str.lower().groupby(rows["dataset"], sort=False)
    return "; ".join(f"{titles['dataset'][dataset]} ({', '.join(own.unique())})" for dataset, own in named)


def _times(factor: float) -> str:
    return fixed(factor, 1) or "estimated as 0"


def headlines(level: pd.DataFrame, errors: pd.DataFrame, titles: Titles) -> Iterator[str]:
    if len(level):
        sides = {side: level[level["side"] == side] for side in ("above", "below")}
        found = [f"{side} it in {len(rows)}: {_cells(rows, titles)}" for side, rows in sides.items() if len(rows)]
        start = f"Our accuracy differs from the poster's in {(level['side'] != '').sum()} of {len(level)} cells."
        yield start + "".join(f" It is {text}." for text in found)
        theirs = level[level["method"] == "ccp"][["dataset", "scenario", "mean"]]
        ours = level[level["method"] == "baseline"].drop(columns="mean").merge(theirs)
        if len(ahead := ours[ours["ours"] > ours["mean"]]):
            yield f"Our Baseline is above the poster's CCP on {_cells(ahead, titles)}, so the splits are not alike."
    far = [
        f"{titles['dataset'][dataset]}, {SCENARIOS[scenario].lower()} ({share:.1%}, at worst {_times(largest)})"
        for dataset, scenario, _, share, largest in errors[errors["far"] > 0].to_numpy()
    ]
    if far:
        yield f"Some estimated weights are off by a factor of over {FAR}: {'; '.join(far)}."


def tables(level: pd.DataFrame, errors: pd.DataFrame, titles: Titles) -> Iterator[Table]:
    def start(row: pd.Series) -> list[str]:
        return [titles["dataset"][row["dataset"]], SCENARIOS[row["scenario"]]]

    if len(level):
        caption = "Accuracy in percent. Ours differs if its 95% interval leaves out the poster's mean."
        rows = [
            [
                *start(row),
                _METHODS[row["method"]],
                with_interval(row["ours"], row["low"], row["high"], ""),
                fixed(row["mean"]),
                row["side"],
            ]
            for _, row in level.iterrows()
        ]
        yield Table(
            "verdict-levels", caption, ["Data set", "Scenario", "Method", "Ours [95%]", "Poster's", "Ours is"], rows, 3
        )
    if len(errors):
        caption = (
            "The factor between CCP's weights and the true ones, over classes, targets and repeats. Domain adaptation "
            f"counts the classes with {_FEW} unlabelled rows or more."
        )
        rows = [
            [*start(row), _times(row["median"]), f"{row['far']:.1%}", _times(row["largest"])]
            for _, row in errors.iterrows()
        ]
        yield Table("verdict-weights", caption, ["Data set", "Scenario", "Median", f"Over {FAR}", "Largest"], rows, 2)
