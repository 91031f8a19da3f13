"""A group's accuracy, before and after correcting.

The corrected probabilities say how likely each prediction is to be right. Whether the labelled rows were is then a
problem of two classes, right and wrong, in which each group has a bias of its own.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from priorshift.adaptation.belief import Bias
from priorshift.adaptation.constants import DRIFTS
from priorshift.core.arrays import Array, softmax, truncate
from priorshift.labels.draws import drawn_mixes, with_interval

_UNBIASED = Bias(np.zeros((len(DRIFTS), 2)), np.outer(DRIFTS, [1, 1]))
_BINS = 30  # of confidence, for time alone


def _left_out(likelihood: Array, labels: Array, mixes: Array) -> Array:
    """Each labelled row's posterior without its own label: a draw counts for less if that label favours it."""
    found = np.empty_like(likelihood)
    for k in np.unique(labels):
        found[labels == k] = likelihood[labels == k] * ((1 / mixes[:, k]) @ mixes)
    return found / found.sum(axis=1, keepdims=True)


def _wrong_or_right(confidence: Array) -> Array:
    return truncate(np.column_stack([1 - confidence, confidence]).clip(0))


class Predictions(NamedTuple):
    """Of one group. Arrays of two rows are for before and after.

    ``checked`` and ``unchecked`` are the chances of being right, of the labelled rows and of a sample of the others.
    ``expected`` is the mean of the latter under each draw of the mix, and ``others`` the number of unlabelled rows
    whose class the model has. The first draw is the estimate.
    """

    rows: int
    right: Array
    checked: Array
    unchecked: Array
    expected: Array
    others: Array

    @classmethod
    def of(
        cls, proba: Array, likelihood: Array, mixes: Array, rows: Array, labels: Array, some: Array, others: Array
    ) -> Self:
        """``rows`` have ``labels``, and ``some`` have none."""
        joint = likelihood[some] * mixes[0]
        after = np.vstack([_left_out(likelihood[rows], labels, mixes[1:]), joint / joint.sum(axis=1, keepdims=True)])
        predicted = np.array([proba[np.r_[rows, some]].argmax(axis=1), after.argmax(axis=1)])
        chances = np.split(after[np.arange(len(after)), predicted], [len(rows)], axis=1)
        inverse, chosen = mixes @ likelihood[some].T, predicted[:, len(rows) :, None] == np.arange(proba.shape[1])
        np.reciprocal(inverse, out=inverse)
        sums = [(mixes * (inverse @ (likelihood[some] * own))).sum(axis=1) for own in chosen]
        right = (predicted[:, : len(rows)] == labels).astype(int)
        return cls(len(proba), right, chances[0], chances[1], np.array(sums) / max(len(some), 1), others)


def _figures(groups: Sequence[Predictions], side: int, rng: np.random.Generator) -> Iterator[Array]:
    fits = [_UNBIASED.given(_wrong_or_right(own.checked[side]), own.right[side]) for own in groups]
    chances = softmax(np.sum([evidence for _, evidence in fits], axis=0))
    for own, (bias, _) in zip(groups, fits, strict=True):
        mixes, noise = drawn_mixes(bias, chances, rng)
        parts = np.array_split(np.sort(own.unchecked[side]), _BINS)
        sizes, confidence = np.array([(len(part), part.mean() if len(part) else 0) for part in parts]).T
        odds = mixes[:, None] * _wrong_or_right(confidence)
        chance = odds[..., 1] / odds.sum(axis=2)
        rate, unknown = (each @ sizes / max(sizes.sum(), 1) for each in (chance, chance * (1 - chance)))
        right = own.others * (rate + own.expected[side] - own.expected[side, 0])
        right[1:] += noise[:, 0] * np.sqrt(own.others * unknown)[1:]
        drawn = (own.right[side].sum() + right.clip(0, own.others)) / own.rows
        yield with_interval(drawn[:1], drawn[1:, None], own.rows)[0]


def accuracies(groups: Sequence[Predictions], rng: np.random.Generator) -> Array:
    """For each group, before and after, an estimate and its interval."""
    return np.stack([list(_figures(groups, side, rng)) for side in (0, 1)], axis=1)
