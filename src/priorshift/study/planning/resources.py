"""The threads, memory and time that a job needs, from its data set's sizes."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from priorshift._utils.memory import available_bytes
from priorshift.klr.spaces import fit_bytes

Config = Mapping[str, Any]


def _shape(config: Config, dataset: str, source_rows: int | None = None) -> tuple[int, int, int]:
    """Source rows, classes and predicted rows; a generous guess where the config does not say."""
    entry = config["data"][dataset]
    given, kept = entry.get("sizes", {}), entry.get("classes", entry.get("expect", {}).get("classes", 50))
    per_target = given.get("n_q", 1000) + given.get("test_shifted", 1000)
    n_classes = len(kept) if isinstance(kept, list) else kept
    return source_rows or given.get("n_p", 2000), n_classes, per_target * config["protocol"]["targets"]


def fit_threads(config: Config, dataset: str) -> int:
    """Separate jobs use cores better than threads do, until one product with the kernel takes long."""
    n_p, n_classes, _ = _shape(config, dataset)
    return int(np.clip(round(n_p**2 * n_classes / 2e10), 1, 8))


def fit_minutes(config: Config, dataset: str) -> int:
    """A cluster's time limit for a search and fit at every sweep size: several times what one core takes."""
    n_p, n_classes, _ = _shape(config, dataset)
    return 10 + n_p**2 * (n_classes + 30) // 10**9


def memory_mb(config: Config, dataset: str, fitting: bool = False, source_rows: int | None = None) -> int:
    n_p, n_classes, predicted = _shape(config, dataset, source_rows and min(source_rows, 12_000))  # then landmarks
    posteriors = predicted * n_classes * 4 * len(config["protocol"]["fractions"])
    solver = fit_bytes(n_p, 2 * n_p, n_classes, 4) + 32 * predicted * n_classes if fitting else 0
    return 700 + (posteriors + solver) // 10**6


def data_memory_mb(config: Config, dataset: str) -> int:
    expect = config["data"][dataset].get("expect", {})
    return 700 + 100 * expect.get("rows", 100_000) * expect.get("features", 100) // 10**6


def local_resources(arguments: Sequence[str]) -> dict[str, int] | None:
    """What a local run's jobs may take together. One that needs more runs alone. Other profiles set their own."""
    flags = {word.partition("=")[0] for word in arguments}
    if flags & {"--profile", "--executor", "-e"} or "SNAKEMAKE_PROFILE" in os.environ:
        return None
    return {"mem_mb": max(1, available_bytes() * 9 // 10**7)}
