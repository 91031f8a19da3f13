"""Predict once, and draw many targets: each class is divided into labelled rows and a pool, from which bags come."""

from collections.abc import Iterator

import numpy as np

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import Array
from priorshift.study.designs import Settings
from priorshift.study.designs._rows import Urn, at_most, draw_bags, stratified_part
from priorshift.study.designs._shifts import ShiftLaw, auxiliary_shares, laws_of
from priorshift.study.designs._sizes import apportion, possible_size
from priorshift.study.samples import EMPTY, Batch, Dataset, Setup, Split, Target

_SOURCE = ("labelled", "source_rows")
_BAGS = (*_SOURCE, "bags", "bag_size")
SCENARIOS = {
    "long_tailed": (["bags"], _BAGS),
    "domain_adaptation": (["bags"], (*_BAGS, "shifts")),
    "transfer": (["bags"], (*_BAGS, "auxiliary_size", "auxiliary_mix", "concentration")),
}
_USUAL_AUXILIARY = 20  # rows a class


def unused_settings(settings: Settings) -> dict[str, str]:
    return {} if settings["auxiliary_mix"] == "dirichlet" else {"concentration": "`shifts` draws the targets' shares"}


def split_settings(settings: Settings) -> Settings:
    return {key: settings[key] for key in ("seed", *_SOURCE)}


def _shifted(data: Dataset, pool: Array, prior: Array, law: ShiftLaw, setup: Setup) -> Iterator[Target]:
    rng = law.rng(setup)
    mixes = law.shares(prior, setup.settings["bags"], rng)
    for i, bag in enumerate(draw_bags(data.labels[pool], mixes, setup.settings["bag_size"], rng)):
        yield Target(pool[bag], requested=mixes[i], name={"target": i})


def _uniform(data: Dataset, split: Split, prior: Array, setup: Setup) -> Iterator[Target]:
    """For transfer each bag has new auxiliary rows: a stored model's labelled rows, or up to half of the pool."""
    settings = setup.settings
    K = len(prior)
    rng = setup.rng("uniform")
    taken = split.pool if len(data.proba) else np.setdiff1d(np.arange(len(data.labels)), split.pool)
    urn = Urn(data.labels, setup.rng("auxiliary"), taken)
    caps = urn.available // (1 if len(data.proba) else 2)
    auxiliary = EMPTY
    for i in range(settings["bags"]):
        if setup.scenario == "transfer":
            n_s = possible_size("auxiliary_size", settings["auxiliary_size"], _USUAL_AUXILIARY * K, K, caps.sum())
            auxiliary = urn.distinct(apportion(n_s, auxiliary_shares(prior, settings, urn.rng), caps, 1))
        rows = np.setdiff1d(split.pool, auxiliary)
        [bag] = draw_bags(data.labels[rows], np.full((1, K), 1 / K), settings["bag_size"], rng)
        yield Target(test=rows[bag], auxiliary=auxiliary, name={"target": i})


def draw(data: Dataset, setup: Setup) -> Iterator[Batch]:
    labels = data.labels
    settings = setup.settings
    rng = setup.rng("split")
    if (few := np.bincount(labels, minlength=len(data.classes)) < 2).any():
        problem = f"data.{setup.dataset} has under two rows of the class {listed(data.classes[few])}"
        remedy = "Add rows, or leave the class out; for a table of features, min_class_rows does that."
        raise InputError(f"{problem}, and needs one to be labelled and one for the targets. {remedy}")
    share = min(settings["labelled"], (settings["source_rows"] or len(labels)) / len(labels))
    labelled = stratified_part(labels, share, rng)
    split = Split(at_most(labels, np.flatnonzero(labelled), settings["source_rows"], rng), np.flatnonzero(~labelled))
    counts = data.source_prior if len(data.source_prior) else np.bincount(labels[split.source])
    prior = counts / counts.sum()
    if setup.scenario == "domain_adaptation":
        for law in laws_of(settings["shifts"] or [{"dirichlet": [1]}]):
            yield Batch(split, {"shift": law.name}, _shifted(data, split.pool, prior, law, setup))
    else:
        yield Batch(split, {}, _uniform(data, split, prior, setup))
