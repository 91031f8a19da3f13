"""Class mixes that a user states by label."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import Array


def shares_by_class(prior: Mapping[Any, float], classes: Array, name: str = "The prior") -> tuple[Array, list[int]]:
    """The values of a mapping in the order of ``classes``, and the classes that it leaves out."""
    known = classes.tolist()
    spelt = {str(label): label for label in known}  # a file's "1" is the class 1
    given = {label if label in known else spelt.get(str(label), label): share for label, share in prior.items()}
    if unknown := [label for label, share in given.items() if label not in known and share != 0]:
        raise InputError(f"{name} names the unknown class {unknown[0]!r}. The classes are {listed(known)}.")
    shares = np.array([given.get(label, 0) for label in known], dtype=float)
    if not (np.isfinite(shares).all() and (shares >= 0).all() and shares.any()):
        raise InputError("A prior's shares must be finite and not negative, and at least one must be positive.")
    return shares, [k for k, label in enumerate(known) if label not in given]


def stated_counts(classes: Array, source_prior: Mapping[Any, float]) -> Array:
    if not hasattr(source_prior, "items"):
        raise InputError(f"source_prior must be a mapping from label to share or count, not {source_prior!r}.")
    counts, _ = shares_by_class(source_prior, classes, "source_prior")
    if len(absent := classes[counts == 0]):
        raise InputError(f"source_prior has no share for {listed(absent)}. Every class needs one above 0.")
    return counts
