"""The timed cases. Each runs in a process of its own, so that its peak memory is its own."""

import json
import platform
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info

from priorshift import weights
from priorshift._utils import parallel
from priorshift.classifier import PriorShiftClassifier
from priorshift.core.arrays import Array, Arrays, cross_entropy, stream
from priorshift.core.measures import measures
from priorshift.klr.estimators import KernelLogisticRegression, KernelLogisticRegressionCV
from priorshift.klr.fit import fit
from priorshift.klr.kernels import Kernel
from priorshift.klr.products import times_transposed
from priorshift.klr.solver import Progress
from priorshift.klr.spaces import KernelBasis
from priorshift.study import running
from priorshift.study.benchmark.peer import Peer, Trace, peer_search, race, scipys_blas
from priorshift.study.planning.plan import Plan
from priorshift.study.planning.study import Study
from priorshift.study.samples import Dataset, Record
from priorshift.tables.encoding import encoded

# One repeat of the poster's study at the size of Dionis, without sweeps.
_AS_DIONIS = {"datasets": ["aloi355"], "repeats": 1, "sweeps": [], "data": {"aloi355": {"sizes": {"n_p": 14200}}}}
_RECIPE_ROWS = dict.fromkeys(["adult", "chess", "connect4", "flights", "letter"], 16_000)
_RECIPE_ROWS |= dict.fromkeys(["dry_bean", "shoppers"], 10_000)
QUALITY = 1e-3  # the relative distance from the best objective at which a route has arrived


def _timed(*works: Callable[[], Any], times: int = 1) -> list[tuple[float, Any]]:
    """For each, the shortest of its runs and its last result. They take turns, so a slow spell hits all alike."""
    seconds = np.empty((times, len(works)))
    results = [None] * len(works)
    for run, (j, work) in product(range(times), enumerate(works)):
        start = time.perf_counter()
        results[j] = work()
        seconds[run, j] = time.perf_counter() - start
    return list(zip(seconds.min(axis=0).tolist(), results, strict=True))


def _peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def _sample(data: Arrays, n: int) -> tuple[Array, Array, Array, Array]:
    """``n`` random rows and up to 5,000 others, standardised by the first, each with its labels."""
    order = stream("benchmark").permutation(len(data["labels"]))
    X, others = encoded(data, order[:n], order[n : n + 5000])
    return X, data["labels"][order[:n]], others, data["labels"][order[n : n + 5000]]


@parallel.threads()
def _floor(model: KernelLogisticRegression, X: Array) -> float:
    """The seconds for the fitted model's kernel values, and for one product with them in each of its iterations."""
    kernel = Kernel(model.kernel, model.gamma_, 0, model.X_fit_)
    values = np.empty((len(X), len(model.X_fit_)), np.float32)
    functions = np.ones((1, len(model.classes_), values.shape[1]), np.float32)

    def fill(rows: slice) -> None:
        kernel.from_distances(kernel.distances(X[rows]), values[rows])

    works = partial(parallel.for_blocks, fill, len(X), kernel.block_rows), partial(times_transposed, functions, values)
    (building, _), (multiplying, _) = _timed(*works, times=3)
    return building + model.n_iter_ * multiplying


def exact(data: Arrays, n: int, gamma: float, C: float, times: int) -> Record:
    """We run to the default ``tol``. The peer is stopped as soon as it is within that of the best objective."""
    X, y, _, _ = _sample(data, n)
    ours = []
    start = time.perf_counter()

    def watch(state: Progress) -> None:
        ours.append((time.perf_counter() - start, state.objective))

    best = fit(KernelBasis(X, bias=0), y, C, gamma, tol=1e-4, max_iter=200, watch=watch)
    goal = best.objective * (1 + QUALITY)
    peak = _peak_gb()
    model = KernelLogisticRegression(C, gamma=gamma, fit_intercept=False)
    traces: dict[str, Trace] = {}
    seconds = np.inf
    arrivals = {"none": np.inf}
    for _, solver in product(range(times), ("lbfgs", "newton-cg")):
        if solver == "lbfgs":
            seconds = min(seconds, _timed(lambda: model.fit(X, y))[0][0])
        trace = race(Peer(C, gamma, solver), X, y, goal, min(arrivals.values()))
        if trace[-1][1] <= goal and trace[-1][0] < arrivals.get(solver, np.inf):
            arrivals[solver] = trace[-1][0]
            traces[solver] = trace
        traces.setdefault(solver, trace)
    route = min(arrivals, key=arrivals.__getitem__)
    routes = {"priorshift": ours} | {f"Cholesky + {name}": trace for name, trace in traces.items()}
    points = [(name, at, float(value / best.objective - 1)) for name, trace in routes.items() for at, value in trace]
    return {
        "size": f"{n:,} rows, {len(model.classes_)} classes",
        **{"seconds": seconds, "peak_gb": peak, "peer": route, "peer_seconds": arrivals[route]},
        "note": f"we end {max(model.objective_ / best.objective - 1, 0):.0e} above the best, the peer {QUALITY:.0e}",
        "floor_seconds": _floor(model, X),
        "traces": json.dumps(points),
    }


def _beside(peer: str, ours: tuple[float, Any], theirs: tuple[float, Any], X: Array, y: Array) -> Record:
    """The seconds and the test scores of two fitted classifiers."""
    mine, other = (measures(model.predict_proba(X), y) for _, model in (ours, theirs))
    accuracy = f"accuracy {mine['accuracy']:.1%} against {other['accuracy']:.1%}"
    note = f"log loss {mine['cross_entropy']:.4f} against {other['cross_entropy']:.4f}; {accuracy}"
    return {"seconds": ours[0], "peer": peer, "peer_seconds": theirs[0], "peak_gb": _peak_gb(), "note": note}


def search(data: Arrays, n: int, route: Peer, threads: int, times: int = 2) -> Record:
    """``route`` is the peer's fastest solver, at the loosest tolerance that gives our test loss at a large C."""
    X, y, X_test, y_test = _sample(data, n)
    Cs = np.logspace(0, 3.5, 8).tolist()
    gammas = (2.0 ** np.arange(-2, 4) / X.shape[1]).tolist()
    cv = StratifiedKFold(5, shuffle=True, random_state=0)
    ours = KernelLogisticRegressionCV(Cs=Cs, gammas=gammas, cv=cv, fit_intercept=False)
    peer = partial(peer_search, route, X, y, Cs, gammas, cv, threads)
    mine, theirs = _timed(lambda: ours.fit(X, y), peer, times=times)
    result = _beside(f"LogisticRegressionCV, {route.solver}", mine, theirs, X_test, y_test)
    cells = f"{len(ours.cv_results_['C'])} cells against {len(Cs) * len(gammas)}"
    return result | {"size": f"{n:,} rows, 5 folds", "note": f"{cells}; {result['note']}"}


def recipe(data: Arrays, n: int, times: int = 1) -> Record:
    """Both as they come. The recipe's time includes its tuning and calibration; the peer does neither."""
    X, y, X_test, y_test = _sample(data, n)
    # Without a penalty the default's leaves can grow without bound on many classes.
    peer = HistGradientBoostingClassifier(l2_regularization=1, random_state=0)
    mine, theirs = _timed(lambda: PriorShiftClassifier().fit(X, y), lambda: peer.fit(X, y), times=times)
    size = f"{n:,} rows, {y.max() + 1} classes"
    return {"size": size} | _beside("HistGradientBoosting", mine, theirs, X_test, y_test)


def _blurred(data: Arrays, n: int, noise: float = 0.3) -> tuple[Array, Array, Array, Array]:
    """No bundled data set is this long, so rows are drawn from one with replacement and blurred."""
    rng = stream("benchmark", "blur")
    X, y, X_test, y_test = _sample(data, len(data["labels"]) * 4 // 5)
    rows = rng.integers(len(X), size=n)
    blurred = [part + noise * rng.normal(size=part.shape) for part in (X[rows], X_test)]
    return blurred[0], y[rows], blurred[1], y_test


def recipe_growth(data: Arrays, n: int = 200_000) -> Record:
    X, y, X_test, y_test = _blurred(data, n)
    timings = _timed(*(partial(PriorShiftClassifier().fit, X[:k], y[:k]) for k in (n // 10, n)))
    (small, _), (large, _) = timings
    losses = [cross_entropy(model.predict_proba(X_test), y_test) for _, model in timings]
    note = f"{large / small:.1f} times the {small:.1f} s of {n // 10:,} rows; "
    note += f"log loss {losses[1]:.4f}, and {losses[0]:.4f} there"
    return {"size": f"{n:,} rows, {y.max() + 1} classes", "seconds": large, "peak_gb": _peak_gb(), "note": note}


def dionis_shape(data: Arrays, study: Study, features: int = 60) -> Record:
    """The components see every row, so this is a timing and nothing else."""
    components = PCA(features, random_state=0).fit_transform(data["numbers"].astype(float))
    reduced = Dataset(**data)._replace(numbers=components)
    [(seconds, tables)] = _timed(lambda: running.run(study, dict.fromkeys(study.datasets, reduced)))
    size = f"{tables.runs[0]['n_p']:,} × {features}, {len(reduced.classes)} classes"
    note = "converged" if all(run["converged"] for run in tables.runs) else "not converged"
    return {"size": size, "seconds": seconds, "peak_gb": _peak_gb(), "note": note}


def cpm(data: Arrays, n: int = 7100) -> Record:
    """On a real model's posteriors, for a target that lacks every second class."""
    order = stream("benchmark").permutation(len(data["labels"]))
    source = order[:n]
    others = order[n:]
    X, target = encoded(data, source, others[data["labels"][others] % 2 == 0][:n])
    proba = KernelLogisticRegression(333, tol=0.03).fit(X, data["labels"][source]).predict_proba(target)
    prior = np.bincount(data["labels"][source])
    [(seconds, estimate)] = _timed(lambda: weights.class_probability_matching(proba, prior), times=3)
    note = "converged" if estimate.converged else "not converged"
    return {"size": f"{len(target):,} rows, {len(prior)} classes", "seconds": seconds, "note": note}


def landmarks(data: Arrays, noise: float, n: int = 100_000, m: int = 1000) -> Record:
    X, y, X_test, y_test = _blurred(data, n, noise)
    gamma = 1 / X.var(axis=0).sum()
    ours = KernelLogisticRegression(30, gamma=gamma, n_components=m)
    features = Nystroem(gamma=gamma, n_components=m, random_state=0)
    peer = make_pipeline(features, LogisticRegression(C=30, tol=1e-5, max_iter=5000))
    [mine] = _timed(lambda: ours.fit(X, y))
    peak = _peak_gb()
    with scipys_blas().limit(limits=1):
        [theirs] = _timed(lambda: peer.fit(X.astype(np.float32), y))
    size = f"{n:,} rows, {len(ours.classes_)} classes, {m:,} landmarks"
    result = _beside("Nystroem, lbfgs", mine, theirs, X_test, y_test)
    return result | {"size": size, "peak_gb": peak, "floor_seconds": _floor(ours, X)}


def run(case: str, data: Arrays, root: str, threads: int) -> Record:
    cases: dict[str, Callable[[], Record]] = {
        "exact_satimage": lambda: exact(data, 3000, 2 / 36, 33, times=5),
        "exact_letter": lambda: exact(data, 4000, 1.5 / 16, 333, times=3),
        "exact_aloi": lambda: exact(data, 7100, 0.25 / 128, 333, times=1),
        "search_satimage": lambda: search(data, 1500, Peer(solver="newton-cg", tol=1e-4), threads),
        "search_letter": lambda: search(data, 2000, Peer(solver="lbfgs", tol=1e-5), threads),
        "dionis_shape": lambda: dionis_shape(data, Plan(Path(root), _AS_DIONIS).study("paper")),
        "cpm": lambda: cpm(data),
        "landmarks": lambda: landmarks(data, 0.3),
        "landmarks_overlapping": lambda: landmarks(data, 0.5),
        "recipe_small": lambda: recipe(data, 1000, times=2),
        "recipe_growth": lambda: recipe_growth(data),
    }
    cases |= {f"recipe_{name}": partial(recipe, data, rows) for name, rows in _RECIPE_ROWS.items()}
    blas = {
        f"{pool['internal_api']} with {pool.get('architecture')} kernels"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    machine = f"{threads} threads; {', '.join([platform.machine(), *sorted(blas)])}."
    return {"case": case, "threads": threads, "machine": machine} | cases[case]()
