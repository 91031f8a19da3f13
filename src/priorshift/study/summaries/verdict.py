"""The poster's claims, each judged on the paper's method in runs.csv."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from priorshift.study.summaries.pages import Table
from priorshift.study.summaries.statistics import fixed, interval, with_interval
from priorshift.study.tidy import SCENARIOS, SIZE_SWEEPS, Titles

HELD, NOT_HELD, UNCLEAR, NOT_MEASURED = "held", "not held", "unclear", "not measured"
CLAIMS = "beats", "gain", "rises"
COLUMNS = ["claim", "dataset", "scenario", "sweep", "verdict", "mean", "low", "high", "poster"]
ABOUT = 2  # the factor within which a gain is about the poster's
_ABOUT = (
    f"The gain is about the poster's if it is also within a factor of {ABOUT} of it, and is not if the whole interval "
    "is outside that range. The poster's splits are not ours."
)
_NAMES = ("Data set", "Scenario")
_SAMPLES = {"n_p": "Source rows", "n_q": "Unlabelled rows", "n_s": "Auxiliary rows"}


def _positive(mean: float, low: float, high: float) -> str:
    return NOT_MEASURED if np.isnan(mean) else HELD if low > 0 else NOT_HELD if high <= 0 else UNCLEAR


def _about(reported: float, mean: float, low: float, high: float) -> str:
    least, most = reported / ABOUT, reported * ABOUT
    if np.isnan(mean):
        return NOT_MEASURED
    return HELD if low > 0 and least <= mean <= most else NOT_HELD if high < least or low > most else UNCLEAR


def _paired(rows: pd.DataFrame, column: str, first: Any, second: Any) -> tuple[float, float, float]:
    """The accuracy in points where the column has its second value, less where it has its first."""
    accuracy = rows.pivot(index="repeat", columns=column, values="accuracy").reindex(columns=[first, second])
    return interval([] if first == second else 100 * (accuracy[second] - accuracy[first]).dropna())


def _judged(runs: pd.DataFrame, dataset: str, gains: pd.Series) -> Iterator[list[Any]]:
    for scenario in SCENARIOS:
        rows = runs[(runs["scenario"] == scenario) & (runs["sweep"] == "table")]
        found, reported = _paired(rows, "method", "baseline", "ccp"), gains.get((dataset, scenario), np.nan)
        yield ["beats", dataset, scenario, "table", _positive(*found), *found, reported]
        if not np.isnan(reported):
            yield ["gain", dataset, scenario, "table", _about(reported, *found), *found, reported]
    for scenario, sweep in SIZE_SWEEPS:
        rows = runs[(runs["scenario"] == scenario) & (runs["sweep"] == sweep) & (runs["method"] == "ccp")]
        found = _paired(rows, sweep, rows[sweep].min(), rows[sweep].max()) if len(rows) else interval([])
        yield ["rises", dataset, scenario, sweep, _positive(*found), *found, np.nan]


def judge(runs: pd.DataFrame, poster: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim and cell: on the poster's data sets, then on the study's others."""
    reported = poster.pivot(index=["dataset", "scenario"], columns="method", values="mean")
    gains, runs = (reported["ccp"] - reported["baseline"]).round(2), runs[runs["model"] == "klr"]
    datasets = dict.fromkeys([*poster["dataset"], *runs["dataset"]])
    rows = [row for name in datasets for row in _judged(runs[runs["dataset"] == name], name, gains)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _tally(rows: pd.DataFrame, unit: str) -> str:
    counts = rows["verdict"].value_counts()
    others = ", ".join(f"{counts[name]} {name}" for name in (NOT_HELD, UNCLEAR) if name in counts)
    return f"in {counts.get(HELD, 'none')} of {len(rows)} {unit}" + f" ({others})" * bool(others)


def headlines(verdicts: pd.DataFrame, titles: Titles) -> Iterator[str]:
    """What this run found for each claim, and which of the poster's data sets it lacks."""
    measured = verdicts[verdicts["verdict"] != NOT_MEASURED]
    beats, gain, rises = (measured[measured["claim"] == claim] for claim in CLAIMS)
    if len(beats):
        ends = [
            f"{row['mean']:+z.2f} on {titles['dataset'][row['dataset']]}, {SCENARIOS[row['scenario']].lower()}"
            for _, row in beats.sort_values("mean").iterrows()
        ]
        gains = f"runs from {ends[0]}, to {ends[-1]}" if len(ends) > 1 else f"is {ends[0]}"
        yield f"In points of accuracy, CCP's gain over Baseline {gains}."
        yield f"CCP clearly wins {_tally(beats, 'cells')}."
    if len(gain):
        yield f"Its gain is about the poster's {_tally(gain, 'cells')}."
    if len(rises):
        yield f"Accuracy clearly rises with the sample size {_tally(rises, 'sweeps')}."
    posters = verdicts.loc[verdicts["claim"] == "gain", "dataset"].unique()
    lacking = [titles["dataset"][name] for name in posters if name not in set(measured["dataset"])]
    if lacking and len(gain):
        yield f"Of the poster's data sets, this run lacks {', '.join(lacking)}."


def tables(verdicts: pd.DataFrame, titles: Titles) -> list[Table]:
    def start(row: Any) -> list[str]:
        return [titles["dataset"][row.dataset], SCENARIOS[row.scenario]]

    def found(row: Any) -> str:
        return with_interval(row.mean, row.low, row.high)

    measured = verdicts[verdicts["verdict"] != NOT_MEASURED]
    beats, gain, rises = (list(measured[measured["claim"] == claim].itertuples()) for claim in CLAIMS)
    about = {(row.dataset, row.scenario): row.verdict for row in gain}
    gains = [
        [*start(row), found(row), row.verdict, fixed(row.poster, 2, "+"), about.get((row.dataset, row.scenario), "")]
        for row in beats
    ]
    sizes = [[*start(row), _SAMPLES[row.sweep], found(row), row.verdict] for row in rises]
    first = (
        "CCP minus Baseline for KLR, in points, paired by repeat. CCP beats Baseline if the 95% interval is above 0, "
        "and does not if it is at or below 0. All else is unclear, as is one repeat."
    )
    second = (
        "CCP's accuracy at the largest size of a sweep minus that at the smallest, in points, paired by repeat and "
        "judged against 0 likewise. No interval is adjusted for the number of cells."
    )
    header = [*_NAMES, "Our gain [95%]", "CCP wins", *["Poster's", "By about that"] * bool(gain)]
    both = [
        Table("verdict-gains", first + " " + _ABOUT * bool(gain), header, [row[: len(header)] for row in gains], 2),
        Table("verdict-sizes", second, [*_NAMES, "Sample", "Rise [95%]", "Accuracy rises"], sizes, 3),
    ]
    return [table for table in both if table.rows] or both[:1]
