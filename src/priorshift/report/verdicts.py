"""Whether each group's class mix has changed, allowing for the number of groups."""

from collections.abc import Sequence

from priorshift.adaptation.adapt import Adaptation
from priorshift.adaptation.uncertainty import discoveries
from priorshift.core.arrays import Array


def excludes(found: Adaptation, prior: Array) -> Array:
    """For each class, whether its interval leaves out the source's share."""
    low, high = (prior, prior) if found.intervals is None else found.intervals.T
    return (prior < low) | (high < prior)


def _verdict(found: Adaptation, prior: Array, beyond_chance: bool) -> str:
    if found.warned:
        return "drift"
    if found.step is None:
        return "given"
    if found.shift_pvalue is None:
        return "untested"
    if not beyond_chance:
        return "no evidence"
    # A test can reject chance while the intervals, which also allow for drift, all hold the source's share.
    return "shifted" if found.intervals is None or excludes(found, prior).any() else "unclear"


def verdicts(adaptations: Sequence[Adaptation], prior: Array) -> list[str]:
    beyond_chance = discoveries([found.shift_pvalue for found in adaptations])
    return [_verdict(found, prior, clear) for found, clear in zip(adaptations, beyond_chance, strict=True)]
