"""A leaderboard's figure, for its first metric: ranks, the strength of the shift, and each swept parameter."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorshift.study.leaderboard import ranks
from priorshift.study.leaderboard.board import CALIBRATIONS, Board
from priorshift.study.methods import Method
from priorshift.study.summaries import style

Panels = Mapping[str, Callable[[Axes], None]]  # by title
_COLUMNS, _BINS = 4, 5
_MOST_PROBLEMS = 8  # with more, one panel has their mean


def _ranks(board: Board, losses: Mapping[str, pd.DataFrame], axes: Axes) -> None:
    methods = list(board.titles["method"])
    for i, (calibration, own) in enumerate(losses.items()):
        found = ranks.average_ranks(own)
        y = np.array([methods.index(name) for name in found.index]) + 0.7 * ((i + 0.5) / len(losses) - 0.5)
        half = ranks.critical_difference(len(found), len(own)) / 2 if len(found) > 1 else 0
        axes.hlines(y, found - half, found + half, color=style.colour(i), alpha=0.45, linewidth=1.6)
        axes.plot(found, y, style.marker(i), color=style.colour(i), label=CALIBRATIONS[calibration])
    titles = [style.shortened(title, 34) for title in board.titles["method"].values()]
    axes.set_yticks(range(len(methods)), titles, parse_math=False)
    axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())  # type: ignore[union-attr]
    axes.set(xlim=(0.5, len(methods) + 0.5), ylim=(len(methods) - 0.5, -0.5), xlabel="Average rank")


def _rank_panels(board: Board, metric: str) -> Panels:
    if board.across:
        across = {calibration: board.by_dataset(metric, calibration) for calibration in board.calibrations}
        return {"Across data sets": partial(_ranks, board, across)}
    losses = {calibration: board.losses(metric, calibration) for calibration in board.calibrations}
    return {
        title: partial(_ranks, board, {calibration: own.loc[problem] for calibration, own in losses.items()})
        for problem, title in board.problems.items()
    }


def _parts(board: Board) -> dict[str, pd.DataFrame]:
    if len(board.problems) > _MOST_PROBLEMS:
        return {"All data sets": board.runs}
    return {board.problems[key]: rows for key, rows in board.runs.groupby(["dataset", "model"], sort=False)}


def _strength(board: Board, metric: str, runs: pd.DataFrame, axes: Axes) -> None:
    """The methods of one sweep share a colour. Targets are binned by their distance from the source's mix."""
    bins = pd.qcut(runs["strength"].round(9), _BINS, labels=False, duplicates="drop").fillna(0)
    means = runs.groupby(["method", bins.rename("bin")])[["strength", metric]].mean()
    families = list(dict.fromkeys(method.family for method in board.methods))
    looks = {"baseline": (style.GREY, "s--")}
    for i, method in enumerate(board.methods):
        family = families.index(method.family)
        looks[method.name] = style.colour(family), style.marker(i) + ("-", ":")[family // 7 % 2]
    for name, (colour, line) in looks.items():
        if name in means.index:
            x, y = 100 * means.loc[name, "strength"], board.metrics[metric].scale * means.loc[name, metric]
            axes.plot(x, y, line, color=colour, label=board.titles["method"][name], linewidth=0.8)
    if means[metric].max() > 8 * means[metric].min() > 0:
        style.logarithmic(axes, "y")
    axes.set_xlabel("Total variation (points)")


def _sweep(board: Board, metric: str, methods: list[Method], key: str, runs: pd.DataFrame, axes: Axes) -> None:
    """Over any other swept parameter it takes the mean."""
    values = list(dict.fromkeys(str(method.arguments[key]) for method in methods))
    position = runs["method"].map({method.name: values.index(str(method.arguments[key])) for method in methods})
    runs = runs.assign(position=position, value=board.metrics[metric].scale * runs[metric]).dropna(subset="position")
    for calibration, rows in runs.groupby("calibration", sort=False):
        repeats, i = rows.groupby(["position", "repeat"])["value"].mean(), board.calibrations.index(calibration)
        style.band(axes, repeats.groupby("position"), f"{style.marker(i)}-", style.colour(i), CALIBRATIONS[calibration])
    labels = [style.shortened(value) for value in values]
    axes.set_xticks(range(len(values)), labels, parse_math=False, rotation=90 * (len("".join(labels)) > 22))
    axes.set_xlabel(key, parse_math=False)


def _sections(board: Board, metric: str) -> Iterator[tuple[str, Panels, float]]:
    """The heading, the panels, and the height of a row of them."""
    title, parts, count = board.metrics[metric].title, _parts(board), len(board.titles["method"])
    units = "across data sets" if board.across else "over repeats"
    heading = f"Ranks {units}. A bar is one critical difference long, so bars that do not overlap differ at 5%."
    yield f"{title}\n{heading}", _rank_panels(board, metric), 0.6 + count * (0.1 + 0.03 * len(board.calibrations))
    panels = {
        f"{name}\n{CALIBRATIONS[calibration]}": partial(
            _strength, board, metric, runs[runs["calibration"] == calibration]
        )
        for calibration, (name, runs) in product(board.calibrations, parts.items())
    }
    yield f"{title} against the strength of the shift", panels, 1.8
    for family, key in dict.fromkeys((method.family, key) for method in board.methods for key in method.swept):
        methods = [method for method in board.methods if method.family == family and key in method.swept]
        panels = {name: partial(_sweep, board, metric, methods, key, runs) for name, runs in parts.items()}
        yield f"{title} of {family} against {key}, with 95% intervals over repeats", panels, 1.4


def figure(board: Board) -> Figure:
    sections = list(_sections(board, next(iter(board.metrics))))
    shapes = [(-(-len(panels) // _COLUMNS), min(len(panels), _COLUMNS)) for _, panels, _ in sections]
    heights = [0.6 + rows * height for (rows, _), (*_, height) in zip(shapes, sections, strict=True)]
    heights[1] += 0.14 * (len(board.methods) // _COLUMNS)
    drawing = style.page(style.WIDTH, sum(heights))
    parts = drawing.subfigures(len(sections), squeeze=False, height_ratios=heights).ravel()
    for part, (heading, panels, _), shape in zip(parts, sections, shapes, strict=True):
        part.suptitle(heading, parse_math=False, fontweight="bold", fontsize=7.5)
        for i, (title, draw) in enumerate(panels.items(), 1):
            draw(axes := part.add_subplot(*shape, i))
            axes.set_title("\n".join(style.shortened(line, 28) for line in title.split("\n")), parse_math=False)
        style.legend(part, _COLUMNS)
    return drawing
