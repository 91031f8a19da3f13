"""Correct one model's posteriors in every way that suits it, and measure the outcome."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from priorshift import weights
from priorshift.adaptation.adapt import estimated_prior
from priorshift.adaptation.source import Labelled, Source
from priorshift.arrays import Array, class_shares, cross_entropy
from priorshift.study.splits import Split, outside, random_rows

Record = dict[str, Any]
Target = tuple[Array, Array, Array]  # unlabelled rows, test rows, true shares

_ESTIMATORS = {"klr": ("ccp", "em", "bcts", "bbse", "kdey", "auto", "true"), "auto": ("auto", "true")}
_BINS = 15


def measures(proba: Array, labels: Array) -> Record:
    """Calibration error is the mean gap between confidence and accuracy, over equal bins of confidence."""
    right, confidence = proba.argmax(axis=1) == labels, proba.max(axis=1)
    gaps = np.bincount(np.minimum(confidence * _BINS, _BINS - 1).astype(int), right - confidence)
    return {
        "accuracy": right.mean(),
        "balanced_accuracy": np.mean([right[labels == k].mean() for k in np.unique(labels)]),
        "cross_entropy": cross_entropy(proba, labels),
        "calibration_error": np.abs(gaps).sum() / len(labels),
    }


def distance(shares: Array, truth: Array) -> float:
    """Total variation: the share of the population that is put in a wrong class."""
    return float(np.abs(shares - truth).sum() / 2)


def targets(labels: Array, split: Split, strengths: list[float], rng: np.random.Generator) -> dict[float, list[Target]]:
    """The split's own targets at strength 1, and new ones part of the way from the source's mix to theirs."""
    n_classes = int(labels.max()) + 1
    pairs = list(zip(split["unlabelled"], split["test"], strict=True))
    own = [(a, b, class_shares(labels[np.r_[a, b]], n_classes)) for a, b in pairs]
    prior, found = class_shares(split["source_labels"], n_classes), {1.0: own}
    for strength in strengths:
        found[strength] = []
        for unlabelled, test, full in own:
            free, shares = outside(split["source"], len(labels)), (1 - strength) * prior + strength * full
            a, b = (random_rows(labels, free, shares, len(rows), rng) for rows in (unlabelled, test))
            found[strength].append((a, b, shares))
    return found


def _uniform_target(model: Mapping[str, Array], labels: Array, split: Split, prior: Array) -> Iterator[Record]:
    proba, test = model["proba"], split["test"][0]
    estimates = {
        "long_tailed": weights.long_tailed(prior),
        "transfer": weights.stationary(proba[split["auxiliary"]], split["auxiliary_labels"]),
    }
    for scenario, estimate in estimates.items():
        key = {"scenario": scenario, "strength": 1.0, "seconds": float(model["seconds"])}
        yield key | {"method": "baseline"} | measures(proba[test], labels[test])
        error = {"prior_error": distance(estimate.source_prior, prior)} if scenario == "transfer" else {}
        yield key | {"method": "ccp"} | measures(weights.reweight(proba[test], estimate.weights), labels[test]) | error
        if "votes" in model:
            hard = measures(np.eye(len(prior))[model["votes"][test]], labels[test])
            yield key | {"method": "class_weight"} | {name: hard[name] for name in ("accuracy", "balanced_accuracy")}


def _adapted(model: Mapping[str, Array], labels: Array, source: Source, method: str, target: Target) -> Record:
    (unlabelled, test, truth), start = target, time.perf_counter()
    if method in ("baseline", "true"):
        shares = truth if method == "true" else source.prior
    else:
        shares = estimated_prior(model["proba"][unlabelled], source, "cpm" if method == "ccp" else method).target_prior
    seconds = float(model["seconds"]) + time.perf_counter() - start
    scores = measures(weights.reweight(model["proba"][test], shares / source.prior), labels[test])
    return scores | {"prior_error": distance(shares, truth), "seconds": seconds}


def compare(
    name: str, model: Mapping[str, Array], labels: Array, split: Split, strengths: list[float], rng: np.random.Generator
) -> Iterator[Record]:
    """One row for each scenario, strength of shift and method: the mean over the targets."""
    prior = class_shares(split["source_labels"], int(labels.max()) + 1)
    if "auxiliary" in split:
        yield from _uniform_target(model, labels, split, prior)
        return
    source = Source(np.arange(len(prior)), prior, Labelled(model["held_out"], split["source_labels"]))
    for strength, own in targets(labels, split, strengths, rng).items():
        for method in ("baseline", *_ESTIMATORS.get(name, ("auto",))):
            rows = [_adapted(model, labels, source, method, target) for target in own]
            means = {key: np.mean([row[key] for row in rows]) for key in rows[0]}
            yield {"scenario": "domain_adaptation", "strength": strength, "method": method} | means
