"""For one group, in plain words: whether its mix changed, how much of the correction was made, and why."""

from priorshift.adaptation.adapt import Adaptation
from priorshift.adaptation.source import Source
from priorshift.core.arrays import Array

_CHANGES = {
    "shifted": "The class mix appears to have changed.",
    "no evidence": "The class mix is no further from the source's than chance would explain.",
    "drift": "The rows have changed in ways that a new class mix does not explain.",
    "untested": "The source's mix is an estimate, so a change cannot be tested.",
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
        causes.append("the features have drifted, which can fake a change of mix")
    if real < _WHOLE * beyond_drift and source.validation:
        causes.append(f"by the labels of {source.validation.groups} training groups, such a change is not all real")
    if step < _WHOLE * real:
        causes.append(f"chance could explain {'the rest' if step >= _NIL else 'it all'}")
    harmless = "the other change is too small, or too like the training groups', to have faked this one"
    return ", and ".join(causes) or (harmless if found.warned else "nothing speaks against it")


def reason(source: Source, found: Adaptation, withheld: bool = False, brief: bool = False, rough: bool = False) -> str:
    """``brief`` leaves out the verdict, and ``rough`` the figures, so that groups can be counted by their reason."""
    if (step := found.step) is None:
        return "The class mix was given."
    part = "Part" if rough else f"{step:.0%}"
    made = "No correction" if step < _NIL else "The full correction" if step >= _WHOLE else f"{part} of the correction"
    said = [] if brief else [_CHANGES[found.verdict]]
    if found.learnt:
        own = "its own labels" if rough else f"{found.learnt.rows:,} labels of these rows"
        basis = own if found.learnt.rows else "the other groups' labels, since it has none"
        said.append(f"The correction is the one that best fits the probabilities and {basis}.")
    else:
        said.append(f"{made} was made: {'no labels vouch for one' if withheld else _why(source, found, step)}.")
        said += ["Drift could not be checked."] if found.explained is None and step >= _NIL else []
    if found.intervals is not None and not rough:
        inside = not excludes(found, source.prior).any()
        if inside and found.verdict == "shifted":
            said.append("Each interval also allows for drift and the model's errors, and so holds the source's share.")
        elif not inside and found.verdict == "no evidence":
            said.append("The intervals are for these very rows, which chance too can set apart from the source.")
    return " ".join(said)
