"""Corrected probabilities with all that was found. ``priorshift.adapt`` and both commands end here."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError
from priorshift._utils.files import replacing
from priorshift._utils.parallel import blocks
from priorshift.core.arrays import Array
from priorshift.labels.known import Known, not_random
from priorshift.report.findings import Findings
from priorshift.report.mixes import mixes_json, mixes_table
from priorshift.report.scores import Scores
from priorshift.report.story import Story
from priorshift.tables.order import Groups

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _scored(proba: Array, groups: Groups, truth: Known | None, known: Known | None) -> tuple[Array, list[str]]:
    """Which rows can be scored, and the groups whose labelled rows cannot."""
    if truth is None:
        return np.zeros(len(proba), bool), []
    if not (scored := (truth.labels >= 0) & (known.labels < 0 if known else True)).any():
        raise InputError("Every label of the truth is known too, and cannot score what it taught. Drop the truth.")
    skewed = not_random(proba, groups.rows, truth.labels >= 0)
    return scored & ~skewed[groups.codes], np.array(groups.names)[skewed].tolist()


@dataclass(frozen=True, repr=False, eq=False)
class Correction:
    """What ``adapt`` returns. Print it for the findings in words.

    Attributes
    ----------
    proba : array or data frame
        The corrected probabilities, in the rows and columns that were given.
    """

    proba: Any
    findings: Findings
    story: Story
    scores: Scores | None = None
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, proba: Array, findings: Findings, truth: Known | None, known: Known | None, shell: bool) -> Self:
        """``proba`` is overwritten. ``truth`` scores the rows that are not ``known``, even if nothing is corrected."""
        source, groups, scores = findings.source, findings.groups, None
        scored, skewed = _scored(proba, groups, truth, known)
        labelled, predicted = np.flatnonzero(scored), proba.argmax(axis=1)
        before, after = proba[labelled], proba[labelled]
        for rows, found in zip(groups.rows, findings.adaptations, strict=True):
            for part in (rows[block] for block in blocks(len(rows), 1 + 500_000 // proba.shape[1])):
                corrected = source.corrected(proba[part], found.target_prior, found.slope)
                after[np.searchsorted(labelled, part[scored[part]])] = corrected[scored[part]]
                proba[part] = source.corrected(proba[part], source.prior) if findings.withheld else corrected
        if truth and len(labelled):
            stages = before, source.posteriors(before, findings.adaptations[0].slope), after
            shares = np.array([found.shares for found in findings.adaptations])
            scores = Scores.of(stages, truth.labels[labelled], groups.codes[labelled], groups, shares)
        if truth:
            scores = replace(scores or Scores({}), skewed=skewed)
        if findings.withheld:
            kept = [replace(found, target_prior=source.prior, step=0.0) for found in findings.adaptations]
            findings = replace(findings, adaptations=kept)
        changed = int((proba.argmax(axis=1) != predicted).sum())
        return cls(proba, findings, Story.of(findings, scores, changed, shell), scores)

    def summary(self) -> pd.DataFrame:
        """The table of mixes: a row for each group and class."""
        found = self.findings
        return mixes_table(found.source, found.adaptations, found.groups, found.withheld)

    def plot(self) -> "Figure":
        """The largest changes and an overview of all groups, as on the page, in a Matplotlib figure."""
        from priorshift.report.plot import shares_figure

        return shares_figure(self.findings, self.story.headline)

    def page(self, title: str = "Probabilities", notes: Sequence[str] = ()) -> bytes:
        from priorshift.report.page import render

        return render(self.findings, self.scores, self.story, self.warnings, notes, title).encode(errors="replace")

    def json(self) -> bytes:
        return mixes_json(self.summary(), self.findings.groups, asdict(self.story) | {"warnings": self.warnings})

    def report(self, path: str | Path) -> None:
        """Write the findings as one self-contained HTML page."""
        with replacing(path) as file:
            file.write(self.page())

    def __repr__(self) -> str:
        story = self.story
        return "\n".join(
            [story.headline, *story.moved, *story.corrected, *story.assumptions, *story.next, *story.helped]
        )
