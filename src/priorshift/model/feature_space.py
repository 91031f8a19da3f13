"""The space in which a target's rows are compared with the source's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from priorshift.adaptation.source import MAX_REFERENCE
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array, stratified_sample
from priorshift.recipe.views import View, robust
from priorshift.tables.encoding import Encoder


@dataclass(frozen=True)
class FeatureSpace:
    """Encoded features with their tails pulled in. It learns from no label, so it favours no source row."""

    encoder: Encoder
    view: View

    @classmethod
    def fit(cls, numbers: Array, text: Array, labels: Array) -> tuple[Self, Labelled]:
        """The space, and a sample of the source in it."""
        rows = stratified_sample(labels, MAX_REFERENCE, np.random.default_rng(0))
        numbers, text = numbers[rows], text[rows]
        encoder = Encoder.fit(numbers, text, fenced=True)
        space = cls(encoder, robust(encoder(numbers, text)))
        return space, Labelled(space(numbers, text), labels[rows])

    def names(self, columns: Sequence[object], is_text: Sequence[bool]) -> list[str]:
        """For each feature, the column that it comes from."""
        names = np.array(list(map(str, columns)))
        text = np.array(is_text, bool)
        return [*names[~text].tolist(), *names[text][self.encoder.category_columns].tolist()]

    def __call__(self, numbers: Array, text: Array, rows: Array | slice = slice(None)) -> Array:
        return self.view(self.encoder(numbers[rows], text[rows]))
