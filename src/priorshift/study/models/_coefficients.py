"""Posteriors from the coefficients that the paper's model is stored as, which take a tenth of their room."""

import numpy as np

from priorshift._utils.parallel import for_blocks, threads
from priorshift.core.arrays import Array, from_scores
from priorshift.klr.kernels import Kernel
from priorshift.study.models._task import Fit


@threads()
def kernel_posteriors(fit: Fit, source: Array, X: Array) -> Array:
    kernel = Kernel(fit.kernel, fit.gamma or 0.0, 1.0, fit.landmarks if len(fit.landmarks) else source)
    scores = kernel.times(X, fit.coef)
    proba = np.empty((len(X), max(2, fit.coef.shape[1])), np.float32)

    def fill(rows: slice) -> None:
        proba[rows] = from_scores(scores[rows].astype(np.float64), fit.truncation)

    for_blocks(fill, len(X), 1024)
    return proba
