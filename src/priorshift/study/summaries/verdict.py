"""The poster's claims, each judged on the paper's method in runs.csv."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from priorshift.study.summaries.pages import Table
from priorshift.study.summaries.statistics import fixed, interval, with_interval
from priorshift.study.tidy import SCENARIOS, SIZE_SWEEPS, Titles

HELD, NOT_HELD, UNCLEAR, NOT_MEASURED = VERDICTS = "held", "not held", "unclear", "not measured"
CLAIMS = {
    "beats": "CCP beats Baseline",
    "gain": "It does so by about the reported gain",
    "rises": "Accuracy rises with each sample size",
}
COLUMNS = ["claim", "dataset", "scenario", "sweep", "verdict", "mean", "low", "high", "poster"]
ABOUT = 2  # the factor within which a gain is about the poster's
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


def headlines(verdicts: pd.DataFrame) -> list[str]:
    """A sentence for each claim."""
    posters = verdicts["dataset"].isin(verdicts.loc[verdicts["claim"] == "gain", "dataset"])

    def tally(rows: pd.DataFrame) -> str:
        counts = rows["verdict"].value_counts()
        return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if verdict in counts)

    lines = []
    for claim, words in CLAIMS.items():
        theirs, others = (verdicts[(verdicts["claim"] == claim) & chosen] for chosen in (posters, ~posters))
        elsewhere = f" On other data sets: {tally(others)}." if len(others) else ""
        lines.append(f"{words}. Of the poster's {len(theirs)} cells: {tally(theirs)}.{elsewhere}")
    return lines


def tables(verdicts: pd.DataFrame, titles: Titles) -> list[Table]:
    def start(row: Any) -> list[str]:
        return [titles["dataset"][row.dataset], SCENARIOS[row.scenario]]

    def found(row: Any) -> str:
        return "" if np.isnan(row.mean) else with_interval(row.mean, row.low, row.high)

    beats, gain, rises = (list(verdicts[verdicts["claim"] == claim].itertuples()) for claim in CLAIMS)
    about = {(row.dataset, row.scenario): row.verdict for row in gain}
    gains = [
        [*start(row), found(row), fixed(row.poster, 2, "+"), row.verdict, about.get((row.dataset, row.scenario), "")]
        for row in beats
    ]
    sizes = [[*start(row), _SAMPLES[row.sweep], found(row), row.verdict] for row in rises]
    first = (
        "CCP minus Baseline for KLR, in points, paired by repeat. CCP beats Baseline if the 95% interval is above 0, "
        "and does not if it is at or below 0. The gain is about the poster's if it is also within a factor of "
        f"{ABOUT} of it, and is not if the whole interval is outside that range. All else is unclear, as is one "
        "repeat. The poster's splits are not ours."
    )
    second = (
        "CCP's accuracy at the largest size of a sweep minus that at the smallest, in points, paired by repeat and "
        "judged against 0 likewise. No interval is adjusted for the number of cells."
    )
    return [
        Table("verdict-gains", first, [*_NAMES, "Our gain [95%]", "Poster's", "CCP wins", "By about that"], gains, 2),
        Table("verdict-sizes", second, [*_NAMES, "Sample", "Rise [95%]", "Accuracy rises"], sizes, 3),
    ]
