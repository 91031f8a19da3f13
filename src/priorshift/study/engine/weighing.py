"""Run each method on nothing but its evidence. No label that scores a method is read here."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from priorshift._utils.errors import MethodError
from priorshift._utils.parallel import for_blocks, threads
from priorshift._utils.registry import Entry
from priorshift.adaptation.adapt import assess
from priorshift.adaptation.estimators import CALIBRATION, FEATURES, GROUPS, KNOWN
from priorshift.adaptation.evidence import Evidence, Result, run_estimator
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.uncertainty import SIGNIFICANCE
from priorshift.study.choices import Choice
from priorshift.study.engine.answers import Answer
from priorshift.study.engine.observing import Observer
from priorshift.study.engine.predicting import Predictor, Samples
from priorshift.study.job import failure
from priorshift.study.methods import ALL_PERIODS, MODEL, baseline
from priorshift.study.samples import Target
from priorshift.weights.correction import Estimate
from priorshift.weights.identifiability import naming, warn_of_single_rows


def _assessment(result: Result, shift: Shift) -> dict[str, Any]:
    """The intervals, tests and warning that a user would get with this result."""
    found = assess(result, shift, len(shift.proba))
    pvalues = {"shift_test": found.shift_pvalue, "drift_test": found.label_shift_pvalue}
    alarms = {name: pvalue is not None and pvalue < SIGNIFICANCE for name, pvalue in pvalues.items()}
    return {"bounds": found.intervals, "alarms": alarms | {"warning": found.warned}}


def _answer(
    method: str, result: Result, evidence: Evidence, target: Target, predictor: Predictor, with_intervals: bool
) -> Answer:
    """A method's own correction passes once over each row."""
    found: dict[str, Any] = {"bounds": result.bounds, "accuracy": result.accuracy}
    if correction := result.correction:
        if evidence.target_proba is not None:
            proba = correction(evidence.target_proba)
            shares = proba.mean(axis=0)[: evidence.n_classes]  # a class that the source lacks has no weight
            result = replace(result, estimate=Estimate(result.estimate.source_prior, shares))
        if len(target.test):
            proba = correction(predictor.posteriors(target, target.test))
        found["proba"] = proba.astype("float32")
    if with_intervals and evidence.shift and result.bounds is None and not (target.metrics_only or len(target.known)):
        found |= _assessment(result, evidence.shift)
    return Answer.of(method, result, **found)


def _results(method: Entry, evidence: Sequence[Evidence]) -> list[Result]:
    """For each target, or for none where the method does not apply. A target that it passes over stays uncorrected."""
    found: list[Result | None] = [None] * len(evidence)

    def fill(part: slice) -> None:
        found[part] = [run_estimator(method, seen) for seen in evidence[part]]

    bears_threads = method.built_in and MODEL not in method.needs  # a user's method or model may not
    for_blocks(fill, len(evidence), 1 if bears_threads else len(evidence))
    if not any(found):
        return []
    return [result or baseline.estimate(seen) for result, seen in zip(found, evidence, strict=True)]


def _without_later_periods(evidence: Sequence[Evidence]) -> list[Evidence]:
    """Each period has a cache of its own, since it has other labels to learn from."""
    caches = defaultdict[int, dict[Any, Any]](dict)
    return [
        replace(
            seen, batch=[other for other in seen.batch or [] if other.period <= seen.period], cache=caches[seen.period]
        )
        for seen in evidence
    ]


def _answers(
    predictor: Predictor,
    batches: Sequence[Sequence[Target]],
    methods: Sequence[Entry],
    with_intervals: bool,
    model: Choice | None,
) -> Iterator[Answer]:
    needs = {need for method in methods for need in method.needs}
    if with_intervals:
        needs |= {CALIBRATION, FEATURES}
    observer = Observer(predictor, needs, model)
    caches = defaultdict[str, dict[Any, Any]](dict)
    for batch in batches:
        evidence = observer.observed(batch)
        first = batch[0]
        for method in methods:
            # A method that makes no use of the groups or the labels would only repeat its answer without them.
            if (first.with_groups and GROUPS not in method.needs) or (len(first.known) and KNOWN not in method.needs):
                continue
            # Only targets that have the same labelled rows share a cache. Each has its own auxiliary rows.
            cache = None if len(first.auxiliary) else {} if len(first.known) else caches[method.name]
            given = [replace(seen, cache=cache) for seen in evidence]
            if len(first.known) and not (method.built_in and ALL_PERIODS in method.needs):
                given = _without_later_periods(given)
            start = time.perf_counter()
            results = _results(method, given)
            seconds = (time.perf_counter() - start) / len(batch)
            for result, seen, target in zip(results, evidence, batch, strict=False):
                answer = _answer(method.name, result, seen, target, predictor, with_intervals)
                yield answer._replace(place=(predictor.model, predictor.calibration, target.number), seconds=seconds)


@threads()
def weigh(
    samples: Samples, methods: Sequence[Choice], with_intervals: bool, retrained: Sequence[Choice] = ()
) -> list[Answer]:
    """A user's method has a job of its own, whose only answer may be its failure.

    ``retrained`` has the models, where a method trains them again.
    """
    entries = [method.entry for method in methods]
    answers = list[Answer]()
    models = {model.name: model for model in retrained}
    try:
        for predictor, batches in samples.predictors("unlabelled"):
            with naming(samples.data.classes[predictor.split.classes]):
                warn_of_single_rows(predictor.split.source_labels)
                answers += _answers(predictor, batches, entries, with_intervals, models.get(predictor.model))
    except MethodError as error:
        if retrained:  # a model that fails stops its job, as in `fit`
            raise
        return [Answer(entries[0].name, failure=failure(entries[0], error))]
    return answers
