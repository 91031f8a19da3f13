"""Train one model on each source of a split, and store its posteriors for every row that a later rule reads."""

import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from priorshift.core.arrays import Array, Arrays, stream, truncate
from priorshift.core.folds import OutOfGroup
from priorshift.study.data.splits import Split, predicted_rows
from priorshift.study.models._task import Task, Trained
from priorshift.study.stages.cells import Sweeps, cells

DETAILS = ("C", "gamma", "duality_gap", "converged")


def _compact(proba: Array) -> Array:
    """A zero would leave no weight able to move a row."""
    return (proba if proba.min() > 0 else truncate(proba)).astype(np.float32)


def fit_split(
    train: Callable[[Task], Trained],
    data: Arrays,
    split: Split,
    sweeps: Sweeps,
    settings: Mapping[str, Any],
    seed: int,
    held_out: bool = False,
    earlier: Arrays | None = None,
) -> dict[str, Any]:
    """Of the labels, only the split's ``source_labels`` are read. Keys end in the source's name.

    ``earlier`` is this model's fit for fewer rows; its search is not repeated, and its posteriors are kept.
    ``seconds`` covers tuning and training.
    """
    rows, earlier = predicted_rows(split), earlier or {}
    predicted = data["numbers"][rows], data["text"][rows]
    result: dict[str, Any] = {"rows": rows}
    for_shares = any(cell.scenario == "bags" for cell in cells(split, {}))
    for name, (source, labels) in {cell.source_name: cell.source for cell in cells(split, sweeps)}.items():
        chosen = {key: earlier[f"{key}_{name}"].item() for key in DETAILS if f"{key}_{name}" in earlier}
        task = Task(data["numbers"][source], data["text"][source], labels, seed, settings, chosen, for_shares)
        start = time.perf_counter()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Class.*only one training row")  # `weigh` says it, and has the names
            trained = train(task)
        found = {"seconds": time.perf_counter() - start, **trained.details}
        print(f"Source {name}:", ", ".join(f"{key} {value:.4g}" for key, value in found.items()), flush=True)
        found["proba"] = _compact(trained.predict(*predicted))
        if chosen:
            found["proba"][np.searchsorted(rows, earlier["rows"])] = earlier[f"proba_{name}"]
            found["seconds"] = earlier[f"seconds_{name}"]
        if trained.vote:
            found["votes"] = trained.vote(*predicted)
        if trained.held_out is not None:
            found["held_out"] = _compact(trained.held_out)
        elif held_out:
            found["held_out"] = _compact(task.out_of_fold(trained.refit))
        if trained.held_out_rows is not None:
            found["held_out_rows"] = trained.held_out_rows
        if "source_groups" in split and held_out:
            out_of_group = OutOfGroup.of(next(cells(split, {})).source_groups, labels, trained.refit, seed)
            found |= {"out_of_group": out_of_group.proba, "mixes": out_of_group.mixes}
        result |= {f"{key}_{name}": value for key, value in found.items()}
    return result


def job_seed(seed: int, job: Any) -> int:
    """For the models of one split, from a rule's wildcards."""
    return int(stream(seed, "fit", job.dataset, job.repeat, job.split).integers(2**31))
