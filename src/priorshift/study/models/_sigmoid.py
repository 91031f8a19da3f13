"""Platt's sigmoid, from a score to a probability."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from priorshift.core.arrays import Array


def platt(margin: Array, is_first: Array) -> tuple[float, float]:
    """The slope and offset of a sigmoid, fitted to Platt's softened labels."""
    firsts = is_first.sum()
    seconds = (~is_first).sum()
    soft = np.where(is_first, (firsts + 1) / (firsts + 2), 1 / (seconds + 2))
    both = np.r_[margin, margin][:, None], np.repeat([1, 0], len(margin)), np.r_[soft, 1 - soft]
    sigmoid = LogisticRegression(C=1e4, solver="newton-cholesky").fit(*both)
    return sigmoid.coef_[0, 0], sigmoid.intercept_[0]
