"""Threads over fixed blocks of work.

BLAS is held to one thread and its threads are spent on blocks instead. That also spreads the exponentials and
sparse products, keeps NumPy's and SciPy's BLAS pools from fighting over cores, and makes every result the same
to the last bit on any number of threads.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from math import ceil
from typing import Any

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

_helpers: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("helpers", default=None)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def has_small_products() -> bool:
    """Whether BLAS multiplies small matrices without copying them first, as OpenBLAS does with AVX-512."""
    return any(
        library.get("architecture") in ("SkylakeX", "Cooperlake", "SapphireRapids") for library in _blas().info()
    )


@contextmanager
def threads() -> Iterator[None]:
    """Let ``for_blocks`` use as many threads as BLAS may. Nests, and works as a decorator."""
    count = min((library["num_threads"] for library in _blas().info()), default=1)
    if count == 1:
        yield
        return
    with _blas().limit(limits=1), ThreadPoolExecutor(count - 1) as pool:
        token = _helpers.set((pool, count - 1))
        try:
            yield
        finally:
            _helpers.reset(token)


def blocks(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into nearly equal slices of at most ``size``."""
    count = ceil(length / size)
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def for_blocks(work: Callable[[slice], object], length: int, size: int) -> None:
    """Call ``work`` on each block of ``range(length)``. The blocks do not depend on the number of threads."""
    parts = blocks(length, size)
    queue = iter(parts)

    def drain() -> None:
        for part in queue:
            work(part)

    def alone() -> None:
        _helpers.set(None)
        drain()

    # The caller works too: a sleeping thread can take longer to wake than a block takes to finish.
    pool, count = _helpers.get() or (None, 0)
    helpers = [pool.submit(copy_context().run, alone) for _ in range(min(count, len(parts) - 1))] if pool else []
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def summed(work: Callable[[slice], Any], length: int, size: int) -> Any:
    """The sum of ``work`` over those blocks, always in the same order."""
    parts: dict[int, Any] = {}
    for_blocks(lambda part: parts.update({part.start: work(part)}), length, size)
    return sum(parts[start] for start in sorted(parts))
