"""Run the estimators on nothing but what each scenario lets them see."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from priorshift._utils.parallel import for_blocks, threads
from priorshift._utils.registry import Entry
from priorshift.adaptation.adapt import assess
from priorshift.adaptation.drift import MAX_TESTED
from priorshift.adaptation.estimators import GROUPS
from priorshift.adaptation.evidence import Evidence, Result, run_estimator
from priorshift.adaptation.group_validation import validate_on_groups
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array, Arrays, some_rows
from priorshift.core.folds import OutOfGroup
from priorshift.model.feature_space import FeatureSpace
from priorshift.study.data.splits import Split
from priorshift.study.stages.cells import Cell, Sweeps, cells, of_source
from priorshift.study.tidy import Record
from priorshift.weights.correction import Estimate, as_proba
from priorshift.weights.identifiability import naming, warn_if_unidentified, warn_of_single_rows


def _source(cell: Cell, fit: Arrays, features: Arrays | None) -> tuple[Source, Array | None]:
    """Also the features of the fit's rows, where they are needed."""
    (rows, labels), own = cell.source, of_source(fit, cell.source_name)
    held_out = reference = everything = None
    if "held_out" in own:
        held_out = Labelled(as_proba(own["held_out"], "held_out"), labels[own.get("held_out_rows", slice(None))])
    if features and cell.unlabelled:
        numbers, text = features["numbers"], features["text"]
        space, reference = FeatureSpace.fit(numbers[rows], text[rows], labels)
        everything = space(numbers, text, fit["rows"]).astype(np.float32)
    counts = np.bincount(labels)
    source = Source.of(np.arange(len(counts)), counts, held_out, reference, calibrated="calibrated" in own)
    if cell.scenario == "with_groups":
        out_of_group = OutOfGroup(cell.source_groups, labels, own["out_of_group"], own["mixes"])
        source = validate_on_groups(source, out_of_group, lambda some: space(numbers, text, rows[some]))
    return source, everything


def _evidence(cell: Cell, fit: Arrays, features: Arrays | None) -> list[Evidence]:
    """Once for each target."""
    if cell.scenario == "transfer":
        rows, labels = cell.split["auxiliary"][: cell.n_s], cell.split["auxiliary_labels"][: cell.n_s]
        return [Evidence(None, None, as_proba(cell.posteriors(fit, rows), "auxiliary_proba"), labels)]
    (source, everything), evidence = _source(cell, fit, features), []
    for target in cell.unlabelled:
        proba, tested = as_proba(cell.posteriors(fit, target), "target_proba"), some_rows(len(target), MAX_TESTED)
        warn_if_unidentified(proba)
        seen = None if everything is None else everything[np.searchsorted(fit["rows"], target[tested])]
        evidence.append(Evidence.of(source, Shift(source, proba, seen, tested)))
    return evidence or [Evidence.of(source)]


def _record(estimator: Entry, evidence: Sequence[Evidence], assessed: bool) -> Record | None:
    """None where the estimator does not apply. A target that it passes over is left uncorrected."""
    start = time.perf_counter()
    found: list[Result | None] = [None] * len(evidence)

    def fill(part: slice) -> None:
        found[part] = [run_estimator(estimator, seen) for seen in evidence[part]]

    for_blocks(fill, len(evidence), 1 if estimator.built_in else len(evidence))  # a user's may not bear threads
    if not (results := [result for result in found if result]):
        return None
    prior = results[0].estimate.source_prior
    filled = [result or Result(Estimate(prior, prior)) for result in found]
    record = {
        "weights": [result.estimate.weights for result in filled],
        "shares": [result.shares for result in filled],
        "source_prior": prior,
        "converged": all(result.estimate.converged for result in results),
        "residual": float(np.mean([result.estimate.residual for result in results])),
        "seconds": (time.perf_counter() - start) / len(evidence),
    }
    if calibration := results[0].calibration:
        record["calibration"] = [calibration.floor, calibration.scaling.slopes, calibration.scaling.bias]
    if assessed and all(found):  # as a user would be told it
        told = [assess(result, seen.shift, 0) for result, seen in zip(results, evidence, strict=True) if seen.shift]
        record |= {"intervals": [each.intervals for each in told], "warned": [each.warned for each in told]}
    return record


def _records(cell: Cell, fit: Arrays, estimators: Sequence[Entry], features: Arrays | None) -> Iterator[Record]:
    evidence = _evidence(cell, fit, features)
    if cell.scenario == "with_groups":
        estimators = [estimator for estimator in estimators if GROUPS in estimator.needs]
    else:
        ones = np.ones((len(evidence), len(cell.source_prior)))
        yield {"method": "baseline", "weights": ones, "converged": True, "residual": 0.0, "seconds": 0.0}
    for estimator in estimators:
        if record := _record(estimator, evidence, "source_groups" in cell.whole):
            yield {"method": estimator.name} | record


@threads()
def weigh_split(
    split: Split,
    fit: Arrays,
    sweeps: Sweeps,
    estimators: Sequence[Entry],
    features: Arrays | None = None,
    classes: Array | None = None,
) -> list[Record]:
    """A record for each cell and method, with one row of weights a target.

    ``features`` holds no label. Warnings call the data set's ``classes`` by name.
    """
    kept = split.get("classes", np.arange(split["source_labels"].max() + 1))
    with naming(kept if classes is None else classes[kept]):
        warn_of_single_rows(split["source_labels"])
        found: dict[tuple[Any, ...], list[Record]] = {}  # each sweep passes through the table's cell
        for cell in cells(split, sweeps):
            if cell.samples not in found:
                found[cell.samples] = list(_records(cell, fit, estimators, features))
        return [cell.key | record for cell in cells(split, sweeps) for record in found[cell.samples]]
