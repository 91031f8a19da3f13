"""The poster's claims, each judged on the paper's method, and where the study departs from it all the same."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas import DataFrame
from scipy.stats import ttest_ind_from_stats

from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.results import BASELINE, SAMPLES, Results
from priorshift.study.summaries.statistics import fixed, grouped, paired, summarise, with_interval
from priorshift.study.summaries.tables import table

FACTOR = 2  # within which a gain is about the poster's, and a weight near the true one
_FEW = 10  # unlabelled rows, below which a class's true weight is mostly noise
_POSTERS_REPEATS = 10  # which it does not state, so we take our own number
_CLAIMS = {
    "beats": "CCP beats Baseline",
    "gain": "Its gain is about the poster's",
    "rises": "Its accuracy rises with the sample size",
}
_RULES = (
    "All is for KLR, in points of accuracy, paired by repeat. A gain or a rise holds if its 95% interval is above 0, "
    "and does not if it is at or below 0. The gain is about the poster's if the whole interval is within a factor of "
    f"{FACTOR} of it, and is not if the whole interval is outside that range. All else is unclear, as is one repeat. "
    "An accuracy is above or below the poster's by Welch's test at 5%, which takes the poster's spread to be over "
    f"{_POSTERS_REPEATS} repeats. Of several calibrations the first is judged. Nothing is adjusted for the number of "
    "cells. The poster's splits are not ours."
)
_OF_WEIGHTS = (
    "The factor between CCP's weights and the true ones, over classes, targets and repeats. Domain adaptation counts "
    f"the classes with {_FEW} unlabelled rows or more."
)


def _cell(results: Results) -> list[str]:
    """Each value of a swept setting is judged apart, but for the sample sizes."""
    return ["dataset", "scenario", *(name for name in results.varying(*results.swept) if name not in SAMPLES)]


def _of_klr(results: Results, rows: DataFrame) -> DataFrame:
    return results.main_case(rows.query("model == 'klr' and method in ('baseline', 'ccp')"), _cell(results))


def _rises(results: Results, size: str) -> DataFrame:
    """CCP's accuracy at the largest size of a sweep, minus that at the smallest."""
    scores = results.scores(["accuracy"], size, sweep=size)
    scores = _of_klr(results, scores.assign(x=scores[size], **{size: 0})).query("method == 'ccp'")
    cell = _cell(results)
    sizes = scores.groupby(cell, dropna=False)["x"]
    scores["x"] = (scores["x"] - sizes.transform("min")) / sizes.transform(np.ptp)  # from 0 to 1
    return summarise(paired(scores, {"x": 0}).query("x == 1"), "repeat", *cell).assign(claim="rises", sweep=size)


def _judged(results: Results, scores: DataFrame, poster: DataFrame) -> DataFrame:
    """A row for each claim and cell. The poster's cells that the study lacks are not measured."""
    theirs = paired(poster.drop(columns="sd"), BASELINE).rename(columns={"value": "poster"})
    theirs = theirs.drop(columns="method").round(2)
    gains = summarise(paired(scores, BASELINE), "repeat", *_cell(results)).merge(theirs, "outer").assign(sweep="table")
    claims = [gains.assign(claim="beats"), gains.dropna(subset="poster").assign(claim="gain")]
    rows = pd.concat([*claims, *(_rises(results, size) for size in SAMPLES)], ignore_index=True)
    about = rows["poster"].where(rows["claim"] == "gain")
    least = about.fillna(0) / FACTOR
    most = about.fillna(np.inf) * FACTOR
    verdicts = {
        "not measured": rows["mean"].isna(),
        "held": (rows["low"] > least) & (rows["high"] <= most),
        "not held": (rows["high"] <= least) | (rows["low"] > most),
    }
    rows["verdict"] = np.select(list(verdicts.values()), list(verdicts), "unclear")
    return rows[["claim", *_cell(results), "sweep", "verdict", "mean", "low", "high", "poster"]]


def _weight_errors(results: Results) -> DataFrame:
    """The factor between estimated and true weights, whichever is larger. Eq. 3 estimates nothing."""
    rows = _of_klr(results, results.read("classes")).query(f"scenario == 'transfer' or unlabelled >= {_FEW}")
    ratios = rows["estimated_weight"] / rows["true_weight"]
    figures = {
        "Median": "median",
        f"Over {FACTOR} (%)": lambda factors: 100 * (factors > FACTOR).mean(),
        "Largest": "max",
    }
    cell = _cell(results)
    found = grouped(rows.assign(value=np.maximum(ratios, 1 / ratios)), *cell).agg(**figures).melt(cell)
    return found.assign(cell=[fixed(value, 1) or "estimated as 0" for value in found["value"]])


def _headlines(results: Results, verdicts: DataFrame, levels: DataFrame, errors: DataFrame) -> Iterator[str]:
    gains = verdicts.query("claim == 'beats'").dropna(subset="mean").sort_values("mean")
    if gains.empty:
        yield "This run lacks the model klr, so no claim is judged."
    if ends := [f"{row['mean']:+z.2f} ({results.label(row, _cell(results))})" for _, row in gains.iterrows()]:
        yield f"In points of accuracy, CCP's gain over Baseline runs from {ends[0]} to {ends[-1]}."
    for claim, judged in verdicts.dropna(subset="mean").groupby("claim")["verdict"]:
        counts = ", ".join(f"{verdict} in {n}" for verdict, n in judged.value_counts().items())
        yield f"{_CLAIMS[claim]}: {counts} of {len(judged)} cells."
    if len(levels):
        yield f"Our accuracy differs from the poster's in {(levels['side'] != 'near').sum()} of {len(levels)} cells."
        lacking = verdicts[~verdicts["dataset"].isin(gains["dataset"])]
        yield from (
            f"Of the poster's data sets, this run lacks {title}." for title, _ in results.parts(lacking, ["dataset"])
        )
    largest = errors.query(f"variable == 'Largest' and value > {FACTOR}")
    if far := [title for title, _ in results.parts(largest, _cell(results))]:
        yield f"Some estimated weights are off by a factor of over {FACTOR}: {'; '.join(far)}."


def _levels(results: Results, scores: DataFrame, poster: DataFrame) -> DataFrame:
    """Our accuracy in each of the poster's cells, and on which ``side`` of the poster's it lies."""
    rows = summarise(scores, "repeat", *_cell(results), "method").merge(poster.rename(columns={"sd": "spread"}))
    figures = rows[["mean", "sd", "units", "value", "spread"]].to_numpy(float).T
    differs = ttest_ind_from_stats(*figures, _POSTERS_REPEATS, equal_var=False).pvalue < 0.05
    rows["side"] = np.select([~differs, rows["mean"] > rows["value"]], ["near", "above"], "below")
    return rows.assign(cell=[f"{with_interval(row)}, {row.side} {fixed(row.value)}" for _, row in rows.iterrows()])


def _claim_cell(row: pd.Series) -> str:
    figure = fixed(row["poster"], sign="+") if row["claim"] == "gain" else with_interval(row, sign="+")
    return f"{figure}: {row['verdict']}"


def verdict_page(results: Results) -> Page:
    scores = _of_klr(results, results.scores(["accuracy"]))
    poster = results.read("poster").rename(columns={"mean": "value"})
    verdicts = _judged(results, scores, poster)
    levels = _levels(results, scores, poster)
    errors = _weight_errors(results)
    claims = verdicts.assign(cell=verdicts.apply(_claim_cell, axis=1)).dropna(subset="mean")
    gains = claims.query("claim != 'rises'")
    rises = claims.query("claim == 'rises'")
    results.titles["claim"] = _CLAIMS
    contents = [
        (gains, "claim", "CCP's gain over Baseline, and the poster's."),
        (rises, "sweep", "The rise in CCP's accuracy from the smallest to the largest size of a sweep."),
        (levels, "method", "Our accuracy in percent with its 95% interval, and the poster's."),
        (errors, "variable", _OF_WEIGHTS),
    ]
    tables = [table(results, rows, caption, ["dataset"], [key], _cell(results)[1:]) for rows, key, caption in contents]
    return Page(tables, [_RULES], verdicts, [*_headlines(results, verdicts, levels, errors)])
