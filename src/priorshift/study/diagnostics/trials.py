"""What the default correction's intervals, tests and weights do, with sound and with faulty models."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from priorshift.adaptation.adapt import Adaptation, estimate_mixes
from priorshift.adaptation.drift import Features
from priorshift.adaptation.estimators import DEFAULT_METHOD, ESTIMATORS
from priorshift.adaptation.evidence import Evidence, run_estimator
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.uncertainty import SIGNIFICANCE
from priorshift.classifier import PriorShiftClassifier
from priorshift.core.arrays import Array, Arrays, class_shares, rank_in_class
from priorshift.core.measures import hits, measures
from priorshift.model.recipe import RecipeModel
from priorshift.study.data.sizes import apportion
from priorshift.study.data.splits import draw, outside, random_rows, target_shares
from priorshift.study.tidy import Record
from priorshift.tables.encoding import encoded
from priorshift.weights.correction import long_tailed, reweight

BATCHES = (1, 10, 100, 1000)
LEAST = 4  # rows that a class has in the source, and can expect in it
FEW_ROWS = 4  # labelled rows a class, for transfer
_AUTO, _CCP = ESTIMATORS.entry(DEFAULT_METHOD), ESTIMATORS.entry("ccp")


class Population:
    """A fixed class mix, from which a source and its targets are independent random samples.

    It is the data set's own, or with ``skewed`` a Dirichlet(1) one, as far as the classes have rows to spare.
    """

    def __init__(self, data: Arrays, sizes: Mapping[str, int], skewed: bool, rng: np.random.Generator) -> None:
        parts = [pd.DataFrame(data["numbers"]), pd.DataFrame(data["text"], dtype="str")]
        self.frame, self.labels, self.rng = pd.concat(parts, axis=1, ignore_index=True), data["labels"], rng
        counts = np.bincount(self.labels)
        self.n_classes, room = len(counts), counts // 4 + 1
        n_p = min(sizes.get("n_p", max(600, 20 * self.n_classes)), int(room.sum()))
        self.n_q = min(sizes.get("n_q", 400), n_p)
        least = min(LEAST, int(room.min()), n_p // self.n_classes)
        self.mix = apportion(n_p, rng.dirichlet(np.ones(len(counts))) if skewed else counts, room, least) / n_p
        # The source's counts are as random as a target's. Holding them to the mix would hide false alarms.
        drawn = np.clip(rng.multinomial(n_p, self.mix), 2, counts - 2)
        self.source = draw(self.labels, np.ones(len(self.labels), bool), drawn, rng)

    def sample(self, shares: Array | None = None, n: int = 0, without: Array | None = None) -> Array:
        """Rows outside the source, by default ``n_q`` of the population's own mix."""
        free = outside(self.source if without is None else np.r_[self.source, without], len(self.labels))
        shares = self.mix if shares is None else shares
        room = np.bincount(self.labels[free], minlength=self.n_classes)
        # Fewer rows, not another mix, where a class would run out.
        most = int(0.8 * np.min(room[shares > 0] / shares[shares > 0]))
        return random_rows(self.labels, free, shares, max(1, min(n or self.n_q, most)), self.rng)


class Recipe:
    """The recipe on some of the population's rows."""

    def __init__(self, population: Population, rows: Array) -> None:
        self.frame, seed = population.frame, int(population.rng.integers(2**31))
        self.model = RecipeModel.train(self.frame.iloc[rows], population.labels[rows], seed)[0]

    def outputs(self, rows: Array) -> tuple[Array, Features]:
        return self.model.outputs(self.model.table(self.frame.iloc[rows, self.model.columns.used]))

    def adapt(self, rows: Array) -> Adaptation:
        return estimate_mixes(*self.outputs(rows), self.model.source, _AUTO)[0]


def _fired(adaptation: Adaptation) -> Record:
    pvalues = {"shift_test": adaptation.shift_pvalue, "drift_test": adaptation.label_shift_pvalue}
    fired = {name: bool(pvalue is not None and pvalue < SIGNIFICANCE) for name, pvalue in pvalues.items()}
    return fired | {"warning": adaptation.warned}


def _known_classes(population: Population, trained: Recipe, mixes: list[Array]) -> Iterator[Record]:
    for mix in mixes:
        for kind, shares in (("shifted", mix), ("unshifted", population.mix)):
            adaptation, present = trained.adapt(rows := population.sample(shares)), shares > 0
            drawn = class_shares(population.labels[rows], len(shares))[present]
            low, high = np.asarray(adaptation.intervals)[present].T
            covered = (low <= drawn) & (drawn <= high)
            counts = {"present": int(present.sum()), "covered": int(covered.sum()), "width": float((high - low).sum())}
            yield {"kind": kind} | _fired(adaptation) | counts


def _new_class(population: Population, mixes: list[Array], withheld: int, share: float) -> Iterator[Record]:
    novel = np.arange(population.n_classes) == withheld % population.n_classes
    trained = Recipe(population, population.source[~novel[population.labels[population.source]]])
    for known in (np.where(novel, 0, mix) for mix in mixes):
        if known.any():
            rows = population.sample((1 - share) * known / known.sum() + share * novel)
            yield {"kind": "novel", "withheld": int(novel.argmax())} | _fired(trained.adapt(rows))


def _batches(population: Population, trained: Recipe) -> Iterator[Record]:
    """With no shift, each batch is corrected by its own rows alone."""
    source = trained.model.source
    for size in BATCHES:
        rows = population.sample(n=min(200 * size, 3000))
        if not (count := len(rows) // size):
            continue
        (proba, features), labels = trained.outputs(rows[: count * size]), population.labels[rows[: count * size]]
        corrected = np.empty_like(proba)
        for batch in np.arange(count * size).reshape(count, size):
            result = run_estimator(_AUTO, Evidence.of(source, Shift(source, proba[batch], features(batch))))
            assert result
            corrected[batch] = reweight(proba[batch], result.estimate.weights)
        for method, values in {"baseline": proba, "auto": corrected}.items():
            yield {"kind": "batch", "size": size, "method": method} | measures(values, labels)


def _transfer(population: Population, trained: Recipe, draws: int) -> Iterator[Record]:
    """Balanced accuracy when only a few labelled rows say what the source's mix was."""
    uniform = np.full(population.n_classes, 1 / population.n_classes)
    rows = population.sample(uniform, 3000)
    proba, labels = trained.outputs(rows)[0], population.labels[rows]
    if np.bincount(labels, minlength=population.n_classes).min() <= FEW_ROWS:
        return
    by_class = [np.flatnonzero(labels == k) for k in np.unique(labels)]
    for _ in range(draws):
        few = np.concatenate([population.rng.permutation(own)[:FEW_ROWS] for own in by_class])
        evidence, test = Evidence(None, None, proba[few], labels[few]), np.delete(np.arange(len(rows)), few)
        results = {entry.name: run_estimator(entry, evidence) for entry in (_CCP, _AUTO)}
        weights = {name: result.estimate.weights for name, result in results.items() if result}
        for method, w in {"baseline": 1, **weights, "true": long_tailed(trained.model.source.prior).weights}.items():
            balanced = hits((proba[test] * w).argmax(axis=1), labels[test])["balanced_accuracy"]
            yield {"kind": "transfer", "method": method, "accuracy": balanced}


def diagnose(
    population: Population, protocol: Mapping[str, Any], withheld: int | None, novel_share: float, skewed: bool
) -> Iterator[Record]:
    trained = Recipe(population, population.source)
    mixes = [target_shares(population.n_classes, protocol, population.rng) for _ in range(protocol["targets"])]
    yield from _known_classes(population, trained, mixes)
    yield from _batches(population, trained)
    if skewed:
        yield from _transfer(population, trained, protocol["targets"])
    if withheld is not None and population.n_classes > 2:
        yield from _new_class(population, mixes, withheld, novel_share)


def _models(X: Array, labels: Array) -> dict[str, Any]:
    kept = rank_in_class(labels) < max(np.bincount(labels).min(), 20)
    boosting = HistGradientBoostingClassifier(max_iter=40, min_samples_leaf=5, max_features=0.3, random_state=0)
    return {
        "undersampled": boosting.fit(X[kept], labels[kept]),
        "weighted": LogisticRegression(class_weight="balanced", solver="newton-cg").fit(X, labels),
        "overconfident": GaussianNB(var_smoothing=1e-2).fit(X, labels),
    }


def against_platt(population: Population, data: Arrays) -> Iterator[dict[str, Any]]:
    """The labelled rows and the target have one mix, which is what Platt scaling assumes and we must find out."""
    source, labels, labelled = population.source, population.labels, population.sample(n=len(population.source))
    target = population.sample(n=2000, without=labelled)
    if np.bincount(labels[labelled], minlength=population.n_classes).min() == 0:
        return
    X, X_labelled, X_target = encoded(data, source, labelled, target)
    everything = [(np.arange(len(labelled)),) * 2]
    for fault, model in _models(X, labels[source]).items():
        ours = PriorShiftClassifier(FrozenEstimator(model)).fit(X_labelled, labels[labelled]).adapt(X_target)
        platt = CalibratedClassifierCV(FrozenEstimator(model), cv=everything).fit(X_labelled, labels[labelled])
        for method, classifier in {"baseline": model, "platt": platt, "auto": ours}.items():
            proba = classifier.predict_proba(X_target)
            scores = measures(proba, labels[target])
            if classifier is ours:
                scores["share_gap"] = np.abs(proba.mean(axis=0) - ours.summary()["share"].to_numpy()).max()
            yield {"kind": fault, "method": method} | scores
