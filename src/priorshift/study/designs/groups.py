"""Real groups, dealt into three folds. Each group of one fold is a target as it is, and the others are the source.

With ``forwards`` there is one split instead: the first third of the groups is the source, and each later one a target.
"""

from collections.abc import Iterator

import numpy as np

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import Array, stream
from priorshift.study.designs import Settings
from priorshift.study.designs._rows import at_most
from priorshift.study.samples import Batch, Dataset, Setup, Split, Target

_FOLDS = ["fold0", "fold1", "fold2"]
SCENARIOS = {"domain_adaptation": ([*_FOLDS, "forwards"], ("source_rows", "known", "draws", "forwards"))}
NEEDS = ("group",)


def unused_settings(settings: Settings) -> dict[str, str]:
    return {} if any(settings["known"]) else {"draws": "`known` reveals no label"}


def unused_splits(settings: Settings) -> list[str]:
    return _FOLDS if settings["forwards"] else ["forwards"]


def split_settings(settings: Settings) -> Settings:
    return {key: settings[key] for key in ("seed", "source_rows")}


def _are_targets(count: int, split: str, rng: np.random.Generator) -> Array:
    """A mask of the groups."""
    if split == "forwards":
        return np.arange(count) >= count // 3
    return rng.permutation(count) % len(_FOLDS) == _FOLDS.index(split)


def _split(data: Dataset, setup: Setup) -> Split:
    where = f"data.{setup.dataset}"
    count = len(data.group_names)
    if count < len(_FOLDS):
        raise InputError(f"{where}.group gives {count} groups, and the study needs 3. Make them smaller.")
    rng = stream(setup.settings["seed"], "groups", setup.dataset, str(setup.repeat))  # one deal for the three folds
    dealt = _are_targets(count, setup.split, rng)[data.groups]
    source = at_most(data.labels, np.flatnonzero(~dealt), setup.settings["source_rows"], rng)
    lacking = np.delete(data.classes, data.labels[source])
    if len(lacking) > (0 if len(data.proba) else len(data.classes) - 2):  # a trained model may lack a class
        problem = f"the source's groups have no row of the class {listed(lacking)}"
        raise InputError(f"{where}: {problem}. Check its `group`, or make the groups smaller.")
    return Split(source, np.flatnonzero(dealt), data.groups[source])


def draw(data: Dataset, setup: Setup) -> Iterator[Batch]:
    """With no label, with the source's groups, and then with a few random labels of each group, at most half."""
    split = _split(data, setup)
    rng = setup.rng("known")
    targets = [
        Target(np.flatnonzero(data.groups == g), name={"group": str(data.group_names[g]), "target": int(g)})
        for g in np.unique(data.groups[split.pool])
    ]
    if setup.split == "forwards":
        targets = [target._replace(period=target.name["target"]) for target in targets]
    key = {"training_groups": False, "known": 0, "draw": 0}
    yield Batch(split, key, targets)
    yield Batch(split, key | {"training_groups": True}, [target._replace(with_groups=True) for target in targets])
    targets = [target for target in targets if len(target.unlabelled) > 1]
    for number in range(setup.settings["draws"]):
        places = [rng.permutation(len(target.unlabelled)) for target in targets]
        for size in filter(None, setup.settings["known"]):
            known = [np.flatnonzero(place < min(size, len(place) // 2)) for place in places]
            revealed = [target._replace(known=positions) for target, positions in zip(targets, known, strict=True)]
            yield Batch(split, key | {"known": size, "draw": number}, revealed)
