"""Train one model on each source of a split, and keep its coefficients, or its posteriors for the rows read later."""

import time
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from priorshift.core.arrays import Array, Arrays, stream, truncate
from priorshift.core.folds import OutOfGroup
from priorshift.study.data.splits import SCORED, WEIGHED, Split, predicted_rows
from priorshift.study.models._coefficients import kernel_posteriors
from priorshift.study.models._task import Task, Trained
from priorshift.study.stages.cells import Sweeps, cells, of_source
from priorshift.tables.encoding import encoded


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

    The sources that this model's ``earlier`` fit has are not fitted again. ``seconds`` covers tuning and training.
    """
    rows, result = predicted_rows(split), dict[str, Any]()
    predicted = data["numbers"][rows], data["text"][rows]
    for_shares = bool(split.get("for_shares"))
    for name, (source, labels) in {cell.source_name: cell.source for cell in cells(split, sweeps)}.items():
        known = of_source(earlier or {}, name)
        task = Task(data["numbers"][source], data["text"][source], labels, seed, settings, known, for_shares)
        start = time.perf_counter()
        trained = train(task)
        found = {"seconds": time.perf_counter() - start, "source": source, **trained.details}
        shown = [key for key in ("seconds", "C", "gamma", "duality_gap") if key in found]
        print(f"Source {name}:", ", ".join(f"{key} {found[key]:.4g}" for key in shown), flush=True)
        if "coef" not in found:
            result["rows"], found["proba"] = rows, _compact(trained.predict(*predicted))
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


def with_posteriors(fit: Arrays, data: Arrays, split: Split, parts: Collection[str] = (*WEIGHED, *SCORED)) -> Arrays:
    """The fit, with the posteriors of at least the rows in these parts of the split."""
    if "rows" in fit:
        return fit
    rows = predicted_rows(split, parts)
    found = {**fit, "rows": rows}
    for name in (key.removeprefix("coef_") for key in fit if key.startswith("coef_")):
        model = of_source(fit, name)
        found[f"proba_{name}"] = kernel_posteriors(model, *encoded(data, model["source"], rows))
    return found
