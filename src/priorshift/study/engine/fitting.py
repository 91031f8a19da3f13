"""Train one model on each split, and keep its coefficients, or else its posteriors for the pool."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from priorshift.core.arrays import Array, truncate
from priorshift.core.folds import OutOfGroup
from priorshift.study.choices import Choice
from priorshift.study.models._task import Fit, Task, Trained
from priorshift.study.samples import EMPTY, Dataset, Split


def _compact(proba: Array) -> Array:
    """In half the room, unless some are too small for that. A zero would leave no weight able to move a row."""
    proba = proba if proba.min() > 0 else truncate(proba)
    return proba.astype(np.float32) if proba.min() > np.finfo(np.float32).tiny else proba


def _trainer(model: Choice) -> Callable[[Task], Trained]:
    if model.entry.built_in:
        return model.entry.load()
    from priorshift.study.models import _outside  # which is slow to import

    return partial(_outside.train, model.entry)


def _fit(model: Choice, data: Dataset, split: Split, hold_out: bool, earlier: Fit | None) -> Fit:
    task = Task(data.numbers[split.source], data.text[split.source], split.source_labels, split.seed or 0, earlier)
    train = _trainer(model)
    start = time.perf_counter()
    trained = train(task)
    found: dict[str, Any] = {"seconds": earlier.seconds if earlier else time.perf_counter() - start}
    print(f"Trained on {len(split.source):,} rows in {found['seconds']:.1f} s.", flush=True)
    if model.source_prior:
        found["balanced"] = model.source_prior == "uniform"
    if not len(trained.fit.coef):
        found["proba"] = _compact(trained.predict(data.numbers[split.pool], data.text[split.pool]))
    if trained.held_out is not None or hold_out:
        found["held_out"] = _compact(task.out_of_fold(trained.refit) if trained.held_out is None else trained.held_out)
    if len(split.source_groups) and hold_out:
        groups = np.unique(split.source_groups, return_inverse=True)[1]
        out_of_group = OutOfGroup.of(groups, task.labels, trained.refit, task.seed)
        found |= {
            "out_of_group": out_of_group.proba,
            "group_mixes": EMPTY if out_of_group.mixes is None else out_of_group.mixes,
        }
    return trained.fit._replace(**found)


def fit(
    model: Choice, data: Dataset, splits: Sequence[Split], hold_out: bool, earlier: Sequence[Fit] = ()
) -> list[Fit]:
    """``hold_out`` asks for out-of-fold posteriors. With ``earlier`` fits, only those are still to be made."""
    return [_fit(model, data, split, hold_out, before) for split, before in zip_longest(splits, earlier)]
