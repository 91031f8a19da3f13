"""Score the corrected posteriors. This is the first stage after the split that sees a target's labels."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from priorshift.arrays import Array, cross_entropy
from priorshift.study.posteriors import posteriors_of
from priorshift.study.splits import Split
from priorshift.weights.correction import reweight

Record = dict[str, Any]


def runs(labels: Array, split: Split, fit: Mapping[str, Array], records: list[Record], t: float) -> Iterator[Record]:
    """One row for each cell and method: the mean over its targets."""
    for record in records:
        n_p, scores = record["n_p"], []
        for rows, w in zip(split["test"], record["weights"], strict=True):
            proba = reweight(posteriors_of(fit, n_p, rows), w)
            scores.append((np.mean(proba.argmax(axis=1) == labels[rows]), cross_entropy(proba, labels[rows], t)))
        accuracy, loss = np.mean(scores, axis=0)
        yield {
            **{key: record[key] for key in ("scenario", "method", "sweep", "n_p", "n_q", "n_s")},
            "accuracy": float(accuracy),
            "cross_entropy": float(loss),
            "converged": bool(record["converged"] and fit[f"converged_{n_p}"]),
            "residual": record["residual"],
            **{name: float(fit[f"{name}_{n_p}"]) for name in ("C", "gamma", "duality_gap")},
        }


def classes(labels: Array, names: Array, split: Split, records: list[Record]) -> Iterator[Record]:
    """For the table's CCP rows: each class's counts in each part, and its true and estimated weight."""

    def count(rows: Array) -> Array:
        return np.bincount(labels[rows], minlength=len(names))

    for record in (r for r in records if r["sweep"] == "table" and r["method"] == "ccp"):
        for target, estimated in enumerate(record["weights"]):
            counts = {
                "source": count(split["source"]),
                "auxiliary": count(split["auxiliary"]) if record["n_s"] else np.zeros(len(names), int),
                "unlabelled": count(split["unlabelled"][target]) if record["n_q"] else np.zeros(len(names), int),
                "test": count(split["test"][target]),
            }
            in_target = counts["unlabelled"] + counts["test"]
            true = in_target / in_target.sum() / (counts["source"] / counts["source"].sum())
            for k, name in enumerate(names):
                yield {
                    **{"scenario": record["scenario"], "target": target, "class": str(name)},
                    **{part: int(part_counts[k]) for part, part_counts in counts.items()},
                    **{"true_weight": float(true[k]), "estimated_weight": estimated[k]},
                }
