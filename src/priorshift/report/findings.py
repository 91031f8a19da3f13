"""The estimates as a table, and in words for the terminal and the page alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from priorshift.adaptation.adapt import Adaptation, Learnt
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import SIGNIFICANCE
from priorshift.core.arrays import Array
from priorshift.report.reasons import excludes, reason
from priorshift.tables.order import Groups

CLASS_HEADER = ["Class", "Source", "Target", "95% interval", "Weight"]
GROUP_HEADER = ["Group", "Rows", "Verdict", "Step", "Most changed", "Source", "Target", "95% interval"]
ACCURACY_HEADER = ["Group", "Known labels", "Accuracy before", "95% interval", "Accuracy after", "95% interval"]
_ACCURACY = [f"accuracy_{side}{end}" for side in ("before", "after") for end in ("", "_low", "_high")]
_ALIKE = "Some drift looks exactly like a new class mix. To tell them apart, train with groups or give --known labels."
_SHIFTED, _UNSHIFTED = "The class mix has shifted", "There is no evidence of a shift in the class mix"


def percent(share: float) -> str:
    """One decimal, or as many as two significant digits need near 0% and 100%."""
    edge = 100 * min(share, 1 - share)
    if edge < 1e-4:
        return f"{100 * share:.0f}%" if edge < 1e-10 else "<0.0001%" if share < 0.5 else ">99.9999%"
    return f"{100 * share:.{max(1, 1 - int(np.floor(np.log10(edge) + 1e-9)))}f}%"


def interval(adaptation: Adaptation, k: int) -> str:
    return "" if adaptation.intervals is None else " to ".join(map(percent, adaptation.intervals[k]))


def _figure_cells(figure: Array) -> list[str]:
    return [percent(figure[0]), " to ".join(map(percent, figure[1:]))]


@dataclass(frozen=True)
class Findings:
    """An adaptation for each of the groups. Without ``--by`` all rows are one group, which has no key.

    A correction is ``withheld`` where nobody asked for it and no labels vouch for it.
    """

    source: Source
    groups: Groups
    adaptations: list[Adaptation]
    saw_features: bool
    withheld: bool = False

    @property
    def grouped(self) -> bool:
        return self.groups.keys.shape[1] > 0

    @property
    def classes(self) -> list[str]:
        return self.source.classes.astype(str).tolist()

    @property
    def shares(self) -> Array:
        """A row a group."""
        return np.array([adaptation.shares for adaptation in self.adaptations])

    @property
    def given(self) -> bool:
        return self.adaptations[0].step is None

    @property
    def learnt(self) -> list[Learnt]:
        """For each group, if any labels were known."""
        return [adaptation.learnt for adaptation in self.adaptations if adaptation.learnt]

    @property
    def accuracy(self) -> list[str]:
        if not (learnt := self.learnt):
            return []
        before, after = np.average([own.accuracy[:, 0] for own in learnt], 0, np.bincount(self.groups.codes))
        labels = f"By the {sum(own.rows for own in learnt):,} known labels and the probabilities"
        said = f"{labels}, accuracy is about {before:.1%} before correcting and {after:.1%} after."
        return [said + (" For the uncorrected probabilities, give --prior source." if after < before - 5e-4 else "")]

    def accuracy_rows(self) -> list[list[str]]:
        """Under ``ACCURACY_HEADER``."""
        return [
            [name, f"{own.rows:,}", *(cell for figure in own.accuracy for cell in _figure_cells(figure))]
            for name, own in zip(self.groups.names, self.learnt, strict=False)
        ]

    def most_moved(self, count: int) -> list[int]:
        """Over all groups, in the order of the classes."""
        prior = self.source.prior
        moves = np.round(np.abs(self.shares - prior).mean(axis=0), 9) - 1e-10 * prior
        return np.sort(np.argsort(-moves)[:count]).tolist()

    def table(self) -> pd.DataFrame:
        return mixes_table(self.source, self.adaptations, self.groups, self.withheld)

    def most_changed(self, g: int) -> int:
        """Of a shifted group, among the classes whose intervals show it. Of two that change alike, the rarer."""
        prior, found = self.source.prior, self.adaptations[g]
        clear = excludes(found, prior) & (found.verdict == "shifted")
        return int(np.argmax(np.round(np.abs(found.shares - prior), 9) - 1e-10 * prior + clear))

    def change(self, g: int) -> str:
        k = self.most_changed(g)
        found, span = self.adaptations[g], interval(self.adaptations[g], k)
        moved = f"{self.classes[k]!r} from {percent(self.source.prior[k])} to {percent(found.shares[k])}"
        return moved + (f" (95% interval {span})" if span else "")

    @property
    def headline(self) -> str:
        pvalues = [adaptation.shift_pvalue for adaptation in self.adaptations]
        if self.given:
            return "The predictions are corrected to the class mix that was given."
        if pvalues[0] is None:
            return "The class mix is estimated, but cannot be tested against a source mix that is itself an estimate."
        if not self.grouped:
            said = _SHIFTED if pvalues[0] < SIGNIFICANCE else _UNSHIFTED
            said += " (p < 0.001)" if pvalues[0] < 0.001 else f" (p = {pvalues[0]:.2g})"
            return said + (", and the rows have changed in other ways." if self.adaptations[0].warned else ".")
        verdicts = [adaptation.verdict for adaptation in self.adaptations]
        shifted, drifted, n = verdicts.count("shifted"), verdicts.count("drift"), len(verdicts)
        said = f"{_SHIFTED} in {shifted} of {n} groups" if shifted else f"{_UNSHIFTED} in any group"
        if drifted and not shifted:
            return f"In {drifted} of {n} groups the rows have changed, but not by the class mix alone."
        return said + (f"; in {drifted} more, a changed mix does not explain the rows." if drifted else ".")

    @property
    def largest(self) -> str:
        """Among the groups with evidence of a change, where there are any."""
        clear = np.array([adaptation.verdict != "no evidence" for adaptation in self.adaptations])
        g = int(np.argmax(np.abs(self.shares - self.source.prior).max(axis=1) + clear))
        return f"The largest change is{f' in {self.groups.names[g]}:' if self.grouped else ''} class {self.change(g)}."

    @property
    def assumptions(self) -> list[str]:
        source, said = self.source, []
        if not self.grouped and not self.given:
            said.append(reason(source, self.adaptations[0], self.withheld, brief=True))
        elif not self.given:
            told = Counter(reason(source, found, self.withheld, rough=True) for found in self.adaptations)
            said += [f"In {count} of {len(self.adaptations)} groups: {text}" for text, count in told.most_common(4)]
        if self.withheld:
            said.append("These are the model's own predictions. To correct them anyway, add --prior estimate.")
        elif any(found.step for found in self.adaptations) and not (source.validation or self.learnt):
            said.append(_ALIKE)
        if (slope := self.adaptations[0].slope) != 1:
            fault = "underconfident" if slope > 1 else "overconfident" if slope > 0 else "worse than useless"
            said.append(f"The known labels show the model to be {fault}, so its evidence is scaled by {slope:.2f}.")
        if source.held_out and not (self.saw_features or self.given or self.learnt):
            said.append("Only the probabilities were seen, so a drift of the features may have gone unnoticed.")
        if source.calibration:
            said.append("The labelled rows show the probabilities to be miscalibrated, so they are calibrated first.")
        if not (source.held_out or self.learnt):
            said.append(
                "This trusts the model's calibration. Labelled rows (--labelled) add intervals and a drift check."
            )
        if not source.counted:
            said.append("The source mix is estimated from the labelled rows. Give it (--source-prior) if you know it.")
        return said

    def class_rows(self, g: int) -> list[list[str]]:
        """Under ``CLASS_HEADER``."""
        found, prior = self.adaptations[g], self.source.prior
        weights = found.target_prior / prior
        rows = [[*self._share_cells(found, k), f"{weights[k]:.3g}"] for k in range(len(prior))]
        new = zip(found.learnt.new_labels, found.learnt.new_shares, strict=True) if found.learnt else ()
        return rows + [[f"{label} (new)", "0%", *_figure_cells(figure), ""] for label, figure in new]

    def _share_cells(self, found: Adaptation, k: int) -> list[str]:
        name = str(self.source.classes[k])
        return [name, percent(self.source.prior[k]), percent(found.shares[k]), interval(found, k)]

    def group_rows(self) -> list[list[str]]:
        """Under ``GROUP_HEADER``."""
        rows = []
        for g, (name, found) in enumerate(zip(self.groups.names, self.adaptations, strict=True)):
            step = "" if found.step is None else f"{found.step:.0%}"
            rows.append([name, f"{found.rows:,}", found.verdict, step, *self._share_cells(found, self.most_changed(g))])
        return rows


def _mix_table(source: Source, found: Adaptation, withheld: bool) -> pd.DataFrame:
    low, high = (np.nan, np.nan) if found.intervals is None else found.intervals.T
    rows = pd.array([None] * len(source.prior), "Int64") if found.rows is None else found.rows
    table = {"class": source.classes, "rows": rows, "source": source.prior, "share": found.shares}
    table |= {"low": low, "high": high, "weight": found.target_prior / source.prior, "verdict": found.verdict}
    tests = {name: getattr(found, name) for name in ("step", "explained", "shift_pvalue", "label_shift_pvalue")}
    table |= {name: np.nan if value is None else value for name, value in tests.items()}
    frame = pd.DataFrame(table | {"reason": reason(source, found, withheld)})
    if not (learnt := found.learnt):
        return frame
    if len(learnt.new_labels):
        new = {"class": learnt.new_labels.tolist(), "source": 0.0, "weight": np.nan}
        new |= dict(zip(["share", "low", "high"], learnt.new_shares.T, strict=True))
        frame = pd.concat([frame, frame.iloc[[0] * len(learnt.new_labels)].assign(**new)], ignore_index=True)
    return frame.assign(known=learnt.rows, **dict(zip(_ACCURACY, learnt.accuracy.ravel(), strict=True)))


def mixes_table(
    source: Source, adaptations: Sequence[Adaptation], groups: Groups | None = None, withheld: bool = False
) -> pd.DataFrame:
    """The groups' columns come first. One that has the name of another column gets ``by_`` before it."""
    mixes = pd.concat([_mix_table(source, adaptation, withheld) for adaptation in adaptations], ignore_index=True)
    if groups is None:
        return mixes
    keys = groups.keys.iloc[np.arange(len(mixes)) * len(adaptations) // len(mixes)].reset_index(drop=True)
    return pd.concat([keys.rename(columns=lambda name: f"by_{name}" if name in mixes else name), mixes], axis=1)
