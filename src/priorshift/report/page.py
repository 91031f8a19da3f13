"""One self-contained page. The template escapes every value, and draws the charts from percentages."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import StrictUndefined, Template

from priorshift._utils.version import __version__
from priorshift.report import scores as scoring
from priorshift.report.findings import ACCURACY_HEADER, CLASS_HEADER, GROUP_HEADER, Findings, interval, percent
from priorshift.tables.order import is_sequence

_CHARTED, _LISTED, _TABULATED = 6, 24, 3000  # classes with a chart each; rows of a chart; rows of the full table
_AXIS_LETTERS = 44  # that fit under a chart on a phone


def _top(highest: float) -> float:
    """A round end for an axis."""
    ends = np.outer(10.0 ** np.arange(-5, 1), [1, 2, 4, 6, 8]).ravel()
    return min(1.0, float(ends[ends >= highest - 1e-12][0]))


def _chart(findings: Findings, title: str, cells: Sequence[tuple[str, int, int]]) -> dict[str, Any]:
    """A mark for each name, group and class, with places in percent of the axis."""
    marks: list[dict[str, Any]] = []
    for name, g, k in cells:
        found = findings.adaptations[g]
        low, high = (found.shares[k],) * 2 if found.intervals is None else found.intervals[k]
        places = {"source": findings.source.prior[k], "share": found.shares[k], "low": low, "high": high}
        texts = {"name": name, "text": percent(found.shares[k]), "interval": interval(found, k)}
        marks.append({"at": places, "drift": found.verdict == "drift"} | texts)
    top = _top(max(max(mark["at"].values()) for mark in marks))
    for i, mark in enumerate(marks):
        mark["at"] = {key: round(100 * place / top, 2) for key, place in mark["at"].items()}
        mark["x"] = round(100 * (i + 0.5) / len(marks), 3)
    return {"title": title, "marks": marks, "ticks": [f"{100 * top * part:g}%" for part in (0, 0.5, 1)]}


def _charts(findings: Findings) -> tuple[list[dict[str, Any]], str]:
    """Also a remark on what they leave out."""
    names, classes = findings.groups.names, findings.classes
    most = _LISTED if len(names) == 1 else 1 if len(classes) == 2 else _CHARTED
    shown = findings.most_moved(most)
    remark = f"These are the {most} of {len(classes)} classes that moved most." if 1 < most < len(classes) else ""
    if len(names) == 1:
        return [_chart(findings, "", [(classes[k], 0, k) for k in shown]) | {"across": False}], remark
    keys = findings.groups.keys
    joined = keys.shape[1] == 1 and is_sequence(set(keys.iloc[:, 0].astype(str)))
    every = -(-len(names) * (min(max(map(len, names)), 20) + 1) // _AXIS_LETTERS)
    layout = {"across": joined or len(names) > _LISTED, "joined": joined, "every": every}
    cells = {k: [(name, g, k) for g, name in enumerate(names)] for k in shown}
    return [_chart(findings, f"Class {classes[k]}", own) | layout for k, own in cells.items()], remark


def render(
    findings: Findings, scores: scoring.Scores | None, warnings: Sequence[str], notes: Sequence[str], file: str
) -> str:
    groups, (charts, remark) = findings.groups, _charts(findings)
    named = enumerate(groups.names)
    every_row = ([name] * findings.grouped + row for g, name in named for row in findings.class_rows(g))
    template = files(__package__).joinpath("page.html").read_text("utf-8")
    page = Template(template, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    headers = {"group": GROUP_HEADER, "class": ["Group"] * findings.grouped + CLASS_HEADER}
    return page.render(
        findings=findings,
        file=file,
        rows=f"{len(groups.codes):,}",
        by=", ".join(map(str, groups.keys.columns)),
        charts=charts,
        remark=remark,
        scores=scores,
        warnings=warnings,
        notes=[*findings.assumptions, *notes],
        everything=list(every_row) if findings.shares.size <= _TABULATED else None,
        headers=headers | {"accuracy": ACCURACY_HEADER, "scores": ["Group", *scoring.HEADER]},
        version=__version__,
    )
