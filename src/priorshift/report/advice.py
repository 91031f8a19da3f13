"""What to do next. Advice agrees with the output, and what it names can be added to the same call."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from priorshift._utils.errors import listed
from priorshift.adaptation.effect import Effect
from priorshift.report.findings import NAMED, Findings

LABELS_A_GROUP = 20


class Remedies(NamedTuple):
    """How the user would ask for each thing, by default in Python. ``label`` takes the rows wanted in a group."""

    label: Callable[[int], str] = "draw {} rows a group at random, and give their labels as known".format
    learn_from_truth: str = "give them as known"
    estimate: str = 'add prior="estimate"'
    own_predictions: str = ""
    labelled: str = "labelled"
    source_prior: str = "source_prior"


def _which_predictions(findings: Findings, effect: Effect | None, changed: int, remedies: Remedies) -> str:
    forgone = findings.scores.forgone if findings.scores else None
    if effect and effect.verdict == "hurt":
        return f"Keep the model's own predictions, and do not use this output. {remedies.own_predictions}".strip()
    if forgone and forgone.verdict == "helped":
        return f"To correct them after all, {remedies.estimate}: on these labels that gains {forgone}."
    if findings.withheld and not forgone and "shifted" in findings.verdicts:
        return f"Use these predictions. If you know that only the class mix has changed, {remedies.estimate}."
    if not changed:
        return "Use these predictions, which are the model's own."
    if findings.given or (effect and effect.verdict == "helped"):
        return "Use the corrected predictions."
    if effect:
        return "Use the corrected predictions for now: the labels show neither a gain nor a loss."
    return "Use the corrected predictions if the class mix is all that has changed, which only labels can show."


def _more_labels(findings: Findings, remedies: Remedies) -> Iterator[str]:
    """Where the intervals are widest."""
    unfinished = [g for g, label_fit in enumerate(findings.label_fits) if label_fit.rows < len(findings.groups.rows[g])]
    widths = [
        np.inf if adaptation.intervals is None else np.ptp(adaptation.intervals, axis=1).max()
        for adaptation in findings.adaptations
    ]
    if widest := sorted(sorted(unfinished, key=lambda g: -widths[g])[:NAMED]):
        wanted = max(LABELS_A_GROUP, 2 * max(findings.label_fits[g].rows for g in widest))
        where = (
            f" most in {findings.where(widest)}, where the intervals are widest" if len(widest) < len(widths) else ""
        )
        yield f"More labels would help{where or ' to narrow the intervals'}. For that, {remedies.label(wanted)}."


def _first_labels(findings: Findings, remedies: Remedies) -> Iterator[str]:
    moved = [g for g in findings.leading_groups if findings.verdicts[g] in ("shifted", "unclear", "drift")]
    aim = "To correct them" if findings.unchecked else "To check this"
    yield f"{aim}, {remedies.label(LABELS_A_GROUP)}."
    if 0 < len(moved) < len(findings.adaptations):
        yield f"Labels would help most in {findings.where(moved)}."


def advice(findings: Findings, effect: Effect | None, changed: int, remedies: Remedies) -> Iterator[str]:
    """``changed`` counts the rows with a new prediction."""
    yield _which_predictions(findings, effect, changed, remedies)
    if findings.new_labels:
        yield f"Train a model that has the class {listed(findings.new_labels, NAMED)}."
    elif drifted := [g for g in findings.leading_groups if findings.verdicts[g] == "drift"]:
        where = f" in {findings.where(drifted)}" if findings.several else ""
        yield f"The predictions may be unreliable{where}. Find out what else has changed, and train on such rows."
    if findings.scores and findings.scores.cells and not findings.given:
        yield f"To let the correction learn from the true labels, {remedies.learn_from_truth}."
    elif findings.label_fits:
        yield from _more_labels(findings, remedies)
    elif not findings.given:
        yield from _first_labels(findings, remedies)
    if findings.unchecked and findings.kind == "probabilities" and findings.source.counted:
        yield f"Or, to take the model's probabilities on trust, {remedies.estimate}."
