"""How much of the features' move a changed class mix explains."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtri

from priorshift.adaptation.uncertainty import SIGNIFICANCE, Labelled
from priorshift.core.arrays import Array, rank_in_class
from priorshift.klr.kernels import scatter_power


class Move(NamedTuple):
    """Squared lengths: what the mix explains, and the ``rest``, as far as it is proven to be no noise."""

    by_mix: float
    rest: float

    def explained(self, usual: float = 0.0) -> float:
        """Leaving out a ``usual`` rest."""
        return self.by_mix / (self.by_mix + self.rest - usual) if self.rest > usual else 1.0


def _moments(whitened: Array) -> Array:
    """Squares show a change of spread, which leaves the means alone."""
    return np.hstack([whitened, whitened**2])


@dataclass(frozen=True)
class ClassMoments:
    """The source's whitened features and their squares, by class.

    Whitening draws together the rows that it learns from, so half do that, and the others meet the targets.
    """

    centre: Array
    whitening: Array
    scale: Array
    compared: Labelled

    @classmethod
    def of(cls, source: Labelled) -> Self | None:
        values = source.values
        labels = source.labels
        learns = rank_in_class(labels) % 2 == 1
        if not (learns.any() and values.size):
            return None
        centre = values.mean(axis=0)
        shrinkage = values.shape[1] / learns.sum()
        whitening = scatter_power(source.deviations[learns], -0.5, shrinkage)
        moments = Labelled(_moments((values - centre) @ whitening), labels)
        scale = moments.deviations.var(axis=0).clip(1) ** -0.5  # so that no heavy tail outweighs the other columns
        return cls(centre, whitening, scale, Labelled(moments.values[~learns] * scale, labels[~learns]))

    def move(self, features: Array, corrected: Array, start: Array, spread: bool) -> Move:
        """From the mix ``start`` to rows with these features and fully corrected posteriors."""
        used = slice(None if spread else len(self.centre))
        shares = corrected.mean(axis=0)
        means = self.compared.means[used]
        left = (_moments((features - self.centre) @ self.whitening) * self.scale)[:, used] - corrected @ means.T
        rest = left.mean(axis=0)
        n = len(left)
        noise = np.vstack([(left - rest) / np.sqrt(n * (n - 1)), self.compared.noise(shares)[:, used]])
        covariance = noise.T @ noise if len(noise) > len(means) else noise @ noise.T
        mean = np.trace(covariance) + 1e-12
        square = np.square(covariance).sum() + 1e-24
        proven = max(rest @ rest - chdtri(mean**2 / square, SIGNIFICANCE) * square / mean, 0)
        return Move(np.square(means @ (shares - start)).sum(), proven)
