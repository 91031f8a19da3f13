"""A leaderboard's tables: one for each metric."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from priorshift.study.leaderboard.board import ALL, CALIBRATIONS, Board
from priorshift.study.leaderboard.ranks import LEVEL
from priorshift.study.summaries.pages import Bold, Table
from priorshift.study.summaries.statistics import fixed, with_spread

BETTER, WORSE = "↑", "↓"


def _mark(pvalue: float, better: bool) -> str:
    return f" {BETTER if better else WORSE}" if pvalue < LEVEL else ""


def _digits(means: pd.Series, spreads: pd.Series) -> int:
    """Enough to show two figures of a usual spread, or without one three of a usual mean."""
    size = 10 * spreads[spreads > 0].median() if (spreads > 0).any() else means.abs().median()
    return int(np.clip(2 - np.floor(np.log10(size)), 2, 6)) if 0 < size < np.inf else 2


def _rows(board: Board, metric: str) -> Iterator[list[str]]:
    about, summary = board.metrics[metric], board.summary
    summary = summary[(summary["metric"] == metric) & (summary["shift"] == ALL)]
    summary = summary.assign(mean=about.scale * summary["mean"], sd=about.scale * summary["sd"])
    digits = _digits(summary["mean"], summary["sd"])
    for calibration, block in summary.groupby("calibration", sort=False):
        best = block.groupby(["dataset", "model"])["mean"].agg("max" if about.higher_is_better else "min")
        for position, (method, line) in enumerate(block.groupby("method", sort=False)):
            cells = []
            for cell in line.itertuples():
                text = with_spread(cell.mean, cell.sd, digits) + _mark(cell.pvalue, cell.better)
                is_best = text and fixed(cell.mean, digits) == fixed(best[cell.dataset, cell.model], digits)
                cells.append(Bold(text) if is_best else text or "no result")
            overall = line.iloc[0]
            rank = fixed(overall["average_rank"]) + _mark(overall.get("pvalue_across", 1), overall.get("better_across"))
            yield ["" if position else CALIBRATIONS[calibration], board.titles["method"][method], *cells, rank]


def _how_tested(board: Board) -> str:
    repeats, datasets, against = board.runs["repeat"].nunique(), len(board.titles["dataset"]), board.against
    test = f"Wilcoxon's signed-rank test against {board.titles['method'][against]}, with Holm's correction"
    if repeats < board.needed and not board.across:
        return f"{test}, needs {board.needed} repeats or data sets to reach {LEVEL:.0%}, so nothing is marked."
    within = "Each data set is tested over its repeats."
    if repeats < board.needed:
        within = f"A test within a data set would need {board.needed} repeats."
    across = "A rank's mark is from the test across data sets."
    if not board.across:
        across = f"A test across data sets would need {board.needed} of them, not {datasets}."
    return f"{BETTER} better and {WORSE} worse at {LEVEL:.0%} by {test}, under the same calibration. {within} {across}"


def tables(board: Board, label: str) -> Iterator[Table]:
    runs = board.runs
    repeats, shifts = runs["repeat"].nunique(), runs["shift"].unique()
    count = f"{(runs['target'].max() + 1) * len(shifts):,} targets ({', '.join(shifts)})"
    means = f"Mean ± standard deviation over {repeats} repeats, each the mean of {count}."
    note = f"{means if repeats > 1 else f'Mean of {count}, from one repeat.'} {_how_tested(board)}"
    if failed := int((~runs["converged"]).sum()):
        note += f" {failed:,} of {len(runs):,} estimates did not converge; runs.csv marks them."
    header = ["Calibration", "Method", *board.problems.values(), "Average rank"]
    for name, metric in board.metrics.items():
        caption = f"{metric.title}; {'higher' if metric.higher_is_better else 'lower'} is better, and the best is bold."
        yield Table(f"{label}-{name}", caption, header, list(_rows(board, name)), names=2, note=note)
