"""What was estimated for each group and class, ranked and formatted. Words, charts and tables all start here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from priorshift._utils.errors import isolated, listed, quoted
from priorshift.adaptation.adapt import UNCHECKED, LabelFit
from priorshift.adaptation.correction import Correction
from priorshift.core.arrays import Array
from priorshift.report.scores import Scores
from priorshift.report.verdicts import excludes, verdicts
from priorshift.tables.order import EMPTY

NAMED = 3  # changes, groups or causes in one passage


def percent(share: float) -> str:
    """One decimal, or as many as two significant digits need near 0% and 100%."""
    edge = 100 * min(share, 1 - share)
    if edge < 1e-4:
        return f"{100 * share:.0f}%" if edge < 1e-10 else "<0.0001%" if share < 0.5 else ">99.9999%"
    return f"{100 * share:.{max(1, 1 - int(np.floor(np.log10(edge) + 1e-9)))}f}%"


def span(low: float, high: float) -> str:
    return "" if np.isnan(low) else f"{percent(low)} to {percent(high)}"


class Share(NamedTuple):
    """Of one class in one group. ``clear`` says that the group has changed, and the interval shows this class to.

    ``true`` is its share by the truth, or NaN. ``missed`` says that the interval is clearly wrong by that.
    """

    group: int
    column: int
    name: str
    source: float
    share: float
    low: float
    high: float
    weight: float
    clear: bool
    drift: bool
    true: float
    missed: bool

    @property
    def interval(self) -> str:
        return span(self.low, self.high)

    @property
    def points(self) -> str:
        return f"{100 * (self.share - self.source):+z.1f}"


@dataclass(frozen=True)
class Findings(Correction):
    """A correction, as it is read. Classes count on into the known labels that the model lacks."""

    scores: Scores | None = None

    @property
    def unchecked(self) -> bool:
        return all(found.withheld == UNCHECKED for found in self.adaptations)

    @property
    def has_source_mix(self) -> bool:
        """Whether it was given or measured. Otherwise the mean output stands in for it."""
        return self.source.counted or bool(self.source.held_out)

    @property
    def several(self) -> bool:
        return len(self.adaptations) > 1

    @property
    def given(self) -> bool:
        return self.adaptations[0].step is None

    @cached_property
    def label_fits(self) -> list[LabelFit]:
        """For each group, if any labels were known."""
        return [adaptation.label_fit for adaptation in self.adaptations if adaptation.label_fit]

    @property
    def new_labels(self) -> list[str]:
        return self.label_fits[0].new_labels.tolist() if self.label_fits else []

    @cached_property
    def classes(self) -> list[str]:
        return self.source.classes.astype(str).tolist() + self.new_labels

    @cached_property
    def verdicts(self) -> list[str]:
        return verdicts(self.adaptations, self.source.prior)

    @cached_property
    def moves(self) -> Array:
        """The size of each group's change in each class. Of two that change alike, the rarer's is a trifle larger."""
        prior = np.pad(self.source.prior, (0, len(self.new_labels)))
        shares = [
            np.r_[adaptation.shares, adaptation.label_fit.new_shares[:, 0] if adaptation.label_fit else []]
            for adaptation in self.adaptations
        ]
        return np.abs(shares - prior).round(9) - 1e-10 * prior

    @cached_property
    def ranking(self) -> Array:
        """Rows of a group and a class, largest change first: the clear ones, other ones of changed groups, the rest."""
        changed = (np.array(self.verdicts) != "no evidence") & [
            adaptation.withheld != UNCHECKED for adaptation in self.adaptations
        ]
        clear = np.pad(
            [excludes(adaptation, self.source.prior) for adaptation in self.adaptations],
            [(0, 0), (0, len(self.new_labels))],
            constant_values=True,
        )
        order = np.argsort(-(self.moves + changed[:, None] * (2 + 2 * clear)), axis=None, kind="stable")
        return np.column_stack(np.unravel_index(order, self.moves.shape))

    @cached_property
    def leading_groups(self) -> list[int]:
        """In the order in which ``ranking`` reaches them."""
        return pd.unique(self.ranking[:, 0]).tolist()

    @cached_property
    def leading_classes(self) -> list[int]:
        """Likewise. Of two classes one says it all."""
        return pd.unique(self.ranking[:, 1]).tolist()[: 1 if len(self.classes) == 2 else None]

    def largest(self, count: int) -> list[Share]:
        ranking = (
            self.ranking[self.ranking[:, 1] == self.leading_classes[0]] if len(self.classes) == 2 else self.ranking
        )
        return [self.share(g, k) for g, k in ranking[:count].tolist()]

    def share(self, g: int, k: int) -> Share:
        found = self.adaptations[g]
        prior = self.source.prior
        said = self.verdicts[g]
        if found.label_fit and k >= len(prior):
            source = 0.0
            weight = np.nan
            share, low, high = found.label_fit.new_shares[k - len(prior)]
        else:
            source = prior[k]
            weight = found.target_prior[k] / prior[k]
            share = found.shares[k]
            low, high = (np.nan, np.nan) if found.intervals is None else found.intervals[k]
        clear = said != "no evidence" and (source < low or high < source)
        figures = float(source), float(share), float(low), float(high), float(weight)
        true, least, most = self.scores.shares[g, k] if self.scores and k < len(prior) else [np.nan] * 3
        missed = most < low - 1e-9 or high + 1e-9 < least
        return Share(g, k, self.classes[k], *figures, bool(clear), said == "drift", float(true), bool(missed))

    def most_changed(self, g: int) -> Share:
        """Of a shifted group, among the classes whose intervals show it."""
        clear = excludes(self.adaptations[g], self.source.prior) & (self.verdicts[g] == "shifted")
        return self.share(g, int(np.argmax(self.moves[g] + 2 * np.pad(clear, (0, len(self.new_labels))))))

    def _cells(self, g: int, columns: Sequence[int] | None) -> list[tuple[str, str]]:
        cells = list(zip(self.groups.titles, self.groups.cells[g], strict=True))
        return cells if columns is None else [cells[j] for j in columns]

    def label(self, g: int, columns: Sequence[int] | None = None) -> str:
        """A group beside a chart, by all its columns or by these. A bare number needs its column's name."""
        return ", ".join(f"{title} {cell}" if cell.isdecimal() else cell for title, cell in self._cells(g, columns))

    def called(self, g: int, columns: Sequence[int] | None = None) -> str:
        """The same within a sentence, such as: month 6 and site 'North'."""
        return " and ".join(
            (f"{isolated(title)} " if title.lower() not in cell.lower().split() else "")
            + (cell if re.fullmatch(r"\d+", cell) or cell == EMPTY else quoted(cell))
            for title, cell in self._cells(g, columns)
        )

    def where(self, groups: Sequence[int]) -> str:
        """How many groups, and the first few by name."""
        if len(groups) == 1:
            return self.called(groups[0])
        if len(groups) == len(self.adaptations):
            return self.counted(len(groups))
        return f"{len(groups):,} groups ({listed(map(self.label, groups), NAMED)})"

    def counted(self, count: int) -> str:
        if count < len(self.adaptations):
            return f"{count:,} of {len(self.adaptations):,} groups"
        return "both groups" if count == 2 else f"all {count:,} groups"
