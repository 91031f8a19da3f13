"""What is known about the source when a target arrives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from priorshift.adaptation.calibration import Calibration
from priorshift.adaptation.constants import FEWEST_COUNTED, ZERO
from priorshift.adaptation.drift import DriftTests
from priorshift.adaptation.move import ClassMoments
from priorshift.adaptation.outputs import Kind, Outputs
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import SATURATED, Array, softmax, stratified_sample, truncate
from priorshift.core.scaling import Scaling
from priorshift.weights.correction import reweight

MAX_HELD_OUT = 20_000
MAX_REFERENCE = 2_000


@dataclass(frozen=True)
class GroupValidation:
    """What labelled groups showed, each taken as a target.

    ``drift`` is the largest ``Move.rest`` among them, and ``evidence`` their labels' log marginal likelihood at each
    point of the grid in ``validation``. ``errors`` has the standard error of each class's estimated share q, beyond
    sampling, in units of ``q (1 - q)``.
    """

    groups: int
    drift: float
    evidence: Array
    errors: Array


@dataclass(frozen=True)
class Source:
    """``held_out`` has posteriors of rows that the model did not train on; ``reference`` has rows' features.

    ``counted`` is false when ``prior`` is itself an estimate, which no shift can be tested against. ``rows`` is the
    size of the sample behind a counted prior, where that is known. ``calibration`` is None unless the held-out rows
    show that the model's probabilities need it.
    """

    classes: Array
    prior: Array
    held_out: Labelled | None = None
    reference: Labelled | None = None
    counted: bool = True
    rows: float = np.inf
    calibration: Calibration | None = None
    validation: GroupValidation | None = None

    @classmethod
    def of(
        cls,
        classes: Array,
        counts: Array | None,
        labelled: tuple[Outputs, Array] | None = None,
        reference: Labelled | None = None,
        *,
        stated: bool = False,
        calibrated: bool = False,
    ) -> Self:
        """From the counts of the training rows, or without them from the ``labelled`` rows that were held out.

        What a user ``stated`` may be shares or percentages. A model that is ``calibrated`` on these rows stays so.
        """
        prior = None
        rows = np.inf
        held_out = None
        calibration = None
        if counts is not None:
            total = float(counts.sum())
            prior = counts / total
            rows = max(total, FEWEST_COUNTED * stated) if (counts % 1 == 0).all() else np.inf
        if labelled:
            sample = stratified_sample(labelled[1], MAX_HELD_OUT, np.random.default_rng(0))
            outputs = labelled[0][sample]
            labels = labelled[1][sample]
            held_out = Labelled(outputs.proba, labels)
            if prior is None or not calibrated:
                calibration, prior = Calibration.if_needed(outputs, labels, prior)
        assert prior is not None
        return cls(classes, prior, held_out, reference, counts is not None, rows, calibration)

    def calibrated(self, outputs: Outputs, depth: float = np.inf) -> Array:
        """The logits under ``prior``."""
        if not self.calibration:
            return outputs.logits(depth)
        scaling = self.calibration.scaling
        if len(scaling.slopes) > 2:  # as stored by 0.2 and 0.3
            return np.log(self.calibration(outputs.proba))
        return scaling.slopes[-1] * outputs.logits(depth) + scaling.bias

    def likelihood(self, outputs: Outputs) -> Array:
        """Each row's calibrated ``p(x | y)``, up to a factor."""
        proba = softmax(self.calibrated(outputs, outputs.depth())) if self.calibration else outputs.proba
        return truncate(proba) / self.prior

    def corrected(self, outputs: Outputs, mix: Array, slope: float = 1.0) -> Array:
        """The probabilities under another class mix. Known labels may give the log likelihood a ``slope``."""
        if slope == 1 and not self.calibration:
            return reweight(outputs.proba, mix / self.prior)
        with np.errstate(divide="ignore"):
            return softmax(slope * (self.calibrated(outputs) - np.log(self.prior)) + np.log(mix))

    def columns(self, kind: Kind, mix: Array, slope: float) -> tuple[float, Array]:
        """The same as ``softmax(scale × z + offset)``. For labels z is 1 and 0, and a scale of 1 keeps those."""
        scaling = self.calibration.scaling if self.calibration else Scaling(np.ones(1), np.zeros(1))
        scale = slope * scaling.slopes[-1] if len(scaling.slopes) <= 2 else np.nan
        unit = 1 if kind != "labels" else SATURATED if scale == 1 else -np.log(ZERO)
        with np.errstate(divide="ignore"):
            return scale * unit, slope * (scaling.bias - np.log(self.prior)) + np.log(mix)

    def step(self, mix: Array, full: Array) -> float:
        """How far ``mix`` is on the way from the prior to ``full``."""
        way = full - self.prior
        return float(np.clip((mix - self.prior) @ way / (way @ way + 1e-300), 0, 1))

    @cached_property
    def effective_rows(self) -> float:
        """The size of a sample that would be as noisy as the prior and any fitted calibration together."""
        if not self.held_out or (self.counted and not self.calibration):
            return self.rows
        proba = self.corrected(Outputs(self.held_out.values), self.held_out.mix)
        right = Labelled(proba, self.held_out.labels).means.trace()
        skill = np.clip((right - 1) / (len(self.prior) - 1), 1e-6, 1 - 1e-6)
        beyond_the_count = max(1 / len(self.held_out.labels) - 1 / self.rows, 0)  # the same rows' errors cancel
        return float(1 / (1 / self.rows + (1 / skill - 1) * beyond_the_count))

    @cached_property
    def moments(self) -> ClassMoments | None:
        return ClassMoments.of(self.reference) if self.reference else None

    @cached_property
    def drift_tests(self) -> DriftTests | None:
        return DriftTests.of(self.reference) if self.reference else None
