"""The threads, memory, time and disk that jobs need, from their data sets' sizes."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from priorshift._utils.errors import InputError
from priorshift._utils.memory import available_bytes
from priorshift.klr.memory import fit_bytes
from priorshift.recipe.landmarks import EXACT_ROWS, landmark_count
from priorshift.study.choices import Choice
from priorshift.study.planning.study import Study

# Multiplications a second on one core, over all of a job's iterations. The terminal corrects them as jobs finish.
_FIT_RATE, _SEARCH_RATE = 1.4e9, 3e7
_SEARCHED_CLASSES = 100
_PREDICTING = 0.1  # of the time that training takes


class JobResources:
    """Of one data set's jobs. Where the config does not give a size, the guess is generous."""

    def __init__(self, study: Study, dataset: str) -> None:
        def most(key: str, usual: int) -> int:
            return int(np.max(settings.get(key) or usual))

        entry = study.config["data"][dataset]
        settings = study.settings_of(dataset)
        kept = entry.get("classes", entry.get("expect", {}).get("classes", 50))
        K = self.n_classes = len(kept) if isinstance(kept, list) else kept
        limits = [most(key, 0) for key in ("n_p", "source_rows") if key in study.used and settings.get(key)]
        n_p = self.n_p = min(limits, default=2000)
        self.predicted = (most("n_q", 1000) + most("test_shifted", 1000)) * most("targets", 1)
        fractions = settings["fractions"] if "n_p" in study.used.get("sweeps", []) else []
        sizes = n_p * np.unique([1, *fractions])
        # Of a search and a fit at every size of a sweep, on one core.
        self.seconds = 2 + float(sizes @ sizes) * (K / _FIT_RATE + min(K, _SEARCHED_CLASSES) ** 3 / K**2 / _SEARCH_RATE)
        self.disk_bytes = 4 * K * sizes.sum() if "sizes" in entry else 0
        # Separate jobs use cores better than threads do, until one product with the kernel takes long.
        self.threads = int(np.clip(round(n_p**2 * K / 2e10), 1, 8))

    def memory_mb(self, model: Choice | None = None) -> int:
        """For a job that trains this model, or without one for a job that reads posteriors."""
        n_p, columns, copies = self.n_p, 0, 5
        if model and model.use == "klr":  # it may hold its kernel in float64, or its distances beside it
            columns = min(2 * n_p, 3 * (model.arguments["n_components"] or n_p))
            copies = 0
        elif model:  # a source may have fewer rows than n_p
            columns = max(min(n_p, EXACT_ROWS) ** 2 // n_p, landmark_count(n_p) or 0)
            copies = 13
        solver = fit_bytes(n_p, columns, self.n_classes, 4) if model else 0
        return 700 + (4 * copies * self.predicted * self.n_classes + solver) // 10**6


def table_bytes(entry: dict[str, dict[str, int]]) -> int:
    expect = entry.get("expect", {})
    return 8 * expect.get("rows", 100_000) * expect.get("features", 100)


def local_resources(arguments: Sequence[str]) -> dict[str, int] | None:
    """What a local run's jobs may take together. One that needs more runs alone. Other profiles set their own."""
    flags = {word.partition("=")[0] for word in arguments}
    if flags & {"--profile", "--executor", "-e"} or "SNAKEMAKE_PROFILE" in os.environ:
        return None
    return {"mem_mb": max(1, available_bytes() * 9 // 10**7)}


def costs(studies: Iterable[Study]) -> Iterator[tuple[str, str, float, float]]:
    """The rule, the output, the core-seconds and the bytes of each heavy job."""
    for study in studies:
        for dataset, repeat, split in study.jobs():
            needs = JobResources(study, dataset)
            stem = f"results/{study.folder}/{{}}/{dataset}/{repeat}-{split}".format
            for name in study.models_of(dataset):
                rule, end = ("fit", ".npz") if name == "klr" else ("fit_model", f"/{name}.npz")
                yield rule, stem("fit") + end, needs.seconds, needs.disk_bytes
                yield "weigh", stem("weigh") + "/built_in.npz", 1 + needs.seconds * _PREDICTING, 0
                yield "score", stem("score") + "/built_in.json", 1 + needs.seconds * _PREDICTING, 0
        for name in study.datasets:
            entry = study.config["data"][name]
            yield "fetch", f"results/data/{name}.npz", 1, table_bytes(entry) if "expect" in entry else 0


def check_disk(studies: Iterable[Study]) -> None:
    """What is there already needs no room."""
    needed = sum(size for _, output, _, size in costs(studies) if not Path(output).exists())
    if needed > (free := shutil.disk_usage("results" if Path("results").exists() else ".").free):
        problem = f"The run needs about {needed / 1e6:,.0f} MB of disk, and {free / 1e6:,.0f} MB are free."
        raise InputError(f"{problem} Free some space, run in another folder with -d, or ask for fewer `repeats`.")
