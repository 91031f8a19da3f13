"""The trained recipe with all that adapting it takes. Python, the command line and the diagnostics share it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, quoted
from priorshift.adaptation.drift import Features
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.adaptation.validation import validate_on_groups
from priorshift.core.arrays import Array
from priorshift.core.folds import OutOfGroup
from priorshift.model.feature_space import FeatureSpace
from priorshift.recipe.model import Ensemble
from priorshift.recipe.training import train
from priorshift.tables.encoding import varying
from priorshift.tables.frames import holds_dates, numbers_and_text, text_columns
from priorshift.tables.missing import BLANK_CATEGORIES
from priorshift.tables.order import natural_codes
from priorshift.tables.spelling import candidates, with_unified_categories
from priorshift.weights.identifiability import naming, warn_of_single_rows

Cells = tuple[Array, Array]  # numbers and text
_A_MONTH = 30 * 86400  # seconds


def _as_trained(text: Array, known: Sequence[set[str]]) -> Array:
    """In place. A cell that is no known category is empty if it marks a gap, or else the only one that it may spell."""
    for cells, categories in zip(text.T, known, strict=True):
        codes, names = pd.factorize(cells)
        filled = [name for name in names if name not in BLANK_CATEGORIES]
        found = candidates(filled, sorted(categories)) if categories else {}
        spelt = dict.fromkeys(BLANK_CATEGORIES - categories, "") | {
            name: spellings[0] for name, spellings in found.items() if len(spellings) == 1
        }
        cells[:] = np.array([spelt.get(name, name) for name in names], object)[codes]
    return text


@dataclass(frozen=True)
class Columns:
    """The training table's columns. Those without ``named`` go by position, and are called 0, 1, 2, ...

    ``used`` marks the features among ``names``, and ``is_text`` the categories among the features. ``ids`` are
    further columns, which the command line copies to its output. ``dates`` names the features that were dates.
    """

    names: Array
    named: bool
    used: Array
    is_text: Array
    ids: Array
    dates: Array = field(default_factory=lambda: np.array([], str))

    @property
    def features(self) -> Array:
        return self.names[self.used]


@dataclass(frozen=True)
class RecipeModel:
    columns: Columns
    ensemble: Ensemble
    source: Source
    space: FeatureSpace

    @classmethod
    def train(
        cls,
        frame: pd.DataFrame,
        y: Array,
        seed: int,
        *,
        groups: Array | None = None,
        ids: Sequence[str] = (),
        unused: Sequence[str] = (),
        verbose: bool = False,
    ) -> tuple[Self, float]:
        """The model, with its classes in natural order, and its out-of-fold accuracy. ``groups`` count from 0."""
        classes, labels = natural_codes(y)

        is_text = np.array(text_columns(frame), bool)
        numbers, text = numbers_and_text(frame, is_text.tolist())
        text = with_unified_categories(_as_trained(text, [set()] * text.shape[1]))
        used = np.empty_like(is_text)
        used[~is_text], used[is_text] = varying(numbers), varying(text)
        used = (used | (not used.any())) & ~frame.columns.isin(unused)  # if none varies, the model knows only the mix
        numbers = numbers.compress(used[~is_text], axis=1)
        text = text.compress(used[is_text], axis=1)
        named = all(isinstance(name, str) for name in frame.columns)
        names = np.array(frame.columns if named else range(len(used))).astype(str)

        ensemble, proba, scored, refit = train(numbers, text, labels, seed, verbose)
        with naming(classes):
            warn_of_single_rows(labels)
        space, reference = FeatureSpace.fit(numbers, text, labels)
        source = Source.of(classes, np.bincount(labels), (Outputs(proba), labels[scored]), reference, calibrated=True)
        if groups is not None:
            out_of_group = OutOfGroup.of(groups, labels, refit, seed)
            source = validate_on_groups(source, out_of_group, partial(space, numbers, text))
        dates = names[used & np.array([holds_dates(cells) for _, cells in frame.items()], bool)]
        model = cls(Columns(names, named, used, is_text[used], np.array(ids, str), dates), ensemble, source, space)
        return model, float(np.mean(proba.argmax(axis=1) == labels[scored]))

    def _check_dates(self, features: pd.DataFrame, numbers: Array) -> None:
        """A spreadsheet turns dates into day numbers, and numbers into dates. Earlier formats did not list theirs."""
        encoder = self.ensemble.encoder
        measured = np.flatnonzero(~self.columns.is_text)
        kinds = [dtype.kind for dtype in features.dtypes]
        dates = set(self.columns.dates)
        for i, (j, name) in enumerate(zip(measured, self.columns.features[measured], strict=True)):
            has_dates = kinds[j] in "OM" and holds_dates(features.iloc[:, j])
            had_dates = name in dates
            if had_dates and not has_dates and not np.isnan(numbers[:, i]).all():
                problem = "holds numbers, such as a spreadsheet's serial numbers, and the model learnt dates"
                raise InputError(f"Column {quoted(name)} {problem}. Write them as year-month-day.")
            if has_dates and not had_dates and abs(encoder.mean[i]) + encoder.scale[i] < _A_MONTH:
                raise InputError(f"Column {quoted(name)} holds dates, and the model learnt numbers. Give numbers.")

    def table(self, features: pd.DataFrame) -> Cells:
        """From a frame that has ``columns.features``, in that order."""
        numbers, text = numbers_and_text(features, self.columns.is_text.tolist())
        self._check_dates(features, numbers)
        return numbers, _as_trained(text, [self.categories(j) for j in range(text.shape[1])])

    def categories(self, text_column: int) -> set[str]:
        encoder = self.ensemble.encoder
        return set(encoder.categories[encoder.category_columns == text_column].tolist())

    def gaps(self, table: Cells) -> Iterator[str]:
        """What the model has to fill in or pass over in a table, in words."""
        numbers, text = table
        features = self.columns.features
        is_text = self.columns.is_text
        missing = np.isnan(numbers).sum(axis=0)
        medians = self.ensemble.encoder.median
        for name, count, median in zip(features[~is_text].tolist(), missing, medians, strict=True):
            if count:
                shown = f", {median:g}" if name not in self.columns.dates else ""
                yield f"Column {quoted(name)}: {count:,} missing cells are filled with the training median{shown}."
        for j, name in enumerate(features[is_text].tolist()):
            known = self.categories(j)
            if count := sum(cell not in known for cell in text[:, j]):
                problem = "are rare or new categories, and count as none of the known ones"
                yield f"Column {quoted(name)}: {count:,} cells {problem}."

    def outputs(self, table: Cells, verbose: bool = False) -> tuple[Outputs, Features, list[str]]:
        """The probabilities, the rows' features, and the names of those."""
        names = self.space.names(self.columns.features.tolist(), self.columns.is_text.tolist())
        return Outputs(self.ensemble.predict_proba(*table, verbose)), partial(self.space, *table), names

    def reordered(self, order: Array) -> Self:
        """With class ``order[k]`` in column k."""
        members = [replace(member, dual_coef=member.dual_coef[:, order]) for member in self.ensemble.members]
        source = self.source
        moved = np.argsort(order)
        trees = self.ensemble.trees
        trees = trees and replace(trees, classes=moved[trees.classes])
        ensemble = replace(self.ensemble, members=members, bias=self.ensemble.bias[order], trees=trees)
        held_out, reference, validation = source.held_out, source.reference, source.validation
        source = replace(
            source,
            classes=source.classes[order],
            prior=source.prior[order],
            held_out=held_out and Labelled(held_out.values[:, order], moved[held_out.labels]),
            reference=reference and Labelled(reference.values, moved[reference.labels]),
            validation=validation and replace(validation, errors=validation.errors[order]),
        )
        return replace(self, ensemble=ensemble, source=source)
