"""Corrected probabilities with all that was found. ``priorshift.adapt`` and both commands end here."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError
from priorshift._utils.files import replacing
from priorshift.adaptation.correction import Correction, Target
from priorshift.labels.known import Known, not_random
from priorshift.report.findings import Findings
from priorshift.report.mixes import mixes_json, mixes_table
from priorshift.report.scores import Scores
from priorshift.report.story import Story

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _scores(correction: Correction, target: Target, truth: Known) -> Scores:
    """Of the rows that are not known, in the groups whose labels are a random sample, even if nothing was corrected."""
    source, (outputs, groups, known, *_) = correction.source, target
    if not (scored := (truth.labels >= 0) & (known.labels < 0 if known else True)).any():
        raise InputError("Every label of the truth is known too, and cannot score what it taught. Drop the truth.")
    skewed, scores = not_random(outputs.values, groups.rows, truth.labels >= 0), Scores({})
    if len(rows := np.flatnonzero(scored & ~skewed[groups.codes])):
        before = outputs[rows]
        proposal = replace(
            correction, adaptations=correction.proposed, groups=replace(groups, codes=groups.codes[rows])
        )
        after = proposal.apply(outputs[rows])
        stages = before.proba, source.corrected(before, source.prior), after
        shares = np.array([found.shares for found in correction.proposed])
        scores = Scores.of(stages, truth.labels[rows], groups.codes[rows], groups, shares)
    return replace(scores, skewed=np.array(groups.names)[skewed].tolist())


@dataclass(frozen=True, repr=False, eq=False)
class Report:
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
    def of(cls, correction: Correction, target: Target, truth: Known | None, shell: bool) -> Self:
        """The target's outputs are overwritten."""
        findings, predicted = Findings(**vars(correction)), target.outputs.values.argmax(axis=1)
        scores = _scores(correction, target, truth) if truth else None
        proba = correction.apply(target.outputs)
        changed = int((proba.argmax(axis=1) != predicted).sum())
        return cls(proba, findings, Story.of(findings, scores, changed, shell), scores)

    def summary(self) -> pd.DataFrame:
        """The table of mixes: a row for each group and class."""
        found = self.findings
        return mixes_table(found.source, found.adaptations, found.kind, found.groups)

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
