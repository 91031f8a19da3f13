"""All groups' labels teach the slope and the grid's chances. Then each group's own labels move its bias."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, ndtr

from priorshift.adaptation.adapt import Adaptation, Learnt
from priorshift.adaptation.belief import MOST_GROUPS, VARIANCE, Bias, class_sums
from priorshift.adaptation.constants import SLOPE_SPREAD
from priorshift.adaptation.drift import MAX_TESTED
from priorshift.adaptation.estimators.auto import Cautious
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import Source
from priorshift.core.arrays import Array, softmax, some_rows
from priorshift.labels.accuracy import Predictions, accuracies
from priorshift.labels.draws import drawn_mixes, with_interval
from priorshift.labels.known import Known

_SHARED = VARIANCE[:, None]  # all groups may also drift together, as when a model grows old


class Unlabelled(NamedTuple):
    """What a group's rows say without any label: its bias, its tests and its full correction."""

    bias: Bias
    found: Adaptation

    @classmethod
    def of(cls, shift: Shift) -> Self:
        test, explained = shift.mismatch, shift.move and shift.move.explained()
        warned = bool(Cautious(shift.full).warning(shift))
        found = Adaptation(shift.full.target_prior, None, None, test and test.pvalue, None, explained, warned=warned)
        return cls(Bias.of(shift), found)


def _pull(prior: Bias, likelihood: Array, labels: Array) -> tuple[Array, Array]:
    """A group's evidence at each point, and its gradient and precision in the shared bias."""
    (mean, variance), evidence = prior.given(likelihood, labels)
    return evidence, np.array([mean - prior.mean, 1 - variance / prior.variance]) / prior.variance


def _shared(pull: Array) -> Bias:
    variance = 1 / (pull[1] + 1 / _SHARED)
    return Bias(pull[0] * variance, variance)


def _taught(source: Source, groups: Sequence[tuple[Bias, Array, Array]]) -> tuple[float, Array, list[Array]]:
    """The slope, the grid's chances, and each group's pull. The slope is 1 or else normal, and the likelier wins.

    The drift's standard deviation has a flat prior, which keeps intervals honest with few groups (Gelman 2006).
    """
    earlier = np.log(VARIANCE) / 2 + (source.validation.evidence if source.validation else 0)

    @lru_cache(4)
    def evidence(slope: float) -> tuple[Array, list[Array]]:
        own, pulls = zip(*(_pull(bias, likelihood**slope, labels) for bias, likelihood, labels in groups), strict=True)
        mean, variance = _shared(np.sum(pulls, axis=0))
        together = mean**2 / variance + (1 - 1 / len(source.prior)) * np.log(variance / _SHARED)
        return earlier + sum(own) + together.sum(axis=1) / 2, list(pulls)

    def cost(slope: float) -> float:
        return ((slope - 1) / SLOPE_SPREAD) ** 2 / 2 - logsumexp(evidence(slope)[0])

    best = minimize_scalar(cost, bounds=1 + 3 * SLOPE_SPREAD * np.array([-1, 1]), options={"xatol": 0.05})
    gain = max(cost(1) - best.fun, 0)
    precision = 2 * gain / ((best.x - 1) ** 2 + 1e-12)  # of the parabola through both slopes
    slope = float(best.x) if gain > np.log(max(precision * SLOPE_SPREAD**2, 1)) / 2 else 1.0
    found, pulls = evidence(slope)
    return slope, softmax(found), pulls


def _shift_pvalue(source: Source, shares: Array, drawn: Array, rows: int) -> float:
    """For the class that is furthest from the source, on the scale on which a count's noise is constant."""
    angle, angles, usual = (2 * np.arcsin(np.sqrt(own.clip(0, 1))) for own in (shares, drawn, source.prior))
    z = np.abs(angle - usual) / np.sqrt(angles.var(axis=0) + 1 / rows + 1 / source.rows)
    return float(min(1, 2 * ndtr(-z.max()) * (len(z) if len(z) > 2 else 1)))


@dataclass(frozen=True)
class _Lesson:
    """``new_rates`` are the shares, among all labels, of those that the model lacks."""

    source: Source
    slope: float
    chances: Array
    new_rates: Array
    rng: np.random.Generator

    def adapted(
        self, prior: Unlabelled, shared: Bias, proba: Array, known: Known
    ) -> tuple[Callable[[Array], Adaptation], Predictions]:
        """Of one group, given what the others say of the ``shared`` bias. Its accuracy is settled with theirs."""
        source, (n, n_classes) = self.source, proba.shape
        rows, others = known.of_classes(n_classes), np.flatnonzero(known.labels < 0)
        labels, likelihood = known.labels[rows], source.likelihood(proba) ** self.slope
        bias = Bias(*np.add(prior.bias, shared)).given(likelihood[rows], labels)[0]
        mixes, noise = drawn_mixes(bias, self.chances, self.rng)

        # New labels are counted. Each group's count starts from one row in the proportions of all groups.
        counts = np.bincount(known.labels[known.labels >= 0], minlength=n_classes + len(known.new))
        pseudo_counts = np.r_[len(rows) + 1 - self.new_rates.sum(), counts[n_classes:] + self.new_rates]
        kinds = self.rng.multinomial(len(others), self.rng.dirichlet(pseudo_counts, len(noise)))
        kinds = np.vstack([len(others) * pseudo_counts / pseudo_counts.sum(), kinds])

        some = others[some_rows(len(others), MAX_TESTED)]
        sums, unknown = (each / max(len(some), 1) for each in class_sums(likelihood[some], mixes))
        old = kinds[:, :1] * (sums - sums[0] + class_sums(likelihood[others], mixes[:1])[0] / max(len(others), 1))
        old[1:] += noise * np.sqrt(kinds[1:, :1] * unknown[1:])
        drawn = (counts + np.hstack([old.clip(0, len(others)), kinds[:, 1:]])) / n
        figures = with_interval(drawn[0], drawn[1:], n)

        shares = figures[:n_classes, 0]
        found = replace(
            prior.found,
            target_prior=mixes[0],
            estimated=shares,
            intervals=figures[:n_classes, 1:],
            shift_pvalue=_shift_pvalue(source, shares, drawn[1:, :n_classes], n) if source.counted else None,
            step=source.step(mixes[0], prior.found.target_prior),
            rows=n,
            warned=prior.found.warned or bool(counts[n_classes:].any()),
        )
        learnt = partial(Learnt, n - len(others), self.slope, np.array(known.new, str), figures[n_classes:])
        predictions = Predictions.of(proba, likelihood, mixes, rows, labels, some, kinds[:, 0])
        return lambda accuracy: replace(found, learnt=learnt(accuracy)), predictions


def learn(
    source: Source, proba: Array, groups: Sequence[Array], priors: Sequence[Unlabelled], known: Known, seed: int = 0
) -> list[Adaptation]:
    """For each group of rows."""
    labelled = [rows[known[rows].of_classes(proba.shape[1])] for rows in groups]
    teaching, taught = np.flatnonzero([len(rows) for rows in labelled]), {}
    for g in teaching[some_rows(len(teaching), MOST_GROUPS)]:
        rows = labelled[g][some_rows(len(labelled[g]), MAX_TESTED)]
        taught[g] = priors[g].bias, source.likelihood(proba[rows]), known.labels[rows]
    slope, chances, pulls = _taught(source, list(taught.values()))
    counts, rng = np.bincount(known.labels[known.labels >= 0], minlength=proba.shape[1]), np.random.default_rng(seed)
    lesson = _Lesson(source, slope, chances, counts[proba.shape[1] :] / counts.sum(), rng)
    total, own = np.sum(pulls, axis=0), dict(zip(taught, pulls, strict=True))
    found = [
        lesson.adapted(priors[g], _shared(total - own.get(g, 0)), proba[rows], known[rows])
        for g, rows in enumerate(groups)
    ]
    scored = zip(found, accuracies([predictions for _, predictions in found], rng), strict=True)
    return [with_accuracy(accuracy) for (with_accuracy, _), accuracy in scored]
