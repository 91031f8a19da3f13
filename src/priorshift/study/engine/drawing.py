"""Ask a design for its splits and its targets, and add the labels that a method may see."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from priorshift.study.designs import Design
from priorshift.study.samples import Batch, Dataset, Setup, Split, Target


def _batches(design: str, data: Dataset, setups: Sequence[Setup]) -> Iterator[Batch]:
    """Splits with the same rows and seed get the same name, and so share their model."""
    for setup in setups:
        for batch in Design.named(design).draw(data, setup):
            source = batch.split.source.astype(np.int32)
            seed = batch.split.seed
            seed = int(setup.rng("fit").integers(2**31)) if seed is None else seed
            name = f"{len(source)}-{seed}-{hashlib.sha256(source.tobytes()).hexdigest()[:12]}"
            classes, labels = np.unique(data.labels[source], return_inverse=True)
            split = batch.split._replace(source=source, seed=seed, name=name, classes=classes, source_labels=labels)
            key = {"dataset": setup.dataset, "repeat": setup.repeat, "scenario": setup.scenario}
            yield batch._replace(split=split, key=key | setup.swept | batch.key)


def draw_splits(design: str, data: Dataset, setups: Sequence[Setup]) -> list[Split]:
    splits: dict[str, Split] = {}
    for split, *_ in _batches(design, data, setups):
        pool = np.union1d(split.pool, splits.get(split.name, split).pool)
        splits[split.name] = split._replace(pool=pool.astype(np.int32))
    return list(splits.values())


def draw_targets(design: str, data: Dataset, setups: Sequence[Setup]) -> list[Target]:
    """Each sweep passes through the table's sizes. Such a batch is kept once, with the names of all its sweeps."""
    targets: list[Target] = []
    sweeps: dict[str, list[str]] = {}
    for split, key, drawn, sweep in _batches(design, data, setups):
        batch = list(drawn)
        sizes = [(len(target.unlabelled), len(target.auxiliary)) for target in batch]
        lies_on = sweeps.setdefault(repr((split.name, key, sizes)), [])
        if sweep not in lies_on:
            lies_on.append(sweep)
        if lies_on != [sweep]:
            continue
        first = len(targets)
        for target in batch:
            rows = {part: getattr(target, part).astype(np.int32) for part in ("unlabelled", "test", "auxiliary")}
            seen = {"auxiliary_labels": target.auxiliary, "known_labels": target.unlabelled[target.known]}
            labels = {name: split.columns(data.labels[rows_seen]) for name, rows_seen in seen.items()}
            place = {"number": len(targets), "batch": first, "split": split.name, "key": key, "sweeps": lies_on}
            targets.append(target._replace(**rows, **labels, **place))  # type: ignore[arg-type]
    return targets
