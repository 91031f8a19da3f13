"""The disk and the time that a run's heavy jobs will take, from their sizes."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from priorshift._utils.errors import InputError
from priorshift.study.planning.plan import Plan
from priorshift.study.planning.resources import job_shape
from priorshift.study.planning.studies import Study

# Multiplications a second on one core, over all of a job's iterations. The terminal corrects them as jobs finish.
_FIT_RATE, _SEARCH_RATE, _PREDICT_RATE = 1.4e9, 1.5e8, 1.5e10


class Job(NamedTuple):
    rule: str
    output: str
    seconds: float
    size: float


def _jobs(plan: Plan, study: Study) -> Iterator[Job]:
    trained = [name for name in study.datasets if name not in study.stored]
    for dataset, repeat, split in product(trained, range(study.repeats), study.splits):
        n_p, n_classes, predicted = job_shape(plan.config, dataset, study.source_rows)
        sweeps = plan.sweeps(SimpleNamespace(study=study.folder, repeat=repeat, split=split), "n_p")
        sizes = n_p * np.unique([1, *sweeps.get("n_p", [])])
        predicted //= plan.config["protocol"]["targets"] if split == "skewed" else 1
        searched = min(n_classes, plan.config["model"]["max_classes"] or n_classes)
        searching = (searched / n_classes) ** 2 * searched * plan.config["model"]["folds"] / _SEARCH_RATE
        training = 2 + sizes @ sizes * (n_classes / _FIT_RATE + searching)
        path = f"results/{study.folder}/{{}}/{dataset}/{repeat}-{split}".format
        for model in study.model_entries:
            if model == "klr":
                yield Job("fit", f"{path('fit')}.npz", training, 4 * n_classes * sizes.sum())
            else:
                yield Job("fit_model", f"{path('fit')}/{model}.npz", training, 4 * n_classes * predicted * len(sizes))
        for rule in () if study.kind.has_pool else ("weigh", "score"):
            yield Job(rule, f"{path(rule)}.json", 1 + sizes.sum() * predicted / 2 * n_classes / _PREDICT_RATE, 0)


def job_costs(plan: Plan, arguments: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each heavy rule, the core-seconds behind each of its outputs."""
    costs: dict[str, dict[str, float]] = {}
    for job in (job for study in plan.requested(arguments) for job in _jobs(plan, study)):
        costs.setdefault(job.rule, {})[job.output] = job.seconds
    return costs


def check_disk(plan: Plan, arguments: Sequence[str]) -> None:
    """For whole studies, and for data sets whose sizes the config gives. What is there already needs no room."""
    if any(word.startswith("--until") or word == "-U" or "results/" in word for word in arguments):
        return
    jobs = [job for study in plan.requested(arguments) for job in _jobs(plan, study)]
    known = [name for name in plan.datasets(arguments) if "sizes" in plan.config["data"][name]]
    sizes = {job.output: job.size for job in jobs if any(f"/{name}/" in job.output for name in known)}
    for name in known:
        expect, copies = plan.config["data"][name].get("expect", {}), 1 if plan.data_files(name) else 2
        sizes[f"results/data/{name}.npz"] = 4 * copies * expect.get("rows", 0) * expect.get("features", 0)
    needed = sum(size for output, size in sizes.items() if not Path(output).exists())
    if needed > (free := shutil.disk_usage("results" if Path("results").exists() else ".").free):
        problem = f"The run needs about {needed / 1e6:,.0f} MB of disk, and {free / 1e6:,.0f} MB are free."
        raise InputError(f"{problem} Free some space, run in another folder with -d, or ask for fewer `repeats`.")
