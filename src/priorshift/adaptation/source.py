"""What is known about the source when a target arrives."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from priorshift.arrays import Array, stratified_sample

MAX_HELD_OUT = 20_000
MAX_REFERENCE = 2_000


@dataclass(frozen=True)
class Labelled:
    """Rows of posteriors or of features, and their labels as column indices."""

    values: Array
    labels: Array

    @classmethod
    def sample(cls, values: Array, labels: Array, size: int) -> Self:
        rows = stratified_sample(labels, size, np.random.default_rng(0))
        return cls(values[rows], labels[rows])


@dataclass(frozen=True)
class Source:
    """``held_out`` has posteriors of rows that the model did not train on; ``reference`` has rows' features.

    ``counted`` is false when ``prior`` is itself an estimate (Eq. 5), which no shift can be tested against.
    """

    classes: Array
    prior: Array
    held_out: Labelled | None = None
    reference: Labelled | None = None
    counted: bool = True
