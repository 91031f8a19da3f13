"""The theory and the benchmark, at toy sizes."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import blobs
from sklearn.metrics import balanced_accuracy_score, log_loss
from workflow_runner import QUICK, ROOT, Workflow

from priorshift import KernelLogisticRegression
from priorshift.core.measures import measures
from priorshift.study.benchmark import cases, report
from priorshift.study.benchmark.peer import Peer, race
from priorshift.study.planning.plan import Plan
from priorshift.study.summaries.pages import as_markdown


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


def test_theory_target(tmp_path):
    theory = {"n_p": [60, 120], "fitted_repeats": 2, "n_q_and_n_s": [960, 7680], "plug_in_repeats": 60}
    Workflow(tmp_path, {"theory": theory}).run("theory")
    rates = pd.read_csv(tmp_path / "results/theory/rates.csv")
    assert rates["sweep"].value_counts().to_dict() == {"n_p": 15, "n_q": 1, "n_s": 1}
    assert rates.loc[rates["sweep"] != "n_p", "slope"].between(-1.25, -0.75).all()


@pytest.mark.parametrize("solver", ["lbfgs", "newton-cg"])
def test_the_peer_minimises_our_objective(solver):
    X, y = blobs()
    ours = KernelLogisticRegression(10, gamma=0.2, fit_intercept=False, tol=1e-9).fit(X, y)
    trace = race(Peer(10, 0.2, solver), X, y, 1.001 * ours.objective_, np.inf)
    assert trace[-1][1] == pytest.approx(ours.objective_, rel=1e-3)
    assert min(value for _, value in trace[:-1]) > 1.001 * ours.objective_
    assert_allclose(Peer(10, 0.2, solver).fit(X, y).predict_proba(X + 0.1), ours.predict_proba(X + 0.1), atol=0.02)


def test_benchmark_cases_reach_the_report():
    X, y = blobs(600, 4)
    data = {"numbers": X, "text": np.empty((600, 0), str), "labels": y, "classes": np.arange(4)}
    sizes = {"n_p": 80, "n_q": 20, "n_s": 8, "test_balanced": 20, "test_shifted": 20}
    config = Plan(ROOT, QUICK).config | {"sizes": sizes}
    results = {
        "exact_toy": cases.exact(data, 200, 0.2, 10, times=1),
        "search": cases.search(data, 60, Peer(), threads=1, times=1),
        "dionis_shape": cases.dionis_shape(data, config, n_p=100, features=3),
        "cpm": cases.cpm(data, config, n=100),
        "landmarks": cases.landmarks(data, n=1000, m=20),
        "recipe": cases.recipe(data, 80),
        "recipe_growth": cases.recipe_growth(data, 700),
    }
    results = json.loads(json.dumps([{"case": name, "threads": 1} | own for name, own in results.items()]))
    results[0] |= {"seconds": 2.0, "peer_seconds": 13.0}
    results[5] |= {"seconds": 12.0, "peer_seconds": 0.4}
    lines = as_markdown(report.tables(results)).splitlines()
    assert "| 6.5× " in lines[2]
    assert "| 30.0× slower" in lines[7]
    assert "cells against 48; log loss" in lines[3]
    assert "| converged" in lines[4]
    assert len(report.figure(results).axes[0].lines) == 4
