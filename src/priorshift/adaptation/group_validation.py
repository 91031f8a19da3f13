"""Learn from the training groups how far a correction can be trusted, by taking each group as a target."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from priorshift._utils.errors import warn
from priorshift.adaptation.drift import MAX_TESTED, Features
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import GroupValidation, Source
from priorshift.core.arrays import Array, some_rows
from priorshift.core.folds import OutOfGroup
from priorshift.weights.correction import PriorShiftWarning

MAX_GROUPS = 300
MIN_ROWS = 3  # of a group that can teach anything
_CAUTION = 0.5  # standard errors below the learnt step, since a step too far costs more than one too short
_DOUBT = 0.4  # the standard deviation of the right step, before the groups are seen


def _targets(out_of_group: OutOfGroup, source: Source, features: Features) -> Iterator[tuple[Shift, Array]]:
    """Each group as a target, and its labels."""
    usable = np.flatnonzero(np.bincount(out_of_group.groups) >= MIN_ROWS)
    for group in usable[some_rows(len(usable), MAX_GROUPS)]:
        rows = np.flatnonzero(out_of_group.groups == group)
        rows = rows[some_rows(len(rows), MAX_TESTED)]
        mix = None if out_of_group.mixes is None else out_of_group.mixes[group]
        yield Shift(source, out_of_group.proba[rows], features(rows), trained_on=mix), out_of_group.labels[rows]


def _shrinkage(shifts: list[Shift]) -> Array:
    """The part of each group's estimated move that is not noise, given how much the groups differ."""
    sizes, freedom = np.array([len(shift.proba) for shift in shifts]), shifts[0].freedom
    chance = len(shifts) * freedom + 2 * (2 * len(shifts) * freedom) ** 0.5
    spread = max(sum(shift.statistic for shift in shifts) - chance, 0) / (freedom * sizes.sum())
    return sizes * spread / (1 + sizes * spread)


def _step(shifts: list[Shift], truths: list[Array]) -> tuple[float, float]:
    """The slope of what the uncorrected posteriors miss on what correcting adds to them, and the slope's weight."""
    gains, sizes, noise = np.empty((3, len(shifts)))
    for g, (shift, truth, shrinkage) in enumerate(zip(shifts, truths, _shrinkage(shifts), strict=True)):
        before = shift.corrected(shift.start)
        change = shift.corrected(shift.start + shrinkage * shift.change) - before
        gains[g], sizes[g] = np.sum((truth - before) * change), np.square(change).sum()
        noise[g] = np.square(((truth - before) * change).sum(axis=1)).sum()
    if sizes.sum() < 1e-9:
        return 0.0, 0.0
    slope = gains.sum() / sizes.sum()
    # A group's rows err together, so its total is one observation. Leaving it out shows what it is worth.
    without = (gains.sum() - gains) / np.maximum(sizes.sum() - sizes, 1e-9)
    variance = max((len(shifts) - 1) * without.clip(-1, 2).var(), noise.sum() / sizes.sum() ** 2)
    return float(np.clip(slope - _CAUTION * variance**0.5, 0, 1)), float(_DOUBT**2 / (_DOUBT**2 + variance))


def validate_on_groups(source: Source, out_of_group: OutOfGroup, features: Features) -> Source:
    """The source with what its groups showed. ``features`` gives those of some training rows."""
    targets = list(_targets(out_of_group, source, features))
    if len(targets) < 2:
        message = f"There are not two groups of {MIN_ROWS} rows or more, so nothing is learnt from the groups."
        warn(f"{message} Give the month, site or batch of each row.", PriorShiftWarning)
        return source
    shifts, truths = [shift for shift, _ in targets], [np.eye(len(source.prior))[labels] for _, labels in targets]
    step, weight = _step(shifts, truths)
    moves = [move for shift in shifts if (move := shift.move)]
    by_mix, rest = sum(move.by_mix for move in moves), sum(move.rest - move.noise for move in moves)
    explained = float(by_mix / (by_mix + rest)) if rest > 0 else 1.0

    squares, noises, sizes = [], [], [min(len(truth), 100) for truth in truths]
    for shift, truth in zip(shifts, truths, strict=True):
        shares = shift.start + shift.evidence * shift.trusting(step, weight, explained) * shift.change
        corrected = shift.corrected(shares)
        squares.append(np.square((corrected - truth).mean(axis=0)))
        noises.append(np.square(corrected - truth).sum(axis=0) / len(truth) ** 2)
    beyond = np.average(np.subtract(squares, noises), axis=0, weights=sizes).clip(0)
    return replace(source, validation=GroupValidation(len(shifts), step, weight, explained, np.sqrt(beyond)))
