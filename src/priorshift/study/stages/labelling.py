"""Reveal a random few labels of each real group, and score what each method makes of them on the other rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from priorshift.adaptation.adapt import Adaptation, assess
from priorshift.adaptation.estimators import DEFAULT_METHOD, ESTIMATORS
from priorshift.adaptation.evidence import Evidence, run_estimator
from priorshift.adaptation.shift import Shift
from priorshift.core.arrays import Array, Arrays, class_shares
from priorshift.labels.known import Known
from priorshift.labels.learning import Unlabelled, learn
from priorshift.study import label_rivals as rivals
from priorshift.study.data.splits import Split
from priorshift.study.stages.cells import Cell
from priorshift.study.stages.observing import observed
from priorshift.study.stages.scoring import renumbered
from priorshift.study.tidy import Record


class Answer(NamedTuple):
    """``shares`` has a row for each class and ``accuracy`` is one such row: an estimate, and perhaps its interval."""

    shares: Array
    proba: Array | None = None
    accuracy: Array | None = None


def _ours(shift: Shift, found: Adaptation) -> Answer:
    assert found.intervals is not None
    shares = [np.column_stack([found.shares, found.intervals]), *([found.learnt.new_shares] if found.learnt else [])]
    proba = shift.source.corrected(shift.proba, found.target_prior, found.slope)
    return Answer(np.vstack(shares), proba, found.learnt.accuracy[1] if found.learnt else None)


def _of(proba: Array) -> Answer:
    return Answer(proba.mean(axis=0)[:, None], proba)


def _with_counts(proba: Array, known: Array, width: int) -> Answer:
    """As ours, the shares are the known counts and the other rows' probabilities."""
    sums = np.pad(proba[known < 0].sum(axis=0), (0, width - proba.shape[1])) + np.bincount(
        known[known >= 0], None, width
    )
    return Answer(sums[:, None] / len(known), proba)


def _answers(shifts: Sequence[Shift], priors: Sequence[Unlabelled], known: Known) -> Iterator[dict[str, Answer]]:
    """For each group. Nothing here sees a label that is not known."""
    source, proba = shifts[0].source, np.vstack([shift.proba for shift in shifts])
    groups = np.split(np.arange(len(proba)), np.cumsum([len(shift.proba) for shift in shifts])[:-1])
    n_classes, width = proba.shape[1], proba.shape[1] + len(known.new)
    pooled = rivals.recalibrated(proba, used := known.of_classes(n_classes), known.labels[used])
    for shift, rows, found in zip(shifts, groups, learn(source, proba, groups, priors, known), strict=True):
        own, padded = known.labels[rows], np.pad(shift.proba, [(0, 0), (0, width - n_classes)])
        seen, used = own >= 0, known[rows].of_classes(n_classes)
        right = rivals.counting((shift.proba[seen].argmax(axis=1) == own[seen]).astype(int), 2)[1]
        powered = rivals.ppi(own[seen], padded[seen], padded[~seen]).clip(0, 1)
        powered[:, 0] /= powered[:, 0].sum()
        yield {
            DEFAULT_METHOD: _ours(shift, found),
            "counting": Answer(rivals.counting(own[seen], width), accuracy=right),
            "ppi": Answer(powered),
            "recalibration": _with_counts(rivals.recalibrated(shift.proba, used, own[used]), own, width),
            "pooled_recalibration": _with_counts(pooled[rows], own, width),
        }


def _figures(name: str, figures: Array, truth: Array) -> Record:
    found = {f"{name}_error": np.abs(figures[:, 0] - truth).mean()}
    if figures.shape[1] > 1:
        low, high = figures[:, 1:].T
        found[f"{name}_covered"] = ((low <= truth + 1e-9) & (truth <= high + 1e-9)).mean()
        found[f"{name}_width"] = (high - low).mean()
    return found


def _scores(answer: Answer, proba: Array, labels: Array, unseen: Array, width: int) -> Record:
    """Shares and accuracy are estimated for the whole group, and the gain is measured on its ``unseen`` rows."""
    before, after = (own.argmax(axis=1) == labels for own in (proba, proba if answer.proba is None else answer.proba))
    found = _figures(
        "share", np.pad(answer.shares, [(0, width - len(answer.shares)), (0, 0)]), class_shares(labels, width)
    )
    if answer.accuracy is not None:
        found |= _figures("accuracy", answer.accuracy[None], after.mean())
    return found | ({} if answer.proba is None else {"gain": after[unseen].mean() - before[unseen].mean()})


def _without_labels(evidence: Evidence) -> Answer:
    result, shift = run_estimator(ESTIMATORS.entry(DEFAULT_METHOD), evidence), evidence.shift
    assert result and shift
    return _ours(shift, assess(result, shift, len(shift.proba)))


def sweep(
    data: Arrays, split: Split, fit: Arrays, sizes: Sequence[int], draws: int, rng: np.random.Generator
) -> Iterator[Record]:
    """A row for each number of labels, draw, group and method. At most half of a group's rows are revealed."""
    cell, features = (
        Cell(split, "without_groups", len(split["source"])),
        {key: data[key] for key in ("numbers", "text")},
    )
    evidence = list(observed(cell, fit, features, ESTIMATORS.entry(DEFAULT_METHOD).needs, cell.unlabelled))
    shifts, everything = [seen.shift for seen in evidence if seen.shift], renumbered(data["labels"], split)
    labels, n_classes = [everything[rows] for rows in cell.unlabelled], len(cell.source_prior)
    width, names = int(everything.max()) + 1, data["group_names"][split["target_groups"]]
    priors, references = [Unlabelled.of(shift) for shift in shifts], []
    for shift, own in zip(shifts, labels, strict=True):
        old = np.flatnonzero(own < n_classes)
        references.append({"baseline": _of(shift.proba), "best": _of(rivals.best_bias(shift.proba, old, own[old]))})
    for draw in range(draws):
        places = [rng.permutation(len(own)) for own in labels]
        for size in (size for size in sizes if size or not draw):
            unseen = [place >= min(size, max(len(place) // 2, 1)) for place in places]
            known = Known(np.where(np.concatenate(unseen), -1, np.concatenate(labels)), ["new"] * (width - n_classes))
            answers = (
                _answers(shifts, priors, known) if size else ({DEFAULT_METHOD: _without_labels(e)} for e in evidence)
            )
            for g, found in enumerate(answers):
                for method, answer in (references[g] | found).items() if unseen[g].any() else ():
                    key = {"labels": size, "draw": draw, "group": names[g], "method": method}
                    yield key | _scores(answer, shifts[g].proba, labels[g], unseen[g], width)
