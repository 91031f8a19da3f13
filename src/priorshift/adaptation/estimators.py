"""The estimators of the target's shares that users can choose by name."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from priorshift.adaptation.source import Labelled, Source
from priorshift.arrays import Array, class_means, class_shares, softmax, truncate
from priorshift.calibration import calibrate
from priorshift.errors import InputError
from priorshift.klr.kernels import Kernel
from priorshift.klr.parallel import blocks
from priorshift.weights.correction import Estimate, PriorShiftWarning
from priorshift.weights.matching import match_probabilities, maximise_likelihood

BANDWIDTH = 0.1  # of KDEy's Gaussian kernel on the simplex


def _held_out(source: Source) -> Labelled:
    if source.held_out is None:
        raise InputError("This method needs labelled rows that the model was not trained on. Give some, or use em.")
    return source.held_out


def cpm(proba: Array, source: Source) -> Estimate:
    return match_probabilities(proba / source.prior, source.prior)


def em(proba: Array, source: Source) -> Estimate:
    return maximise_likelihood(proba / source.prior, source.prior)


def bcts(proba: Array, source: Source) -> Estimate:
    """EM after bias-corrected temperature scaling. A weak ridge keeps the calibration finite."""
    held_out, n_classes = _held_out(source), len(source.prior)
    mix = class_shares(held_out.labels, n_classes)  # differs from the prior for auxiliary rows

    def logits(values: Array) -> Array:
        return np.log(truncate(values) * (mix / source.prior))

    (coldness,), bias = calibrate(logits(held_out.values)[None], held_out.labels, np.eye(n_classes), (0.5, 0.5))
    return maximise_likelihood(softmax(coldness * logits(proba) + bias) / mix, source.prior)


def bbse(proba: Array, source: Source) -> Estimate:
    """Black-box shift estimation: invert the held-out confusion matrix, then clip to valid shares."""
    held_out, n_classes = _held_out(source), len(source.prior)
    confusion = class_means(np.eye(n_classes)[held_out.values.argmax(axis=1)], held_out.labels)
    predicted = class_shares(proba.argmax(axis=1), n_classes)
    change, _, rank, _ = np.linalg.lstsq(confusion, predicted - confusion @ source.prior)
    if rank < n_classes:
        message = "The confusion matrix is singular, so BBSE's shares are not unique. Use em, or add rows."
        warnings.warn(message, PriorShiftWarning, stacklevel=2)
    shares = np.clip(source.prior + change, 0, 1)
    shares = shares / shares.sum() if shares.any() else source.prior
    return Estimate(source.prior, shares, rank == n_classes)


def kdey(proba: Array, source: Source) -> Estimate:
    """KDEy-ML: the likeliest mixture of each class's kernel density over its held-out posteriors."""
    held_out, log_density = _held_out(source), np.empty_like(proba)
    for k in range(len(source.prior)):
        kernel = Kernel("rbf", 1 / (2 * BANDWIDTH**2), 0, held_out.values[held_out.labels == k])
        for rows in blocks(len(proba), kernel.block_rows):
            exponents = -kernel.gamma * kernel.distances(proba[rows])
            log_density[rows, k] = logsumexp(exponents, axis=1) - np.log(len(kernel.centres))
    return maximise_likelihood(softmax(log_density), source.prior)


ESTIMATORS: dict[str, Callable[[Array, Source], Estimate]] = {
    "cpm": cpm,
    "em": em,
    "bcts": bcts,
    "bbse": bbse,
    "kdey": kdey,
}
