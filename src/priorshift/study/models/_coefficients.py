"""Posteriors from the coefficients that the paper's model is stored as, which take a tenth of their room."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from priorshift._utils.parallel import for_blocks, threads
from priorshift.core.arrays import Array, from_scores
from priorshift.klr.kernels import Kernel


@threads()
def kernel_posteriors(model: Mapping[str, Any], source: Array, X: Array) -> Array:
    kernel = Kernel(str(model["kernel"]), float(model["gamma"]), 1.0, model.get("landmarks", source))
    scores, proba = kernel.times(X, model["coef"]), np.empty((len(X), max(2, model["coef"].shape[1])), np.float32)

    def fill(rows: slice) -> None:
        proba[rows] = from_scores(scores[rows].astype(np.float64), float(model["truncation"]))

    for_blocks(fill, len(X), 1024)
    return proba
