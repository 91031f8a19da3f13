"""What is known of a table's file, beside its cells."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import pandas as pd


class Reading(NamedTuple):
    """What a user settles that a file leaves open. Without a ``header`` the columns are named 1, 2, 3, ..."""

    encoding: str | None = None
    sheet: str | None = None
    spellings: str | None = None
    header: bool = True

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """From a command's options, or a data set's entry in a config."""
        return cls(**{key: settings[key] for key in cls._fields if key in settings})


@dataclass(eq=False)
class Origin:
    """The file declares some columns to be ``text``, lists the values of ``nominal`` ones, and stores ``typed`` ones as
    numbers. ``empty`` has the rows that were skipped, and ``notes`` says what else was made of the file."""

    name: str
    how: Reading
    separator: str | None
    is_parquet: bool
    text: Collection[str]
    nominal: Collection[str]
    typed: Collection[str]
    empty: Sequence[int]
    notes: list[str] = field(default_factory=list)
    decimal_marks: set[str] | None = None

    def __deepcopy__(self, memo: object) -> Self:
        """pandas copies a frame's ``attrs`` for each column that is taken. All parts of a table share this."""
        return self


def origin(table: pd.DataFrame) -> Origin:
    return table.attrs["origin"]
