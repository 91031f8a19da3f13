"""The theory and the benchmark, at toy sizes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import blobs
from sklearn.metrics import balanced_accuracy_score, log_loss
from studies import Planned
from workflow_runner import QUICK

from priorshift import KernelLogisticRegression
from priorshift.core.measures import measures
from priorshift.study.benchmark import cases
from priorshift.study.benchmark.peer import Peer, race
from priorshift.study.engine.aggregating import aggregate
from priorshift.study.theory import experiments


def test_measures():
    proba, labels = np.array([[0.9, 0.1], [0.9, 0.1], [0.4, 0.6], [0.4, 0.6]]), np.array([0, 1, 1, 1])
    assert measures(proba, labels) == pytest.approx(
        {
            "accuracy": 0.75,
            "balanced_accuracy": balanced_accuracy_score(labels, [0, 0, 1, 1]),
            "cross_entropy": log_loss(labels, proba),
            "calibration_error": 0.4,
        }
    )


def test_the_theorys_rates(tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "CS", [1])
    monkeypatch.setattr(experiments, "GAMMAS", [10])
    monkeypatch.setattr(experiments, "TRUNCATED_N_P", 30)
    study = Planned(
        {"theory": {"n_p": [60, 120], "fitted_repeats": 2, "n_q_and_n_s": [960, 7680], "plug_in_repeats": 60}}, "theory"
    )
    jobs = [{"runs": experiments.run(case, study.study.settings)} for case in study.study.settings["cases"]]
    rates = study.given(tmp_path, aggregate(jobs, []).runs).page("rates").tables[0].numbers
    assert rates["sweep"].value_counts().to_dict() == {"n_p": 15, "n_q": 1, "n_s": 1}
    assert rates.loc[rates["sweep"] != "n_p", "slope"].between(-1.25, -0.75).all()
    assert list(rates) == [
        "scenario",
        "sweep",
        "family",
        "d",
        "alpha",
        "beta",
        "repeats",
        "slope",
        "slope_low",
        "slope_high",
        "theory_slope",
    ]
    x, y = study.figure("rates").axes[0].lines[-1].get_data()
    assert np.log(y[1] / y[0]) / np.log(x[1] / x[0]) == pytest.approx(rates["theory_slope"][0], abs=1e-3)


@pytest.mark.parametrize("solver", ["lbfgs", "newton-cg"])
def test_the_peer_minimises_our_objective(solver):
    X, y = blobs()
    ours = KernelLogisticRegression(10, gamma=0.2, fit_intercept=False, tol=1e-9).fit(X, y)
    trace = race(Peer(10, 0.2, solver), X, y, 1.001 * ours.objective_, np.inf)
    assert trace[-1][1] == pytest.approx(ours.objective_, rel=1e-3)
    assert min(value for _, value in trace[:-1]) > 1.001 * ours.objective_
    assert_allclose(Peer(10, 0.2, solver).fit(X, y).predict_proba(X + 0.1), ours.predict_proba(X + 0.1), atol=0.02)


def test_benchmark_cases_reach_the_report(tmp_path):
    X, y = blobs(600, 4)
    data = {"numbers": X, "text": np.empty((600, 0), str), "labels": y, "classes": np.arange(4)}
    toy = Planned(QUICK | {"study": "toy", "sweeps": [], "data": {"toy": {"openml": 1}}}).study
    results = {
        "exact_toy": cases.exact(data, 200, 0.2, 10, times=1) | {"seconds": 2.0, "peer_seconds": 13.0},
        "search": cases.search(data, 60, Peer(), threads=1, times=1),
        "dionis_shape": cases.dionis_shape(data, toy, features=3),
        "cpm": cases.cpm(data, n=100),
        "landmarks": cases.landmarks(data, 0.3, n=1000, m=20),
        "recipe": cases.recipe(data, 80) | {"seconds": 12.0, "peer_seconds": 0.4},
        "recipe_growth": cases.recipe_growth(data, 700),
    }
    jobs = [{"runs": [{"case": name, "machine": "Any."} | own]} for name, own in results.items()]
    study = Planned({}, "benchmark").given(tmp_path, aggregate(jobs, []).runs)
    lines = study.page("benchmark").markdown().splitlines()
    assert "| 6.5× " in lines[2]
    assert 0 < results["landmarks"]["floor_seconds"] < np.inf
    assert "| 30.0× slower" in lines[7]
    assert "cells against 48; log loss" in lines[3]
    assert "| converged" in lines[4]
    assert len(study.figure("benchmark").axes[0].lines) == 3
