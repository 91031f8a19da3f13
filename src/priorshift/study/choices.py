"""A model or a method, with a value for each of its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from priorshift._utils.errors import InputError, suggestion
from priorshift._utils.registry import Entry
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.study.methods import METHODS
from priorshift.study.models import MODELS


def entry_of(what: str, use: str) -> Entry:
    """``what`` is "model" or "method"."""
    if what == "model":
        return MODELS.entry(use)
    if ":" not in use and use not in (known := sorted({*METHODS.names(), *ESTIMATORS.names()})):
        raise InputError(f"There is no method {use!r}. {suggestion(use, known)} Your own is named as file.py:name.")
    return (METHODS if use in METHODS.names() else ESTIMATORS).entry(use)


@dataclass
class Choice:
    """``name`` stands for it in runs.csv. The choices of one ``family`` differ in the ``swept`` parameters.
    A model may state the ``source_prior`` that it was trained for: "uniform", or the source's "counts".

    What only summaries show is left out of its ``repr``, by which Snakemake decides what to rerun.
    """

    what: str
    use: str
    name: str
    arguments: Mapping[str, Any]
    title: str = field(repr=False)
    family: str = field(repr=False)
    swept: list[str] = field(repr=False)
    source_prior: str | None = None

    @property
    def entry(self) -> Entry:
        entry = entry_of(self.what, self.use)
        described = entry.described + (f" as {self.name}" if self.name != entry.name else "")
        return replace(entry, name=self.name, described=described, load=lambda: partial(entry.load(), **self.arguments))
