"""What each scenario lets an estimator see."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

from priorshift.adaptation.belief import validate_on_groups
from priorshift.adaptation.drift import MAX_TESTED
from priorshift.adaptation.estimators import CALIBRATION, FEATURES
from priorshift.adaptation.evidence import Evidence
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import MAX_REFERENCE, Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array, Arrays, some_rows
from priorshift.core.folds import OutOfGroup
from priorshift.model.feature_space import FeatureSpace
from priorshift.study.stages.cells import Cell, of_source
from priorshift.weights.correction import as_proba


def _source(cell: Cell, fit: Arrays, data: Arrays, needs: Collection[str]) -> tuple[Source, Array | None]:
    """Also the features of the fit's rows, where they are needed."""
    (rows, labels), own, counts = cell.source, of_source(fit, cell.source_name), cell.counts(fit)
    held_out = reference = everything = None
    if "held_out" in own:
        proba, known = cell.labelled(fit)
        held_out = Labelled(as_proba(proba, "held_out"), known)
    numbers, text = data["numbers"], data["text"]
    if FEATURES in needs and cell.scenario != "long_tailed" and numbers.size + text.size:
        space, reference = FeatureSpace.fit(numbers[rows], text[rows], labels)
        everything = space(numbers, text, fit["rows"]).astype(np.float32)
    elif FEATURES in needs and held_out and "pool" in cell.whole:  # stored outputs are all that there is to compare
        reference, everything = held_out.sample(MAX_REFERENCE), own["proba"]
    stated, calibrated = "source_prior" in fit, "calibrated" in own or CALIBRATION not in needs
    source = Source.of(np.arange(len(counts)), counts, held_out, reference, stated=stated, calibrated=calibrated)
    if cell.scenario == "with_groups":
        out_of_group = OutOfGroup(cell.source_groups, labels, own["out_of_group"], own["mixes"])
        source = validate_on_groups(source, out_of_group, lambda some: space(numbers, text, rows[some]))
    return source, everything


def observed(
    cell: Cell, fit: Arrays, data: Arrays, needs: Collection[str], targets: Iterable[Array]
) -> Iterator[Evidence]:
    """Once for each of the targets' unlabelled rows, or once for a uniform target. ``data`` holds no label."""
    if cell.scenario == "transfer":
        rows, labels = cell.split["auxiliary"][: cell.n_s], cell.split["auxiliary_labels"][: cell.n_s]
        yield Evidence(None, None, as_proba(cell.posteriors(fit, rows), "auxiliary_proba"), labels)
        return
    source, everything = _source(cell, fit, data, needs)
    if cell.scenario == "long_tailed":
        yield Evidence.of(source)
    memo: dict[Any, Any] | None = {} if cell.scenario == "bags" else None
    for target in targets:
        proba, tested = as_proba(cell.posteriors(fit, target), "target_proba"), some_rows(len(target), MAX_TESTED)
        seen = None if everything is None else everything[np.searchsorted(fit["rows"], target[tested])]
        yield Evidence.of(source, Shift(source, proba, seen, tested), memo)
