"""What was estimated for each group and class, ranked and formatted. Words, charts and tables all start here."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from priorshift._utils.errors import isolated, quoted
from priorshift.adaptation.adapt import UNCHECKED, UNSUPPORTED, FromLabels
from priorshift.adaptation.correction import Correction
from priorshift.core.arrays import Array
from priorshift.report.reasons import excludes, verdict
from priorshift.tables.order import EMPTY


def percent(share: float) -> str:
    """One decimal, or as many as two significant digits need near 0% and 100%."""
    edge = 100 * min(share, 1 - share)
    if edge < 1e-4:
        return f"{100 * share:.0f}%" if edge < 1e-10 else "<0.0001%" if share < 0.5 else ">99.9999%"
    return f"{100 * share:.{max(1, 1 - int(np.floor(np.log10(edge) + 1e-9)))}f}%"


def span(low: float, high: float) -> str:
    return "" if np.isnan(low) else f"{percent(low)} to {percent(high)}"


class Share(NamedTuple):
    """Of one class in one group. ``clear`` says that the group has changed, and the interval shows this class to."""

    group: int
    name: str
    source: float
    share: float
    low: float
    high: float
    weight: float
    clear: bool
    drift: bool

    @property
    def interval(self) -> str:
        return span(self.low, self.high)

    @property
    def points(self) -> str:
        return f"{100 * (self.share - self.source):+z.1f}"


class Findings(Correction):
    """A correction, as it is read. Classes count on into the known labels that the model lacks."""

    @property
    def withheld(self) -> bool:
        """Whether a correction was estimated, and not made."""
        return self.adaptations[0].withheld == UNSUPPORTED

    @property
    def unchecked(self) -> bool:
        return all(found.withheld == UNCHECKED for found in self.adaptations)

    @property
    def several(self) -> bool:
        return len(self.adaptations) > 1

    @property
    def given(self) -> bool:
        return self.adaptations[0].step is None

    @cached_property
    def learnt(self) -> list[FromLabels]:
        """For each group, if any labels were known."""
        return [adaptation.learnt for adaptation in self.adaptations if adaptation.learnt]

    @property
    def new_labels(self) -> list[str]:
        return self.learnt[0].new_labels.tolist() if self.learnt else []

    @cached_property
    def classes(self) -> list[str]:
        return self.source.classes.astype(str).tolist() + self.new_labels

    @cached_property
    def verdicts(self) -> list[str]:
        return [verdict(found, self.source.prior) for found in self.adaptations]

    @cached_property
    def moves(self) -> Array:
        """The size of each group's change in each class. Of two that change alike, the rarer's is a trifle larger."""
        prior = np.pad(self.source.prior, (0, len(self.new_labels)))
        shares = [np.r_[own.shares, own.learnt.new_shares[:, 0] if own.learnt else []] for own in self.adaptations]
        return np.abs(shares - prior).round(9) - 1e-10 * prior

    @cached_property
    def ranking(self) -> Array:
        """Rows of a group and a class, largest change first. Groups without evidence of a change come last."""
        changed = (np.array(self.verdicts) != "no evidence") & [own.withheld != UNCHECKED for own in self.adaptations]
        order = np.argsort(-(self.moves + 2 * changed[:, None]), axis=None, kind="stable")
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
        found, prior, said = self.adaptations[g], self.source.prior, self.verdicts[g]
        if found.learnt and k >= len(prior):
            source, weight, (share, low, high) = 0.0, np.nan, found.learnt.new_shares[k - len(prior)]
        else:
            source, weight, share = prior[k], found.target_prior[k] / prior[k], found.shares[k]
            low, high = (np.nan, np.nan) if found.intervals is None else found.intervals[k]
        clear = said != "no evidence" and (source < low or high < source)
        figures = float(source), float(share), float(low), float(high), float(weight)
        return Share(g, self.classes[k], *figures, bool(clear), said == "drift")

    def most_changed(self, g: int) -> Share:
        """Of a shifted group, among the classes whose intervals show it."""
        clear = excludes(self.adaptations[g], self.source.prior) & (self.verdicts[g] == "shifted")
        return self.share(g, int(np.argmax(self.moves[g] + 2 * np.pad(clear, (0, len(self.new_labels))))))

    def label(self, g: int) -> str:
        """A group beside a chart. A bare number needs its column's name."""
        pairs = zip(self.groups.titles, self.groups.cells[g], strict=True)
        return ", ".join(f"{title} {cell}" if cell.isdecimal() else cell for title, cell in pairs)

    def called(self, g: int) -> str:
        """A group within a sentence, such as: month 6 and site 'North'."""
        return " and ".join(
            f"{isolated(title)} " * (title.lower() not in cell.lower().split())
            + (cell if re.fullmatch(r"\d+", cell) or cell == EMPTY else quoted(cell))
            for title, cell in zip(self.groups.titles, self.groups.cells[g], strict=True)
        )
