"""The findings in a few sentences, which the terminal, the page, the figure and the JSON file all tell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from priorshift._utils.errors import listed, quoted
from priorshift.adaptation.adapt import UNCHECKED
from priorshift.report.findings import Findings, Share, percent
from priorshift.report.reasons import cause, correction, extent
from priorshift.report.scores import Scores

_NAMED = 3  # changes, groups or causes in one passage
_SHIFTED, _UNSHIFTED = "The class mix has shifted", "There is no evidence of a shift in the class mix"
_FLAGS = {"known": "--known", "source": "--prior source", "labelled": "--labelled", "counts": "--source-prior"}
_FLAGS |= {"random": "rows that --to-label draws", "estimate": "--prior estimate"}
_KEYWORDS = {
    "known": "the argument known",
    "source": 'prior="source"',
    "labelled": "as labelled",
    "counts": "as source_prior",
}
_KEYWORDS |= {"random": "20 random rows", "estimate": 'prior="estimate"'}


def _headline(findings: Findings) -> str:
    verdicts, pvalue = findings.verdicts, findings.adaptations[findings.leading_groups[0]].shift_pvalue
    if findings.given:
        return "The predictions are corrected to the class mix that was given."
    if findings.unchecked:
        return "No label has checked the model, so its outputs are left as they are."
    if pvalue is None and not findings.source.held_out:
        return "The class mix is estimated from the known labels. Without the source's mix, no change can be tested."
    if pvalue is None:
        return "The class mix is estimated, but cannot be tested against a source mix that is itself an estimate."
    if not findings.several:
        where = f" in {findings.called(0)}" * bool(findings.groups.titles)
        tested = "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.2g}"
        return {
            "shifted": f"{_SHIFTED}{where} ({tested}).",
            "no evidence": f"{_UNSHIFTED}{where} ({tested}).",
            "unclear": f"The probabilities have moved{where}, but it is unclear whether the class mix has.",
            "drift": f"The rows have changed{where}, but not by the class mix alone.",
        }[verdicts[0]]
    shifted, drifted, unclear = (verdicts.count(name) for name in ("shifted", "drift", "unclear"))
    clauses = [
        (shifted, _SHIFTED + " in {}"),
        (drifted, "In {} the rows have changed, but not by the class mix alone"),
        (unclear, "In {} it is unclear whether the class mix has shifted"),
    ]
    said = [(count, words) for count, words in clauses if count]
    counts = (f"{count:,} more" if i else _of(count, len(verdicts)) for i, (count, _) in enumerate(said))
    told = [words.format(count) + "." for (_, words), count in zip(said, counts, strict=True)]
    return " ".join(told) or f"{_UNSHIFTED} in any of the {len(verdicts):,} groups."


def _of(count: int, groups: int) -> str:
    return (
        f"{count:,} of {groups:,} groups"
        if count < groups
        else "both groups"
        if count == 2
        else f"all {count:,} groups"
    )


def _where(findings: Findings, groups: Sequence[int]) -> str:
    """How many groups, and the first few by name."""
    if len(groups) == 1:
        return findings.called(groups[0])
    if len(groups) == len(findings.adaptations):
        return _of(len(groups), len(groups))
    return f"{len(groups):,} groups ({listed([findings.groups.names[g] for g in groups], _NAMED)})"


def _change(findings: Findings, own: Share) -> str:
    where = f"In {findings.called(own.group)}, class" if findings.several else "Class"
    if not (findings.source.counted or findings.source.held_out):
        said = f"{where} {quoted(own.name)} has {percent(own.share)} of the rows (95% interval {own.interval})"
        return f"{said}, against {percent(own.source)} in the mix that stands in for the source's."
    verb = "rose" if own.share > own.source else "fell"
    said = f"{where} {quoted(own.name)} {verb} from {percent(own.source)} to {percent(own.share)}"
    interval = f"; 95% interval {own.interval}" * bool(own.interval)
    doubt = ", which is no clear change" * bool(own.interval and not own.clear)
    return f"{said} ({own.points} points{interval}){doubt}."


def _moved(findings: Findings) -> Iterator[str]:
    """The largest change, then those of other groups, the clear ones first."""
    if findings.unchecked:
        yield "The shares are the means of the outputs, and may be far from the true ones."
        return
    if findings.given:  # and so alike in all groups
        findings = replace(findings, adaptations=findings.adaptations[:1])
    first, *others = findings.largest(10 * len(findings.classes))
    if percent(first.share) == percent(first.source):
        yield "No share differs from the source's."
        return
    if findings.verdicts[first.group] == "no evidence":
        yield "No change goes beyond chance, not even the largest:"
    yield _change(findings, first)
    named = [first.group]
    for own in sorted(others, key=lambda own: not own.clear):
        changed = findings.verdicts[own.group] != "no evidence" and percent(own.share) != percent(own.source)
        changed &= findings.adaptations[own.group].withheld != UNCHECKED
        if changed and len(named) < _NAMED and not (findings.several and own.group in named):
            named.append(own.group)
            yield _change(findings, own)


def _corrected(findings: Findings, changed: int) -> Iterator[str]:
    source, rows, alike = findings.source, len(findings.groups.codes), defaultdict(list)
    for g in findings.leading_groups:
        found = findings.adaptations[g]
        alike[extent(found, source.prior), cause(source, found)].append(g)
    if not findings.several or findings.given:
        yield correction(source, findings.adaptations[0])
    else:
        made = {"full": "A correction" if findings.learnt else "The full correction", "none": "No correction"}
        for (how_much, why), groups in list(alike.items())[: _NAMED + 1]:
            where = "any group" if how_much == "none" and len(alike) == 1 else _where(findings, groups)
            yield f"{made.get(how_much, 'Part of the correction')} was made in {where}: {why}."
        if rest := sum(map(len, list(alike.values())[_NAMED + 1 :])):
            yield f"The table of mixes has the reasons for the other {rest:,}."
    if source.calibration:
        yield "The labelled rows show the probabilities to be miscalibrated, so they are calibrated first."
    slope = float(np.median([found.slope for found in findings.adaptations]))
    if findings.kind == "probabilities" and not 0.8 < slope < 1.25:
        fault = "underconfident" if slope > 1 else "overconfident" if slope > 0 else "worse than useless"
        yield f"The known labels show the model to be {fault}, so its evidence is scaled by about {slope:.2g}."
    if changed:
        yield f"The predicted class changed in {changed:,} of {rows:,} rows ({percent(changed / rows)})."
    elif findings.withheld or findings.unchecked:
        yield "These are the model's own predictions."
    else:
        yield "No row's predicted class changed."


def _accuracy(findings: Findings) -> tuple[float, float]:
    """Before and after, by the known labels."""
    figures = np.ma.masked_invalid([own.accuracy[:, 0] for own in findings.learnt])
    before, after = np.ma.average(figures, 0, np.bincount(findings.groups.codes))
    return before, after


def _helped(findings: Findings, scores: Scores | None) -> Iterator[str]:
    if findings.learnt:
        before, after = _accuracy(findings)
        labels = f"By the {sum(own.rows for own in findings.learnt):,} known labels and the probabilities"
        yield f"{labels}, accuracy is about {before:.1%} before correcting and {after:.1%} after."
    if scores:
        yield from scores.sentences(findings.withheld)
    elif not (findings.learnt or findings.unchecked):
        yield "Without labels of these rows, nobody can tell whether correcting helps."


def _next(findings: Findings, scores: Scores | None, say: dict[str, str]) -> Iterator[str]:
    effect = scores.correcting if scores else None
    hurt = effect.harmful if effect else bool(findings.learnt) and np.diff(_accuracy(findings))[0] < -5e-4
    drifted = [g for g in findings.leading_groups if findings.verdicts[g] == "drift"]
    if findings.unchecked:
        rows = say["random"] + " from each group" * findings.several
        trust = f", or add {say['estimate']} to take the probabilities on trust" * (findings.kind == "probabilities")
        yield f"To correct them, label {rows} and pass those as {say['known']}{trust * findings.source.counted}."
        return
    if findings.withheld:
        yield "Keep these predictions." if hurt else f"To correct the predictions anyway, add {say['estimate']}."
    elif hurt and findings.learnt:
        yield "Keep the model's own predictions."
    elif hurt:
        yield f"Use the uncorrected probabilities, which {say['source']} gives."
    elif findings.learnt or findings.given or (effect and effect.outcome == "helped"):
        yield "Use the corrected probabilities."
    if findings.new_labels:
        yield f"Train a model that has the class {listed(findings.new_labels, _NAMED)}."
    elif drifted:
        where = f" in {_where(findings, drifted)}" * findings.several
        yield f"Find out what else has changed{where}, and train again on such rows."
    if scores and scores.cells and not (findings.learnt or findings.given):
        yield f"Pass some of the labels as {say['known']}, so that the correction learns from them."
    elif (scores and scores.skewed) or not (findings.learnt or findings.given):
        rows = say["random"] + " from each group" * findings.several
        yield f"Label {rows}, and pass them as {say['known']}: only labels tell a new class mix from drift."
    elif findings.learnt and not hurt:
        yield "For narrower intervals, label more random rows."


def _assumptions(findings: Findings, say: dict[str, str]) -> Iterator[str]:
    source = findings.source
    if findings.learnt:
        yield f"The rows with known labels are taken to be a random sample{' of their group' * findings.several}."
    elif not findings.unchecked:
        yield "Correcting assumes label shift: the class mix may change, but each class's rows look as they did."
    if source.held_out and not (findings.saw_features or findings.given or findings.learnt):
        yield "Only the probabilities were seen, so a drift of the features may have gone unnoticed."
    if not (source.held_out or findings.learnt):
        yield f"Labelled rows ({say['labelled']}) would check the model, and add intervals and a drift check."
    if times := [findings.groups.titles[j] for j in findings.groups.time_columns if findings.learnt]:
        yield f"Time runs along {listed(times)}: each period learns from its own labels and from earlier ones."
    if not source.counted:
        mean = "the mean output" + " of the first period" * bool(findings.groups.periods.any())
        basis = "is estimated from the labelled rows" if source.held_out else f"is taken to be {mean}"
        yield f"The source mix {basis}. Give it ({say['counts']}) if you know it."


@dataclass(frozen=True)
class Story:
    headline: str
    moved: list[str]
    corrected: list[str]
    helped: list[str]
    next: list[str]
    assumptions: list[str]

    @classmethod
    def of(cls, findings: Findings, scores: Scores | None, changed: int, shell: bool) -> Self:
        """``changed`` counts the rows with a new prediction. In the ``shell`` a remedy is a flag, else a keyword."""
        say = _FLAGS if shell else _KEYWORDS
        told = _moved(findings), _corrected(findings, changed), _helped(findings, scores), _next(findings, scores, say)
        on_trust = not (findings.source.held_out or findings.learnt or findings.unchecked)
        opening = "The model's probabilities are taken on trust: no label has checked them. " * on_trust
        return cls(opening + _headline(findings), *map(list, (*told, _assumptions(findings, say))))
