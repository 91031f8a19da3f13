"""What the labels that were given as the truth say of the output, and of the estimated shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from priorshift.adaptation.correction import Correction, Target
from priorshift.adaptation.effect import Effect, tallies
from priorshift.adaptation.outputs import Outputs
from priorshift.core.arrays import Array, truncate
from priorshift.core.measures import counted, measures, total_variation
from priorshift.labels.known import Known, not_random

HEADER = ["Labelled rows", "Accuracy", "Log loss", "Calibration error", "Share error"]


def _cells(before: Array, after: Array, labels: Array, shares: Array, weights: Array) -> list[str]:
    """A label that the model lacks is an error, and is left out of the log loss, which would be infinite."""
    n_classes = before.shape[1]
    weights = weights / weights.sum()
    lacking = (0, max(labels.max() + 1 - n_classes, 0))
    old = labels < n_classes
    truth = np.bincount(labels, weights, n_classes)
    figures = []
    for proba, estimate in [(before, weights @ before), (after, shares)]:
        accuracy = weights @ (proba.argmax(axis=1) == labels)
        loss = -weights[old] @ np.log(truncate(proba)[old, labels[old]]) / max(weights[old].sum(), 1e-12)
        gap = measures(np.pad(proba, [(0, 0), lacking]), labels)["calibration_error"]
        error = total_variation(np.pad(estimate, lacking), truth)
        figures.append([f"{accuracy:.1%}", f"{loss:z.3f}", f"{gap:.1%}", f"{error:.1%}"])
    return [f"{len(labels):,}", *map(" -> ".join, zip(*figures, strict=True))]


def _true_shares(labels: Array, n_classes: int) -> Array:
    """A row for each class: its share of the labelled rows, and an interval for its share of all these rows."""
    figures = counted(labels[labels >= 0], n_classes)[:n_classes]
    unseen = np.mean(labels < 0)
    return figures[:, :1] + np.sqrt(unseen) * (figures - figures[:, :1])


@dataclass(frozen=True)
class Scores:
    """Of the rows that are not known, in the groups whose labels are a random sample. The others are ``skewed``.

    ``shares`` has each group's true shares, or NaN. ``cells`` are under ``HEADER``, by the index of each group that is
    scored, and ``overall`` has them for all: a group counts by its size, however many labels it has. ``effect`` is
    that of the output on these ``rows``, and ``forgone`` that of a correction that was withheld.
    """

    shares: Array
    skewed: Sequence[str]
    cells: dict[int, list[str]] = field(default_factory=dict)
    overall: Sequence[str] = ()
    rows: int = 0
    effect: Effect | None = None
    forgone: Effect | None = None

    @classmethod
    def of(cls, correction: Correction, target: Target, truth: Known) -> Self:
        outputs, groups, known = target[:3]
        known_labels = known.labels if known else np.full(len(truth.labels), -1)
        skewed = not_random(outputs.values, groups.rows, truth.labels >= 0)
        labels = np.where(skewed[groups.codes] | (known_labels >= 0), -1, truth.labels)
        scored = np.unique(groups.codes[labels >= 0])
        shares = np.full((len(groups.rows), len(correction.source.prior), 3), np.nan)
        for g in scored:
            shares[g] = _true_shares(np.maximum(labels[groups.rows[g]], known_labels[groups.rows[g]]), shares.shape[1])
        found = cls(shares, np.array(groups.names)[skewed].tolist())
        rows = np.flatnonzero(np.isin(groups.codes, scored) & (known_labels < 0))
        if not len(rows):
            return found
        among = replace(correction, groups=replace(groups, codes=groups.codes[rows]))
        return found._scoring(among, outputs[rows], labels[rows])

    def _scoring(self, correction: Correction, outputs: Outputs, labels: Array) -> Self:
        """With the scores of these rows, some of which may have no label."""
        groups = correction.groups
        every_row = np.arange(len(labels))
        before_correcting = outputs.values.argmax(axis=1)

        def effect(proba: Array) -> Effect:
            predicted = proba.argmax(axis=1)
            return Effect.of(
                tallies(before_correcting, predicted, labels, groups.rows), np.mean(predicted != before_correcting)
            )

        before = outputs.proba
        after = correction.apply(outputs[every_row])
        forgone = None
        if correction.withheld:
            forgone = effect(replace(correction, adaptations=correction.proposed).apply(outputs[every_row]))
        sizes = np.bincount(groups.codes, minlength=len(groups.rows))
        labelled = labels >= 0
        weights = sizes[groups.codes] / np.bincount(groups.codes, labelled)[groups.codes]
        estimates = np.array([found.shares for found in correction.adaptations])

        def cells(rows: Array, shares: Array) -> list[str]:
            rows = rows[labelled[rows]]
            return _cells(before[rows], after[rows], labels[rows], shares, weights[rows])

        by_group = {g: cells(rows, estimates[g]) for g, rows in enumerate(groups.rows) if len(rows)}
        overall = cells(every_row, np.average(estimates, axis=0, weights=sizes))
        return replace(
            self, cells=by_group, overall=overall, rows=labelled.sum(), effect=effect(after), forgone=forgone
        )
