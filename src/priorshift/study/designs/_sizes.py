"""From shares to counts, and which sample sizes a data set can give."""

import numpy as np

from priorshift._utils.errors import InputError
from priorshift.core.arrays import Array

EQUAL = 1.0  # as shares


def apportion(total: int, shares: Array | float, caps: Array, least: int = 0) -> Array:
    """Counts in ``[least, caps]`` that sum to ``total``. A capped class passes its excess on in proportion."""
    if not least * len(caps) <= total <= caps.sum() or caps.min() < least:
        raise InputError(f"{total} rows cannot be drawn from classes of {caps.tolist()}. Ask for other sizes.")
    shares = np.broadcast_to(shares, len(caps))
    shares = np.maximum(shares / shares.sum(), 1e-12)
    low = 0.0
    high = 2e12 * total
    for _ in range(120):
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(middle * shares, least, caps).sum() < total else (low, middle)
    exact = np.clip(high * shares, least, caps)
    counts = np.floor(exact).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts


def classes_kept(n_classes: int, fraction: float) -> int:
    return max(2, round(fraction * n_classes))


def possible_size(key: str, given: int | None, usual: int, least: int, most: int) -> int:
    """The size that the config gives under ``key``, or else the nearest to the usual one that the data allows."""
    size = given or int(np.clip(usual, least, most))
    if not least <= size <= most:
        problem = f"{key} is {size}, which the classes cannot give beside the other sizes"
        raise InputError(f"{problem}. Choose from {least} to {most}.")
    return size


def is_thin(test_rows: int, n_classes: int) -> bool:
    return test_rows < max(50, 5 * n_classes)
