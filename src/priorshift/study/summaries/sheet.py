"""How every figure is laid out, looks and is saved."""

import re
import textwrap
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorshift._utils.errors import listed, warn
from priorshift._utils.files import replacing

_WIDTH = 7.2  # inches: the text width of a two-column page
_MOST_PANELS = 5  # side by side
_MARKERS = "o^vDPX"  # which keep the colours of the style sheet apart in grey print


class Sheet:
    """A figure that grows by rows of panels. A label has the same look in all of them, and one entry in the legend."""

    def __init__(self) -> None:
        matplotlib.style.use(Path(__file__).with_suffix(".mplstyle"))
        self.figure = Figure(layout="constrained")
        self.rows: list[list[Axes]] = [[]]
        self.heights: dict[int, float] = {}  # in inches, of the rows that need more than usual
        self.labels: dict[str, int] = {}
        self.heading = ""

    def row(self, heading: str = "") -> None:
        self.rows += [[]] if self.rows[-1] else []
        self.heading = heading

    def panel(self, title: str, xlabel: str, ylabel: str = "") -> Axes:
        """The row's heading, and the label that its panels share, stand beside the first."""
        if len(self.rows[-1]) == _MOST_PANELS:
            self.row(self.heading)
        texts = {"title": title, "xlabel": xlabel, "ylabel": "" if self.rows[-1] else f"{self.heading}\n{ylabel}"}
        wrapped = {
            key: "\n".join(textwrap.fill(line, 24) for line in text.strip().split("\n")) for key, text in texts.items()
        }
        self.rows[-1].append(self.figure.add_subplot(**wrapped))
        return self.rows[-1][-1]

    def look(self, label: str) -> dict[str, Any]:
        if label == "Baseline":
            return {"label": label, "color": "grey", "marker": "s", "linestyle": "--"}
        i = self.labels.setdefault(label, len(self.labels))
        return {"label": f" {label}", "color": f"C{i}", "marker": _MARKERS[i % len(_MARKERS)]}  # _name would be hidden

    def _lay_out(self) -> None:
        figure, columns = self.figure, max(1, *map(len, self.rows))
        heights = [max(1.6, self.heights.get(i, 0)) for i in range(len(self.rows))]
        grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
        for i, row in enumerate(self.rows):
            for j, axes in enumerate(row):
                axes.set_subplotspec(grid[i, j])
        entries = {
            label: handle
            for axes in figure.axes
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        width = min(_WIDTH, 2.6 * columns + 1.5)
        across = max(1, int(width // (0.06 * max(map(len, entries), default=0) + 0.4)))
        figure.legend(entries.values(), list(entries), loc="outside lower center", ncols=across)
        figure.set_size_inches(width, sum(heights) + 0.5 + 0.14 * (len(entries) // across))

    def save(self, paths: Iterable[str]) -> None:
        """Without a date, so that equal results are equal files."""
        self._lay_out()
        with warnings.catch_warnings(record=True) as caught:
            for path in paths:
                kind = Path(path).suffix[1:]
                with replacing(path) as stream:
                    self.figure.savefig(stream, format=kind, metadata={"CreationDate": None} if kind == "pdf" else None)
                self.figure.set_layout_engine("none")  # laying out takes most of the time, and need not be done again
        if lacking := {chr(int(code)) for own in caught for code in re.findall(r"Glyph (\d+)", str(own.message))}:
            remedy = "To show them, put a font that has them under `font.family` in a file matplotlibrc in this folder."
            warn(f"The figures' font lacks {listed(sorted(lacking))}, which appear as boxes. {remedy}")
