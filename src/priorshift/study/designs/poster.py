"""The poster's design: a skewed source for a uniform target, and a balanced source for shifted targets.

A sweep's smaller sample is ``rows[:n]``. Labelled samples are ordered so that every prefix keeps their class shares.
Unlabelled rows are in random order, since nobody could stratify them.
"""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np

from priorshift._utils.errors import InputError, quoted
from priorshift.core.arrays import Array, class_shares
from priorshift.study.designs import Settings
from priorshift.study.designs._rows import Urn
from priorshift.study.designs._shifts import auxiliary_shares, laws_of, poster_shares
from priorshift.study.designs._sizes import EQUAL, apportion, classes_kept, is_thin, possible_size
from priorshift.study.samples import EMPTY, Batch, Dataset, Setup, Split, Target, rows_of

_COMMON = ("n_p", "source_rows", "concentration", "sweeps", "sweep_repeats", "fractions", "strengths")
_SKEWED = (*_COMMON, "source_profile", "imbalance_ratio", "test_balanced")
_SHIFTED = ("shifts", "weaker_shifts", "class_fraction", "targets", "n_q", "test_shifted", "redraw_stream")
SCENARIOS = {
    "long_tailed": (["skewed"], _SKEWED),
    "transfer": (["skewed"], (*_SKEWED, "n_s", "auxiliary_size", "auxiliary_mix")),
    "domain_adaptation": (["balanced"], (*_COMMON, *_SHIFTED)),
}
NEEDS = ("features",)

# Rows that a class always keeps in the source and among the auxiliary rows, at every size of a sweep.
MIN_SOURCE, MIN_AUXILIARY = 2, 1
_ENOUGH = 100  # rows a class that never give a thin test set


def unused_settings(settings: Settings) -> dict[str, str]:
    sweeps = set(settings["sweeps"])
    scenarios = settings["scenarios"]
    found = {}
    skewed = settings["source_profile"] == "dirichlet" and scenarios != ["domain_adaptation"]
    shifted = "domain_adaptation" in scenarios and not settings["shifts"]
    for sweep, scenario in {"n_q": "domain_adaptation", "n_s": "transfer"}.items():
        if sweep in sweeps and scenario not in scenarios:
            found["sweeps"] = f"only the scenario {scenario} has an {sweep}"
    if settings["shifts"]:
        found |= dict.fromkeys(["weaker_shifts", "class_fraction"], "`shifts` takes the place of the poster's shift")
        if "shift" in sweeps:
            found["sweeps"] = "`shifts` takes the place of the shift that it would vary"
    if settings["auxiliary_size"]:
        found["n_s"] = "`auxiliary_size` takes its place"
    if settings["source_profile"] != "exponential":
        found["imbalance_ratio"] = "it needs `source_profile: exponential`"
    if not (skewed or shifted or settings["auxiliary_mix"] == "dirichlet"):
        found["concentration"] = "no shares are drawn by it"
    lacking = {"sweep_repeats": not sweeps, "fractions": sweeps <= {"shift"}, "strengths": "shift" not in sweeps}
    return found | {key: "`sweeps` has nothing for it" for key in lacking if lacking[key]}


def split_settings(settings: Settings) -> Settings:
    return {**settings, "sweeps": [sweep for sweep in settings["sweeps"] if sweep in ("n_p", "shift")]}


def _size(setup: Setup, key: str, usual: int, least: int, most: int) -> int:
    return possible_size(f"data.{setup.dataset}.sizes.{key}", setup.settings.get(key), usual, least, most)


def _caps(counts: Array) -> Array:
    """A balanced source leaves a quarter of each class to the targets, and takes more of the others instead."""
    return counts * 3 // 4


def _sizes(data: Dataset, setup: Setup) -> tuple[int, int, int]:
    """Of the source, the auxiliary rows and the balanced test set: as given, or else derived from the class counts."""
    counts = np.bincount(data.labels)
    given = setup.settings
    where = f"data.{setup.dataset}"
    K = len(counts)
    n = len(data.labels)
    smallest = int(counts.min())
    remedy = f"Leave small classes out, as with {where}.min_class_rows={_ENOUGH}, or add rows, or merge classes."
    if smallest <= MIN_AUXILIARY + MIN_SOURCE:
        raise InputError(f"{where}: its smallest class has {smallest} rows, and the study needs 4 of each. {remedy}")
    spare = K * (smallest - MIN_SOURCE)
    test = _size(setup, "test_balanced", K * min(200, smallest * 3 // 10), K, spare - K * MIN_AUXILIARY)
    n_s = _size(setup, "n_s", K * min(20, smallest // 10), K, spare - test)
    usual = min((n - test - n_s) // 2, max(1000, 20 * K))
    n_s = possible_size("auxiliary_size", given.get("auxiliary_size"), n_s, K, spare - test)
    n_p = _size(setup, "n_p", usual, K * MIN_SOURCE, min(n - test - n_s, _caps(counts).sum()))
    if "n_p" in setup.swept:
        possible_size(f"{where}.sizes.n_p", n_p, n_p, K * MIN_SOURCE, given["source_rows"] or n_p)
    if setup.split == "skewed" and "test_balanced" not in given and is_thin(test, K):
        cause = f"class {quoted(data.classes[counts.argmin()])} has {smallest} rows in all"
        problem = f"The balanced test set has only {test} rows, too few for its accuracies to mean anything"
        warnings.warn(f"{problem}: {cause}. {remedy}", stacklevel=1)  # one that names the Snakefile is dropped
    return max(min(n_p, given["source_rows"] or n_p), K * MIN_SOURCE), n_s, test


def _batch(source: Array, targets: list[Target], shift: float | str = 1.0) -> Batch:
    return Batch(Split(source, rows_of(targets)), {"shift": shift}, targets)


def _skewed(urn: Urn, settings: Settings, n_p: int, n_s: int, n_test: int) -> Batch:
    """A skewed source, auxiliary rows and a balanced test set."""
    if settings["source_profile"] == "exponential":
        shares = urn.rng.permutation(np.geomspace(1, 1 / settings["imbalance_ratio"], len(urn.available)))
    else:
        shares = urn.rng.dirichlet(np.full(len(urn.available), settings["concentration"]))
    mix = auxiliary_shares(shares, settings, urn.rng)
    test = urn.take(apportion(n_test, EQUAL, urn.available - MIN_AUXILIARY - MIN_SOURCE))
    auxiliary = urn.take(apportion(n_s, mix, urn.available - MIN_SOURCE, MIN_AUXILIARY), MIN_AUXILIARY)
    source = urn.take(apportion(n_p, shares, urn.available, MIN_SOURCE), MIN_SOURCE)
    batch = _batch(source, [Target(test=test, auxiliary=auxiliary, requested=shares / shares.sum())])
    if settings["source_profile"] == "exponential":
        counts = np.bincount(urn.labels[source])
        batch.key["reached_ratio"] = counts.max() / counts.min()
    return batch


def _balanced(urn: Urn, setup: Setup, n_p: int) -> Iterator[Batch]:
    """A balanced source, and targets under the poster's shift or under each of the study's own."""
    source = urn.take(apportion(n_p, EQUAL, _caps(urn.available), MIN_SOURCE), MIN_SOURCE)
    settings = setup.settings
    left = urn.available
    K = len(left)
    fewest = np.sort(left)[: classes_kept(K, settings["class_fraction"])].sum()  # if a target keeps the smallest
    usual = min(fewest * 2 // 5, max(500, 10 * K))
    n_q = _size(setup, "n_q", usual, 1, fewest - 1)
    n = n_q + _size(setup, "test_shifted", usual, 1, fewest - n_q)

    def in_full(shares: Array) -> Target:
        rows = urn.repeating(apportion(n, shares, n * (shares > 0)), n_q)
        return Target(rows[:n_q], rows[n_q:], requested=shares)

    for law in laws_of(settings["shifts"]):
        urn.rng = law.rng(setup)
        mixes = law.shares(class_shares(urn.labels[source], K), settings["targets"], urn.rng)
        yield _batch(source, list(map(in_full, mixes)), law.name)
    if settings["shifts"]:
        return
    targets, short = [], []
    for i in range(settings["targets"]):
        shares = poster_shares(K, settings, urn.rng)
        counts = np.zeros(K, int)
        counts[shares > 0] = apportion(n, shares[shares > 0], left[shares > 0])
        rows = urn.distinct(counts)
        targets.append(Target(rows[:n_q], rows[n_q:], requested=shares))
        if "redraw_stream" in settings and (counts < shares * n - 1).any():
            short.append(i)
    if settings.get("redraw_stream") == "shift":
        urn.rng = setup.rng("shift")
    for i in short:
        targets[i] = in_full(targets[i].requested)
    yield _batch(source, targets)


def _at_strength(labels: Array, batch: Batch, setup: Setup, strength: float) -> Batch:
    """A strength of 0 is no shift, 1 is the batch's, and 2 squares its ratios between shares."""
    if strength == 1:
        return batch
    source = batch.split.source
    targets = list(batch.targets)
    prior = class_shares(labels[source], labels.max() + 1)
    if setup.split == "skewed":  # the target stays uniform, so the source moves
        urn = Urn(labels, setup.rng("shift"), batch.split.pool)
        counts = apportion(len(source), prior**strength, urn.available, MIN_SOURCE)
        return _batch(urn.distinct(counts), targets, float(strength))
    urn = Urn(labels, setup.rng("shift"), source)
    for i, target in enumerate(targets):
        n_q = len(target.unlabelled)
        rows = rows_of([target])
        full = class_shares(labels[rows], len(prior))
        shares = (1 - strength) * prior + strength * full if strength < 1 else full**strength
        shares /= shares.sum()
        rows = urn.random(shares, len(rows), n_q if "redraw_stream" in setup.settings else None)
        targets[i] = Target(rows[:n_q], rows[n_q:], requested=shares)
    return _batch(source, targets, float(strength))


def _swept(labels: Array, batch: Batch, setup: Setup, sweep: str) -> Iterator[Batch]:
    def sizes(rows: Array, least: int) -> list[int]:
        return sorted({max(least, round(len(rows) * part)) for part in setup.settings["fractions"] if len(rows)})

    source = batch.split.source
    targets = list(batch.targets)
    n_classes = labels.max() + 1
    if sweep == "n_p":
        for n in sizes(source, MIN_SOURCE * n_classes):
            yield batch._replace(split=batch.split._replace(source=source[:n]))
    elif sweep == "n_q":
        for n in sizes(targets[0].unlabelled, 1):
            yield batch._replace(targets=[target._replace(unlabelled=target.unlabelled[:n]) for target in targets])
    elif sweep == "n_s" and setup.scenario == "transfer":
        for n in sizes(targets[0].auxiliary, n_classes):
            yield batch._replace(targets=[target._replace(auxiliary=target.auxiliary[:n]) for target in targets])
    elif sweep == "shift" and batch.key["shift"] == 1:
        yield from map(partial(_at_strength, labels, batch, setup), setup.settings["strengths"])


def draw(data: Dataset, setup: Setup) -> Iterator[Batch]:
    labels = data.labels
    settings = setup.settings
    sizes = _sizes(data, setup)
    urn = Urn(labels, setup.rng("split"))
    is_swept = setup.repeat < (settings["sweep_repeats"] or np.inf)
    for table in [_skewed(urn, settings, *sizes)] if setup.split == "skewed" else _balanced(urn, setup, sizes[0]):
        weaker = settings.get("weaker_shifts", []) if table.key["shift"] == 1 and setup.split == "balanced" else []
        batches = [*(_at_strength(labels, table, setup, strength) for strength in weaker), table]
        for sweep in settings["sweeps"] if is_swept else []:
            batches += [batch._replace(sweep=sweep) for batch in _swept(labels, table, setup, sweep)]
        for batch in batches:
            hidden = [target._replace(auxiliary=EMPTY) for target in batch.targets]
            yield batch if setup.scenario == "transfer" else batch._replace(targets=hidden)
