"""The space in which a target's rows are compared with the source's."""

from dataclasses import dataclass
from typing import Self

from priorshift.arrays import Array
from priorshift.encoding import Encoder
from priorshift.recipe.views import View, robust


@dataclass(frozen=True)
class Lens:
    """Encoded features with their tails pulled in. It learns from no label, so it favours no source row."""

    encoder: Encoder
    view: View

    @classmethod
    def fit(cls, numbers: Array, text: Array) -> Self:
        encoder = Encoder.fit(numbers, text)
        return cls(encoder, robust(encoder(numbers, text)))

    def __call__(self, numbers: Array, text: Array) -> Array:
        return self.view(self.encoder(numbers, text))
