"""What a command reads beside a target's features or probabilities: its groups and its labels."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import Array
from priorshift.labels.files import Labels, read_labels
from priorshift.labels.keys import with_row_names
from priorshift.labels.known import Known
from priorshift.labels.sheet import opinions, sheet
from priorshift.report.advice import LABELS_A_GROUP
from priorshift.tables import columns
from priorshift.tables.order import Groups
from priorshift.tables.origin import origin
from priorshift.tables.spelling import match_names


class Labelling(NamedTuple):
    """The labels that were given, and the ``sheet`` of the rows to label next."""

    known: Known | None
    truth: Known | None
    sheet: pd.DataFrame | None


def _is_column(name: str, table: pd.DataFrame) -> bool:
    """Of what --known names. Otherwise it is a file."""
    is_column = bool(match_names([name], table.columns)) or not (Path(name).is_file() or Path(name).suffix)
    if not (is_column or Path(name).is_file()):
        raise InputError(f"--known {name} is neither a file nor a column of {origin(table).name}. Check the path.")
    return is_column


def _column(table: pd.DataFrame, name: str) -> Array:
    return columns.text_of(table, columns.find_column(table, name))


def known_labels(table: pd.DataFrame, options: Namespace, used: Sequence[str]) -> dict[str, Labels]:
    """For each column or file of --known. ``used`` are the columns that hold the model's outputs."""
    return {
        name: Labels(_column(table, name), np.zeros(len(table), bool))
        if _is_column(name, table)
        else read_labels(name, with_row_names(table), used)
        for name in options.known
    }


@dataclass(frozen=True)
class TargetColumns:
    """``flags`` has the flag that named each column of labels."""

    groups: Groups
    flags: dict[str, str]

    @classmethod
    def of(cls, table: pd.DataFrame, options: Namespace) -> Self:
        by = columns.find_columns(table, options.by)
        known = [name for name in options.known if _is_column(name, table)]
        flags = dict.fromkeys(columns.find_columns(table, known), "--known")
        if options.truth is not None:
            flags[columns.find_column(table, options.truth)] = "--truth"
        for name in set(flags) & set(by):
            raise InputError(f"--by {name} would let the labels of {flags[name]} choose the groups. Drop one of them.")
        return cls(columns.groups_of(table, by), flags)

    def keep_labels_out_of(self, used: list[str]) -> None:
        for name in set(self.flags) & set(used):
            problem = "names a column that the predictions rest on"
            raise InputError(f"{self.flags[name]} {name} {problem}. Name the column of labels.")

    def labelling(
        self, table: pd.DataFrame, options: Namespace, classes: Array, read: Sequence[str], proba: Array | None = None
    ) -> Labelling:
        """The columns that were ``read`` hold these outputs, or without any the model's features."""
        exact = options.spellings == "keep"
        used = read if proba is not None else []
        known = truth = drawn = None
        if options.truth is not None:
            truth = Known.of(_column(table, options.truth), classes, f"--truth {options.truth}", exact)
        if options.known:
            known = Known.merged(known_labels(table, options, used), classes, exact, table.index)
        if options.to_label:
            table = with_row_names(table)
            hidden = opinions(table, [*read, *self.flags, *self.groups.titles], proba)
            if hidden:
                note = f"The sheet leaves out {listed(hidden)}, which may show the model's opinion."
                origin(table).notes.append(note)
            shown = [name for name in table if name not in (*hidden, *used) and self.flags.get(name) != "--known"]
            text = known.text(classes) if known else np.full(len(table), "", object)
            drawn = sheet(table, self.groups, options.per_group or LABELS_A_GROUP, text, shown, used)
        return Labelling(known, truth, drawn)
