"""Three classes on the unit cube, with a known posterior, smoothness α and small-value exponent β."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import rel_entr
from scipy.stats import qmc

from priorshift.core.arrays import Array, softmax

_OCTAVES = 14  # the roughest term varies on a scale far below the spacing of any sample here


@dataclass(frozen=True)
class Family:
    """With α = 1 the logits are one cosine a coordinate. With α < 1 they are Weierstrass sums, which are α-Hölder
    and no smoother at any scale. Bounded logits give every β. A finite β comes from multiplying the last class's
    odds by ``x₁^(1/β)``, so that its probability is below t on a set of measure about ``t^β``.
    """

    d: int
    alpha: float
    beta: float = np.inf

    @property
    def theory_slope(self) -> float:
        s = (1 + min(self.beta, 1)) * self.alpha
        return -s / (s + self.d)

    def posterior(self, X: Array) -> Array:
        logits = np.tile([0.6, 0.0, -0.4], (len(X), 1))
        for octave in range(_OCTAVES if self.alpha < 1 else 1):
            phases = 2 * np.pi * np.arange(3) / 3 + octave + np.arange(self.d)[:, None]
            waves = np.cos(2 * np.pi * 2**octave * X[:, :, None] + phases).sum(axis=1)
            logits += 1.2 * 2 ** (-octave * self.alpha) * waves / self.d**0.5
        if self.beta < np.inf:
            logits[:, -1] += np.log(2 * X[:, 0]) / self.beta
        return softmax(logits)

    @cached_property
    def _quadrature(self) -> tuple[Array, Array]:
        points = qmc.Sobol(self.d, rng=np.random.default_rng(0)).random_base2(17)
        return points, self.posterior(points)

    @cached_property
    def prior(self) -> Array:
        return self._quadrature[1].mean(axis=0)

    @property
    def grid(self) -> Array:
        """The points at which risks are integrated."""
        return self._quadrature[0][:4096]

    @property
    def grid_posterior(self) -> Array:
        return self._quadrature[1][: len(self.grid)]

    def sample(self, n: int, shares: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Independent rows with the source's ``p(x | y)`` and these class shares, by rejection."""
        keep = shares / self.prior / (shares / self.prior).max()
        X = np.empty((0, self.d))
        y = np.empty(0, int)
        while len(y) < n:
            points = rng.random((n, self.d))
            labels = (rng.random((n, 1)) > self.posterior(points).cumsum(axis=1)[:, :-1]).sum(axis=1)
            kept = rng.random(n) < keep[labels]
            X = np.vstack([X, points[kept]])
            y = np.r_[y, labels[kept]]
        return X[:n], y[:n]

    def divergences(self, predicted: Array, shares: Array) -> Array:
        """KL from the true target posterior at each grid point, weighted so that the mean is the excess risk."""
        joint = self.grid_posterior * (shares / self.prior)
        density = joint.sum(axis=1)
        return density / density.mean() * rel_entr(joint / density[:, None], predicted).sum(axis=1)


FAMILIES = {
    "smooth_1": Family(1, 1.0),
    "smooth_2": Family(2, 1.0),
    "rough_1": Family(1, 0.5),
    "rough_2": Family(2, 0.5),
    "small_values_1": Family(1, 1.0, 0.5),
}
