"""One trained model's posteriors, under one of the study's calibrations."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from priorshift.adaptation.calibration import Calibration, implied_prior
from priorshift.core.arrays import Array
from priorshift.study.engine.storage import load, load_dataset
from priorshift.study.models._coefficients import kernel_posteriors
from priorshift.study.models._task import Fit
from priorshift.study.samples import EMPTY, Dataset, Split, Target
from priorshift.tables.encoding import encoded

Fits = Iterable[tuple[str, Sequence[Fit]]]  # each model's name, and its fit to each split


def stored_fits(data: Dataset, splits: Sequence[Split]) -> Fits:
    """A stored model trained on none of the rows, so the source's are held out already."""
    return [("stored", [Fit(held_out=data.proba[own.source], out_of_group=data.proba[own.source]) for own in splits])]


def load_samples(files: Any, models: Sequence[str], *hidden: str) -> tuple[Dataset, list[Split], Fits, list[Target]]:
    """From a job's input files. Each model's fits are read when it is their turn."""
    data, splits = load_dataset(files.data, *hidden), load(files.splits, Split)
    fits = ((model, load(file, Fit)) for model, file in zip(models, files.fits, strict=True))
    return data, splits, fits if models else stored_fits(data, splits), load(files.targets, Target)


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

    def _as_given(self, rows: Array) -> Array:
        if np.isin(rows, self.rows, kind="table").all():
            return self.proba[np.searchsorted(self.rows, rows)].astype(np.float64)
        return _predicted(self.data, self.split, self.fit, rows).astype(np.float64)

    @cached_property
    def counts(self) -> Array:
        """Of the source's classes, or what the user states in their place."""
        return self.data.source_prior if len(self.data.source_prior) else np.bincount(self.split.source_labels)

    @property
    def prior(self) -> Array:
        return self.counts / self.counts.sum()

    @property
    def held_out_labels(self) -> Array:
        return self.split.source_labels[self.fit.held_out_rows if len(self.fit.held_out_rows) else slice(None)]

    @cached_property
    def calibrate(self) -> Callable[[Array], Array]:
        """As learnt from the source's held-out rows."""
        if self.calibration == "none":
            return np.asarray
        proba = self.fit.held_out.astype(np.float64)
        return Calibration.temperature(proba, self.held_out_labels, self.prior, bias=self.calibration == "bcts")

    def for_target(self, target: Target) -> Callable[[Array], Array]:
        """The posteriors of rows. Auxiliary rows alone calibrate them, and leave the class mix that they carry."""
        if len(target.auxiliary) and self.calibration != "none":
            proba, labels = self._as_given(target.auxiliary), target.auxiliary_labels
            own = Calibration.temperature(proba, labels, implied_prior(proba, labels), bias=self.calibration == "bcts")
            return lambda rows: own(self._as_given(rows))
        return lambda rows: self.calibrate(self._as_given(rows))


def predictors(
    data: Dataset,
    splits: Sequence[Split],
    fits: Fits,
    targets: Sequence[Target],
    calibrations: Sequence[str],
    needed: Callable[[Target], Array],
) -> Iterator[tuple[Predictor, list[list[Target]]]]:
    """For each model, split and calibration, with the split's batches. The ``needed`` rows are predicted at once."""
    for model, own_fits in fits:
        for split, fit in zip(splits, own_fits, strict=True):
            own = [target for target in targets if target.split == split.name]
            rows = np.unique(np.concatenate([EMPTY, *map(needed, own), *(target.auxiliary for target in own)]))
            proba = _predicted(data, split, fit, rows) if len(rows) else EMPTY
            batches = [list(batch) for _, batch in groupby(own, lambda target: target.batch)]
            for calibration in calibrations:
                yield Predictor(data, split, fit, model, calibration, rows, proba), batches
