"""How every figure looks, and how it is saved."""

import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import LogLocator, MaxNLocator

from priorshift._utils.errors import listed, warn
from priorshift._utils.files import replacing
from priorshift.core.arrays import Array
from priorshift.study.summaries.statistics import interval

Interval = Callable[[Any], tuple[float, float, float]]

# Okabe and Ito's colours, which stay apart for colour-blind readers. Markers keep them apart in grey print.
GREY, BLUE, RED, GREEN = "#666666", "#0072B2", "#D55E00", "#009E73"
ORANGE, PURPLE, SKY = "#E69F00", "#CC79A7", "#56B4E9"
WIDTH = 7.2  # inches: the text width of a two-column page


def colour(i: int) -> str:
    colours = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, "black")
    return colours[i % len(colours)]


def marker(i: int) -> str:
    return "o^vDPX"[i % 6]


def page(width: float, height: float) -> Figure:
    matplotlib.style.use(Path(__file__).with_suffix(".mplstyle"))
    return Figure(figsize=(width, height), layout="constrained")


def panels(rows: int, columns: int, height: float = 1.55, **layout: Any) -> tuple[Figure, Array]:
    """A page-wide figure and its two-dimensional array of axes."""
    figure = page(min(WIDTH, 2.6 * columns + 0.5), height * rows + 0.5)
    return figure, figure.subplots(rows, columns, squeeze=False, **layout)


def band(
    axes: Axes, groups: Iterable[tuple[Any, Any]], line: str, color: str, label: str, interval: Interval = interval
) -> None:
    """The mean of each group's values against its key, with the mean's 95% interval shaded."""
    x, mean, low, high = np.array([(key, *interval(values)) for key, values in groups]).T
    axes.fill_between(x, low, high, color=color, alpha=0.16, linewidth=0)
    axes.plot(x, mean, line, color=color, label=label)


def shortened(name: str, most: int = 14) -> str:
    """Long names often differ only at their ends."""
    name = " ".join(name.split())
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def logarithmic(axes: Axes, name: str) -> None:
    """Give the axis "x" or "y" a logarithmic scale with plain numbers."""
    axes.set(**{f"{name}scale": "log"})
    axis = axes.xaxis if name == "x" else axes.yaxis
    low, high = axes.get_xlim() if name == "x" else axes.get_ylim()
    steps = (
        (1,)
        if high > 1000 * low
        else (1, 3)
        if high > 50 * low
        else (1, 2, 5)
        if high > 6 * low
        else (1, 1.5, 2, 3, 5, 7)
    )
    axis.set_major_locator(LogLocator(subs=steps) if high > 2 * low else MaxNLocator(4))
    axis.set_major_formatter("{x:g}")
    axes.minorticks_off()


def heading(title: str) -> str:
    """A data set's title, to stand beside one row of panels."""
    return textwrap.fill(title, 24, max_lines=2, placeholder="…")


def ratio_rows(axes: Axes, series: Mapping[str, Any], names: Sequence[str], reference: bool = True) -> None:
    """A row for each name, with a mark for each series on a logarithmic scale, and a line at 1."""
    for i, (label, values) in enumerate(series.items()):
        y = np.arange(len(names)) + 0.6 * ((i + 0.5) / len(series) - 0.5)
        axes.plot(values, y, marker(i), color=colour(i), label=label, markeredgewidth=0, markersize=3.4)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", linewidth=0, zorder=0)
    if reference:
        axes.axvline(1, color=GREY, linewidth=0.7, zorder=1)
    logarithmic(axes, "x")
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)


def legend(figure: Figure | SubFigure, columns: int) -> int:
    """One below all panels, in at most so many columns. Returns its number of rows."""
    pairs = (pair for axes in figure.axes for pair in zip(*axes.get_legend_handles_labels(), strict=True))
    entries = {f" {label}": handle for handle, label in pairs}  # a label that starts with _ would be left out
    width = 0.06 * max(map(len, entries), default=0) + 0.39  # inches for one entry
    columns = int(np.clip(figure.bbox.width / figure.dpi // width, 1, columns)) if len(entries) > 3 else columns
    for text in figure.legend(entries.values(), list(entries), loc="outside lower center", ncols=columns).get_texts():
        text.set_parse_math(False)
    return -(-len(entries) // columns)


def legend_below(figure: Figure, columns: int = 4) -> None:
    figure.set_figheight(figure.get_figheight() + 0.14 * (legend(figure, columns) - 1))


def save(figure: Figure, paths: Iterable[str]) -> None:
    """To each of the paths that ends in .png or .pdf, without a date, so that equal results are equal files."""
    with warnings.catch_warnings(record=True) as caught:
        for path in (path for path in paths if Path(path).suffix in (".png", ".pdf")):
            kind = Path(path).suffix[1:]
            with replacing(path) as stream:
                figure.savefig(stream, format=kind, dpi=200, metadata={"CreationDate": None} if kind == "pdf" else None)
            figure.set_layout_engine("none")  # laying out takes most of the time, and need not be done again
    lacking: dict[str, None] = {}
    for warning in caught:
        if glyph := re.match(r"Glyph (\d+)", str(warning.message)):
            lacking[chr(int(glyph[1]))] = None
        else:
            warn(str(warning.message), warning.category)
    if lacking:
        remedy = "To show them, put a font that has them under `font.family` in a file matplotlibrc in this folder."
        warn(f"The figures' font lacks {listed(lacking)}, which appear as boxes. {remedy}")
