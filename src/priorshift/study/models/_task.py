"""What a model is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from priorshift.core.arrays import Array
from priorshift.core.folds import covering_folds
from priorshift.study.samples import EMPTY
from priorshift.tables.encoding import Encoder

Refit = Callable[[Array, Array], Array]


class Fit(NamedTuple):
    """What is stored of a model on one split. An array that it lacks is empty.

    ``proba`` has the pool's posteriors, unless it is a kernel model with ``coef``. ``held_out`` has out-of-fold ones,
    of the source or of its ``held_out_rows``, and ``calibrated`` says that the model was calibrated on them.
    ``out_of_group`` and ``group_mixes`` are as in ``OutOfGroup``. ``seconds`` covers tuning and training.
    A ``balanced`` model was trained for equal class shares, whatever the source's.
    """

    proba: Array = EMPTY
    held_out: Array = EMPTY
    held_out_rows: Array = EMPTY
    calibrated: bool = False
    out_of_group: Array = EMPTY
    group_mixes: Array = EMPTY
    seconds: float = 0.0
    converged: bool = True
    balanced: bool = False
    # Of a kernel model.
    coef: Array = EMPTY
    landmarks: Array = EMPTY
    kernel: str = ""
    truncation: float = 0.0
    C: float | None = None
    gamma: float | None = None
    duality_gap: float | None = None


@dataclass(frozen=True)
class Task:
    """The source rows, with labels 0 to K - 1, and any ``earlier`` fit of this model to them."""

    numbers: Array
    text: Array
    labels: Array
    seed: int
    earlier: Fit | None = None

    @cached_property
    def encode(self) -> Encoder:
        return Encoder.fit(self.numbers, self.text)

    @cached_property
    def X(self) -> Array:
        """Standardised numbers, and a 0/1 column for each common category."""
        return self.encode(self.numbers, self.text)

    @cached_property
    def folds(self) -> list[tuple[Array, Array]]:
        return covering_folds(self.labels, np.random.default_rng(self.seed))

    def out_of_fold(self, refit: Refit) -> Array:
        outputs = np.concatenate([refit(rows, others) for rows, others in self.folds])
        return outputs[np.argsort(np.concatenate([others for _, others in self.folds]))]


class Trained(NamedTuple):
    """``predict(numbers, text)`` gives posteriors.

    ``refit(rows, others)`` trains on some source rows with the same settings, and gives the others' posteriors.
    ``held_out`` has out-of-fold posteriors, if tuning has already made them, and ``fit`` anything else to store.
    """

    predict: Callable[[Array, Array], Array]
    refit: Refit
    held_out: Array | None = None
    fit: Fit = Fit()
