"""The benchmark's table, and its figure of objective against time."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_info

from priorshift.study.summaries import style
from priorshift.study.summaries.pages import Table
from priorshift.study.tidy import Record

_ROUTES = {"priorshift": style.BLUE, "lbfgs": style.ORANGE, "newton-cg": style.GREEN}
_TITLES = {"exact_satimage": "Satimage", "exact_letter": "Letter", "exact_aloi": "ALOI"}


def _machine() -> str:
    processor = platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    blas = {f"{pool['internal_api']} with {pool.get('architecture')} kernels" for pool in pools}
    return ", ".join([processor, *sorted(blas)])


def _row(result: Record) -> list[str]:
    peer, ratio, note = "", "", result.get("note", "")
    if "peer" in result:
        peer = f"{result['peer_seconds']:.2f} ({result['peer']})"
        times = result["peer_seconds"] / result["seconds"]
        ratio = f"{times:.1f}×" if times >= 1 else f"{1 / times:.1f}× slower"
    peak = f"{result['peak_gb']:.2f}" if "peak_gb" in result else ""
    return [result["case"], result["size"], f"{result['seconds']:.2f}", peer, ratio, peak, note]


def tables(results: Sequence[Record]) -> list[Table]:
    header = ["Case", "Size", "Seconds", "Peer's seconds", "Ratio", "Peak GB", "Note"]
    note = f"{results[0]['threads']} threads; {_machine()}."
    return [Table("benchmark", "", header, list(map(_row, results)), note=note)]


def figure(results: Sequence[Record]) -> Figure:
    races = [result for result in results if "traces" in result]
    drawing, grid = style.panels(1, max(len(races), 1), height=2.0)
    for axes, result in zip(grid[0], races, strict=False):
        for route, trace in result["traces"].items():
            seconds, values = np.array(trace).T
            excess = np.maximum(np.minimum.accumulate(values) / result["best_objective"] - 1, 1e-9)
            label = route if route == "priorshift" else f"Cholesky + {route}"
            axes.plot(seconds, excess, color=_ROUTES[route], label=label)
        axes.axhline(1e-3, color=style.GREY, linestyle=":", label="Goal")
        title = f"{_TITLES.get(result['case'], result['case'])}\n{result['size']}"
        axes.set(yscale="log", ylim=(1e-4, None), xlim=(0, None), xlabel="Seconds", title=title)
    grid[0, 0].set_ylabel("Objective above the best, relative")
    style.legend_below(drawing)
    return drawing
