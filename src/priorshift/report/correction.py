"""Corrected probabilities with all that was found. ``priorshift.adapt`` and both commands end here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from priorshift._utils.files import replacing
from priorshift._utils.parallel import blocks
from priorshift.core.arrays import Array
from priorshift.report.findings import Findings
from priorshift.report.scores import Scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Correction:
    """``proba`` has the corrected probabilities, in the rows and columns that were given. Print it for the findings."""

    proba: Any
    findings: Findings
    scores: Scores | None = None
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, proba: Array, findings: Findings, truth: Array | None = None) -> Self:
        """``proba`` is overwritten. ``truth`` is -1 where unknown, and scores even a correction that is withheld."""
        source, groups, scores = findings.source, findings.groups, None
        labelled = np.flatnonzero([] if truth is None else truth >= 0)
        before = proba[labelled]
        after, codes = np.empty_like(before), groups.codes[labelled]
        for rows, found in zip(groups.rows, findings.adaptations, strict=True):
            for part in (rows[block] for block in blocks(len(rows), 1 + 500_000 // proba.shape[1])):
                corrected = source.corrected(proba[part], found.target_prior)
                if truth is not None:
                    after[np.searchsorted(labelled, part[truth[part] >= 0])] = corrected[truth[part] >= 0]
                proba[part] = source.corrected(proba[part], source.prior) if findings.withheld else corrected
        if truth is not None:
            scores = Scores.of(before, after, truth[labelled], codes, groups.names, findings.shares)
        if findings.withheld:
            kept = [replace(found, target_prior=source.prior, step=0.0) for found in findings.adaptations]
            findings, scores = replace(findings, adaptations=kept), scores and replace(scores, withheld=True)
        return cls(proba, findings, scores)

    def summary(self) -> pd.DataFrame:
        """The table of mixes: a row for each group and class."""
        return self.findings.table()

    def plot(self) -> "Figure":
        """The shares and their intervals, beside the source's."""
        from priorshift.report.plot import shares_figure

        return shares_figure(self.findings)

    def page(self, title: str = "Probabilities", notes: Sequence[str] = ()) -> bytes:
        from priorshift.report.page import render

        return render(self.findings, self.scores, self.warnings, notes, title).encode(errors="replace")

    def report(self, path: str | Path) -> None:
        """Write the findings as one self-contained HTML page."""
        with replacing(path) as file:
            file.write(self.page())

    def __repr__(self) -> str:
        found, scored = self.findings, [self.scores.sentence] if self.scores else []
        return "\n".join([found.headline, found.largest, *found.assumptions, *scored])
