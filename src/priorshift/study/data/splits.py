"""The two splits of a repeat, as row indices.

A sweep's smaller sample is ``part[:n]``. Labelled parts are ordered so that every prefix keeps the part's class shares.
Unlabelled rows are in random order, since nobody could stratify them. A split carries the labels of its source
and auxiliary rows, and no others. ``requested`` has the shares that its shifted parts were asked to have.
"""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from priorshift.core.arrays import Array, class_shares, rank_in_class, stratified_order
from priorshift.study.data.sizes import (
    MIN_AUXILIARY,
    MIN_SOURCE,
    Sizes,
    apportion,
    balanced_source_caps,
    classes_kept,
    equal_counts,
)

Split = dict[str, Array]
WEIGHED, SCORED = ("auxiliary", "unlabelled", "targets", "pool"), ("test", "targets")  # what each stage reads


def draw(labels: Array, free: Array, counts: Array, rng: np.random.Generator) -> Array:
    """``counts[k]`` random rows of each class k from the ``free`` rows, which lose them."""
    rows = rng.permutation(np.flatnonzero(free))
    rows = rows[rank_in_class(labels[rows]) < counts[labels[rows]]]
    free[rows] = False
    return rng.permutation(rows)


def _nested(rows: Array, labels: Array, least: int) -> Array:
    return rows[stratified_order(labels[rows], least)]


def _source_shares(n_classes: int, protocol: Mapping[str, Any], rng: np.random.Generator) -> Array:
    if protocol["source_profile"] == "exponential":
        return rng.permutation(np.geomspace(1, 1 / protocol["imbalance_ratio"], n_classes))
    return rng.dirichlet(np.full(n_classes, protocol["concentration"]))


def skewed(labels: Array, sizes: Sizes, protocol: Mapping[str, Any], rng: np.random.Generator) -> Split:
    """For ``long_tailed`` and ``transfer``: a skewed source, auxiliary rows and a balanced test set."""
    counts, free = np.bincount(labels), np.ones(len(labels), bool)
    shares = _source_shares(len(counts), protocol, rng)
    mixes = {
        "balanced": np.ones(len(counts)),
        "source": shares,
        "dirichlet": rng.dirichlet(np.full(len(counts), protocol["concentration"])),
    }
    test = equal_counts(sizes["test_balanced"], counts - MIN_AUXILIARY - MIN_SOURCE)
    mix = mixes[protocol["auxiliary_mix"]]
    auxiliary = apportion(sizes["n_s"], mix, counts - test - MIN_SOURCE, MIN_AUXILIARY)
    source = apportion(sizes["n_p"], shares, counts - test - auxiliary, MIN_SOURCE)
    split = {"test": draw(labels, free, test, rng)[None], "requested": shares[None] / shares.sum()}
    for part, part_counts, least in (("auxiliary", auxiliary, MIN_AUXILIARY), ("source", source, MIN_SOURCE)):
        split[part] = _nested(draw(labels, free, part_counts, rng), labels, least)
        split[f"{part}_labels"] = labels[split[part]]
    return split


def target(labels: Array, free: Array, shares: Array, sizes: Sizes, rng: np.random.Generator) -> tuple[Array, Array]:
    """One target's unlabelled rows and test rows, from the ``free`` rows of the classes with a share."""
    kept, counts = shares > 0, np.zeros(len(shares), int)
    room = np.bincount(labels[free], minlength=len(shares))
    counts[kept] = apportion(sizes["n_q"] + sizes["test_shifted"], shares[kept], room[kept])
    rows = draw(labels, free.copy(), counts, rng)
    return rows[: sizes["n_q"]], rows[sizes["n_q"] :]


def _repeating(labels: Array, free: Array, counts: Array, apart: int, rng: np.random.Generator) -> Array:
    """Rows in these counts; a class that runs out repeats its rows. The first ``apart`` share none with the rest."""
    wanted = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    rows = np.empty(len(wanted), int)
    for k in np.flatnonzero(counts):
        own, places = rng.permutation(np.flatnonzero(free & (labels == k))), np.flatnonzero(wanted == k)
        first, rest = places[places < apart], places[places >= apart]
        cut = int(np.clip(round(len(own) * len(first) / len(places)), 1, max(1, len(own) - 1)))
        rows[first], rows[rest] = np.resize(own[:cut], len(first)), np.resize(own[min(cut, len(own) - 1) :], len(rest))
    return rows


def random_rows(
    labels: Array, free: Array, shares: Array, n: int, rng: np.random.Generator, apart: int | None = 0
) -> Array:
    """``n`` rows whose classes are drawn independently, as from a population.

    A class that runs out repeats its rows, or where ``apart`` is None passes its excess on.
    """
    counts, room = rng.multinomial(n, shares), np.bincount(labels[free], minlength=len(shares))
    if (counts <= room).all():
        return draw(labels, free, counts, rng)
    if apart is None:
        return draw(labels, free, apportion(n, shares, room), rng)
    return _repeating(labels, free, counts, apart, rng)


def outside(rows: Array, n: int) -> Array:
    """A mask of the rows that are not among ``rows``."""
    return np.isin(np.arange(n), rows, invert=True)


def target_shares(n_classes: int, protocol: Mapping[str, Any], rng: np.random.Generator) -> Array:
    shares = np.zeros(n_classes)
    kept = rng.permutation(n_classes)[: classes_kept(n_classes, protocol["class_fraction"])]
    shares[kept] = np.maximum(rng.dirichlet(np.full(len(kept), protocol["concentration"])), 1e-300)
    return shares


def balanced(labels: Array, sizes: Sizes, protocol: Mapping[str, Any], rng: np.random.Generator) -> Split:
    """For ``domain_adaptation``: a balanced source, and one row of ``unlabelled`` and ``test`` a target."""
    counts, free = np.bincount(labels), np.ones(len(labels), bool)
    source_counts = equal_counts(sizes["n_p"], balanced_source_caps(counts), MIN_SOURCE)
    source = _nested(draw(labels, free, source_counts, rng), labels, MIN_SOURCE)
    requested, targets = [], []
    for _ in range(protocol["targets"]):
        requested.append(target_shares(len(counts), protocol, rng))
        targets.append(target(labels, free, requested[-1], sizes, rng))
    unlabelled, test = map(np.array, zip(*targets, strict=True))
    parts = {"source": source, "source_labels": labels[source], "unlabelled": unlabelled, "test": test}
    return parts | {"requested": np.array(requested)}


def as_requested(labels: Array, split: Split, rng: np.random.Generator) -> Split:
    """With each target that ran out of a class drawn again, with repeats, at the shares that were asked for."""
    if "unlabelled" not in split:
        return split
    targets, n_q = np.hstack([split["unlabelled"], split["test"]]), split["unlabelled"].shape[1]
    for rows, shares in zip(targets, split["requested"], strict=True):
        if (np.bincount(labels[rows], minlength=len(shares)) < shares * len(rows) - 1).any():
            counts = apportion(len(rows), shares, np.where(shares > 0, len(rows), 0))
            rows[:] = _repeating(labels, outside(split["source"], len(labels)), counts, n_q, rng)
    return split | {"unlabelled": targets[:, :n_q], "test": targets[:, n_q:]}


SPLITS = {"skewed": skewed, "balanced": balanced}


def at_strength(split: Split, strength: float) -> Split:
    """The split with the parts that ``with_strengths`` drew for this strength of shift."""
    return {part: split.get(f"{part}@{strength:g}", rows) for part, rows in split.items() if "@" not in part}


def predicted_rows(split: Split, parts: Collection[str] = (*WEIGHED, *SCORED)) -> Array:
    """The rows of these parts, at any strength."""
    return np.unique(np.concatenate([rows.ravel() for part, rows in split.items() if part.split("@")[0] in parts]))


def _shifted_source(labels: Array, split: Split, strength: float, rng: np.random.Generator) -> Split:
    """The target stays uniform, so the source moves: from equal shares to the protocol's, and beyond."""
    free = outside(np.r_[split["auxiliary"], split["test"][0]], len(labels))
    shares = class_shares(split["source_labels"], int(labels.max()) + 1) ** strength
    source = draw(labels, free, apportion(len(split["source"]), shares, np.bincount(labels[free]), MIN_SOURCE), rng)
    return {"source": source, "source_labels": labels[source]}


def _shifted_targets(labels: Array, split: Split, strength: float, rng: np.random.Generator, clip: bool) -> Split:
    """The source stays, so each target moves: in a line from the source's mix to the protocol's, and beyond."""
    n_classes, n_q = int(labels.max()) + 1, split["unlabelled"].shape[1]
    prior, targets = class_shares(split["source_labels"], n_classes), []
    for rows in np.hstack([split["unlabelled"], split["test"]]):
        full = class_shares(labels[rows], n_classes)
        shares = (1 - strength) * prior + strength * full if strength < 1 else full**strength
        free = outside(split["source"], len(labels))
        targets.append(random_rows(labels, free, shares / shares.sum(), len(rows), rng, None if clip else n_q))
    return {"unlabelled": np.array(targets)[:, :n_q], "test": np.array(targets)[:, n_q:]}


def with_strengths(
    labels: Array, split: Split, strengths: Sequence[float], rng: np.random.Generator, clip: bool = True
) -> Split:
    """The split, and ``<part>@<strength>`` for the parts that a strength changes. No strength depends on another.

    A strength of 0 is no shift, 1 is the protocol's, and 2 squares its ratios between shares. With ``clip``, as in the
    poster's study, no row of a target repeats.
    """
    split = split if clip else as_requested(labels, split, deepcopy(rng))
    changed = partial(_shifted_targets, clip=clip) if "unlabelled" in split else _shifted_source
    return split | {
        f"{part}@{strength:g}": rows
        for strength in strengths
        if strength != 1
        for part, rows in changed(labels, split, strength, deepcopy(rng)).items()
    }
