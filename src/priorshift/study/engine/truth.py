"""One target's labels, and what an answer comes to beside them."""

from collections.abc import Iterator

import numpy as np

from priorshift.core.arrays import Array, class_shares, softmax, truncate
from priorshift.core.scaling import fit_scaling
from priorshift.study.engine.answers import Answer
from priorshift.study.engine.predicting import Predictor
from priorshift.study.metrics import Outcome
from priorshift.study.samples import Record, Target
from priorshift.weights.correction import reweight


class Truth:
    """``proba`` has the posteriors before any correction. The classes that the source lacks share a last column."""

    def __init__(self, predictor: Predictor, target: Target) -> None:
        self.predictor = predictor
        self.target = target
        self.prior = predictor.prior
        self.width = min(len(self.prior) + 1, len(predictor.data.classes))
        self.proba = predictor.posteriors(target, target.predicted)
        self.labels = self._labels(target.predicted)
        self.is_uniform = not len(target.unlabelled)
        self.shares = class_shares(self._labels(target.test if self.is_uniform else target.unlabelled), self.width)
        self.whole_shares = class_shares(self._labels(np.r_[target.unlabelled, target.test]), self.width)
        self.weights = self.shares[: len(self.prior)] / self.prior
        data = predictor.data
        self.source_counts = np.bincount(predictor.split.source_labels)
        self.trained_on = data.source_prior if len(data.proba) else self.source_counts

    def _labels(self, rows: Array) -> Array:
        return self.predictor.split.columns(self.predictor.data.labels[rows])

    def widened(self, array: Array) -> Array:
        """With a column for each class, in which a class that the model lacks has 0."""
        lacking = array.shape[-1] < self.width
        return np.insert(array, array.shape[-1], 0, axis=-1) if lacking else array[..., : self.width]

    def oracle(self, name: str) -> Answer:
        """The ``true`` shares' correction, or the ``best`` bias for each class. Both see the labels."""
        K = len(self.prior)
        if name == "true":  # a class may show in the test rows alone
            shares = np.ones(K) if self.is_uniform or not self.whole_shares[:K].any() else self.whole_shares[:K]
            return Answer(name, self.weights, self.shares[:K], reweight(self.proba, shares / self.prior))
        logits = np.log(truncate(self.proba))
        old = self.labels < K
        scaling, _ = fit_scaling(logits[None, old][:0], self.labels[old], (0, 1e-3), fixed=logits[old])
        proba = softmax(logits + scaling.bias)
        return Answer(name, proba.mean(axis=0) / self.prior, proba.mean(axis=0), proba)

    def outcome(self, answer: Answer, truncation: float) -> Outcome:
        """A method says nothing of a uniform target's shares, so they are its mean corrected posterior."""
        proba = self.widened(answer.corrected(self.proba))
        target = self.target
        possible = self.shares > 0
        possible[: len(self.prior)] = (
            target.requested[self.predictor.split.classes] > 0 if len(target.requested) else True
        )
        scored = np.delete(np.arange(len(proba)), target.known) if len(target.known) else slice(None)
        return Outcome(
            self.labels[scored],
            proba[scored],
            proba.mean(axis=0) if self.is_uniform else self.widened(answer.shares),
            self.shares,
            answer.weights,
            self.weights,
            self.prior if self.is_uniform else None,
            (self.widened(answer.bounds.T) - self.shares)[:, possible] if len(answer.bounds) else None,
            answer.accuracy - np.mean(proba.argmax(axis=1) == self.labels) if len(answer.accuracy) else None,
            answer.alarms,
            self.predictor.fit.seconds + answer.seconds,
            truncation,
            self.widened(self.trained_on) if (self.trained_on > 1).any() else None,
        )

    def classes(self, answer: Answer, outcome: Outcome) -> Iterator[Record]:
        """The shares that were requested and reached are of the shifted sample: the target, or else the source."""
        split = self.predictor.split
        target = self.target
        parts = {
            "source": split.source,
            "auxiliary": target.auxiliary,
            "unlabelled": target.unlabelled,
            "test": target.predicted,
        }
        columns: Record = {part: np.bincount(self._labels(rows), minlength=self.width) for part, rows in parts.items()}
        columns |= {
            "class": self.predictor.data.classes[split.classes],
            "true_weight": self.weights,
            "estimated_weight": answer.weights,
            "true_share": self.shares,
            "share": outcome.shares,
        }
        if len(target.requested):
            columns["requested_share"] = target.requested[split.classes]
            columns["reached_share"] = self.source_counts / len(split.source) if self.is_uniform else self.whole_shares
        columns.update(zip(["low", "high"], answer.bounds.T, strict=False))
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False))
