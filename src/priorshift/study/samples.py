"""What a design deals in: a data set, and splits and targets as indices of its rows.

An array that a sample lacks is empty.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from priorshift.core.arrays import Array, stream

EMPTY: Array = np.empty(0, int)
Record = dict[str, Any]  # a row of a table, or some of its columns


class Dataset(NamedTuple):
    """Features, or a model's stored ``proba``. ``labels`` index ``classes``, and ``groups`` their names."""

    classes: Array
    labels: Array = EMPTY
    numbers: Array = EMPTY
    text: Array = EMPTY
    proba: Array = EMPTY
    source_prior: Array = EMPTY
    groups: Array = EMPTY
    group_names: Array = EMPTY


class Setup(NamedTuple):
    """One scenario of one job, with a single value for each of the ``settings``. ``swept`` has those that vary."""

    dataset: str
    repeat: int
    split: str
    scenario: str
    settings: Mapping[str, Any]
    swept: Record

    def rng(self, purpose: str) -> np.random.Generator:
        """The start of the job's random stream for this purpose."""
        return stream(self.settings["seed"], purpose, self.dataset, str(self.repeat), self.split)


class Split(NamedTuple):
    """One trained model: the ``source`` that it learns from, and the ``pool`` of rows that it may be asked about."""

    source: Array
    pool: Array
    source_groups: Array = EMPTY
    seed: int | None = None
    # The engine adds these. ``source_labels`` index ``classes``, the data set's classes that the source has.
    name: str = ""
    classes: Array = EMPTY
    source_labels: Array = EMPTY

    def columns(self, labels: Array) -> Array:
        """The labels as columns of the model's posteriors. The classes that it lacks share one further column."""
        return np.where(np.isin(labels, self.classes), np.searchsorted(self.classes, labels), len(self.classes))


class Target(NamedTuple):
    """The rows that a method sees, and those that score it.

    Without ``unlabelled`` rows the target is uniform. Without ``test`` rows, the unlabelled ones are scored, less those
    at the positions ``known``, whose labels the method gets. With ``auxiliary`` rows it gets their labels in place of
    the source's. ``requested`` has the shares that the shifted sample was asked to have.

    ``name`` has the columns that tell a target from the others of its batch. Targets without one share a row of
    runs.csv. A ``metrics_only`` target is one of very many, and gets no intervals, tests or rows in classes.csv.
    ``period`` is its place in time, in which order a batch lists its targets. It sees nothing of later periods.
    """

    unlabelled: Array = EMPTY
    test: Array = EMPTY
    auxiliary: Array = EMPTY
    known: Array = EMPTY
    requested: Array = EMPTY
    name: Mapping[str, Any] = {}
    with_groups: bool = False
    metrics_only: bool = False
    period: int = 0
    # The engine adds these. ``sweeps`` names the curves that the target lies on, and ``key`` is its batch's.
    number: int = 0
    batch: int = 0
    split: str = ""
    key: Mapping[str, Any] = {}
    sweeps: Iterable[str] = ()
    auxiliary_labels: Array = EMPTY
    known_labels: Array = EMPTY

    @property
    def predicted(self) -> Array:
        """The rows whose posteriors are corrected."""
        return self.test if len(self.test) else self.unlabelled


def rows_of(targets: Iterable[Target]) -> Array:
    """All that a model may be asked about."""
    return np.concatenate([EMPTY, *(np.r_[target.unlabelled, target.test, target.auxiliary] for target in targets)])


class Batch(NamedTuple):
    """Targets that differ by chance alone, or that are the groups of one fold. ``key`` has their columns in runs.csv.

    ``targets`` may be a generator, which is not run until they are needed.
    """

    split: Split
    key: Record
    targets: Iterable[Target]
    sweep: str = "table"
