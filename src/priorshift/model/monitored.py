"""The columns of a table that a wrapped model depends on. Only they are checked for drift."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from priorshift._utils.parallel import blocks
from priorshift.adaptation.source import MAX_REFERENCE
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array, stratified_sample
from priorshift.model.feature_space import FeatureSpace
from priorshift.recipe.training import MAX_FEATURES
from priorshift.tables.frames import as_frame, numbers_and_text, text_columns

_PROBED = 60  # rows
_UNREADABLE = (TypeError, ValueError, KeyError, IndexError)  # a pipeline may accept cells that our checks cannot read


def _frame(X: Any, rows: Array) -> pd.DataFrame | None:
    """None for what is no table, such as documents or images, or is too wide."""
    if hasattr(X, "columns"):
        return as_frame(X).iloc[rows]
    if hasattr(X, "tocsr"):
        return pd.DataFrame(X.tocsr()[rows].toarray()) if X.shape[1] <= MAX_FEATURES else None
    array = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
    return pd.DataFrame(array[rows]).infer_objects() if array.ndim == 2 else None


def _readable(frame: pd.DataFrame) -> bool:
    try:
        return len(numbers_and_text(frame, text_columns(frame))) > 0
    except _UNREADABLE:
        return False


def _influential(predict: Callable[[Any], Array], sample: pd.DataFrame, like: Any) -> list[int]:
    """The columns whose shuffling changes a prediction."""

    def outputs(frame: pd.DataFrame) -> Array:
        if isinstance(like, pd.DataFrame):
            return predict(frame)
        if hasattr(like, "columns"):
            return predict(type(like)(frame.to_dict("list")))
        return predict(type(like)(frame.to_numpy()) if hasattr(like, "tocsr") else frame.to_numpy())

    def donors(j: int) -> Array:
        """Half of the probed rows get another row's value, and half the values in turn, so that rare ones are tried."""
        cells = sample.iloc[:, j]
        distinct = np.flatnonzero(~(cells.astype(str) if cells.dtype == object else cells).duplicated())
        return np.where(np.arange(len(rows)) % 2, np.resize(distinct, len(rows)), np.roll(rows, 1))

    def changing(columns: range) -> Array:
        """One call predicts the probed rows as they are, and with each of these columns changed."""
        taken = np.tile(rows, (len(columns) + 1, 1))
        frame = sample.iloc[taken.ravel()].reset_index(drop=True)
        for i, j in enumerate(columns, 1):
            mixed = np.r_[taken[:i].ravel(), donors(j), taken[i + 1 :].ravel()]
            frame.isetitem(j, sample.iloc[mixed, j].set_axis(frame.index))
        found = np.reshape(outputs(frame), (len(taken), -1))
        return ~np.isclose(found[1:], found[0], rtol=1e-6, atol=0).all(axis=1)

    rows = np.random.default_rng(0).permutation(len(sample))[:_PROBED]
    everything = range(sample.shape[1])
    try:
        return np.flatnonzero(np.hstack([changing(everything[part]) for part in blocks(len(everything), 50)])).tolist()
    except _UNREADABLE:  # the model refuses rows that were made up
        return list(everything)


@dataclass(frozen=True)
class MonitoredColumns:
    """They are found by ``names`` where a frame has those, and otherwise by ``positions``."""

    names: list[Any]
    positions: list[int]
    is_text: list[bool]
    space: FeatureSpace

    @classmethod
    def of(cls, predict: Callable[[Any], Array] | None, X: Any, labels: Array) -> tuple[Self | None, Labelled | None]:
        """The columns and a sample of the source in them, or nothing where there is no column to look at."""
        rows = stratified_sample(labels, MAX_REFERENCE, np.random.default_rng(0))
        if (frame := _frame(X, rows)) is None or frame.shape[1] > MAX_FEATURES:
            return None, None
        positions = _influential(predict, frame, X) if predict else list(range(frame.shape[1]))
        if not _readable(frame.iloc[:, positions]):
            positions = [j for j in positions if _readable(frame.iloc[:, [j]])]
        if not positions:
            return None, None
        frame = frame.iloc[:, positions]
        is_text = text_columns(frame)
        space, reference = FeatureSpace.fit(*numbers_and_text(frame, is_text), labels[rows])
        names = list(frame.columns) if hasattr(X, "columns") and frame.columns.is_unique else []
        return cls(names, positions, is_text, space), reference

    @property
    def feature_names(self) -> list[str]:
        return self.space.names(self.names or self.positions, self.is_text)

    def __call__(self, X: Any, rows: Array) -> Array | None:
        """The features of some rows, or None if they cannot be read as the source's were."""
        try:
            if (frame := _frame(X, rows)) is None:
                return None
            columns = frame[self.names] if self.names and hasattr(X, "columns") else frame.iloc[:, self.positions]
            return self.space(*numbers_and_text(columns, self.is_text))
        except _UNREADABLE:
            return None
