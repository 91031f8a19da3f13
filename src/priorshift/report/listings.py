"""The findings as tables of text, for the terminal and the page."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from priorshift.adaptation.adapt import Adaptation
from priorshift.core.arrays import Array
from priorshift.report.findings import Findings, Share, percent, span
from priorshift.report.reasons import extent, reason
from priorshift.report.scores import HEADER


class Row(NamedTuple):
    """About one ``group``, or all. ``rank`` is its place by the size of its move. ``keys`` sort some cells."""

    group: int | None
    cells: dict[str, str]
    rank: int = 0
    keys: Mapping[str, float] = {}


class Listing(NamedTuple):
    """Each line starts with ``names`` cells that say what it is about: its group's, if it has one, and any class."""

    header: list[str]
    lines: list[list[str]]
    rows: list[Row]
    names: int

    @classmethod
    def of(cls, findings: Findings, rows: list[Row]) -> "Listing":
        """An empty column is left out."""
        titles = findings.groups.titles if findings.several else []
        everything = ["All rows", *[""] * len(titles)]
        filled = [title for title in rows[0].cells if any(row.cells[title] for row in rows)]
        names = [(everything if row.group is None else findings.groups.cells[row.group])[: len(titles)] for row in rows]
        lines = [start + [row.cells[title] for title in filled] for start, row in zip(names, rows, strict=True)]
        return cls(titles + filled, lines, rows, len(titles) + (filled[0] == "Class"))


def _figures(share: Share, title: str) -> dict[str, str]:
    return {
        title: share.name + (" (new)" if share.source == 0 else ""),
        "Source": percent(share.source),
        "Target": percent(share.share),
        "95% interval": share.interval,
        "True": "" if np.isnan(share.true) else percent(share.true) + (" (outside)" if share.missed else ""),
        "Points": share.points,
    }


def of_shares(findings: Findings, pairs: Iterable[Iterable[int]]) -> Listing:
    """For these pairs of a group and a class."""
    rows = []
    for rank, share in enumerate(findings.share(*pair) for pair in pairs):
        weight = "" if np.isnan(share.weight) else f"{share.weight:.3g}"
        rows.append(Row(share.group, _figures(share, "Class") | {"Weight": weight}, rank))
    return Listing.of(findings, rows)


def _correction(found: Adaptation, prior: Array) -> tuple[str, float]:
    """How much of it was made, as a word or a percentage, and as a number."""
    made = extent(found, prior)
    if made == "part":
        return f"{found.step:.0%}", found.step or 0
    return "learnt" if found.label_fit and not found.withheld else made, float(made == "full")


def of_groups(findings: Findings, room: int, reasons: bool = False) -> Listing:
    """In their order, or where they are more than there is ``room`` for, those that moved most first."""
    rows = []
    for rank, g in enumerate(findings.leading_groups):
        found = findings.adaptations[g]
        verdict = findings.verdicts[g]
        made, part = _correction(found, findings.source.prior)
        cells = {"Rows": f"{found.rows:,}", "Verdict": verdict, "Correction": made}
        cells |= _figures(findings.most_changed(g), "Most changed")
        cells["Why"] = reason(findings.source, found, verdict) if reasons else ""
        rows.append(Row(g, cells, rank, {"Correction": round(part, 3)}))
    return Listing.of(findings, rows if len(rows) > room else sorted(rows, key=lambda row: row.group or 0))


def of_accuracy(findings: Findings) -> Listing | None:
    """Of the output. The change from the input is the effect, which a single group's labels say little of."""
    rows = []
    for g, label_fit in enumerate(findings.label_fits):
        accuracy, low, high = label_fit.accuracy[1]
        if np.isfinite(accuracy):
            cells = {
                "Known labels": f"{label_fit.rows:,}",
                "Accuracy": percent(accuracy),
                "95% interval": span(low, high),
            }
            rows.append(Row(g, cells))
    return Listing.of(findings, rows) if rows else None


def of_scores(findings: Findings) -> Listing | None:
    if not ((scores := findings.scores) and scores.cells):
        return None
    scored: dict[Any, Sequence[str]] = {None: scores.overall} if findings.several else {}
    scored |= scores.cells
    return Listing.of(findings, [Row(g, dict(zip(HEADER, cells, strict=True))) for g, cells in scored.items()])
