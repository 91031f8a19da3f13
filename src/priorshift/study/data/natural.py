"""Splits whose targets are scored on the very rows that the estimator sees: real groups, and bags.

For groups, ``targets`` holds the rows of all targets end to end, and ``target_sizes`` parts them. Bags are drawn
later, from a ``pool``.
"""

import numpy as np

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import Array, Arrays, rank_in_class, stratified_sample
from priorshift.study.data.splits import Split

GROUP_FOLDS = 3


def _source(labels: Array, rows: Array, most: int | None, rng: np.random.Generator) -> Split:
    """``source_labels`` index ``classes``, the data set's classes that the source has."""
    classes, source_labels = np.unique(labels[rows], return_inverse=True)
    kept = stratified_sample(source_labels, most or len(rows), rng)
    return {"source": rows[kept], "source_labels": source_labels[kept], "classes": classes}


def by_group(data: Arrays, fold: int, most: int | None, rng: np.random.Generator, dataset: str) -> Split:
    """Deal the groups into three folds. Each group of this fold is a target, and the others are the source."""
    groups, names = data["groups"], data["group_names"]
    if len(names) < GROUP_FOLDS:
        raise InputError(f"data.{dataset}.group gives {len(names)} groups, and the study needs 3. Make them smaller.")
    dealt = rng.permutation(len(names)) % GROUP_FOLDS == fold
    split = _source(data["labels"], np.flatnonzero(~dealt[groups]), most, rng)
    if len(split["classes"]) < 2:
        raise InputError(f"data.{dataset}: two thirds of the groups hold one class between them. Check its `group`.")
    targets = np.flatnonzero(dealt[groups])
    return split | {
        "source_groups": groups[split["source"]],
        "targets": targets[np.argsort(groups[targets], kind="stable")],
        "target_sizes": np.bincount(groups)[dealt],
        "target_groups": np.flatnonzero(dealt),
    }


def check_for_pool(dataset: str, counts: Array, classes: Array) -> None:
    if (few := counts < 2).any():
        problem = f"data.{dataset} has under two rows of the class {listed(classes[few])}"
        remedy = "Add rows, or leave the class out; for a table of features, min_class_rows does that."
        raise InputError(f"{problem}, and needs one to be labelled and one for the targets. {remedy}")


def with_pool(labels: Array, share: float, most: int | None, rng: np.random.Generator) -> Split:
    """This share of each class is the source, and the rest is the pool."""
    labelled = stratified_part(labels, min(share, (most or len(labels)) / len(labels)), rng)
    return _source(labels, np.flatnonzero(labelled), most, rng) | {"pool": np.flatnonzero(~labelled)}


def draw_bags(labels: Array, shares: Array, size: int, rng: np.random.Generator) -> Array:
    """For each row of ``shares``, ``size`` positions in ``labels`` with those shares, drawn with replacement."""
    sizes, by_class = np.bincount(labels), np.argsort(labels, kind="stable")
    classes = np.array([np.searchsorted(bag.cumsum(), (np.arange(size) + 0.5) / size) for bag in shares])
    return rng.permuted(by_class[(sizes.cumsum() - sizes)[classes] + rng.integers(sizes[classes])], axis=1)


def stratified_part(labels: Array, share: float, rng: np.random.Generator) -> Array:
    """A mask of this share of each class, which leaves at least one of its rows on each side where it has two."""
    shuffled, sizes = rng.permutation(len(labels)), np.bincount(labels)
    taken = np.empty(len(labels), bool)
    counts = np.maximum(np.minimum(np.round(share * sizes), sizes - 1), 1)
    taken[shuffled] = rank_in_class(labels[shuffled]) < counts[labels[shuffled]]
    return taken
