"""What moved, in words: the largest changes of a share, and through time how long each has lasted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from priorshift._utils.errors import isolated, quoted
from priorshift.adaptation.adapt import UNCHECKED
from priorshift.core.arrays import Array
from priorshift.report.findings import NAMED, Findings, Share, percent

_TRIED = 30  # changes around which a lasting one is searched for, for time alone


class _Statement(NamedTuple):
    """A sentence on one class in some groups. Its ``size`` is the change times the square root of their number."""

    text: str
    groups: list[int]
    column: int
    size: float


def spell(moves: Array, rows: Array, peak: int) -> slice:
    """The periods around the ``peak`` over which one level fits the ``moves`` best, with none outside them.

    The spell goes on to the last period, unless the periods after it are clearly lower.
    """
    moves = moves * np.sign(moves[peak])
    total, size = np.r_[0, np.cumsum(rows * moves)], np.r_[0, np.cumsum(rows)]
    fits = []
    for start in range(peak + 1):
        fit = (total[peak + 1 :] - total[start]) / np.sqrt(size[peak + 1 :] - size[start])
        fits.append((fit.max(), start, peak + 1 + int(fit.argmax())))
    _, start, stop = max(fits)
    within, later = moves[start:stop], moves[stop:]
    goes_on = len(later) and later.mean() > within.mean() - 2 * within.std() / np.sqrt(len(later))
    return slice(start, len(moves) if goes_on else stop)


def _is_clear(findings: Findings, own: Share) -> bool:
    return own.clear if own.interval else findings.verdicts[own.group] == "shifted"


def _lasting(findings: Findings, peak: Share) -> _Statement | None:
    """A change that is clear in several periods, and larger than its own ups and downs."""
    groups, times = findings.groups, findings.groups.calendar_columns
    if peak.group not in (history := groups.history(peak.group).tolist()):
        return None
    shares = [findings.share(g, peak.column) for g in history]
    rows, moves = np.bincount(groups.codes)[history], np.array([own.share - own.source for own in shares])
    found = spell(moves, rows, history.index(peak.group))
    if sum(_is_clear(findings, own) for own in shares[found]) < 2 or abs(moves[found].mean()) < moves[found].std():
        return None
    share, true = np.average([(own.share, own.true) for own in shares[found]], axis=0, weights=rows[found])
    mean, periods = peak._replace(share=share), history[found]
    first, last = (isolated(findings.label(periods[end], times)) for end in (0, -1))
    places = [j for j in range(len(groups.titles)) if j not in times]
    who = f"In {findings.called(peak.group, places)}, class" if places else "Class"
    way = "more common" if share > peak.source else "rarer"
    when = f"has been {way} since {first}" if found.stop == len(history) else f"was {way} from {first} to {last}"
    level = f"{percent(share)} of the rows in those {len(periods):,} periods, against {percent(peak.source)}"
    truly = "" if np.isnan(true) else f" By the true labels it is {percent(true)}."
    text = f"{who} {quoted(peak.name)} {when}: {level} in training ({mean.points} points).{truly}"
    return _Statement(text, periods, peak.column, abs(share - peak.source) * len(periods) ** 0.5)


def _lasting_changes(findings: Findings, largest: list[Share]) -> Iterator[_Statement]:
    """Around the largest clear changes. Those of one class do not overlap."""
    covered, tried = defaultdict[int, set[int]](set), 0
    for peak in (own for own in largest if findings.groups.calendar_columns and _is_clear(findings, own)):
        if tried < _TRIED and peak.group not in covered[peak.column]:
            tried, found = tried + 1, _lasting(findings, peak)
            if found and covered[peak.column].isdisjoint(found.groups):
                covered[peak.column].update(found.groups)
                yield found


def _change(findings: Findings, own: Share) -> str:
    who = (f"In {findings.called(own.group)}, class" if findings.several else "Class") + f" {quoted(own.name)}"
    truly = "" if np.isnan(own.true) else f" By the true labels it is {percent(own.true)}"
    truly += (", outside that interval." if own.missed else ".") * bool(truly)
    if not findings.has_source_mix:
        return f"{who} has {percent(own.share)} of the rows (95% interval {own.interval}).{truly}"
    way = "rose" if own.share > own.source else "fell"
    interval = f"95% interval {own.interval}; " * bool(own.interval)
    figures = f"from {percent(own.source)} in training to {percent(own.share)} ({interval}{own.points} points)"
    doubt = ", which could be chance" * bool(own.interval and not own.clear and not truly)
    return f"{who} {way} {figures}{doubt}.{truly}"


def _statements(findings: Findings, largest: list[Share]) -> list[_Statement]:
    """The lasting changes, and one for each other group that changed. The largest clear ones come first."""
    found, told = list(_lasting_changes(findings, largest)), set[int]()
    lasting = {(g, own.column) for own in found for g in own.groups}
    for own in largest:
        changed = findings.verdicts[own.group] != "no evidence" and percent(own.share) != percent(own.source)
        changed &= findings.adaptations[own.group].withheld != UNCHECKED
        if changed and not (findings.several and own.group in told):
            told.add(own.group)
            size = abs(own.share - own.source) * _is_clear(findings, own)
            if (own.group, own.column) not in lasting:
                found.append(_Statement(_change(findings, own), [own.group], own.column, size))
    return sorted(found, key=lambda own: -round(own.size, 9))


def _largest(findings: Findings) -> list[str]:
    first, *_ = largest = findings.largest(max(10 * len(findings.classes), 2 * len(findings.adaptations)))
    if percent(first.share) == percent(first.source):
        return ["No share differs from the source's."]
    if findings.verdicts[first.group] == "no evidence":
        return ["No change goes beyond chance, not even the largest:", _change(findings, first)]
    return [own.text for own in _statements(findings, largest)][:NAMED]


def _misses(findings: Findings) -> Iterator[str]:
    """How the intervals fared against the truth. Of two classes one says it all."""
    scored = findings.scores.cells if findings.scores else {}
    shares = [findings.share(g, k) for g in scored for k in findings.leading_classes]
    checked = [own for own in shares if own.interval and not np.isnan(own.true)]
    if missed := [own for own in checked if own.missed]:
        worst = max(missed, key=lambda own: abs(own.true - own.share))
        where = f" in {findings.called(worst.group)}" * findings.several
        count = f"The true share lies outside the 95% interval in {len(missed):,} of {len(checked):,} cases."
        figures = f"{percent(worst.true)}, and was estimated at {percent(worst.share)} ({worst.interval})"
        yield f"{count} At worst, class {quoted(worst.name)}{where} has {figures}."
    elif checked:
        yield "The true labels contradict no share's 95% interval."


def changes(findings: Findings) -> Iterator[str]:
    if findings.unchecked:
        yield "The class mix is unknown. The shares are the means of the model's outputs, and may be far off."
    elif findings.given:  # and so alike in all groups
        yield from _largest(replace(findings, adaptations=findings.adaptations[:1], scores=None))
    else:
        yield from _largest(findings)
        yield from _misses(findings)
