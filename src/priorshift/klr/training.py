"""From rows to a search and a fit, with their progress. It needs no scikit-learn, so a study's jobs start quickly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from priorshift._utils.terminal import progress
from priorshift.core.arrays import Array
from priorshift.core.folds import Folds
from priorshift.klr.fit import Fit, fit
from priorshift.klr.kernels import default_gamma
from priorshift.klr.search import Cell, search
from priorshift.klr.solver import Progress
from priorshift.klr.spaces import KernelBasis

Grid = tuple[Sequence[float], Sequence[float]]  # of C and of gamma


@dataclass(frozen=True)
class Trainer:
    """The settings are ``KernelLogisticRegression``'s. ``rng`` chooses landmarks, and the classes of a search.

    With ``balanced_softmax`` the loss adds each class's log share to its score, so that the model need not learn it.
    """

    rng: np.random.Generator
    kernel: str
    fit_intercept: bool
    n_components: int | None
    tol: float
    max_iter: int
    verbose: bool
    balanced_softmax: bool = False

    def _offsets(self, labels: Array) -> Array | None:
        return np.log(np.bincount(labels)) if self.balanced_softmax else None

    def _basis(self, X: Array) -> KernelBasis:
        landmarks = None
        if self.n_components is not None and self.n_components < len(X):
            landmarks = self.rng.choice(len(X), self.n_components, replace=False)
        return KernelBasis(X, self.kernel, float(self.fit_intercept), landmarks)

    def search(
        self,
        X: Array,
        labels: Array,
        folds: Folds,
        grid: Grid,
        max_classes: int | None,
        extend: tuple[bool, bool],
        weights: Array | None = None,
    ) -> list[Cell]:
        kept = np.isin(labels, self.rng.permutation(labels.max() + 1)[:max_classes])
        basis = self._basis(X[kept])
        codes = np.unique(labels[kept], return_inverse=True)[1]
        folds = Folds(folds.train[:, kept], folds.test[:, kept])
        weights = None if weights is None else weights[kept]
        Cs, gammas = (grid[0], [default_gamma(X, self.kernel)]) if self.kernel == "linear" else grid
        with progress("Choosing C and gamma", "cells", self.verbose) as bar:

            def watch(cell: Cell) -> None:
                bar.set_postfix_str(f"C {cell.C:.3g}, gamma {cell.gamma:.3g}", refresh=False)
                bar.update()

            return search(
                basis, codes, folds, Cs, gammas, watch, extend=extend, weights=weights, offsets=self._offsets(codes)
            )

    def fit(self, X: Array, labels: Array, C: float, gamma: float, weights: Array | None = None) -> Fit:
        with progress("Fitting", "steps", self.verbose) as bar:

            def watch(state: Progress) -> None:
                bar.set_postfix_str(f"gap {state.gap:.1e}, goal {self.tol:.1e}", refresh=False)
                bar.update()

            return fit(self._basis(X), labels, C, gamma, self.tol, self.max_iter, watch, weights, self._offsets(labels))
