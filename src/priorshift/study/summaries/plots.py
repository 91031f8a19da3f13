"""The plots: curves with bands, dots with bars, and estimates against the truth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator
from pandas import DataFrame

from priorshift.study.summaries.results import Results
from priorshift.study.summaries.sheet import Sheet
from priorshift.study.summaries.statistics import summarise


def shortened(name: Any, most: int = 14) -> str:
    """Long names often differ only at their ends."""
    text = " ".join(str(name).split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def logarithmic(axes: Axes, name: str) -> None:
    """Give the axis "x" or "y" a logarithmic scale with plain numbers."""
    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 3)) if high > 10 * low else MaxNLocator(3))
    axis.set_major_formatter("{x:g}")
    axes.minorticks_off()


def against_truth(axes: Axes, truth: Any, estimate: Any) -> None:
    axes.plot(*[[0, max(truth.max(), estimate.max())]] * 2, color="grey", linewidth=0.6)
    axes.scatter(truth, estimate, s=6, alpha=np.clip(12 / len(truth) ** 0.5, 0.08, 0.7), linewidths=0, rasterized=True)


class Plots(Sheet):
    """``curves`` and ``dots`` draw a summary: a ``mean``, with an interval from ``low`` to ``high``."""

    def __init__(self, results: Results) -> None:
        super().__init__()
        self.results = results

    def by(self, frame: DataFrame, *columns: str) -> Iterator[DataFrame]:
        """The rows of each combination of values, for which a row of panels is started."""
        for heading, rows in self.results.parts(frame, columns):
            self.row(heading)
            yield rows

    def curves(self, axes: Axes, summary: DataFrame, x: str, *lines: str) -> None:
        """Values of ``x`` that are text are set evenly apart, as they appear."""
        summary = summary.sort_values(x) if summary[x].dtype.kind in "if" else summary
        for label, own in self.results.parts(summary, lines):
            axes.fill_between(own[x], own["low"], own["high"], color=self.look(label)["color"], alpha=0.16, linewidth=0)
            axes.plot(own[x], own["mean"], **self.look(label))

    def dots(self, axes: Axes, summary: DataFrame, rows: str, *marks: str) -> None:
        """A line of the plot for each value of ``rows``, on which the ``marks`` stand a little apart."""
        names = {own[rows].iloc[0]: shortened(label, 34) for label, own in self.results.parts(summary, [rows])}
        series = list(self.results.parts(summary, marks))
        for i, (label, own) in enumerate(series):
            y = own[rows].map(list(names).index) + 0.7 * ((i + 0.5) / len(series) - 0.5) * (rows not in marks)
            axes.hlines(y, own["low"], own["high"], color=self.look(label)["color"], alpha=0.45)
            axes.plot(own["mean"], y, **self.look(label) | {"linestyle": ""})
        first = [text.get_text() for text in self.rows[-1][0].get_yticklabels()]
        axes.set(yticks=range(len(names)), yticklabels=names.values(), ylim=(len(names) - 0.5, -0.5))
        axes.tick_params(labelleft=list(names.values()) != first)
        self.heights[len(self.rows) - 1] = 0.7 + 0.16 * len(names)

    def along(self, scores: DataFrame, x: str, xlabel: str, *lines: str) -> None:
        """A panel for each scenario, with a curve for each of the ``lines``. Beside few curves, each repeat is shown."""
        for title, own in self.results.parts(scores.dropna(subset=x), ["scenario"]):
            axes = self.panel(title, xlabel, self.results.label(own.iloc[0], ["metric", "against"]))
            summary = summarise(own, "repeat", x, *lines)
            self.curves(axes, summary, x, *lines)
            if len(others := list(self.results.parts(own.query("method != 'baseline'"), lines))) == 1:
                axes.plot(
                    others[0][1].pivot_table("value", x, "repeat"),
                    color=self.look(others[0][0])["color"],
                    linewidth=0.35,
                    alpha=0.45,
                )
            if summary["mean"].max() > 8 * summary["mean"].min() > 0:
                logarithmic(axes, "y")

    def along_swept(self, scores: DataFrame, *lines: str) -> None:
        """Along each setting and each method's parameter that has a list of values."""
        for key in self.results.varying(*self.results.swept):
            self.along(scores, key, key, *lines)
        for name, values in self.results.parameters.items():
            self.along(scores.assign(x=scores["method"].map(values), family=name), "x", name, *lines[:-1], "family")
