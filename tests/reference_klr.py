"""Two slow, obvious ways to fit two-class KLR, for labels y in {-1, +1} and a kernel matrix K:

primal   minimise  Σ log(1 + exp(-y_i f_i)) + λ/2 aᵀ K a,   with f = K a
dual     maximise  Σ H(α_i) - 1/(2λ) (α y)ᵀ K (α y),        with H the entropy of a coin
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr, expit


def primal_value(K, y, lam, a):
    return np.logaddexp(0, -y * (K @ a)).sum() + lam / 2 * a @ K @ a


def dual_value(K, y, lam, alpha):
    return (entr(alpha) + entr(1 - alpha)).sum() - (alpha * y) @ K @ (alpha * y) / (2 * lam)


def descend_primal(K, y, lam, steps=5000):
    """Gradient descent on w = Σ a_i φ(x_i), written in terms of a, with a step that cannot overshoot."""
    a, rate = np.zeros(len(y)), 1 / (lam + np.linalg.norm(K, 2) / 4)
    for _ in range(steps):
        a -= rate * (lam * a - y * expit(-y * (K @ a)))
    return a


def ascend_dual(K, y, lam, passes=200):
    """Maximise over one α_i at a time. Its derivative, log((1 - α_i) / α_i) - y_i f_i, falls from +∞ to -∞."""
    alpha = np.full(len(y), 0.5)

    def derivative(value, i):
        alpha[i] = value
        return np.log((1 - value) / value) - y[i] * K[i] @ (alpha * y) / lam

    for _ in range(passes):
        for i in range(len(y)):
            alpha[i] = brentq(derivative, 1e-15, 1 - 1e-15, args=(i,), xtol=1e-15)
    return alpha
