"""Excess risks along each sample size, and along the truncation level."""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np

from priorshift import weights
from priorshift.core.arrays import Array, class_shares, stream, truncate
from priorshift.klr.estimators import KernelLogisticRegression, KernelLogisticRegressionCV
from priorshift.study.samples import Record
from priorshift.study.theory.families import FAMILIES, Family

Posterior = Callable[[Array], Array]

UNIFORM, SHIFTED, ABSENT = np.full(3, 1 / 3), np.array([0.15, 0.25, 0.6]), np.array([0.4, 0.6, 0.0])
OTHER_SAMPLES = 4  # n_q and n_s as multiples of n_p while n_p is swept, so that their terms stay the smaller ones
# C stops short of the default grid, whose last cells take most of the time on labels this noisy.
CS, GAMMAS = np.logspace(-1, 2.5, 8).tolist(), (2.0 ** np.arange(-3, 14)).tolist()
PLUG_IN, FLOOR_N_P = "smooth_1", 480
TRUNCATED, TRUNCATED_N_P, TRUNCATIONS = "small_values_1", 240, np.logspace(-10, -1, 10)


def _fitted(family: Family, n_p: int, rng: np.random.Generator) -> tuple[Posterior, Array]:
    X, y = family.sample(n_p, family.prior, rng)
    model = KernelLogisticRegressionCV(Cs=CS, gammas=GAMMAS).fit(X, y)
    return model.predict_proba, class_shares(y, 3)


def _risks(
    family: Family, model: Posterior, prior: Array, shares: Array, n: int, rng: np.random.Generator
) -> dict[str, float]:
    """Of CCP in each scenario, with ``n`` unlabelled rows in these ``shares``, and ``n`` auxiliary rows."""
    unlabelled, _ = family.sample(n, shares, rng)
    estimates = {
        "long_tailed": (weights.long_tailed(prior), UNIFORM),
        "domain_adaptation": (weights.class_probability_matching(model(unlabelled), prior), shares),
    }
    if shares.all():  # a class that is absent says nothing about transfer
        X, y = family.sample(n, UNIFORM, rng)
        estimates["transfer"] = weights.stationary(model(X), y), UNIFORM
    on_grid = model(family.grid)
    return {
        scenario: family.divergences(truncate(weights.reweight(on_grid, found.weights)), target).mean()
        for scenario, (found, target) in estimates.items()
    }


def _along_n_p(name: str, settings: Mapping[str, Any]) -> Iterator[Record]:
    family = FAMILIES[name]
    for repeat, n_p in product(range(settings["fitted_repeats"]), settings["n_p"]):
        rng = stream(settings["seed"], "theory", name, repeat, n_p)
        key = {"family": name, "case": "fitted", "sweep": "n_p", "repeat": repeat, "size": n_p}
        for scenario, risk in _risks(family, *_fitted(family, n_p, rng), SHIFTED, OTHER_SAMPLES * n_p, rng).items():
            yield key | {"scenario": scenario, "risk": risk}


def _along_n_q_and_n_s(case: str, settings: Mapping[str, Any]) -> Iterator[Record]:
    """With the true posterior ("true", and "absent" for a target without one class), or a fitted one ("floor")."""
    family = FAMILIES[PLUG_IN]
    shares = ABSENT if case == "absent" else SHIFTED
    for repeat in range(settings["fitted_repeats" if case == "floor" else "plug_in_repeats"]):
        rng = stream(settings["seed"], "theory", case, repeat)
        model, prior = _fitted(family, FLOOR_N_P, rng) if case == "floor" else (family.posterior, family.prior)
        for n in settings["n_q_and_n_s"]:
            key = {"family": PLUG_IN, "case": case, "repeat": repeat, "size": n}
            for scenario, risk in _risks(family, model, prior, shares, n, rng).items():
                if sweep := {"domain_adaptation": "n_q", "transfer": "n_s"}.get(scenario):
                    yield key | {"scenario": scenario, "sweep": sweep, "risk": risk}


def _along_t(settings: Mapping[str, Any]) -> Iterator[Record]:
    """For a tuned and an overfitted model: the risk, and its part from the rows where some class is rare."""
    family = FAMILIES[TRUNCATED]
    rare = family.grid_posterior.min(axis=1) < 0.01
    for repeat in range(settings["fitted_repeats"]):
        X, y = family.sample(TRUNCATED_N_P, family.prior, stream(settings["seed"], "theory", "t", repeat))
        models = {
            "tuned": KernelLogisticRegressionCV(truncation=0),
            "overfitted": KernelLogisticRegression(C=1e4, gamma=1e3, truncation=0),
        }
        for case, model in models.items():
            on_grid = model.fit(X, y).predict_proba(family.grid)
            for t in TRUNCATIONS:
                parts = family.divergences(truncate(on_grid, t), family.prior)
                key = {"family": TRUNCATED, "case": case, "sweep": "t", "repeat": repeat, "size": t}
                yield key | {"risk": parts.mean(), "risk_where_rare": (parts * rare).mean()}


def run(experiment: str, settings: Mapping[str, Any]) -> list[Record]:
    if experiment in FAMILIES:
        return list(_along_n_p(experiment, settings))
    return list(_along_t(settings) if experiment == "truncation" else _along_n_q_and_n_s(experiment, settings))
