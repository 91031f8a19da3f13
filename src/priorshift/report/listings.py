"""The findings as tables of text, for the terminal and the page."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from priorshift.report import scores as scoring
from priorshift.report.findings import Findings, Share, percent, span
from priorshift.report.reasons import extent, reason


class Listing(NamedTuple):
    """Each row starts with ``names`` cells that say what it is about: its group's, if it has one, and any class."""

    header: list[str]
    rows: list[list[str]]
    groups: list[int | None]
    names: int

    @classmethod
    def of(cls, findings: Findings, header: list[str], rows: Iterable[tuple[int | None, list[str]]]) -> "Listing":
        """From each row's group, or None for all of them, and its other cells. An empty column is left out."""
        titles, rows = findings.groups.titles * findings.several, list(rows)
        everything = ["All rows", *[""] * len(titles)]
        filled = [j for j in range(len(header)) if any(cells[j] for _, cells in rows)]
        named = [
            (everything if g is None else findings.groups.cells[g])[: len(titles)] + [cells[j] for j in filled]
            for g, cells in rows
        ]
        groups = [g for g, _ in rows]
        return cls(titles + [header[j] for j in filled], named, groups, len(titles) + (header[0] == "Class"))


def _cells(own: Share) -> list[str]:
    return [own.name + " (new)" * (own.source == 0), percent(own.source), percent(own.share), own.interval, own.points]


def of_shares(findings: Findings, pairs: Iterable[Iterable[int]]) -> Listing:
    """For these pairs of a group and a class."""
    shares = (findings.share(*pair) for pair in pairs)
    rows = ((own.group, [*_cells(own), "" if np.isnan(own.weight) else f"{own.weight:.3g}"]) for own in shares)
    return Listing.of(findings, ["Class", "Source", "Target", "95% interval", "Points", "Weight"], rows)


def of_groups(findings: Findings, room: int, reasons: bool = False) -> Listing:
    """In their order, or where they are more than there is ``room`` for, those that moved most first."""
    groups = findings.leading_groups if len(findings.adaptations) > room else sorted(findings.leading_groups)

    def cells(g: int) -> list[str]:
        found, source = findings.adaptations[g], findings.source
        made: str = extent(found, source.prior)
        made = "learnt" if found.learnt and not found.withheld else f"{found.step:.0%}" if made == "part" else made
        why = reason(source, found) if reasons else ""
        return [f"{found.rows:,}", findings.verdicts[g], made, *_cells(findings.most_changed(g)), why]

    header = ["Rows", "Verdict", "Correction", "Most changed", "Source", "Target", "95% interval", "Points", "Why"]
    return Listing.of(findings, header, ((g, cells(g)) for g in groups))


def of_accuracy(findings: Findings) -> Listing:
    header = ["Known labels", "Accuracy before", "95% interval", "Accuracy after", "95% interval"]
    rows = (
        (g, [f"{own.rows:,}", *(cell for value, *ends in own.accuracy for cell in (percent(value), span(*ends)))])
        for g, own in enumerate(findings.learnt)
        if np.isfinite(own.accuracy).all()
    )
    return Listing.of(findings, header, rows)


def of_scores(findings: Findings, scores: scoring.Scores) -> Listing:
    overall = [(None, list(scores.overall))] * findings.several
    return Listing.of(findings, scoring.HEADER, [*overall, *scores.cells.items()])
