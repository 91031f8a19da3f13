"""Rows are paired by position. Where pandas labels say otherwise, neither reading is safe."""

from collections.abc import Iterable
from typing import Any

from priorshift._utils.errors import InputError


def _disagree(first: Any, second: Any) -> bool:
    """Labels that merely count from 0 say nothing, unless they are the other's in another order."""
    if len(first) != len(second) or first.equals(second):
        return False
    shared = first.isin(second)
    counting = any(list(index) == list(range(len(index))) for index in (first, second))
    return bool(shared.all() or (shared.any() and not counting))


def check_paired(name: str, rows: Any, **beside: Any) -> None:
    for key, other in beside.items():
        if hasattr(rows, "iloc") and hasattr(other, "iloc") and _disagree(rows.index, other.index):
            raise InputError(
                f"{key} and {name} have different pandas indexes, so their rows can be paired in two ways. Pass "
                f"{key}.loc[{name}.index] to pair them by label, or {key}.to_numpy() to pair them by position."
            )


def check_named_alike(name: str, proba: Any, **beside: Any) -> None:
    """The same for a value a class, beside a frame with a column a class."""
    if hasattr(proba, "iloc") and hasattr(proba, "columns"):
        for key, other in beside.items():
            if hasattr(other, "iloc") and _disagree(proba.columns, other.index):
                raise InputError(f"{key} lists the classes in another order than {name}. Pass {key}[{name}.columns].")


def by_names(frame: Any, classes: Iterable[object]) -> list[int] | None:
    """Each class's position among a frame's columns, if those are named for the classes."""
    columns = list(map(str, getattr(frame, "columns", ())))
    wanted = list(map(str, classes))
    return list(map(columns.index, wanted)) if sorted(columns) == sorted(wanted) else None
