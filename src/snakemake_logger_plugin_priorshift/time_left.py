"""The time left, from what the jobs were expected to cost and what the finished ones took."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

_LIGHT = 1.0  # core-seconds of a job that has no forecast
_PRIOR = 10.0  # core-seconds of evidence that the forecast is worth


class Running(NamedTuple):
    rule: str
    cost: float
    threads: int
    since: float


class TimeLeft:
    """``counts`` has each rule's number of jobs. ``costs`` has each heavy job's rule, output and core-seconds."""

    def __init__(self, counts: Mapping[str, int], costs: Sequence[tuple[str, str, float]]) -> None:
        self.waiting = Counter(counts)
        self.cores = 1
        self.costs = defaultdict[str, dict[str, float]](dict)
        for rule, output, seconds in costs:
            self.costs[rule][output] = seconds
        self.missing = {output for _, output, _ in costs if not Path(output).exists()}
        self.running: dict[int, Running] = {}
        self.taken = defaultdict[str, float](float)
        self.expected = defaultdict[str, float](float)

    def start(self, job: int, rule: str, outputs: Sequence[str], threads: int, now: float) -> None:
        self.waiting[rule] -= 1
        cost = self.costs.get(rule, {}).pop(next(iter(outputs), ""), _LIGHT)
        self.running[job] = Running(rule, cost, threads, now)
        self.cores = max(self.cores, sum(running.threads for running in self.running.values()))

    def finish(self, job: int, now: float) -> None:
        if done := self.running.pop(job, None):
            self.taken[done.rule] += (now - done.since) * done.threads
            self.expected[done.rule] += done.cost

    def _pace(self, rule: str) -> float:
        return (self.taken[rule] + _PRIOR) / (self.expected[rule] + _PRIOR)

    def _waiting_cost(self, rule: str, count: int) -> float:
        """Jobs whose output is missing must run. Which others are out of date is not known, so they count alike."""
        costs = self.costs.get(rule, {})
        missing = [cost for output, cost in costs.items() if output in self.missing]
        return count * fmean(missing if len(missing) >= count else list(costs.values()) or [_LIGHT])

    def seconds(self, now: float) -> float:
        work = sum(self._waiting_cost(rule, count) * self._pace(rule) for rule, count in (+self.waiting).items())
        longest = 0.0
        for job in self.running.values():
            rest = max(job.cost * self._pace(job.rule) - (now - job.since) * job.threads, 0)
            work += rest
            longest = max(longest, rest / job.threads)
        return max(work / self.cores, longest)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{10 * math.ceil(seconds / 10) or 10} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
