"""A source and its targets as independent random samples of one population, so that error rates can be measured.

The population's mix is the data set's own, or in every second repeat a Dirichlet(1) one. Each ``trial`` is a kind of
target. All come from one random stream, so each scenario draws all of them and keeps its own.
"""

from collections.abc import Iterator

import numpy as np

from priorshift.core.arrays import Array, stream
from priorshift.study.designs import Settings
from priorshift.study.designs._rows import Urn
from priorshift.study.designs._shifts import laws_of, poster_shares
from priorshift.study.designs._sizes import EQUAL, apportion, possible_size
from priorshift.study.samples import EMPTY, Batch, Dataset, Setup, Split, Target, rows_of

_SOURCE = ("n_p", "source_rows")
_SHIFTED = ("n_q", "targets", "shifts", "concentration", "class_fraction", "novel_share", "novel_repeats")
SCENARIOS = {
    "long_tailed": (["population"], _SOURCE),
    "domain_adaptation": (["population"], (*_SOURCE, *_SHIFTED)),
    "transfer": (["population"], (*_SOURCE, "targets", "auxiliary_size")),
}
NEEDS = ("features",)
BATCHES = (1, 10, 100, 1000)
_LEAST = 4  # rows that a class can expect in the source
_AUXILIARY = 4  # rows a class, unless `auxiliary_size` is given
_MANY = 3000  # rows that measure an accuracy


def unused_settings(settings: Settings) -> dict[str, str]:
    reason = "`shifts` takes the place of the poster's shift"
    found = dict.fromkeys(["concentration", "class_fraction"], reason) if settings["shifts"] else {}
    return found if settings["novel_repeats"] else found | {"novel_share": "`novel_repeats` is 0"}


class Population:
    def __init__(self, labels: Array, setup: Setup) -> None:
        self.labels = labels
        self.settings = setup.settings
        self.skewed = setup.repeat % 2 == 1
        self.rng = stream(self.settings["seed"], "diagnostics", setup.dataset, str(setup.repeat))
        counts = np.bincount(labels)
        K = len(counts)
        spare = counts // 4 + 1
        n_p = min(self.settings.get("n_p", max(600, 20 * K)), self.settings["source_rows"] or len(labels), spare.sum())
        if "n_p" in setup.swept:
            possible_size(f"data.{setup.dataset}.sizes.n_p", self.settings["n_p"], n_p, K, n_p)
        self.n_q = min(self.settings.get("n_q", 400), n_p)
        shares = self.rng.dirichlet(np.ones(K)) if self.skewed else counts
        self.mix = apportion(n_p, shares, spare, min(_LEAST, spare.min(), n_p // K)) / n_p
        # The source's counts are as random as a target's. Holding them to the mix would hide false alarms.
        drawn = np.clip(self.rng.multinomial(n_p, self.mix), 2, counts - 2)
        self.source = Urn(labels, self.rng).distinct(drawn)

    def split(self, source: Array) -> Split:
        return Split(source, EMPTY, seed=int(self.rng.integers(2**31)))

    def sample(self, shares: Array, n: int, without: Array = EMPTY) -> Array:
        """Rows outside the source. There are fewer, and not another mix, where a class would run out."""
        urn = Urn(self.labels, self.rng, self.source, without)
        most = int(0.8 * np.min(urn.available[shares > 0] / shares[shares > 0]))
        return urn.random(shares, max(1, min(n, most)))

    def target(self, shares: Array) -> Target:
        return Target(self.sample(shares, self.n_q), requested=shares)

    def uniform(self, split: Split) -> Iterator[Batch]:
        """One balanced sample, of which a few rows at a time say what the source's mix was."""
        K = len(self.mix)
        rows = self.sample(np.full(K, 1 / K), _MANY)
        by_class = [np.flatnonzero(self.labels[rows] == k) for k in range(K)]
        yield Batch(split, {"scenario": "long_tailed"}, [Target(test=rows)])
        n_s = possible_size("auxiliary_size", self.settings["auxiliary_size"], _AUXILIARY * K, K, _MANY)
        counts = apportion(n_s, EQUAL, np.full(K, _MANY))
        if all(len(of_class) > count for of_class, count in zip(by_class, counts, strict=True)):
            targets = []
            for _ in range(self.settings["targets"]):
                few = np.concatenate([self.rng.permutation(by_class[k])[: counts[k]] for k in range(K)])
                targets.append(Target(test=np.delete(rows, few), auxiliary=rows[few]))
            yield Batch(split, {"scenario": "transfer"}, targets)

    def trials(self, setup: Setup) -> Iterator[Batch]:
        settings = self.settings
        K = len(self.mix)
        split = self.split(self.source)
        laws = laws_of(settings["shifts"])
        shifts: dict[str | float, Array] = {
            law.name: law.shares(self.mix, settings["targets"], self.rng) for law in laws
        }
        shifts = shifts or {1.0: np.array([poster_shares(K, settings, self.rng) for _ in range(settings["targets"])])}
        unshifted: list[Target] = []
        for shift, mixes in shifts.items():
            pairs = [(self.target(mix), self.target(self.mix)) for mix in mixes]
            unshifted += [second for _, second in pairs]
            yield Batch(split, {"trial": "shifted", "shift": shift}, [first for first, _ in pairs])
        yield Batch(split, {"trial": "unshifted"}, unshifted)
        for size in BATCHES:  # with no shift, and each corrected by its own rows alone
            rows = self.sample(self.mix, min(200 * size, _MANY))
            batches = rows[: len(rows) // size * size].reshape(-1, size)
            targets = [Target(batch, metrics_only=True) for batch in batches]
            yield Batch(split, {"trial": "batch", "batch_size": size}, targets)
        if self.skewed:
            yield from self.uniform(split)
        if setup.repeat < settings["novel_repeats"] and K > 2:
            novel = np.arange(K) == setup.repeat % K
            share = settings["novel_share"]
            lacking = self.split(self.source[~novel[self.labels[self.source]]])
            for shift, mixes in shifts.items():
                known = [mix / mix.sum() for mix in mixes * ~novel if mix.any()]
                targets = [self.target((1 - share) * mix + share * novel) for mix in known]
                yield Batch(lacking, {"trial": "novel", "shift": shift}, targets)
        # A deployed model, of which we know only labelled rows that have the target's mix.
        labelled = self.sample(self.mix, len(self.source))
        if len(np.unique(self.labels[labelled])) == K:
            target = Target(self.sample(self.mix, 2000, labelled), auxiliary=labelled)
            yield Batch(split, {"trial": "deployed"}, [target])
        if not self.skewed:
            yield from self.uniform(split)


def draw(data: Dataset, setup: Setup) -> Iterator[Batch]:
    population = Population(data.labels, setup)
    for split, key, targets, _ in population.trials(setup):
        is_wanted = key.get("scenario", "domain_adaptation") == setup.scenario
        key["population"] = "skewed" if population.skewed else "natural"
        yield Batch(split._replace(pool=rows_of(targets)), key, targets if is_wanted else [])
