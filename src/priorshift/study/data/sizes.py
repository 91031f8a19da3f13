"""From shares to counts, which sample sizes a data set can give, and whether they are enough."""

from collections.abc import Mapping, Sequence

import numpy as np

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import Array

Sizes = Mapping[str, int]

# Rows a class always keeps in the source and among the auxiliary rows, at every size of a sweep.
MIN_SOURCE, MIN_AUXILIARY = 2, 1
ENOUGH = 100  # rows a class that never give a thin test set


def apportion(total: int, shares: Array, caps: Array, least: int = 0) -> Array:
    """Counts in ``[least, caps]`` that sum to ``total``. A capped class passes its excess on in proportion."""
    if not least * len(caps) <= total <= caps.sum() or caps.min() < least:
        raise ValueError(f"{total} rows cannot be drawn from {caps.tolist()}, with {least} or more from each.")
    shares = np.maximum(shares / shares.sum(), 1e-12)
    low, high = 0.0, 2e12 * total
    for _ in range(120):
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(middle * shares, least, caps).sum() < total else (low, middle)
    exact = np.clip(high * shares, least, caps)
    counts = np.floor(exact).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts


def equal_counts(total: int, caps: Array, least: int = 0) -> Array:
    return apportion(total, np.ones(len(caps)), caps, least)


def balanced_source_caps(counts: Array) -> Array:
    """A balanced source leaves a quarter of each class to the targets, and takes more of the others instead."""
    return counts * 3 // 4


def classes_kept(n_classes: int, fraction: float) -> int:
    return max(2, round(fraction * n_classes))


def _target_room(counts: Array, n_p: int, fraction: float) -> int:
    """The rows that a target can draw on if it happens to keep the smallest classes."""
    left = counts - equal_counts(n_p, balanced_source_caps(counts), MIN_SOURCE)
    return int(np.sort(left)[: classes_kept(len(counts), fraction)].sum())


def settle(
    given: Sizes, counts: Array, class_fraction: float, dataset: str, most_source: int | None = None
) -> dict[str, int]:
    """Check the given sizes against the class counts, and derive those that are not given."""
    K, smallest, sizes = len(counts), int(counts.min()), {}
    if smallest < 1 + MIN_AUXILIARY + MIN_SOURCE:
        raise InputError(
            f"data.{dataset}: its smallest class has {smallest} rows, and the study needs 4 of each. "
            f"Leave small classes out with data.{dataset}.classes or min_class_rows."
        )

    def take(key: str, default: int, least: int, most: int) -> int:
        size = sizes[key] = given.get(key, int(np.clip(default, least, most)))
        if not least <= size <= most:
            raise InputError(
                f"data.{dataset}.sizes.{key} is {size}, which {counts.sum():,} rows in {K} classes cannot give "
                f"beside the other sizes and protocol.class_fraction. Choose from {least} to {most}."
            )
        return size

    test = take("test_balanced", K * min(200, smallest * 3 // 10), K, K * (smallest - MIN_AUXILIARY - MIN_SOURCE))
    n_s = take("n_s", K * min(20, smallest // 10), K, K * (smallest - MIN_SOURCE) - test)
    left = int(counts.sum()) - test - n_s
    most = min(left, int(balanced_source_caps(counts).sum()))
    n_p = take("n_p", min(left // 2, max(1000, 20 * K)), K * MIN_SOURCE, most)
    n_p = sizes["n_p"] = max(min(n_p, most_source or n_p), K * MIN_SOURCE)
    room = _target_room(counts, n_p, class_fraction)
    n_q = take("n_q", min(room * 2 // 5, max(500, 10 * K)), 1, room - 1)
    take("test_shifted", min(room * 2 // 5, max(500, 10 * K)), 1, room - n_q)
    return sizes


def sweep(size: int, fractions: Sequence[float], least: int = 1) -> list[int]:
    """The distinct sizes of a sweep, none below ``least``."""
    return sorted({max(least, round(size * fraction)) for fraction in fractions})


def is_thin(test_rows: int, n_classes: int) -> bool:
    return test_rows < max(50, 5 * n_classes)


def too_small(
    dataset: str, given: Mapping[str, int], sizes: Mapping[str, int], counts: Array, classes: Array
) -> str | None:
    """A warning. A balanced test set is only as large as the smallest class allows."""
    test = sizes["test_balanced"]
    if "test_balanced" in given or not is_thin(test, len(counts)):
        return None
    remedy = f"Leave small classes out, as with data.{dataset}.min_class_rows={ENOUGH}, or add rows."
    return (
        f"The balanced test set has only {test} rows, too few for its accuracies to mean anything: class "
        f"{listed([classes[counts.argmin()]])} has {counts.min()} rows in all. "
        + (remedy if (counts >= ENOUGH).sum() > 1 else "Add rows, or merge classes.")
    )
