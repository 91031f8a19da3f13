"""Each trained model's posteriors, under each of the study's calibrations."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np

from priorshift.adaptation.calibration import Calibration, implied_prior
from priorshift.core.arrays import Array
from priorshift.study.engine.storage import load, load_dataset
from priorshift.study.models._coefficients import kernel_posteriors
from priorshift.study.models._task import Fit
from priorshift.study.samples import EMPTY, Dataset, Split, Target
from priorshift.tables.encoding import encoded


def _predicted(data: Dataset, split: Split, fit: Fit, rows: Array) -> Array:
    if len(data.proba):
        return data.proba[rows]
    if len(fit.coef):
        return kernel_posteriors(fit, *encoded(data._asdict(), split.source, rows))
    return fit.proba[np.searchsorted(split.pool, rows)]


@dataclass
class Predictor:
    """``proba`` has the model's own posteriors of the sorted ``rows``. Any others are predicted when asked for."""

    data: Dataset
    split: Split
    fit: Fit
    model: str
    calibration: str
    rows: Array
    proba: Array

    def __post_init__(self) -> None:
        labels, stated, rows = self.split.source_labels, self.data.source_prior, self.fit.held_out_rows
        if self.fit.balanced:
            stated = np.full(len(self.split.classes), 1 / len(self.split.classes))
        self.is_stated = bool(len(stated))
        self.counts = stated if self.is_stated else np.bincount(labels)
        self.prior = self.counts / self.counts.sum()
        self.held_out_labels = labels[rows] if len(rows) else labels

    def _as_given(self, rows: Array) -> Array:
        if np.isin(rows, self.rows, kind="table").all():
            return self.proba[np.searchsorted(self.rows, rows)].astype(float)
        return _predicted(self.data, self.split, self.fit, rows).astype(float)

    def _calibrator(self, proba: Array, labels: Array, prior: Array) -> Callable[[Array], Array]:
        return Calibration.temperature(proba.astype(float), labels, prior, bias=self.calibration == "bcts")

    @cached_property
    def calibrate(self) -> Callable[[Array], Array]:
        """As learnt from the source's held-out rows."""
        if self.calibration == "none":
            return np.asarray
        return self._calibrator(self.fit.held_out, self.held_out_labels, self.prior)

    def posteriors(self, target: Target, rows: Array) -> Array:
        """A target's auxiliary rows alone calibrate them, and leave the class mix that they carry."""
        if len(target.auxiliary) and self.calibration != "none":
            labelled = self._as_given(target.auxiliary), target.auxiliary_labels
            return self._calibrator(*labelled, implied_prior(*labelled))(self._as_given(rows))
        return self.calibrate(self._as_given(rows))


class Samples(NamedTuple):
    """What one job has. ``models`` are their names, and ``fits`` gives the fit to each split from a name."""

    data: Dataset
    splits: Sequence[Split]
    targets: Sequence[Target]
    calibrations: Sequence[str]
    models: Sequence[str]
    fits: Callable[[str], Sequence[Fit]]

    @classmethod
    def load(cls, files: Any, params: Any, *hidden: str) -> Self:
        """Each model's fits are read when it is their turn."""
        parts = load_dataset(files.data, *hidden), load(files.splits, Split), load(files.targets, Target)
        return cls(
            *parts, params.calibrations, params.models, lambda name: load(files.fits[params.models.index(name)], Fit)
        )

    def predictors(self, needed: str) -> Iterator[tuple[Predictor, list[list[Target]]]]:
        """For each model, split and calibration, with its batches. The ``needed`` rows are predicted at once."""
        for model in self.models or ["stored"]:
            # A stored model trained on none of the rows, so the source's are held out already.
            stored = (
                Fit(held_out=proba, out_of_group=proba)
                for proba in (self.data.proba[split.source] for split in self.splits)
            )
            for split, fit in zip(self.splits, self.fits(model) if self.models else stored, strict=True):
                targets = [target for target in self.targets if target.split == split.name]
                parts = [np.r_[getattr(target, needed), target.auxiliary] for target in targets]
                rows = np.unique(np.concatenate([EMPTY, *parts]))
                proba = _predicted(self.data, split, fit, rows) if len(rows) else EMPTY
                batches = [list(batch) for _, batch in groupby(targets, lambda target: target.batch)]
                for calibration in self.calibrations:
                    yield Predictor(self.data, split, fit, model, calibration, rows, proba), batches
