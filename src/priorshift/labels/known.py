"""Labels of some of a target's rows, and whether those rows are a random sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from priorshift._utils.errors import InputError, listed, quoted, warn
from priorshift.core.arrays import Array, class_shares, some_rows
from priorshift.labels.files import Labels
from priorshift.tables.columns import class_indices
from priorshift.tables.frames import label_text
from priorshift.tables.order import Groups

NOT_RANDOM = (
    "the labelled rows are not a random sample: their probabilities clearly differ from the other rows', as when only "
    "flagged rows or one class get labels"
)
_CLEARLY, _MOST_RANKED = 1e-4, 1000  # the chance that a random sample is refused; rows, for time alone


@dataclass(frozen=True)
class Known:
    """Each row's class as an index, or -1. The ``new`` labels, which the model lacks, follow its classes.

    The ``blank`` rows were drawn for a sheet, and got no label.
    """

    labels: Array
    new: Sequence[str] = ()
    blank: Sequence[int] = ()

    @classmethod
    def of(cls, text: Array, classes: Array, name: str, exact: bool = False) -> Self:
        labels, new = class_indices(text, classes.astype(str).tolist(), name, exact)
        if not np.isin(labels, range(len(classes))).any():
            holds = f"holds {listed(new)}" if new else "is empty"
            raise InputError(f"{name} {holds}, and the classes are {listed(classes)}. Give the labels of some rows.")
        if {"-1", "-1.0"} & set(new):
            remedy = "If it marks rows without a label, leave them blank or NaN. If it is a new class, rename it."
            raise InputError(f"{name} holds -1, which is no class of the model. {remedy}")
        if new:
            count = (labels >= len(classes)).sum()
            total = (labels >= 0).sum()
            rows = f"{count:,} of {total:,} labelled rows ({count / total:.1%}) have the label {listed(new)}"
            remedy = "They count as errors. Check the spelling, or train a model that has it."
            warn(f"{name}: {rows}, which the model does not know. {remedy}")
        return cls(labels, new)

    @classmethod
    def given(cls, labels: Any, classes: Array, n: int, name: str) -> Self | None:
        """From a caller's label or missing value for each of ``n`` rows."""
        return None if labels is None else cls.of(label_text(labels, classes, n, name), classes, name)

    @classmethod
    def merged(cls, given: Mapping[str, Labels], classes: Array, exact: bool, rows: Sequence[object]) -> Self:
        """From each column or file of --known. ``rows`` are named in errors."""
        name = f"--known {', '.join(given)}"
        text = np.array([labels.text for labels in given.values()])
        labels = class_indices(text.ravel(), classes.astype(str).tolist(), name, exact)[0].reshape(text.shape)
        if (differ := (labels >= 0) & (labels != labels.max(axis=0))).any():
            row = int(differ.any(axis=0).argmax())
            said = [f"{quoted(text[i, row])} in {where}" for i, where in enumerate(given) if labels[i, row] >= 0]
            raise InputError(f"Row {rows[row]} of the table has the label {' and '.join(said)}. Keep one of them.")
        found = cls.of(text[labels.argmax(axis=0), np.arange(len(rows))], classes, name, exact)
        drawn = np.any([labels.drawn for labels in given.values()], axis=0)
        return replace(found, blank=np.flatnonzero(drawn & (found.labels < 0)).tolist())

    def text(self, classes: Array) -> Array:
        """Each row's label, or ""."""
        return np.array([*classes.astype(str), *self.new, ""], object)[self.labels]

    def check_blanks(self, outputs: Array, classes: Array) -> None:
        """A labeller may have left one class blank. Then only one is marked, or one that the model expects is not."""
        if not self.blank:
            return
        marked = self.labels[self.labels >= 0]
        rows = f"{len(self.blank):,} of the {len(self.blank) + len(marked):,} rows that were drawn have no label"
        expected = class_shares(outputs[[*self.blank, *np.flatnonzero(self.labels >= 0)]].argmax(axis=1), len(classes))
        absent = np.setdiff1d(np.flatnonzero((1 - expected) ** len(marked) < _CLEARLY), marked)
        if len(set(marked)) == 1 or len(absent):
            others = f"none is {listed(classes[absent])}" if len(absent) else "all are of one class"
            remedy = "Give each of them its class. Only a row that nobody has looked at may be deleted instead."
            raise InputError(f"{rows}, and of the others {others}. A blank is not taken for a class. {remedy}")
        warn(f"{rows}, and are left out. That biases the shares if they are mostly of one class, so fill them in.")

    def check_random(self, outputs: Array, groups: Groups) -> None:
        if (skewed := not_random(outputs, groups.rows, self.labels >= 0)).any():
            where = f"In {listed(np.array(groups.names)[skewed], 6)}" if groups.titles else "Here"
            remedy = "Label rows that are drawn at random, as --to-label does, and leave the others blank."
            raise InputError(f"{where} {NOT_RANDOM}. They would bias every estimate. {remedy}")


def not_random(proba: Array, groups: Sequence[Array], labelled: Array) -> Array:
    """For each group, whether its labelled rows rank clearly apart from its others, by a class or by confidence.

    Where only the groups together show it, all of them are named. Ties make the rank-sum test more lenient.
    """
    excess = np.zeros((len(groups), proba.shape[1] + 1))
    variance = np.zeros(len(groups))
    for g, rows in enumerate(groups):
        sides = rows[labelled[rows]], rows[~labelled[rows]]
        chosen, others = (side[some_rows(len(side), _MOST_RANKED)] for side in sides)
        if len(chosen) and len(others):
            values = proba[np.r_[chosen, others]]
            ranks = pd.DataFrame(np.column_stack([values, values.max(axis=1)])).rank().to_numpy() / (len(values) + 1)
            excess[g] = (ranks[: len(chosen)] - 0.5).sum(axis=0)
            variance[g] = len(chosen) * len(others) / (len(values) + 1) / 12

    def clear(sums: Array, variances: Array) -> Array:
        return np.abs(sums).max(axis=-1) > -ndtri(_CLEARLY / 4 / sums.size) * np.sqrt(variances) + 1e-9

    alone = clear(excess, variance)
    return alone | ((variance > 0) & clear(excess[~alone].sum(axis=0), variance[~alone].sum()))
