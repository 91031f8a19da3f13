"""For one group, in plain words: whether its mix changed, how much of the correction was made, and why."""

from typing import Literal

import numpy as np

from priorshift._utils.errors import listed
from priorshift.adaptation.adapt import UNCHECKED, Adaptation
from priorshift.adaptation.source import Source
from priorshift.core.arrays import Array

_CHANGES = {
    "shifted": "The class mix appears to have changed.",
    "unclear": "The probabilities have moved, but no further than drift or the model's errors could explain.",
    "no evidence": "The class mix is no further from the source's than chance would explain.",
    "drift": "The rows have changed in ways that a new class mix does not explain.",
    "untested": "A change of the class mix cannot be tested.",
}
_WHOLE, _NIL = 0.95, 0.005  # steps that are called so


def excludes(found: Adaptation, prior: Array) -> Array:
    """For each class, whether its interval leaves out the source's share."""
    low, high = (prior, prior) if found.intervals is None else found.intervals.T
    return (prior < low) | (high < prior)


def _why(source: Source, found: Adaptation, step: float) -> str:
    if found.trust is None:
        return "this method takes every change to be real" if step == 1 else "the evidence went no further"
    causes, (beyond_drift, real) = [], found.trust
    if beyond_drift < _WHOLE:
        columns = "" if found.moved is None or not len(found.moved) else f" (most of all {listed(found.moved[:3])})"
        causes.append(f"the features have drifted{columns}, which can fake a change of mix")
    if real < _WHOLE * beyond_drift and source.validation:
        causes.append(f"by the labels of {source.validation.groups} training groups, such a change is not all real")
    if step < _WHOLE * real:
        causes.append(f"chance could explain the {'rest of the' if step >= _NIL else 'whole'} difference")
    harmless = "the other change is too small, or too like the training groups', to have faked this one"
    return ", and ".join(causes) or (harmless if found.warned else "nothing speaks against it")


def verdict(found: Adaptation, prior: Array) -> str:
    """A test can reject chance while the intervals, which also allow for drift, all hold the source's share."""
    vague = found.intervals is not None and not excludes(found, prior).any()
    return "unclear" if found.verdict == "shifted" and vague else found.verdict


def extent(found: Adaptation, prior: Array) -> Literal["none", "part", "full"]:
    """How much of the correction was made."""
    if found.step is None or found.learnt:
        return "none" if np.allclose(found.target_prior, prior, _NIL, 0) else "full"
    return "none" if found.step < _NIL else "full" if found.step >= _WHOLE else "part"


def cause(source: Source, found: Adaptation) -> str:
    """Of that extent. It holds no figure of the group's own, so that groups can be counted by it."""
    if found.step is None:
        return "the class mix was given"
    if found.withheld == UNCHECKED:
        return "no label had checked the model yet" if found.learnt else "no label has checked the model"
    if found.learnt:
        basis = "the known labels" if found.learnt.rows else "the other groups' labels, for want of any here"
        return f"it is the one that best fits the probabilities and {basis}"
    if found.withheld:
        groups = source.validation and f"the labels of {source.validation.groups} training groups do not support one"
        return groups or "the model was trained without groups, whose labels could support one"
    if not source.held_out and found.step >= _NIL:
        return "the model's probabilities are taken on trust"
    unchecked = found.explained is None and found.step >= _NIL
    return _why(source, found, found.step) + ", though drift could not be checked" * unchecked


def correction(source: Source, found: Adaptation) -> str:
    made = {"none": "No correction", "part": f"{found.step or 0:.0%} of the correction", "full": "The full correction"}
    said = "A correction" if found.learnt and not found.withheld else made[extent(found, source.prior)]
    return f"{said} was made: {cause(source, found)}."


def reason(source: Source, found: Adaptation) -> str:
    if found.step is None:
        return "The class mix was given."
    said = f"{_CHANGES[verdict(found, source.prior)]} {correction(source, found)}"
    if found.verdict == "no evidence" and found.intervals is not None and excludes(found, source.prior).any():
        said += " The intervals are for these very rows, which chance too can set apart from the source."
    return said
