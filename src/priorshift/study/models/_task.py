"""What a model is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from priorshift.core.arrays import Array
from priorshift.core.folds import covering_folds
from priorshift.tables.encoding import Encoder

Refit = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Task:
    """The source rows, with labels 0 to K - 1.

    ``settings`` is the config's ``model``. ``earlier`` has the details of an earlier fit to these rows.
    ``for_shares`` says that the model will be judged by its class shares, not by its predictions.
    """

    numbers: Array
    text: Array
    labels: Array
    seed: int
    settings: Mapping[str, Any] = field(default_factory=dict)
    earlier: Mapping[str, Any] = field(default_factory=dict)
    for_shares: bool = False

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


@dataclass(frozen=True)
class Trained:
    """``predict(numbers, text)`` gives posteriors.

    ``refit(rows, others)`` trains on some source rows with the same settings, and gives the others' posteriors.
    ``held_out`` has out-of-fold posteriors, of all rows or of ``held_out_rows``, if tuning has already made them.
    ``details`` are stored with the fit. With ``coef`` among them, they are stored in place of the posteriors.
    ``vote`` gives labels aimed at a uniform target, where a model has a way of its own to do that.
    """

    predict: Callable[[Array, Array], Array]
    refit: Refit
    held_out: Array | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    vote: Callable[[Array, Array], Array] | None = None
    held_out_rows: Array | None = None
