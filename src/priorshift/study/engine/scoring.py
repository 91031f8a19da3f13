"""Score the answers. Only here are a target's labels read."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorshift._utils.errors import MethodError, blaming
from priorshift._utils.parallel import threads
from priorshift._utils.registry import outside
from priorshift.core.measures import total_variation
from priorshift.study.engine.answers import Answer
from priorshift.study.engine.predicting import Predictor, Samples
from priorshift.study.engine.truth import Truth
from priorshift.study.job import failure
from priorshift.study.metrics import METRICS, Outcome
from priorshift.study.samples import Record, Target


def _mean(scores: Sequence[Record]) -> Record:
    """Of some targets' scores. A metric leaves out, and counts, those on which it is not a finite number."""
    row: Record = {"n_targets": len(scores)}
    for name in scores[0]:
        values = np.array([score[name] for score in scores if score.get(name) is not None], float)
        defined = values[np.isfinite(values)]
        row |= {name: defined.mean()} if len(defined) else {}
        row |= {f"{name}_undefined": len(values) - len(defined)} if len(defined) < len(values) else {}
    return row | {"converged": bool(row["converged"] == 1)}


@dataclass
class Scorer:
    """``metrics`` are built-in names, and the user's as ``file.py:name``. ``per_class`` methods get rows of classes."""

    metrics: Sequence[str]
    oracles: Sequence[str]
    per_class: Collection[str]
    truncation: float

    def __post_init__(self) -> None:
        self.own = [outside("metric", given) for given in self.metrics if ":" in given]
        self.found: Record = {"runs": [], "classes": [], "failures": {}}

    def _measured(self, outcome: Outcome) -> Record:
        scores = {name: METRICS[name].function(outcome) for name in self.metrics if name in METRICS}
        for metric in self.own:
            try:
                with blaming(metric.described):
                    scores[metric.name] = value = metric.load()(deepcopy(outcome))
                if np.ndim(value) or np.asarray(value).dtype.kind not in "fiub":
                    raise MethodError(f"{metric.described} returned {value!r:.60}. Return one number.")
            except MethodError as error:
                self.found["failures"][metric.name] = failure(metric, error)
                scores[metric.name] = None
                self.own = [other for other in self.own if other != metric]
        return scores

    def add(self, predictor: Predictor, batch: Sequence[Target], answers: Mapping[Any, list[Answer]]) -> None:
        """A row of runs for each method and each target that has a name, and one for all the others."""
        fit = predictor.fit
        scores = defaultdict[tuple[int, str], list[Record]](list)
        key = {"model": predictor.model, "calibration": predictor.calibration, **batch[0].key}
        for i, target in enumerate(batch):
            if not (given := answers.get((predictor.model, predictor.calibration, target.number))):
                continue
            truth = Truth(predictor, target)
            strength = total_variation(truth.shares, truth.widened(truth.prior))
            for answer in [*given, *map(truth.oracle, () if target.with_groups else self.oracles)]:
                outcome = truth.outcome(answer, self.truncation)
                about = {
                    "converged": answer.converged and fit.converged,
                    "residual": answer.residual,
                    "strength": strength,
                }
                scores[i if target.name else 0, answer.method].append(self._measured(outcome) | about)
                if (
                    answer.method in self.per_class
                    and "table" in target.sweeps
                    and not (target.metrics_only or len(target.known))
                ):
                    place = key | {"method": answer.method, "target": i, **target.name}
                    self.found["classes"] += [place | row for row in truth.classes(answer, outcome)]
        for (i, method), each in scores.items():
            sizes = {
                "n_p": len(predictor.split.source),
                "n_q": len(batch[i].unlabelled),
                "n_s": len(batch[i].auxiliary),
            }
            row = {**sizes, **key, "method": method, **batch[i].name, **_mean(each)}
            row |= {"C": fit.C, "gamma": fit.gamma, "duality_gap": fit.duality_gap}
            # Along a sweep of fractions, a size is the true one even where the config has a list for it.
            self.found["runs"] += [
                row | (sizes if sweep in sizes else {}) | {"sweep": sweep} for sweep in batch[i].sweeps
            ]


@threads()
def score(samples: Samples, answers: Sequence[Answer], **settings: Any) -> Record:
    """The ``runs``, the ``classes``, and the ``failures`` of the user's methods and metrics."""
    scorer = Scorer(**settings)
    by_place = defaultdict[Any, list[Answer]](list)
    for answer in answers:
        by_place[tuple(answer.place)].append(answer)
        if answer.failure:
            scorer.found["failures"][answer.method] = answer.failure
    for predictor, batches in samples.predictors("predicted"):
        for batch in batches:
            scorer.add(predictor, batch, by_place)
    return scorer.found
