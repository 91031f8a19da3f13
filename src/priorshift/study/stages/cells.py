"""The cells of a split: each scenario at the table's sizes and along its sweeps, with the rows that it uses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from priorshift.core.arrays import Array, Arrays, class_shares
from priorshift.study.data.sizes import MIN_SOURCE, sweep
from priorshift.study.data.splits import Split, at_strength

Sweeps = Mapping[str, Sequence[float]]  # fractions of each size, and strengths of the shift


@dataclass(frozen=True)
class Cell:
    """A sample that the scenario lacks has size 0. ``shift`` is 1 at the protocol's strength."""

    whole: Split
    scenario: str
    n_p: int
    n_q: int = 0
    n_s: int = 0
    sweep: str = "table"
    shift: float = 1.0

    @property
    def key(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("scenario", "sweep", "n_p", "n_q", "n_s", "shift")}

    @property
    def samples(self) -> tuple[Any, ...]:
        """Cells with the same samples have the same results."""
        return self.scenario, self.n_p, self.n_q, self.n_s, self.shift

    @cached_property
    def split(self) -> Split:
        return at_strength(self.whole, self.shift)

    @property
    def source_name(self) -> str:
        """Cells that train on the same rows share this name, and a fit."""
        return str(self.n_p) if self.split["source"] is self.whole["source"] else f"{self.n_p}@{self.shift:g}"

    @property
    def source(self) -> tuple[Array, Array]:
        """Its rows and their labels."""
        return self.split["source"][: self.n_p], self.split["source_labels"][: self.n_p]

    @property
    def source_prior(self) -> Array:
        return class_shares(self.source[1], int(self.source[1].max()) + 1)

    @property
    def source_groups(self) -> Array:
        return np.unique(self.whole["source_groups"], return_inverse=True)[1]

    @cached_property
    def unlabelled(self) -> list[Array]:
        """The rows of each target that an estimator may see."""
        if "targets" in self.whole:
            return np.split(self.whole["targets"], self.whole["target_sizes"].cumsum()[:-1])
        return [rows[: self.n_q] for rows in self.split.get("unlabelled", [])]

    @cached_property
    def tests(self) -> list[Array]:
        return self.unlabelled if "targets" in self.whole else list(self.split["test"])

    def labelled(self, fit: Arrays) -> tuple[Array, Array]:
        """The source's out-of-fold posteriors, and their labels."""
        own = of_source(fit, self.source_name)
        return own["held_out"].astype(np.float64), self.source[1][own.get("held_out_rows", slice(None))]

    def counts(self, fit: Arrays) -> Array:
        """Of the source's classes, or what stored probabilities give in their place."""
        return fit.get("source_prior", np.bincount(self.source[1]))

    def posteriors(self, fit: Arrays, rows: Array) -> Array:
        """Of the data set's ``rows``, under the model of this cell's source."""
        return fit[f"proba_{self.source_name}"][np.searchsorted(fit["rows"], rows)].astype(np.float64)


def cells(split: Split, sweeps: Sweeps) -> Iterator[Cell]:
    n_p, n_classes = len(split["source"]), int(split["source_labels"].max()) + 1
    if "pool" in split:
        table = [Cell(split, "bags", n_p)]
    elif "targets" in split:
        table = [Cell(split, "without_groups", n_p), Cell(split, "with_groups", n_p)]
    elif "unlabelled" in split:
        table = [Cell(split, "domain_adaptation", n_p, n_q=split["unlabelled"].shape[1])]
    else:
        table = [Cell(split, "long_tailed", n_p), Cell(split, "transfer", n_p, n_s=len(split["auxiliary"]))]
    for cell in table:
        yield cell
        sizes = sweep(n_p, sweeps.get("n_p", []), least=MIN_SOURCE * n_classes)
        yield from (replace(cell, sweep="n_p", n_p=size) for size in sizes)
        if cell.n_q:
            yield from (replace(cell, sweep="n_q", n_q=size) for size in sweep(cell.n_q, sweeps.get("n_q", [])))
        if cell.n_s:
            sizes = sweep(cell.n_s, sweeps.get("n_s", []), least=n_classes)
            yield from (replace(cell, sweep="n_s", n_s=size) for size in sizes)
        yield from (replace(cell, sweep="shift", shift=float(strength)) for strength in sweeps.get("shift", []))


def of_source(fit: Arrays, name: str) -> dict[str, Array]:
    """What a fit holds for the source of this name."""
    return {key.removesuffix(f"_{name}"): array for key, array in fit.items() if key.endswith(f"_{name}")}
