"""What each target lets a method see."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from priorshift.adaptation.drift import MAX_TESTED
from priorshift.adaptation.estimators import CALIBRATION, FEATURES
from priorshift.adaptation.evidence import Evidence
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import MAX_REFERENCE, Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.adaptation.validation import validate_on_groups
from priorshift.core.arrays import Array, some_rows
from priorshift.core.folds import OutOfGroup
from priorshift.model.feature_space import FeatureSpace
from priorshift.study.choices import Choice
from priorshift.study.engine.predicting import Predictor
from priorshift.study.engine.refitting import retrained
from priorshift.study.methods._known import Retrainable
from priorshift.study.samples import Target
from priorshift.weights.correction import as_proba
from priorshift.weights.identifiability import warn_if_unidentified

Features = Callable[[Array, Array], Array | None]  # of some of the data set's rows, given these and their posteriors


@dataclass
class Observer:
    """Of one predictor, whose data holds no label. It works out only what some method ``needs``.

    ``model`` is the predictor's, where a method trains it again.
    """

    predictor: Predictor
    needs: Collection[str]
    model: Choice | None = None
    shifts: dict[bytes, Shift] = field(default_factory=dict)

    def _source(
        self, rows: Array, labels: Array, counts: Array | None, held_out: Labelled | None
    ) -> tuple[Source, Features]:
        """From the labelled ``rows``. A stored model's posteriors stand in for the features."""
        data = self.predictor.data
        classes = np.arange(len(self.predictor.split.classes))
        space = reference = None
        if FEATURES in self.needs and len(data.proba):
            reference = held_out and held_out.sample(MAX_REFERENCE)
        elif FEATURES in self.needs:
            space, reference = FeatureSpace.fit(data.numbers[rows], data.text[rows], labels)

        def features(rows: Array, proba: Array) -> Array | None:
            if space:
                return space(data.numbers, data.text, rows).astype(np.float32)
            return proba if FEATURES in self.needs else None

        calibrated = CALIBRATION not in self.needs or (self.predictor.fit.calibrated and counts is not None)
        stated = self.predictor.is_stated
        labelled = (Outputs(held_out.values), held_out.labels) if held_out else None
        return Source.of(classes, counts, labelled, reference, stated=stated, calibrated=calibrated), features

    @cached_property
    def _trained(self) -> tuple[Source, Features]:
        predictor, held_out = self.predictor, None
        if len(predictor.fit.held_out):
            proba = predictor.calibrate(predictor.fit.held_out.astype(float))
            held_out = Labelled(as_proba(proba, "held_out"), predictor.held_out_labels)
        return self._source(predictor.split.source, predictor.split.source_labels, predictor.counts, held_out)

    @cached_property
    def _with_groups(self) -> Evidence:
        source, features = self._trained
        split = self.predictor.split
        fit = self.predictor.fit
        if not len(fit.out_of_group):  # the source has one group
            return Evidence.of(source)
        groups = np.unique(split.source_groups, return_inverse=True)[1]
        proba = self.predictor.calibrate(fit.out_of_group)
        out_of_group = OutOfGroup(groups, split.source_labels, proba, fit.group_mixes if len(fit.group_mixes) else None)
        source = validate_on_groups(source, out_of_group, lambda rows: features(split.source[rows], proba[rows]))
        return Evidence.of(source, groups=groups, group_proba=proba, group_labels=split.source_labels)

    def _evidence(self, target: Target) -> Evidence:
        if len(target.auxiliary):
            proba = self.predictor.posteriors(target, target.auxiliary)
            labelled = Labelled(as_proba(proba, "auxiliary_proba"), target.auxiliary_labels)
            if not len(target.unlabelled):
                return Evidence(None, None, labelled.values, labelled.labels)
            source, features = self._source(target.auxiliary, labelled.labels, None, labelled)
            evidence = Evidence.of(source)
        else:
            source, features = self._trained
            evidence = self._with_groups if target.with_groups else Evidence.of(source)
        if not len(rows := target.unlabelled):
            return evidence
        if not (len(target.known) and (shift := self.shifts.get(rows.tobytes()))):
            proba = as_proba(self.predictor.posteriors(target, rows), "target_proba")
            tested = some_rows(len(rows), MAX_TESTED)
            shift = Shift(evidence.source or source, Outputs(proba), features(rows[tested], proba[tested]), tested)
        if len(target.test):
            warn_if_unidentified(shift.proba)
        if not len(target.known):
            return replace(evidence, target_proba=shift.proba, shift=shift)
        self.shifts[rows.tobytes()] = shift  # the same group comes again, with other labels
        known = np.full(len(rows), -1)
        known[target.known] = target.known_labels
        return replace(evidence, target_proba=shift.proba, shift=shift, known=known)

    def _with_model(self, model: Choice, evidence: Evidence, target: Target) -> Evidence:
        if len(target.test):  # whose rows are not those of the evidence
            return evidence
        return Retrainable(**vars(evidence), rows=target.unlabelled, retrain=partial(retrained, self.predictor, model))

    def observed(self, batch: Sequence[Target]) -> list[Evidence]:
        """For each target. Those with known labels also see each other's evidence."""
        found = [replace(self._evidence(target), period=target.period) for target in batch]
        if self.model:
            found = [self._with_model(self.model, *pair) for pair in zip(found, batch, strict=True)]
        return [
            evidence if evidence.known is None else replace(evidence, batch=found, position=i)
            for i, evidence in enumerate(found)
        ]
