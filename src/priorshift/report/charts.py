"""Which charts suit the groups, and what is in them. The page and the figure each draw these."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from priorshift._utils.errors import shortened
from priorshift.core.arrays import Array
from priorshift.report.findings import Findings, Share
from priorshift.tables.order import Groups
from priorshift.tables.times import timeline

_PANELS, _MARKS = 6, 2400  # classes with a chart each; shares in all of those charts
_ROWS, _COLUMNS = 100, 12  # of a grid that can be taken in
_GAP = 1.5  # steps between two times, beyond which one is missing


class Series(NamedTuple):
    """One class in every group, at ``places``. Without ``names`` the groups are no times, and in order of share."""

    title: str
    shares: list[Share]
    places: Array
    names: list[str]

    @property
    def breaks(self) -> Array:
        """The indices before which the line is broken."""
        return np.flatnonzero(np.diff(self.places) > _GAP) + 1

    def ticks(self, letters: int) -> list[tuple[float, str]]:
        """The places and names that fit side by side on an axis of so many letters, which may reach over its ends."""
        ticks = []
        free = -5.0
        scale = letters / (self.places[-1] + 1)
        for place, name in zip(self.places, self.names, strict=False):
            short = shortened(name, letters // 2 - 2)
            centre = (place + 0.5) * scale
            half = len(short) / 2
            if free <= centre - half and centre + half <= letters + 2:
                free = centre + half + 1.5
                ticks.append((place, short))
        return ticks


class Grid(NamedTuple):
    """A share, or None where there are no rows, for each row and column. ``axes`` says what those are."""

    title: str
    axes: tuple[str, str]
    rows: list[str]
    columns: list[str]
    cells: list[list[Share | None]]


def top(shares: Sequence[Share]) -> float:
    """A round end for an axis."""
    highest = np.nanmax([(share.source, share.share, share.high, share.true) for share in shares])
    ends = np.outer(10.0 ** np.arange(-5, 1), [1, 2, 4, 6, 8]).ravel()
    return min(1.0, float(ends[ends >= highest - 1e-12][0]))


def _axis(findings: Findings, columns: list[int]) -> tuple[str, list[str], Array, bool]:
    """Of some of the groups' columns: their title, their values with a blank for each gap in time, each group's place
    among those, and whether they are times."""
    groups = findings.groups
    _, first, places = np.unique(groups.ranks[:, columns], axis=0, return_index=True, return_inverse=True)
    names = [", ".join(groups.cells[g][j] for j in columns) for g in first]
    title = ", ".join(groups.titles[j] for j in columns)
    times = timeline(groups.dated[columns[0]], title) if len(columns) == 1 else None
    gaps = np.flatnonzero(np.diff([] if times is None else times) > _GAP) + 1
    if len(gaps) > len(names) / 2:  # irregular times have no step that could be missing
        gaps = gaps[:0]
    spaced = np.insert(np.array(names, object), gaps, "").tolist()
    return title, spaced, places.ravel() + np.searchsorted(gaps, places.ravel(), "right"), times is not None


def _crossed(findings: Findings, classes: list[int]) -> list[Grid]:
    """The last column against the others, or nothing if most cells would be empty. The longer axis runs down."""
    *others, last = range(len(findings.groups.titles))
    axes = sorted([_axis(findings, others), _axis(findings, [last])], key=lambda axis: (-len(axis[1]), not axis[3]))
    (down, rows, row, _), (across, columns, column, _) = axes
    if len(rows) > _ROWS * 4 or len(rows) * len(columns) > max(4 * len(row), _ROWS):
        return []
    grids = []
    for k in classes[: _PANELS // 2]:
        cells: list[list[Share | None]] = [[None] * len(columns) for _ in rows]
        for g in range(len(row)):
            cells[row[g]][column[g]] = findings.share(g, k)
        grids.append(Grid(findings.classes[k], (down, across), rows, columns, cells))
    return grids


def _series(findings: Findings, k: int, times: Array | None) -> Series:
    shares = [findings.share(g, k) for g in range(len(findings.adaptations))]
    if times is None:
        return Series(findings.classes[k], sorted(shares, key=lambda share: share.share), np.arange(len(shares)), [])
    return Series(findings.classes[k], shares, times, findings.groups.names)


def _places(groups: Groups) -> Array | None:
    """On an axis, if the one column holds times. Groups such as "unknown" stand apart at its end."""
    times = timeline(groups.dated[0], groups.titles[0])
    if times is None or groups.names[: len(times)] != groups.dated[0]:
        return None
    return np.r_[times, times[-1] + max(2, times[-1] / 10) * np.arange(1, len(groups.names) - len(times) + 1)]


def overview(findings: Findings) -> Sequence[Series | Grid]:
    """All groups at a glance, in the classes that moved most."""
    if not findings.several or findings.given:
        return []
    groups, leading = findings.groups, findings.leading_classes
    classes = leading[: np.clip(_MARKS // len(groups.names), 1, _PANELS)]
    times = None
    if len(groups.titles) > 1 and (grids := _crossed(findings, classes)):
        return grids
    if len(groups.titles) == 1:
        times = _places(groups)
    if times is not None or len(groups.names) > _ROWS:
        return [_series(findings, k, times) for k in classes]
    shown = leading[:_COLUMNS] if len(leading) > 1 else [*leading, 1 - leading[0]]
    cells: list[list[Share | None]] = [[findings.share(g, k) for k in shown] for g in findings.leading_groups]
    rows = [groups.names[g] for g in findings.leading_groups]
    columns = [findings.classes[k] for k in shown]
    return [Grid("", (", ".join(groups.titles), "class"), rows, columns, cells)]


def largest(findings: Findings) -> list[Share]:
    """For the chart of the largest changes."""
    if findings.several and not findings.given:
        return findings.largest(10)
    return [findings.share(0, k) for k in np.argsort(-findings.moves[0], kind="stable")[:24].tolist()]
