"""How much of the features' move a changed class mix explains, in the columns that tell the classes apart."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtri

from priorshift.adaptation.uncertainty import SIGNIFICANCE, Labelled
from priorshift.core.arrays import Array, rank_in_class
from priorshift.klr.kernels import scatter_power


class Move(NamedTuple):
    """Squared lengths: what the mix explains, the ``rest`` less its noise, and the part of that which is proven.

    ``variance`` is what a drift as large as the proven one, but in a random direction, adds to a log weight.
    """

    by_mix: float
    rest: float
    proven: float
    variance: float

    @property
    def explained(self) -> float:
        return self.by_mix / (self.by_mix + self.proven) if self.proven else 1.0


def _moments(whitened: Array) -> Array:
    """Squares show a change of spread, which leaves the means alone."""
    return np.hstack([whitened, whitened**2])


@dataclass(frozen=True)
class Yardstick:
    """Whitening draws together the rows that it learns from, so half do that, and the others meet the targets."""

    centre: Array
    whitening: Array
    scale: Array
    compared: Labelled
    separation: float

    @classmethod
    def of(cls, source: Labelled) -> Self | None:
        """None where no column tells the classes apart."""
        values, labels, learns = source.values, source.labels, rank_in_class(source.labels) % 2 == 1
        if not (learns.any() and values.size):
            return None
        centre, shrinkage = values.mean(axis=0), values.shape[1] / learns.sum()
        whitening = scatter_power(source.deviations[learns], -0.5, shrinkage)
        moments = Labelled(_moments((values - centre) @ whitening), labels)
        within = moments.deviations.var(axis=0) + 1e-9 * moments.values.var(axis=0) + 1e-18
        between = np.square(moments.means - moments.values.mean(axis=0)[:, None]) @ moments.mix / within
        chance = chdtri(labels.max(), 1 / moments.values.size) / len(labels)  # a level that falls as BIC's does
        beyond_chance = (between - chance).clip(0).reshape(2, -1)
        if not (total := beyond_chance.sum()):
            return None
        scale = np.sqrt(np.tile(beyond_chance.sum(axis=0), 2) / total / within)
        return cls(centre, whitening, scale, Labelled(moments.values[~learns], labels[~learns]), total)

    def move(self, features: Array, corrected: Array, start: Array, all_means: bool = False) -> Move:
        """From the mix ``start`` to rows with these features and fully corrected posteriors."""
        scale = np.repeat([1, 0], len(self.centre)) if all_means else self.scale
        means, shares, used = self.compared.means * scale[:, None], corrected.mean(axis=0), scale > 0
        left = _moments((features - self.centre) @ self.whitening) * scale - corrected @ means.T
        rest, n = left.mean(axis=0), len(left)
        noise = np.vstack([(left - rest) / np.sqrt(n * (n - 1)), self.compared.noise(shares) * scale])[:, used]
        covariance = noise.T @ noise if len(noise) > used.sum() else noise @ noise.T
        mean, square = np.trace(covariance) + 1e-12, np.square(covariance).sum() + 1e-24
        proven = max(rest @ rest - chdtri(mean**2 / square, SIGNIFICANCE) * square / mean, 0)
        return Move(np.square(means @ (shares - start)).sum(), rest @ rest - mean, proven, proven * self.separation)
