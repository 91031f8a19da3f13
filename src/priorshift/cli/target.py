"""The columns of a target's table that are neither features nor probabilities: its groups and its labels."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from priorshift._utils.errors import InputError
from priorshift.core.arrays import Array
from priorshift.labels.known import Known
from priorshift.labels.sheet import filled_in, sheet
from priorshift.tables import columns
from priorshift.tables.order import Groups
from priorshift.tables.origin import origin
from priorshift.tables.spelling import match_names


@dataclass(frozen=True)
class TargetColumns:
    """``flags`` has the flag that named each column of labels, and ``sheet`` the rows to label next.

    ``text`` has, for each flag, what it named and each row's label.
    """

    file: str
    groups: Groups
    flags: dict[str, str]
    text: dict[str, tuple[str, Array]]
    sheet: pd.DataFrame | None

    @classmethod
    def of(cls, table: pd.DataFrame, options: Namespace) -> Self:
        by, flags, text = columns.find_columns(table, options.by), {}, {}
        for flag, name in [("--truth", options.truth), ("--known", options.known)]:
            if flag == "--known" and name and Path(name).is_file() and not match_names([name], table.columns):
                text[flag] = name, filled_in(name, table)
            elif flag == "--known" and name and Path(name).suffix and not match_names([name], table.columns):
                raise InputError(
                    f"--known {name} is neither a file nor a column of {origin(table).name}. Check the path."
                )
            elif name is not None:
                flags[column := columns.find_columns(table, [name])[0]] = flag
                text[flag] = name, columns.text_of(table, column)
        for name in set(flags) & set(by):
            raise InputError(f"--by {name} would let the labels of {flags[name]} choose the groups. Drop one of them.")
        groups, rows = columns.groups_of(table, by), None
        if options.to_label:
            rows = sheet(table, groups, options.per_group, text["--known"][1] if options.known else None)
        return cls(origin(table).name, groups, flags, text, rows)

    def labels(self, flag: str, classes: Array, options: Namespace) -> Known | None:
        if flag not in self.text:
            return None
        name, cells = self.text[flag]
        return Known.of(cells, classes, f"{flag} {name}", options.spellings == "keep")

    def keep_labels_out_of(self, used: list[str]) -> None:
        for name in set(self.flags) & set(used):
            problem = "names a column that the predictions rest on"
            raise InputError(f"{self.flags[name]} {name} {problem}. Name the column of labels.")
