"""The findings in a few sentences, which the terminal, the page, the figure and the JSON file all tell."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from priorshift._utils.errors import listed
from priorshift.adaptation.effect import Effect
from priorshift.labels.known import NOT_RANDOM
from priorshift.report.advice import Remedies, advice
from priorshift.report.changes import changes
from priorshift.report.findings import NAMED, Findings, percent
from priorshift.report.reasons import cause, correction, extent

_SHIFTED, _UNSHIFTED = "The class mix has shifted", "There is no evidence of a shift in the class mix"


def _headline(findings: Findings) -> str:
    verdicts = findings.verdicts
    pvalue = findings.adaptations[0].shift_pvalue
    if findings.given:
        return "The predictions are corrected to the class mix that was given."
    if findings.unchecked:
        return "The model's outputs are left as they are: no label was given that a correction could learn from."
    if not findings.has_source_mix:
        return "The class mix is estimated from the known labels. Without the source's mix, no change can be tested."
    if not findings.source.counted:
        return "The class mix is estimated, but cannot be tested against a source mix that is itself an estimate."
    if not findings.several and pvalue is not None:
        where = f" in {findings.called(0)}" if findings.groups.titles else ""
        tested = "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.2g}"
        return {
            "shifted": f"{_SHIFTED}{where} ({tested}).",
            "no evidence": f"{_UNSHIFTED}{where} ({tested}).",
            "unclear": f"The probabilities have moved{where}, but it is unclear whether the class mix has.",
            "drift": f"The rows have changed{where}, but not by the class mix alone.",
        }[verdicts[0]]
    clauses = {
        "shifted": _SHIFTED + " in {}.",
        "drift": "In {} the rows have changed, but not by the class mix alone.",
        "unclear": "In {} it is unclear whether the class mix has shifted.",
    }
    told = list[str]()
    for verdict, words in clauses.items():
        if count := verdicts.count(verdict):
            told.append(words.format(f"{count:,} more" if told else findings.counted(count)))
    tested_ones = " that could be tested" if "untested" in verdicts else ""
    return " ".join(told) or f"{_UNSHIFTED} in any of the {verdicts.count('no evidence'):,} groups{tested_ones}."


def _corrected(findings: Findings, changed: int) -> Iterator[str]:
    source = findings.source
    rows = len(findings.groups.codes)
    alike = defaultdict(list)
    if not findings.several or findings.given:
        yield correction(source, findings.adaptations[0], findings.verdicts[0])
    else:
        for g in findings.leading_groups:
            found = findings.adaptations[g]
            alike[extent(found, source.prior), cause(source, found, findings.verdicts[g])].append(g)
        made = {"full": "A correction" if findings.label_fits else "The full correction", "none": "No correction"}
        for (how_much, why), groups in list(alike.items())[: NAMED + 1]:
            where = "any group" if how_much == "none" and len(alike) == 1 else findings.where(groups)
            yield f"{made.get(how_much, 'Part of the correction')} was made in {where}: {why}."
        if rest := sum(map(len, list(alike.values())[NAMED + 1 :])):
            yield f"The table of mixes has the reasons for the other {rest:,}."
    if any(found.applied_to(source).calibration for found in findings.adaptations):
        yield "The labelled rows show the probabilities to be miscalibrated, so they are calibrated first."
    slope = float(np.median([found.slope for found in findings.adaptations]))
    if findings.kind == "probabilities" and not 0.8 < slope < 1.25:
        fault = "underconfident" if slope > 1 else "overconfident" if slope > 0 else "worse than useless"
        yield f"By the known labels the model is {fault}, so its opinion gets about {slope:.2g} times the weight."
    if changed:
        yield f"The predicted class changed in {changed:,} of {rows:,} rows ({percent(changed / rows)})."


def _helped(findings: Findings, effect: Effect | None, changed: int) -> Iterator[str]:
    scores = findings.scores
    if scores and scores.skewed:
        where = f" in {listed(scores.skewed, 6)}" if findings.several else ""
        yield f"The truth gives no verdict{where}, since {NOT_RANDOM}."
    if not changed:
        yield "No row's predicted class changed, so the accuracy is the same."
        return
    if not effect:
        yield "Without labels of random rows, nobody can tell whether correcting helped."
        return
    if scores and scores.cells:
        labels = f"{scores.rows:,} true labels that the correction never saw"
        groups = len(scores.cells)
    else:
        counts = [label_fit.rows for label_fit in findings.label_fits]
        labels = f"the {sum(counts):,} known labels, each as if it had been unknown"
        groups = int(np.count_nonzero(counts))
    where = f" in the {findings.counted(groups)} that have labels" if groups < len(findings.adaptations) else ""
    outcome = {"helped": "Correcting helped", "hurt": "Correcting hurt"}
    opening = outcome.get(effect.verdict, "These labels cannot tell whether correcting helped")
    yield f"{opening}: accuracy{where} changed by {effect}, judged by {labels}."


def _assumptions(findings: Findings, remedies: Remedies) -> Iterator[str]:
    source = findings.source
    if findings.label_fits:
        whose = " of their group" if findings.several else ""
        yield f"The rows with known labels are taken to be a random sample{whose}."
    elif not findings.unchecked:
        yield "Correcting assumes label shift: the class mix may change, but each class's rows look as they did."
    if source.held_out and not (findings.saw_features or findings.given or findings.label_fits):
        yield "Only the probabilities were seen, so a drift of the features may have gone unnoticed."
    if not (source.held_out or findings.label_fits):
        yield f"Labelled rows ({remedies.labelled}) would check the model, and add intervals and a drift check."
    if times := [findings.groups.titles[j] for j in findings.groups.time_columns if findings.label_fits]:
        yield f"Time runs along {listed(times)}: each period learns from its own labels and from earlier ones."
    if not source.counted:
        mean = "the mean output" + (" of the first period" if findings.groups.periods.any() else "")
        basis = "is estimated from the labelled rows" if source.held_out else f"is taken to be {mean}"
        yield f"The source mix {basis}. Give it ({remedies.source_prior}) if you know it."


@dataclass(frozen=True)
class Story:
    headline: str
    moved: list[str]
    corrected: list[str]
    helped: list[str]
    next: list[str]
    assumptions: list[str]

    @classmethod
    def of(cls, findings: Findings, effect: Effect | None, changed: int, remedies: Remedies) -> Self:
        """``changed`` counts the rows with a new prediction."""
        on_trust = not (findings.source.held_out or findings.label_fits or findings.unchecked)
        return cls(
            headline=("The model's probabilities are taken on trust, as asked. " if on_trust else "")
            + _headline(findings),
            moved=list(changes(findings)),
            corrected=list(_corrected(findings, changed)),
            helped=list(_helped(findings, effect, changed)),
            next=list(advice(findings, effect, changed, remedies)),
            assumptions=list(_assumptions(findings, remedies)),
        )
