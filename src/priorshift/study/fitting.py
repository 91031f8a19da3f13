"""Fit the paper's model to a split: standardised features, and C and gamma by cross-validation."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from priorshift.arrays import Array
from priorshift.encoding import Encoder
from priorshift.klr.estimators import KernelLogisticRegressionCV
from priorshift.klr.kernels import default_gamma
from priorshift.study.splits import Split, source_sizes


def encoded(data: Mapping[str, Array], source: Array, rows: Array) -> tuple[Array, Array]:
    """The features of ``source`` and of ``rows``, scaled by the source alone."""
    numbers, text = data["numbers"], data["text"]
    encode = Encoder.fit(numbers[source], text[source])
    return encode(numbers[source], text[source]), encode(numbers[rows], text[rows])


def paper_model(X: Array, labels: Array, model: Mapping[str, Any], seed: int) -> KernelLogisticRegressionCV:
    scale = default_gamma(X, model["kernel"])
    shared = {key: model[key] for key in ("Cs", "kernel", "max_classes", "n_components", "tol", "max_iter")}
    gammas = [scale * factor for factor in model["gamma_factors"]]
    return KernelLogisticRegressionCV(
        gammas=gammas, cv=model["folds"], truncation=model["truncation"], random_state=seed, verbose=True, **shared
    ).fit(X, labels)


def fit_split(
    data: Mapping[str, Array], split: Split, model: Mapping[str, Any], fractions: list[float], seed: int
) -> dict[str, Any]:
    """One model for each source size. Of the labels, only the split's ``source_labels`` are read."""
    parts = [split[part].ravel() for part in ("test", "auxiliary", "unlabelled") if part in split]
    rows = np.unique(np.concatenate(parts))
    result: dict[str, Any] = {"rows": rows}
    for n_p in source_sizes(split, [*fractions, 1]):
        X, others = encoded(data, split["source"][:n_p], rows)
        start = time.perf_counter()
        fitted = paper_model(X, split["source_labels"][:n_p], model, seed)
        result[f"seconds_{n_p}"] = time.perf_counter() - start
        result[f"proba_{n_p}"] = fitted.predict_proba(others).astype(np.float32)
        for name in ("C", "gamma", "duality_gap", "converged"):
            result[f"{name}_{n_p}"] = getattr(fitted, f"{name}_")
        print(f"n_p {n_p}: C {fitted.C_:.4g}, gamma {fitted.gamma_:.4g}, gap {fitted.duality_gap_:.1e}", flush=True)
    return result
