"""From a target's posteriors and all that was given beside them, to an adaptation for each group."""

import numpy as np

from priorshift._utils.errors import InputError, listed
from priorshift._utils.registry import Entry
from priorshift.adaptation.adapt import Adaptation, estimate_mixes, shift_of
from priorshift.adaptation.drift import Features
from priorshift.adaptation.estimators import DEFAULT_METHOD
from priorshift.adaptation.source import Source
from priorshift.core.arrays import Array
from priorshift.labels.known import NOT_RANDOM, Known, not_random
from priorshift.labels.learning import Unlabelled, learn
from priorshift.tables.order import Groups


def adaptations(
    proba: Array, features: Features, source: Source, method: Entry, groups: Groups, known: Known | None, seed: int = 0
) -> list[Adaptation]:
    if known is None:
        return estimate_mixes(proba, features, source, method, groups, seed)
    if not (method.built_in and method.name == DEFAULT_METHOD):
        raise InputError(f"{method.described} takes no known labels. Use {DEFAULT_METHOD}, or give them as the truth.")
    if (skewed := not_random(proba, groups.rows, known.labels >= 0)).any():
        where = f"In {listed(np.array(groups.names)[skewed], 6)}" if groups.keys.shape[1] else "Here"
        remedy = "Label rows that are drawn at random, as --to-label does, and leave the others blank."
        raise InputError(f"{where} {NOT_RANDOM}. They would bias every estimate. {remedy}")
    priors = [Unlabelled.of(shift_of(proba, rows, source, features)) for rows in groups.rows]
    return learn(source, proba, groups.rows, priors, known, seed)
