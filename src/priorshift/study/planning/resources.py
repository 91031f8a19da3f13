"""The threads, memory and time that a job needs, from its data set's sizes."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from priorshift._utils.memory import available_bytes
from priorshift.klr.memory import fit_bytes
from priorshift.recipe.landmarks import EXACT_ROWS, landmark_count

Config = Mapping[str, Any]


def job_shape(config: Config, dataset: str, source_rows: int | None = None) -> tuple[int, int, int]:
    """Source rows, classes and predicted rows; a generous guess where the config does not say."""
    entry = config["data"][dataset]
    given, kept = entry.get("sizes", {}), entry.get("classes", entry.get("expect", {}).get("classes", 50))
    per_target = given.get("n_q", 1000) + given.get("test_shifted", 1000)
    n_classes = len(kept) if isinstance(kept, list) else kept
    return source_rows or given.get("n_p", 2000), n_classes, per_target * config["protocol"]["targets"]


def fit_threads(config: Config, dataset: str) -> int:
    """Separate jobs use cores better than threads do, until one product with the kernel takes long."""
    n_p, n_classes, _ = job_shape(config, dataset)
    return int(np.clip(round(n_p**2 * n_classes / 2e10), 1, 8))


def fit_minutes(config: Config, dataset: str) -> int:
    """A cluster's time limit for a search and fit at every sweep size: several times what one core takes."""
    n_p, n_classes, _ = job_shape(config, dataset)
    return 10 + n_p**2 * (n_classes + 30) // 10**9


def _kernel_cells(config: Config, model: str, n_p: int) -> int:
    """In units of float32. KLR may hold its kernel in float64, or its distances beside it."""
    if model == "klr":
        return n_p * min(2 * n_p, 3 * (config["model"]["n_components"] or n_p))
    return max(min(n_p, EXACT_ROWS) ** 2, n_p * (landmark_count(n_p) or 0))  # a source may have fewer rows than n_p


def memory_mb(config: Config, dataset: str, model: str | None = None, source_rows: int | None = None) -> int:
    """For a job that trains this model, or without one for a job that reads posteriors."""
    n_p, n_classes, predicted = job_shape(config, dataset, source_rows)
    copies = 0 if model == "klr" else len(config["protocol"]["fractions"]) + 8 * bool(model)
    solver = fit_bytes(n_p, _kernel_cells(config, model, n_p) // n_p, n_classes, 4) if model else 0
    return 700 + (4 * copies * predicted * n_classes + solver) // 10**6


def data_memory_mb(config: Config, dataset: str) -> int:
    expect = config["data"][dataset].get("expect", {})
    return 700 + 100 * expect.get("rows", 100_000) * expect.get("features", 100) // 10**6


def local_resources(arguments: Sequence[str]) -> dict[str, int] | None:
    """What a local run's jobs may take together. One that needs more runs alone. Other profiles set their own."""
    flags = {word.partition("=")[0] for word in arguments}
    if flags & {"--profile", "--executor", "-e"} or "SNAKEMAKE_PROFILE" in os.environ:
        return None
    return {"mem_mb": max(1, available_bytes() * 9 // 10**7)}
