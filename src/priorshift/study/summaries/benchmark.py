"""The benchmark's table, and its figure of objective against time."""

import json
from typing import Any

import numpy as np

from priorshift.study.summaries.pages import Page, Table
from priorshift.study.summaries.plots import Plots, logarithmic
from priorshift.study.summaries.results import Results
from priorshift.study.summaries.statistics import fixed

_COLUMNS = ["case", "size", "seconds", "peer", "peer_seconds", "peak_gb", "note", "machine"]


def _row(run: Any) -> list[str]:
    peer, ratio, times = "", "", run.peer_seconds / run.seconds
    if times > 0:
        peer, ratio = (
            f"{run.peer_seconds:.2f} ({run.peer})",
            f"{times:.1f}×" if times >= 1 else f"{1 / times:.1f}× slower",
        )
    return [run.case, run.size, fixed(run.seconds), peer, ratio, fixed(run.peak_gb), run.note]


def benchmark_page(results: Results) -> Page:
    runs = results.runs.reindex(columns=_COLUMNS)
    header = ["Case", "Size", "Seconds", "Peer's seconds", "Ratio", "Peak GB", "Note"]
    return Page([Table("", [header, *map(_row, runs.itertuples())], runs)], runs["machine"].unique())


def benchmark_figure(results: Results) -> Plots:
    plots = Plots(results)
    for run in results.runs.reindex(columns=["case", "size", "traces"]).dropna().itertuples():
        axes = plots.panel(f"{run.case}, {run.size}", "Seconds", "Objective above the best, relative")
        for route, trace in json.loads(run.traces).items():
            seconds, excess = np.transpose(trace)
            axes.plot(seconds, np.minimum.accumulate(excess).clip(1e-9), **plots.look(route) | {"marker": ""})
        axes.axhline(1e-3, color="grey", linestyle=":", label="Goal")
        logarithmic(axes, "y")
        axes.set(ylim=(1e-4, None), xlim=(0, None))
    return plots
