"""Small generated problems with known answers."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from priorshift.adaptation.correction import Target, correct
from priorshift.adaptation.outputs import Outputs
from priorshift.tables.order import given_groups


def blobs(n=150, classes=3, features=4, spread=1.5, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % classes)
    return spread * rng.normal(size=(classes, features))[y] + rng.normal(size=(n, features)), y


def table(n=240, classes=3, seed=0):
    X, y = blobs(n, classes, spread=1.0, seed=seed)
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(**{"class": [f"c{k}" for k in y]})


def gaussian_rows(counts, rng, distance=2.0):
    """Unit Gaussians at ``distance`` along each axis, ``counts[k]`` rows of class k."""
    y = np.repeat(np.arange(len(counts)), counts)
    return distance * np.eye(len(counts))[y] + rng.normal(size=(len(y), len(counts))), y


def gaussian_posterior(X, prior, distance=2.0):
    return softmax(distance * X + np.log(prior), axis=1)


# p(x | y) in twentieths on five points, so that a sample can equal its population exactly.
CONDITIONALS = np.array([[10, 4, 3, 2, 1], [2, 9, 5, 1, 3], [1, 1, 4, 6, 8]])


def exact_sample(source_prior, multiples):
    """True source posteriors, and labels, for a population with class shares in the ratio ``multiples``."""
    joint = CONDITIONALS.T * np.asarray(source_prior)
    y, x = np.divmod(np.repeat(np.arange(15), (CONDITIONALS * np.array(multiples)[:, None]).ravel()), 5)
    return (joint / joint.sum(axis=1, keepdims=True))[x], y


def stored_outputs(counts=(300, 200, 100), power=1, seed=0):
    """True posteriors under the rows' own mix, made overconfident by ``power``, and their labels."""
    X, y = gaussian_rows(counts, np.random.default_rng(seed))
    return softmax(power * np.log(gaussian_posterior(X, np.array(counts) / sum(counts))), axis=1), y


def _arff(frame, path):
    quoted = frame.astype(object).map(lambda cell: "?" if pd.isna(cell) else repr(str(cell)))
    kinds = [f"@attribute {name} {'real' if name == 'number' else 'string'}" for name in frame]
    Path(path).write_text("\n".join(["@relation r", *kinds, "@data", *map(",".join, quoted.to_numpy().tolist())]))


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "gzip with an index": lambda frame, path: Path(path).write_bytes(gzip.compress(frame.to_csv().encode())),
    "quoted": lambda frame, path: frame.to_csv(path, index=False, quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "European": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252"),
    "UTF-16": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: (
        frame.to_excel(Path(path).with_suffix(".xlsx"), index=False) or Path(f"{path}.xlsx").replace(path)
    ),
    "arff": _arff,
}


def estimated_prior(proba, source, method="auto", features=None):
    target = Target(Outputs(proba), given_groups(None, len(proba), "by"))
    target = target._replace(features=lambda rows: None if features is None else features[rows])
    return correct(source, target, method, "estimate").adaptations[0]
