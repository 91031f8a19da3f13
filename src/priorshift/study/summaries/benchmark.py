"""The benchmark's table, and its figure of objective against time."""

import json
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from priorshift.study.summaries.pages import Page, Table
from priorshift.study.summaries.plots import curves
from priorshift.study.summaries.results import Results
from priorshift.study.summaries.statistics import fixed

_COLUMNS = ["case", "size", "seconds", "floor_seconds", "peer", "peer_seconds", "peak_gb", "note", "machine"]


def _row(run: Any) -> list[str]:
    peer = ""
    ratio = ""
    times = run.peer_seconds / run.seconds
    if times > 0:
        peer = f"{run.peer_seconds:.2f} ({run.peer})"
        ratio = f"{times:.1f}×" if times >= 1 else f"{1 / times:.1f}× slower"
    return [run.case, run.size, fixed(run.seconds), fixed(run.floor_seconds), peer, ratio, fixed(run.peak_gb), run.note]


def benchmark_page(results: Results) -> Page:
    runs = results.runs.reindex(columns=_COLUMNS)
    header = ["Case", "Size", "Seconds", "Floor", "Peer's seconds", "Ratio", "Peak GB", "Note"]
    return Page([Table("", [header, *map(_row, runs.itertuples())], runs)], runs["machine"].unique())


def benchmark_figure(results: Results) -> Figure:
    races = results.runs.reindex(columns=["case", "traces"]).dropna().to_numpy()
    points = pd.DataFrame(
        [(case, *point) for case, traces in races for point in json.loads(traces)],
        columns=["case", "route", "x", "mean"],
    )
    points["mean"] = points.groupby(["case", "route"])["mean"].cummin()
    points = points.assign(along="Seconds").query("mean > 1e-5")
    return curves(results, points, ["case"], ["route"], "Above the best objective", "y", across=3)
