"""Run each scenario's estimators, on nothing but what that scenario lets them see."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from priorshift import weights
from priorshift.arrays import Array, class_shares
from priorshift.study.posteriors import posteriors_of
from priorshift.study.sizes import sweep
from priorshift.study.splits import Split, source_sizes

# Scenario -> method -> estimator. Each scenario's estimators take the arguments that `_evidence` lists.
ESTIMATORS: dict[str, dict[str, Callable[..., weights.Estimate]]] = {
    "long_tailed": {"ccp": weights.long_tailed},
    "domain_adaptation": {"ccp": weights.class_probability_matching, "em": weights.expectation_maximization},
    "transfer": {"ccp": weights.stationary},
}


def _evidence(split: Split, fit: Mapping[str, Array], cell: Mapping[str, Any]) -> list[tuple[Array, ...]]:
    """The estimators' arguments, once for each target."""
    n_p, n_q, n_s = cell["n_p"], cell["n_q"], cell["n_s"]
    if cell["scenario"] == "transfer":
        return [(posteriors_of(fit, n_p, split["auxiliary"][:n_s]), split["auxiliary_labels"][:n_s])]
    prior = class_shares(split["source_labels"][:n_p], fit[f"proba_{n_p}"].shape[1])
    if cell["scenario"] == "long_tailed":
        return [(prior,)]
    return [(posteriors_of(fit, n_p, rows[:n_q]), prior) for rows in split["unlabelled"]]


def _cells(split: Split, sweeps: Mapping[str, list[float]]) -> Iterator[dict[str, Any]]:
    """Each scenario at the table's sizes and along its sweeps. A sample that a scenario lacks has size 0."""
    n_classes = int(split["source_labels"].max()) + 1
    if "unlabelled" in split:
        scenarios = {"domain_adaptation": {"n_q": split["unlabelled"].shape[1]}}
    else:
        scenarios = {"long_tailed": {}, "transfer": {"n_s": len(split["auxiliary"])}}
    for scenario, extra in scenarios.items():
        table = {"scenario": scenario, "sweep": "table", "n_p": len(split["source"]), "n_q": 0, "n_s": 0} | extra
        yield table
        for n_p in source_sizes(split, sweeps.get("n_p", [])):
            yield table | {"sweep": "n_p", "n_p": n_p}
        for name, size in extra.items():
            for smaller in sweep(size, sweeps.get(name, []), least=n_classes if name == "n_s" else 1):
                yield table | {"sweep": name, name: smaller}


def weigh_split(split: Split, fit: Mapping[str, Array], sweeps: Mapping[str, list[float]]) -> list[dict[str, Any]]:
    """A record for each cell and method, with one row of weights a target."""
    records = []
    for cell in _cells(split, sweeps):
        evidence = _evidence(split, fit, cell)
        ones = np.ones((len(evidence), fit[f"proba_{cell['n_p']}"].shape[1]))
        records.append(cell | {"method": "baseline", "weights": ones.tolist(), "converged": True, "residual": 0.0})
        for method, estimator in ESTIMATORS[cell["scenario"]].items():
            estimates = [estimator(*arguments) for arguments in evidence]
            found = {
                "weights": [estimate.weights.tolist() for estimate in estimates],
                "converged": all(estimate.converged for estimate in estimates),
                "residual": float(np.mean([estimate.residual for estimate in estimates])),
            }
            records.append(cell | {"method": method} | found)
    return records
