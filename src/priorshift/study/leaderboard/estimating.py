"""One method on the targets of one repeat. Their labels are read only once it has answered."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from priorshift._utils.errors import MethodError, blaming
from priorshift._utils.registry import Entry
from priorshift.adaptation.evidence import Evidence, Result, run_estimator
from priorshift.core.arrays import Array, Arrays, class_shares
from priorshift.core.measures import total_variation
from priorshift.study.data.splits import Split
from priorshift.study.metrics import Outcome
from priorshift.study.stages.cells import cells
from priorshift.study.stages.observing import observed
from priorshift.study.tidy import Record
from priorshift.weights.correction import Estimate


def stored_fit(data: Arrays, split: Split) -> Arrays:
    """Stored probabilities, in the form of a model's fit. The labelled rows are its held-out ones."""
    name, given = len(split["source"]), {key: data[key] for key in ("source_prior",) if key in data}
    parts = {f"proba_{name}": data["proba"][split["pool"]], f"held_out_{name}": data["proba"][split["source"]]}
    return {"rows": split["pool"], **parts, **given}


def own_metric(metric: Entry, outcome: Outcome) -> float:
    with blaming(metric.described):
        value = metric.load()(deepcopy(outcome))
    if np.ndim(value) or np.asarray(value).dtype.kind not in "fiub":
        raise MethodError(f"{metric.described} returned {value!r:.60}. Return one number.")
    return float(value)


def _answers(method: Entry | None, evidence: Iterator[Evidence]) -> Iterator[tuple[Array, Result]]:
    """Each target's corrected posteriors, and the result behind them. One that is passed over stays uncorrected."""
    applied = method is None
    for seen in evidence:
        prior, proba = seen.source_prior, seen.target_proba
        assert prior is not None and proba is not None
        result = run_estimator(method, seen) if method else None
        applied |= result is not None
        result = result or Result(Estimate(prior, prior), reported=proba.mean(axis=0))
        yield result.corrected(proba), result
    if method and not applied:
        raise MethodError(f"{method.described} returned None for every target. Return weights for `target_proba`.")


def scored(
    method: Entry | None, data: Arrays, split: Split, fit: Arrays, targets: Array
) -> Iterator[tuple[Outcome, Record]]:
    """For each row of ``targets``. Without a method, the model is left as it is."""
    cell, features = next(cells(split, {})), {key: data[key] for key in ("numbers", "text")}
    evidence = observed(cell, fit, features, method.needs if method else (), targets)
    for i, (proba, result) in enumerate(_answers(method, evidence)):
        labels, prior = data["labels"][targets[i]], result.estimate.source_prior
        truth = class_shares(labels, len(prior))
        outcome = Outcome(labels, proba, result.shares, truth, result.estimate.weights, truth / prior)
        about = {"n_p": cell.n_p, "strength": total_variation(truth, prior), "converged": result.estimate.converged}
        yield outcome, about | outcome.of_predictions() | outcome.of_shares()
