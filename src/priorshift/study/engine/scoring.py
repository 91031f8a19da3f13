"""Score the answers. Only here are a target's labels read."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from priorshift._utils.errors import MethodError, blaming
from priorshift._utils.parallel import threads
from priorshift._utils.registry import outside
from priorshift.core.arrays import Array, class_shares, softmax, truncate
from priorshift.core.measures import total_variation
from priorshift.core.scaling import fit_scaling
from priorshift.study.engine.answers import Answer
from priorshift.study.engine.drawing import as_columns
from priorshift.study.engine.predicting import Fits, Predictor, predictors
from priorshift.study.job import failure
from priorshift.study.metrics import METRICS, Outcome
from priorshift.study.samples import Dataset, Record, Split, Target
from priorshift.weights.correction import reweight


def _padded(array: Array, width: int) -> Array:
    """With so many classes on its last axis."""
    return array[..., :width] if array.shape[-1] >= width else np.insert(array, array.shape[-1], 0, axis=-1)


class Truth:
    """One target's labels, and its posteriors before any correction. A class that the source lacks is the last."""

    def __init__(self, predictor: Predictor, target: Target) -> None:
        data, split = predictor.data, predictor.split
        self.predictor, self.target, self.prior = predictor, target, predictor.prior
        self.width = min(len(split.classes) + 1, len(data.classes))
        self.proba, self.labels = predictor.for_target(target)(target.predicted), self._labels(target.predicted)
        self.is_uniform = not len(target.unlabelled)
        self.shares = self._shares(target.test if self.is_uniform else target.unlabelled)
        self.weights = self.shares[: len(self.prior)] / self.prior
        self.whole_shares = self._shares(np.r_[target.unlabelled, target.test])

    def _labels(self, rows: Array) -> Array:
        return as_columns(self.predictor.data.labels[rows], self.predictor.split.classes)

    def _shares(self, rows: Array) -> Array:
        return class_shares(self._labels(rows), self.width)

    def ceiling(self, name: str) -> Answer:
        """The ``true`` shares' correction, or the ``best`` bias for each class. Neither is a method: both see labels."""
        K, key = len(self.prior), self.predictor
        if name == "true":  # a class may show in the test rows alone
            shares = np.ones(K) if self.is_uniform or not self.whole_shares[:K].any() else self.whole_shares[:K]
            proba, weights, shares = reweight(self.proba, shares / self.prior), self.weights, self.shares[:K]
        else:
            logits, old = np.log(truncate(self.proba)), self.labels < K
            bias = fit_scaling(logits[None, old][:0], self.labels[old], (0, 1e-3), fixed=logits[old])[0].bias
            shares = (proba := softmax(logits + bias)).mean(axis=0)
            weights = shares / self.prior
        return Answer(weights, shares, proba, method=name, model=key.model, calibration=key.calibration)

    def outcome(self, answer: Answer, truncation: float) -> Outcome:
        """A method says nothing of a uniform target's shares, so they are its mean corrected posterior."""
        proba, target, classes = (
            _padded(answer.corrected(self.proba), self.width),
            self.target,
            self.predictor.split.classes,
        )
        shares = proba.mean(axis=0) if self.is_uniform else _padded(answer.shares, self.width)
        possible = self.shares > 0
        possible[: len(classes)] = target.requested[classes] > 0 if len(target.requested) else True
        scored = np.delete(np.arange(len(proba)), target.known) if len(target.known) else slice(None)
        return Outcome(
            self.labels[scored],
            proba[scored],
            shares,
            self.shares,
            answer.weights,
            self.weights,
            self.prior,
            self.is_uniform,
            bounds=_padded(answer.bounds.T, self.width).T[possible] if len(answer.bounds) else None,
            bounded_shares=self.shares[possible],
            accuracy_estimate=answer.accuracy if len(answer.accuracy) else None,
            whole_accuracy=float(np.mean(proba.argmax(axis=1) == self.labels)) if len(answer.accuracy) else np.nan,
            alarms=answer.alarms,
            seconds=self.predictor.fit.seconds + answer.seconds,
            truncation=truncation,
        )

    def classes(self, answer: Answer, outcome: Outcome) -> Iterator[Record]:
        """The shares that were requested and reached are of the shifted sample: the target, or else the source."""
        data, split, target = self.predictor.data, self.predictor.split, self.target
        parts = {
            "source": split.source,
            "auxiliary": target.auxiliary,
            "unlabelled": target.unlabelled,
            "test": target.predicted,
        }
        columns: Record = {"class": data.classes[split.classes]}
        columns |= {part: np.bincount(self._labels(rows), minlength=self.width) for part, rows in parts.items()}
        columns |= {"true_weight": self.weights, "estimated_weight": answer.weights}
        if len(target.requested):
            reached = self.prior if self.is_uniform else self.whole_shares
            columns |= {"requested_share": target.requested[split.classes], "reached_share": reached}
        columns |= {"true_share": self.shares, "share": outcome.shares}
        columns |= dict(zip(["low", "high"], answer.bounds.T, strict=False))
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False))


def _combined(scores: Sequence[Record], metrics: Collection[str]) -> Record:
    """The mean of some targets' scores. A metric leaves out, and counts, those on which it is not a finite number."""
    row = {"targets": len(scores), "converged": all(score["converged"] for score in scores)}
    for name in (*metrics, "residual", "strength"):
        values = np.array([score[name] for score in scores if score.get(name) is not None], float)
        defined = values[np.isfinite(values)]
        row |= {name: defined.mean()} if len(defined) else {}
        row |= {f"{name}_undefined": len(values) - len(defined)} if len(defined) < len(values) else {}
    return row


@dataclass
class Scorer:
    """``metrics`` are built-in names, and the user's as ``file.py:name``. ``itemised`` methods get rows of classes."""

    metrics: Sequence[str]
    ceilings: Sequence[str]
    itemised: Collection[str]
    truncation: float
    runs: list[Record] = field(default_factory=list)
    classes: list[Record] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.own = [outside("metric", given) for given in self.metrics if ":" in given]
        self.names = [given.rpartition(":")[2] for given in self.metrics]

    def _measured(self, outcome: Outcome) -> Record:
        found = {name: METRICS[name].function(outcome) for name in self.metrics if name in METRICS}
        for metric in (metric for metric in self.own if metric.name not in self.failures):
            try:
                with blaming(metric.described):
                    value = metric.load()(deepcopy(outcome))
                if np.ndim(value) or np.asarray(value).dtype.kind not in "fiub":
                    raise MethodError(f"{metric.described} returned {value!r:.60}. Return one number.")
                found[metric.name] = value
            except MethodError as error:
                self.failures[metric.name] = failure(metric, error)
        return found

    def add(self, predictor: Predictor, batch: Sequence[Target], answers: Mapping[int, Sequence[Answer]]) -> None:
        """A row of runs for each method and each target that has a name, and one for all the others."""
        fit, scores = predictor.fit, defaultdict[tuple[int, str], list[Record]](list)
        key = {"model": predictor.model, "calibration": predictor.calibration, **batch[0].key}
        for i, target in enumerate(batch):
            if not answers[target.number]:
                continue
            truth = Truth(predictor, target)
            strength = total_variation(truth.shares, _padded(truth.prior, truth.width))
            for answer in [*answers[target.number], *map(truth.ceiling, self.ceilings * (not target.with_groups))]:
                outcome, converged = truth.outcome(answer, self.truncation), answer.converged and fit.converged
                about = {"converged": converged, "residual": answer.residual, "strength": strength}
                scores[i if target.name else 0, answer.method].append(self._measured(outcome) | about)
                if (
                    answer.method in self.itemised
                    and "table" in target.sweeps
                    and not (target.brief or len(target.known))
                ):
                    place = key | {"method": answer.method, "target": i, **target.name}
                    self.classes += [place | row for row in truth.classes(answer, outcome)]
        for (i, method), own in scores.items():
            sizes = {
                "n_p": len(predictor.split.source),
                "n_q": len(batch[i].unlabelled),
                "n_s": len(batch[i].auxiliary),
            }
            row = sizes | key | {"method": method, **batch[i].name, **_combined(own, self.names)}
            row |= {"C": fit.C, "gamma": fit.gamma, "duality_gap": fit.duality_gap}
            self.runs += [row | {"sweep": sweep} | (sizes if sweep in sizes else {}) for sweep in batch[i].sweeps]


@threads()
def score(
    data: Dataset,
    splits: Sequence[Split],
    fits: Fits,
    targets: Sequence[Target],
    answers: Sequence[Answer],
    *,
    calibrations: Sequence[str],
    **settings: Any,
) -> Record:
    """The rows of runs.csv and of classes.csv, and the ``failures`` of the user's methods and metrics."""
    scorer = Scorer(**settings, failures={answer.method: answer.failure for answer in answers if answer.failure})
    found = defaultdict[tuple[str, str], dict[int, list[Answer]]](lambda: defaultdict(list))
    for answer in answers:
        found[answer.model, answer.calibration][answer.target].append(answer)
    for predictor, batches in predictors(data, splits, fits, targets, calibrations, lambda own: own.predicted):
        for batch in batches:
            scorer.add(predictor, batch, found[predictor.model, predictor.calibration])
    return {"runs": scorer.runs, "classes": scorer.classes, "failures": scorer.failures}
