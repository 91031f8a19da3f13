"""For one group, in plain words: whether its mix changed, how much of the correction was made, and why."""

from typing import Literal

import numpy as np

from priorshift._utils.errors import listed
from priorshift.adaptation.adapt import HARMFUL, UNCHECKED, Adaptation
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import SIGNIFICANCE
from priorshift.core.arrays import Array
from priorshift.report.verdicts import excludes

_CHANGES = {
    "shifted": "The class mix appears to have changed.",
    "unclear": "The probabilities have moved, but no further than drift or the model's errors could explain.",
    "no evidence": "The class mix is no further from the source's than chance would explain.",
    "drift": "The rows have changed in ways that a new class mix does not explain.",
    "untested": "A change of the class mix cannot be tested.",
}
_AMONG_MANY = "Taken alone this group would look shifted, but among this many groups a few do by chance."
_A_SAMPLE = "An interval leaves out the source's share, but so few rows can differ that much from the source by chance."
_WHOLE, _NIL = 0.95, 0.005  # steps that are called so


def _held_back(source: Source, found: Adaptation, step: float) -> str:
    """Why ``auto`` stopped at this step."""
    assert found.trust is not None
    causes = []
    drift_factor, real = found.trust
    if drift_factor < _WHOLE:
        columns = "" if found.moved is None or not len(found.moved) else f" (most of all {listed(found.moved[:3])})"
        causes.append(f"the features have drifted{columns}, which can fake a change of mix")
    if real < _WHOLE * drift_factor and source.validation:
        causes.append(f"in {_trained_on(source)}, such changes were not all real")
    if step < _WHOLE * real:
        causes.append(f"chance could explain the {'rest of the' if step >= _NIL else 'whole'} difference")
    harmless = "the other change is too small, or too like the training groups', to have faked this one"
    return ", and ".join(causes) or (harmless if found.warned else "nothing speaks against it")


def _trained_on(source: Source) -> str:
    assert source.validation
    return f"the {source.validation.groups} groups that the model was trained on"


def extent(found: Adaptation, prior: Array) -> Literal["none", "part", "full"]:
    """How much of the correction was made."""
    if found.step is None or found.label_fit:
        return "none" if np.allclose(found.target_prior, prior, _NIL, 0) and found.slope == 1 else "full"
    return "none" if found.step < _NIL else "full" if found.step >= _WHOLE else "part"


def cause(source: Source, found: Adaptation, verdict: str) -> str:
    """Of that extent. It holds no figure of the group's own, so that groups can be counted by it."""
    if found.step is None:
        return "the class mix was given"
    if found.withheld == UNCHECKED:
        return "there were no labels to learn from" + (" yet" if found.label_fit else "")
    if found.withheld == HARMFUL:
        return "on the known labels, correcting made the predictions clearly worse"
    if found.label_fit:
        basis = "the known labels" if found.label_fit.rows else "the other groups' labels"
        return f"it fits the model's outputs to {basis}, which mends both a shift and the model's own bias"
    if found.withheld and source.validation:
        return f"in {_trained_on(source)}, correcting did not reliably help"
    if found.withheld:
        return "the model was trained without groups, such as months or sites, that could show whether correcting helps"
    if found.trust is None:
        return "this method takes every change to be real" if found.step == 1 else "the evidence went no further"
    if verdict == "no evidence":
        alone = "each group is corrected on its own evidence, which here may be chance"
        return "chance could explain the whole difference" if found.step < _NIL else alone
    if not source.held_out and found.step >= _NIL:
        return "the model's probabilities are taken on trust"
    unchecked = found.explained is None and found.step >= _NIL
    return _held_back(source, found, found.step) + (", though drift could not be checked" if unchecked else "")


def correction(source: Source, found: Adaptation, verdict: str) -> str:
    made = {"none": "No correction", "part": f"{found.step or 0:.0%} of the correction", "full": "The full correction"}
    said = "A correction" if found.label_fit and not found.withheld else made[extent(found, source.prior)]
    return f"{said} was made: {cause(source, found, verdict)}."


def reason(source: Source, found: Adaptation, verdict: str) -> str:
    if found.step is None:
        return "The class mix was given."
    change = _CHANGES[verdict]
    if verdict == "no evidence" and found.shift_pvalue is not None and found.shift_pvalue < SIGNIFICANCE:
        change = _AMONG_MANY
    elif verdict == "no evidence" and excludes(found, source.prior).any():
        change = _A_SAMPLE
    return f"{change} {correction(source, found, verdict)}"
