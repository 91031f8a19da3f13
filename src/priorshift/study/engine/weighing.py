"""Run each method on nothing but its evidence. No label that scores a method is read here."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from priorshift._utils.errors import MethodError
from priorshift._utils.parallel import for_blocks, threads
from priorshift._utils.registry import Entry
from priorshift.adaptation.adapt import assess
from priorshift.adaptation.estimators import CALIBRATION, FEATURES, GROUPS, KNOWN
from priorshift.adaptation.evidence import Evidence, Result, run_estimator, unchanged
from priorshift.adaptation.uncertainty import SIGNIFICANCE
from priorshift.core.arrays import Array
from priorshift.study.choices import Choice
from priorshift.study.engine.answers import Answer, as_vector
from priorshift.study.engine.observing import Observer
from priorshift.study.engine.predicting import Fits, predictors
from priorshift.study.job import failure
from priorshift.study.samples import EMPTY, Dataset, Split, Target
from priorshift.weights.correction import Estimate
from priorshift.weights.identifiability import naming, warn_if_unidentified, warn_of_single_rows


def _alarms(result: Result, evidence: Evidence) -> dict[str, Any]:
    """The intervals, tests and warning that a user would get with this result."""
    assert evidence.shift
    found = assess(result, evidence.shift, len(evidence.shift.proba))
    pvalues = {"shift_test": found.shift_pvalue, "drift_test": found.label_shift_pvalue}
    alarms = {name: pvalue is not None and pvalue < SIGNIFICANCE for name, pvalue in pvalues.items()}
    return {
        "bounds": EMPTY if found.intervals is None else found.intervals,
        "alarms": alarms | {"warning": found.warned},
    }


def _answer(result: Result, evidence: Evidence, target: Target, test: Callable[[], Array], assessed: bool) -> Answer:
    """A method's own correction passes once over each row. ``test`` gives the test rows' posteriors."""
    proba = EMPTY
    if result.correction:
        if evidence.target_proba is not None:
            proba = result.correction(evidence.target_proba)
            result = replace(result, estimate=Estimate(result.estimate.source_prior, proba.mean(axis=0)))
        proba = (result.correction(test()) if len(target.test) else proba).astype(np.float32)
    answer = Answer(
        result.estimate.weights,
        result.shares,
        proba,
        as_vector(result.calibration),
        EMPTY if result.bounds is None else result.bounds,
        EMPTY if result.accuracy is None else result.accuracy,
        converged=bool(result.estimate.converged),
        residual=float(result.estimate.residual),
    )
    unassessed = result.bounds is not None or target.brief or len(target.known) or not evidence.shift
    return answer._replace(**_alarms(result, evidence)) if assessed and not unassessed else answer


def _results(method: Entry, evidence: Sequence[Evidence]) -> list[Result]:
    """For each target, or for none where the method does not apply. A target that it passes over stays uncorrected."""
    found: list[Result | None] = [None] * len(evidence)

    def fill(part: slice) -> None:
        found[part] = [run_estimator(method, seen) for seen in evidence[part]]

    for_blocks(fill, len(evidence), 1 if method.built_in else len(evidence))  # a user's may not bear threads
    if not any(found):
        return []
    means = [None if seen.target_proba is None else seen.target_proba.mean(axis=0) for seen in evidence]
    return [
        own or Result(unchanged(seen), reported=mean) for own, seen, mean in zip(found, evidence, means, strict=True)
    ]


def _applies(method: Entry, target: Target) -> bool:
    """A method that makes no use of the groups or the labels would only repeat its answer without them."""
    return (GROUPS in method.needs or not target.with_groups) and (KNOWN in method.needs or not len(target.known))


def _answers(
    observer: Observer, batches: Sequence[Sequence[Target]], methods: Sequence[Entry], assessed: bool
) -> Iterator[Answer]:
    predictor, caches = observer.predictor, defaultdict[str, dict[Any, Any]](dict)
    for batch in batches:
        evidence = observer.observed(batch)
        if len(batch[0].test) and len(batch[0].unlabelled):
            for seen in evidence:
                warn_if_unidentified(np.asarray(seen.target_proba))
        for method in (method for method in methods if _applies(method, batch[0])):
            cache = None if len(batch[0].auxiliary) else caches[method.name]  # each target has its own auxiliary rows
            start = time.perf_counter()
            results = _results(method, [replace(seen, cache=cache) for seen in evidence])
            about: Mapping[str, Any] = {
                "method": method.name,
                "model": predictor.model,
                "calibration": predictor.calibration,
            }
            seconds = (time.perf_counter() - start) / len(batch)
            for result, seen, target in zip(results, evidence, batch, strict=False):
                test = lambda target=target: predictor.for_target(target)(target.test)  # type: ignore[misc]  # noqa: E731
                yield _answer(result, seen, target, test, assessed)._replace(
                    **about, target=target.number, seconds=seconds
                )


@threads()
def weigh(
    data: Dataset,
    splits: Sequence[Split],
    fits: Fits,
    targets: Sequence[Target],
    *,
    methods: Sequence[Choice],
    calibrations: Sequence[str],
    assessed: bool,
) -> list[Answer]:
    """``assessed`` adds intervals and tests. A user's method has a job to itself, whose only answer may be its failure."""
    entries, answers = [method.entry for method in methods], list[Answer]()
    needs = {need for entry in entries for need in entry.needs} | ({CALIBRATION, FEATURES} if assessed else set())
    try:
        for predictor, batches in predictors(data, splits, fits, targets, calibrations, lambda own: own.unlabelled):
            with naming(data.classes[predictor.split.classes]):
                warn_of_single_rows(predictor.split.source_labels)
                answers += _answers(Observer(predictor, needs), batches, entries, assessed)
    except MethodError as error:
        return [Answer(method=entries[0].name, failure=failure(entries[0], error))]
    return answers
