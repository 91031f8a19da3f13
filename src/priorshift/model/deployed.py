"""The source of a model that was trained elsewhere, from whatever its user knows of it."""

from dataclasses import replace

import numpy as np

from priorshift.adaptation.correction import Target
from priorshift.adaptation.drift import Features
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.source import MAX_REFERENCE, Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.adaptation.validation import validate_on_groups
from priorshift.core.arrays import Array
from priorshift.core.folds import OutOfGroup


def deployed_source(
    classes: Array,
    stated: Array | str | None,
    labelled: tuple[Outputs, Array] | None = None,
    groups: Array | None = None,
    reference: Labelled | None = None,
    features: Features | None = None,
    target: Target | None = None,
) -> Source:
    """The mix is ``stated`` as counts, "uniform" or "mean". Without features, the probabilities stand in for them.

    Without labelled rows, the mean is that of the ``target``'s first period, which also stands in for an unknown mix.
    """
    if isinstance(stated, str) and stated == "uniform":
        stated = np.full(len(classes), 1 / len(classes))
    elif target and (isinstance(stated, str) or (stated is None and not labelled)):
        averaged = labelled[0] if labelled else target.outputs[target.groups.periods[target.groups.codes] == 0]
        mean = averaged.proba.mean(axis=0).clip(1 / averaged.values.size)
        source = deployed_source(classes, mean, labelled, groups, reference, features)
        return replace(source, rows=len(averaged.values), counted=stated is not None)
    assert not isinstance(stated, str)
    if not labelled:
        return Source.of(classes, stated, stated=True)
    proba = labelled[0].proba
    labels = labelled[1]
    reference = reference or Labelled(proba, labels).sample(MAX_REFERENCE)
    source = Source.of(classes, stated, labelled, reference, stated=True)
    if groups is None:
        return source
    return validate_on_groups(source, OutOfGroup(groups, labels, proba), features or proba.__getitem__)
