"""A figure is a grid of panels. Curves with bands, and dots with bars, draw a summary's mean and its interval."""

import re
import warnings
from collections.abc import Iterable, Sequence
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator
from pandas import DataFrame

from priorshift._utils.errors import listed, shortened, warn
from priorshift._utils.files import replacing
from priorshift.study.summaries.results import ORACLES, Results

Columns = Sequence[str]
_WIDTH, _MOST_PANELS = 7.2, 5  # side by side: the text width of a two-column page, in inches
_MOST_BANDS = 4  # in a panel, beyond which they would hide the curves
BOUND = "The bound's slope"
_GREY = {"Baseline": "--", BOUND: "--", ORACLES["true"]: ":", ORACLES["best"]: "-."}
_MARKERS = "o^vDPX"  # which keep the colours of the style sheet apart in grey print


def panels(
    results: Results, frame: DataFrame, by: Columns, height: float = 1.7, across: int = 0
) -> tuple[Figure, list[tuple[Axes, DataFrame]]]:
    """One for each combination of the columns' values, with its rows. A data set's panels stand side by side."""
    parts = list(results.parts(frame, by))
    across = across or len(parts) // max(frame["dataset"].nunique(), 1)
    across = max(across, 1) if across <= _MOST_PANELS else _MOST_PANELS - 1
    rows = ceil(len(parts) / across)
    matplotlib.style.use(Path(__file__).with_suffix(".mplstyle"))
    figure = Figure((min(_WIDTH, 2.6 * across + 1.5), height * rows + 0.6), layout="constrained")
    return figure, [
        (figure.add_subplot(rows, across, i, title=fill(title, 110 // across)), part)
        for i, (title, part) in enumerate(parts, 1)
    ]


def _series(
    results: Results, summary: DataFrame, panel: DataFrame, by: Columns
) -> list[tuple[DataFrame, dict[str, Any]]]:
    """A panel's rows for each label, with the look that the label has in all panels. What is no rival is grey."""
    labels = [label for label, _ in results.parts(summary, by) if label not in _GREY]
    looks = {label: {"color": f"C{i}", "marker": _MARKERS[i % len(_MARKERS)]} for i, label in enumerate(labels)}
    looks |= {label: {"color": "grey", "marker": "s", "linestyle": line} for label, line in _GREY.items()}
    # With a space first, since a legend leaves out a label that starts with an underscore.
    return [(rows, looks[label] | {"label": f" {label}"}) for label, rows in results.parts(panel, by)]


def _logarithmic(axes: Axes, name: str) -> None:
    """Give the axis "x" or "y" a logarithmic scale with plain numbers."""
    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 3)) if high > 10 * low else MaxNLocator(3))
    axis.set_major_formatter("{x:g}")
    axes.minorticks_off()


def curves(
    results: Results, summary: DataFrame, by: Columns, lines: Columns, ylabel: str, log: str = "", across: int = 0
) -> Figure:
    """Against ``x``, whose label is ``along``. Values that are text are set evenly apart. ``log`` names axes."""
    figure, parts = panels(results, summary, [*by, "along"], across=across)
    for axes, panel in parts:
        series = _series(results, summary, panel.infer_objects(), lines)
        for rows, look in series:
            axes.plot(rows["x"], rows["mean"], **look)
            if len(series) <= _MOST_BANDS and "low" in rows:
                axes.fill_between(rows["x"], rows["low"], rows["high"], color=look["color"], alpha=0.16, linewidth=0)
        axes.set(title=fill(results.label(panel.iloc[0], by), 24), xlabel=fill(panel["along"].iloc[0], 24))
        for name in log:
            _logarithmic(axes, name)
    figure.supylabel(ylabel)
    return figure


def dots(
    results: Results,
    summary: DataFrame,
    by: Columns,
    rows: str,
    marks: Columns,
    xlabel: str,
    log: str = "",
    across: int = 0,
) -> Figure:
    """A line of the plot for each value of ``rows``, on which the ``marks`` stand a little apart."""
    names = {part[rows].iloc[0]: shortened(label, 34) for label, part in results.parts(summary, [rows])}
    figure, parts = panels(results, summary, by, 0.8 + 0.17 * len(names), across)
    for axes, panel in parts:
        series = _series(results, summary, panel, marks)
        for i, (line, look) in enumerate(series):
            y = line[rows].map(list(names).index) + 0.7 * ((i + 0.5) / len(series) - 0.5)
            if "low" in line:
                axes.hlines(y, line["low"], line["high"], color=look["color"], alpha=0.45)
            axes.plot(line["mean"], y, **look)[0].set_linestyle("")
        axes.set(
            yticks=range(len(names)), yticklabels=names.values(), ylim=(len(names) - 0.5, -0.5), xlabel=fill(xlabel, 28)
        )
        for row in range(0, len(names), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)
        axes.grid(False, axis="y")
        axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())  # type: ignore[union-attr]
        for name in log:
            _logarithmic(axes, name)
    return figure


def with_lines(figure: Figure, places: Iterable[float]) -> Figure:
    """A vertical line in each panel, for reference."""
    for axes, x in zip(figure.axes, places, strict=False):
        axes.axvline(x, color="grey", linewidth=0.7, zorder=1)
    return figure


def save(figure: Figure, paths: Iterable[str]) -> None:
    """With one legend, and without a date, so that equal results are equal files."""
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    across = int(figure.get_figwidth() // (0.06 * max(map(len, entries), default=0) + 0.4)) or 1
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=across)
    figure.set_figheight(figure.get_figheight() + 0.14 * (len(entries) // across))
    with warnings.catch_warnings(record=True) as caught:
        for path in paths:
            with replacing(path) as stream:
                figure.savefig(stream, format=path[-3:], metadata={"CreationDate": None})
            figure.set_layout_engine("none")  # laying out takes most of the time, and need not be done again
    lacking = set[str]()
    for warning in caught:
        if glyph := re.match(r"Glyph (\d+)", str(warning.message)):
            lacking.add(chr(int(glyph[1])))
        else:
            warn(str(warning.message))
    if lacking:
        remedy = "To show them, put a font that has them under `font.family` in a file matplotlibrc in this folder."
        warn(f"The figures' font lacks {listed(sorted(lacking))}, which appear as boxes. {remedy}")
