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
    total = np.r_[0, np.cumsum(rows * moves)]
    size = np.r_[0, np.cumsum(rows)]
    fits = []
    for start in range(peak + 1):
        fit = (total[peak + 1 :] - total[start]) / np.sqrt(size[peak + 1 :] - size[start])
        fits.append((fit.max(), start, peak + 1 + int(fit.argmax())))
    _, start, stop = max(fits)
    within = moves[start:stop]
    later = moves[stop:]
    goes_on = len(later) and later.mean() > within.mean() - 2 * within.std() / np.sqrt(len(later))
    return slice(start, len(moves) if goes_on else stop)


def _is_clear(findings: Findings, share: Share) -> bool:
    return share.clear if share.interval else findings.verdicts[share.group] == "shifted"


def _lasting(findings: Findings, peak: Share) -> _Statement | None:
    """A change that is clear in several periods, and larger than its own ups and downs."""
    groups = findings.groups
    times = groups.calendar_columns
    if peak.group not in (history := groups.history(peak.group).tolist()):
        return None
    shares = [findings.share(g, peak.column) for g in history]
    rows = np.bincount(groups.codes)[history]
    moves = np.array([share.share - share.source for share in shares])
    found = spell(moves, rows, history.index(peak.group))
    if sum(_is_clear(findings, share) for share in shares[found]) < 2 or abs(moves[found].mean()) < moves[found].std():
        return None
    share, true = np.average([(period.share, period.true) for period in shares[found]], axis=0, weights=rows[found])
    mean = peak._replace(share=share)
    periods = history[found]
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
    covered = defaultdict[int, set[int]](set)
    tried = 0
    for peak in (change for change in largest if findings.groups.calendar_columns and _is_clear(findings, change)):
        if tried < _TRIED and peak.group not in covered[peak.column]:
            tried += 1
            found = _lasting(findings, peak)
            if found and covered[peak.column].isdisjoint(found.groups):
                covered[peak.column].update(found.groups)
                yield found


def _change(findings: Findings, share: Share) -> str:
    who = (f"In {findings.called(share.group)}, class" if findings.several else "Class") + f" {quoted(share.name)}"
    truly = "" if np.isnan(share.true) else f" By the true labels it is {percent(share.true)}"
    if truly:
        truly += ", outside that interval." if share.missed else "."
    if not findings.has_source_mix:
        return f"{who} has {percent(share.share)} of the rows (95% interval {share.interval}).{truly}"
    way = "rose" if share.share > share.source else "fell"
    interval = f"95% interval {share.interval}; " if share.interval else ""
    figures = f"from {percent(share.source)} in training to {percent(share.share)} ({interval}{share.points} points)"
    doubt = ", which could be chance" if share.interval and not share.clear and not truly else ""
    return f"{who} {way} {figures}{doubt}.{truly}"


def _statements(findings: Findings, largest: list[Share]) -> list[_Statement]:
    """The lasting changes, and one for each other group that changed. The largest clear ones come first."""
    found = list(_lasting_changes(findings, largest))
    told = set[int]()
    lasting = {(g, statement.column) for statement in found for g in statement.groups}
    for share in largest:
        changed = findings.verdicts[share.group] != "no evidence" and percent(share.share) != percent(share.source)
        changed &= findings.adaptations[share.group].withheld != UNCHECKED
        if changed and not (findings.several and share.group in told):
            told.add(share.group)
            size = abs(share.share - share.source) * _is_clear(findings, share)
            if (share.group, share.column) not in lasting:
                found.append(_Statement(_change(findings, share), [share.group], share.column, size))
    return sorted(found, key=lambda statement: -round(statement.size, 9))


def _largest(findings: Findings) -> list[str]:
    first, *_ = largest = findings.largest(max(10 * len(findings.classes), 2 * len(findings.adaptations)))
    if percent(first.share) == percent(first.source):
        return ["No share differs from the source's."]
    if findings.verdicts[first.group] == "no evidence":
        return ["No change goes beyond chance, not even the largest:", _change(findings, first)]
    return [statement.text for statement in _statements(findings, largest)][:NAMED]


def _misses(findings: Findings) -> Iterator[str]:
    """How the intervals fared against the truth. Of two classes one says it all."""
    scored = findings.scores.cells if findings.scores else {}
    shares = [findings.share(g, k) for g in scored for k in findings.leading_classes]
    checked = [share for share in shares if share.interval and not np.isnan(share.true)]
    if missed := [share for share in checked if share.missed]:
        worst = max(missed, key=lambda share: abs(share.true - share.share))
        where = f" in {findings.called(worst.group)}" if findings.several else ""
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
