"""Corrected probabilities with all that was found. ``priorshift.adapt`` and both commands end here."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from priorshift._utils.files import replacing
from priorshift.adaptation.correction import Correction, Target
from priorshift.adaptation.effect import Effect
from priorshift.core.arrays import Array
from priorshift.labels.known import Known
from priorshift.report.advice import Remedies
from priorshift.report.findings import Findings
from priorshift.report.mixes import mixes_json, mixes_table
from priorshift.report.scores import Scores
from priorshift.report.story import Story

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _effect(findings: Findings, changed: Array) -> Effect | None:
    """By the truth, or else by the known labels, in the groups that have some. ``changed`` marks rows."""
    if findings.scores and findings.scores.effect:
        return findings.scores.effect
    if findings.tallies is None:
        return None
    labelled = np.array([label_fit.rows > 0 for label_fit in findings.label_fits])[findings.groups.codes]
    return Effect.of(findings.tallies, changed[labelled].mean())


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """What ``adapt`` returns. Print it for the findings in words.

    Attributes
    ----------
    proba : array or data frame
        The corrected probabilities, in the rows and columns that were given.
    effect : mapping
        ``points`` is the change in accuracy from the input to ``proba``, and ``low`` and ``high`` are its 95% interval.
        ``verdict`` is "helped", "hurt" or "unclear", or without labels "unmeasured", and the figures are then None.
    """

    proba: Any
    effect: Mapping[str, Any]
    findings: Findings
    story: Story
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, correction: Correction, target: Target, truth: Known | None, remedies: Remedies) -> Self:
        """The target's outputs are overwritten."""
        findings = Findings(**vars(correction), scores=Scores.of(correction, target, truth) if truth else None)
        predicted = target.outputs.values.argmax(axis=1)
        proba = correction.apply(target.outputs)
        changed = proba.argmax(axis=1) != predicted
        effect = _effect(findings, changed)
        figures = dict.fromkeys(Effect._fields) | {"verdict": "unmeasured"}
        if effect:
            figures = effect._asdict() | {"verdict": effect.verdict}
        return cls(proba, figures, findings, Story.of(findings, effect, int(changed.sum()), remedies))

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

        return render(self.findings, self.story, self.warnings, notes, title).encode(errors="replace")

    def json(self) -> bytes:
        overall = {"effect": self.effect, "findings": asdict(self.story) | {"warnings": self.warnings}}
        return mixes_json(self.summary(), self.findings.groups, overall)

    def report(self, path: str | Path) -> None:
        """Write the findings as one self-contained HTML page."""
        with replacing(path) as file:
            file.write(self.page())

    def __repr__(self) -> str:
        story = self.story
        return "\n".join(
            [story.headline, *story.moved, *story.corrected, *story.assumptions, *story.next, *story.helped]
        )
