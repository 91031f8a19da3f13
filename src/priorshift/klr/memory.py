"""How much memory a fit needs, and whether the machine has it."""

from pathlib import Path

import psutil

_WORKING_ARRAYS = 28  # the solver's arrays of one value a class and row: points, steps and L-BFGS pairs


def fit_bytes(rows: int, columns: int, functions: int, itemsize: int) -> int:
    """Bytes for a ``rows × columns`` kernel or feature matrix and the solver's state."""
    return itemsize * rows * (columns + _WORKING_ARRAYS * functions)


def available_bytes() -> int:
    """Free memory, or a container's limit where that is lower."""
    limits = [psutil.virtual_memory().available]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        try:
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
        except (OSError, ValueError):
            continue
    return int(min(limits))


def require(needed: int, what: str, remedy: str) -> None:
    """Refuse before allocating, since an overcommitted machine is killed instead of told."""
    if needed > 2**26 and needed > (available := available_bytes()):
        raise MemoryError(f"{what} needs about {needed / 1e9:.1f} GB, and {available / 1e9:.1f} GB are free. {remedy}")
