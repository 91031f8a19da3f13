"""The space in which a target's rows are compared with the source's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from priorshift.adaptation.source import MAX_REFERENCE, Labelled
from priorshift.arrays import Array, stratified_sample
from priorshift.encoding import Encoder
from priorshift.recipe.views import View, robust


@dataclass(frozen=True)
class Lens:
    """Encoded features with their tails pulled in. It learns from no label, so it favours no source row."""

    encoder: Encoder
    view: View

    @classmethod
    def fit(cls, numbers: Array, text: Array, labels: Array) -> tuple[Self, Labelled]:
        """The lens, and a sample of the source seen through it."""
        rows = stratified_sample(labels, MAX_REFERENCE, np.random.default_rng(0))
        numbers, text = numbers[rows], text[rows]
        encoder = Encoder.fit(numbers, text)
        lens = cls(encoder, robust(encoder(numbers, text)))
        return lens, Labelled(lens(numbers, text), labels[rows])

    def __call__(self, numbers: Array, text: Array) -> Array:
        return self.view(self.encoder(numbers, text))
