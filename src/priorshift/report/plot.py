"""The page's headline and charts as a Matplotlib figure."""

from math import ceil
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorshift._utils.errors import shortened
from priorshift._utils.terminal import for_terminal
from priorshift.report import charts
from priorshift.report.findings import Findings, Share, percent

_BLUE, _ORANGE = "#0072b2", "#b04a00"
_LINE, _NAMED = 0.2, 60  # inches for a line of text; rows or columns of a grid that are named


def _figures(shares: list[Share]) -> np.ndarray:
    return 100 * np.array([(share.source, share.share, share.low, share.high, share.true) for share in shares]).T


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray, shares: list[Share], size: float) -> None:
    drift = np.array([share.drift for share in shares])
    for chosen, face, edge, label in [(~drift, _BLUE, _BLUE, "Share"), (drift, "white", _ORANGE, "Share, with drift")]:
        if chosen.any():
            axes.plot(x[chosen], y[chosen], "o", mfc=face, mec=edge, markersize=size, label=label, clip_on=False)


def _truths(axes: Axes, x: np.ndarray, y: np.ndarray, size: float) -> None:
    if np.isfinite(x + y).any():
        axes.plot(x, y, "D", color="black", markersize=0.6 * size, label="True share", clip_on=False)


def _ranking(axes: Axes, findings: Findings, shares: list[Share]) -> None:
    source, share, low, high, true = _figures(shares)
    y = np.arange(len(shares))
    if any(row.interval for row in shares):
        axes.hlines(y, low, high, _BLUE, alpha=0.3, linewidth=5, label="95% interval")
    axes.vlines(source, y - 0.4, y + 0.4, "black", linewidth=1, label="Source")
    _dots(axes, share, y, shares, 5)
    _truths(axes, true, y, 5)
    named = findings.several and not findings.given
    names = [
        (f"{shortened(findings.label(share.group), 20)}: " if named else "") + shortened(share.name, 20)
        for share in shares
    ]
    axes.set_yticks(y, names, parse_math=False)
    axes.set(xlabel="Share (%)", xlim=(0, None), ylim=(len(y) - 0.5, -0.5))
    axes.set_title("The largest changes", loc="left", fontsize="medium")


def _series(axes: Axes, chart: charts.Series) -> None:
    source, share, low, high, true = _figures(chart.shares)
    x = chart.places
    many = x[-1] > 40
    breaks = chart.breaks
    if any(point.interval for point in chart.shares):
        axes.vlines(x, low, high, _BLUE, alpha=0.3, linewidth=1 if many else 5)
    if chart.names:
        axes.plot(np.insert(x, breaks, np.nan), np.insert(share, breaks, np.nan), color=_BLUE, linewidth=0.7)
    axes.axhline(source[0], color="black", linewidth=1)
    _dots(axes, x, share, chart.shares, 2 if many else 5)
    _truths(axes, x, true, 2 if many else 5)
    ticks = dict(chart.ticks(54))
    axes.set_xticks(list(ticks), list(ticks.values()), parse_math=False)
    axes.set(ylabel="Share (%)", ylim=(0, None), xlim=(-0.5, x[-1] + 0.5))
    axes.set_xlabel("" if chart.names else "Groups, in order of share")


def _turned(chart: charts.Grid) -> int:
    """The letters of the longest column's name, if the names must stand upright."""
    letters = min(max(map(len, chart.columns)), 20)
    return letters if letters * len(chart.columns) > 36 else 0


def _grid(axes: Axes, chart: charts.Grid) -> None:
    points = 100 * np.array([[cell.share - cell.source if cell else np.nan for cell in row] for row in chart.cells])
    greatest = max(np.nanmax(np.abs(points)), 10)
    image = axes.imshow(points, "RdBu", vmin=-1.6 * greatest, vmax=1.6 * greatest, aspect="auto")
    if len(chart.rows) <= _NAMED and len(chart.columns) <= 12:
        for i, j in np.argwhere(~np.isnan(points)):
            axes.text(j, i, percent(chart.cells[i][j].share), ha="center", va="center", fontsize=6.5)
    axes.get_figure().colorbar(image, ax=axes, label="Change (points)", aspect=max(len(chart.rows), 10))  # type: ignore[union-attr]
    for axis, names, most in [(axes.xaxis, chart.columns, _NAMED // 3), (axes.yaxis, chart.rows, _NAMED)]:
        places = range(0, len(names), ceil(len(names) / most))
        axis.set_ticks(places, [shortened(names[i], 20) or "no rows" for i in places], parse_math=False)
    axes.tick_params("x", labelrotation=90 if _turned(chart) else 0)


def shares_figure(findings: Findings, headline: str) -> Figure:
    largest = charts.largest(findings)
    overview = charts.overview(findings)
    heights = [0.6 + _LINE * len(largest)]
    heights += [
        1.4 + _LINE * min(len(chart.rows), _NAMED) if isinstance(chart, charts.Grid) else 1.6 for chart in overview
    ]
    upright = sum(0.15 * _turned(chart) for chart in overview if isinstance(chart, charts.Grid))
    figure = Figure((8, 1.4 + sum(heights) + upright), layout="constrained")
    first, *others = figure.subplots(len(heights), height_ratios=heights, squeeze=False).ravel()
    figure.suptitle(fill(for_terminal(headline), 80), parse_math=False)
    _ranking(first, findings, largest)
    for axes, chart in zip(others, overview, strict=True):
        if isinstance(chart, charts.Grid):
            _grid(axes, chart)
        else:
            _series(axes, chart)
        title = f"Class '{shortened(chart.title, 30)}'" if chart.title else "All groups"
        axes.set_title(title, loc="left", fontsize="medium", parse_math=False)
    figure.legend(*first.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure
