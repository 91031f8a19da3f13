"""A model that gives only its predicted label, or that label and its score, as a column for each class."""

from collections.abc import Iterable

import numpy as np

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import Array
from priorshift.tables.columns import class_indices

_MOST_CLASSES = 1000


def check_classes(classes: Iterable[object], name: str) -> None:
    """Of labels that say what the classes are."""
    classes = list(classes)
    if len(classes) > _MOST_CLASSES:
        raise InputError(f"{name} has {len(classes):,} different values, such as {listed(classes, 3)}. Give labels.")
    if len(classes) < 2:
        raise InputError(f"{name} has only the class {listed(classes)}. Name the others with a source prior.")


def check_shared(labels: Array, n_predicted: int, name: str) -> None:
    """``labels`` index the predicted classes and then any others, or are -1."""
    if (labels >= 0).any() and not np.isin(labels, range(n_predicted)).any():
        raise InputError(f"{name} and the predicted ones have no label in common. Spell the classes alike in both.")


def _own_probability(scores: Array, labels: Array, n_classes: int, name: str, flag: str) -> Array:
    """Scores that stop at 0 are log probabilities, as language models give them."""
    scores = np.exp(scores) if scores.max() <= 0 else scores
    if scores.min() < 0 or scores.max() > 1:
        raise InputError(f"{name} has scores that are no probabilities. If they are on another scale, use {flag}.")
    if any(np.median(scores[labels == k]) < 1 / n_classes for k in np.unique(labels)):
        raise InputError(
            f"{name} has a label whose scores are mostly under 1/{n_classes}, too low for the likeliest of {n_classes} "
            f"classes. If the score is always one class's, give it as that class's column. If not, use {flag}."
        )
    return scores.clip(1.001 / n_classes)  # so that the label stays the likeliest


def predicted_columns(
    text: Array, scores: Array | None, classes: list[str], logits: bool, name: str, flag: str
) -> Array:
    """The label gets its score, or 1. The other classes share what is left of 1, or with ``logits`` get 0."""
    labels, others = class_indices(text, classes, name)
    if others:
        raise InputError(f"{name} has the label {listed(others)}, and the classes are {listed(classes)}. Correct it.")
    if (missing := (labels < 0) | np.isnan(0.0 if scores is None else scores)).any():
        remedy = "Fill it in, or leave the row out."
        raise InputError(f"{name} lacks a label or a score in row {missing.argmax() + 1:,} of its data. {remedy}")
    chosen = labels[:, None] == np.arange(len(classes))
    if scores is None:
        if logits:
            raise InputError(f"{name} holds labels without scores. Drop {flag}.")
        return chosen.astype(float)
    if not logits:
        of_label = _own_probability(scores, labels, len(classes), name, flag)[:, None]
        return np.where(chosen, of_label, (1 - of_label) / (len(classes) - 1))
    if not (np.isfinite(scores).all() and np.mean(scores > 0) > 0.9):
        raise InputError(
            f"{name} has many scores that are not above 0, or an infinite one. Rescale them, or drop {flag}."
        )
    return chosen * scores.clip(1e-300)[:, None]
