"""Pickle each public class with the installed release, beside its answers: python store_pickles.py RELEASE"""

import inspect
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import priorshift
from priorshift import KernelLogisticRegression, KernelLogisticRegressionCV, PriorShiftClassifier, weights

HERE = Path(__file__).parent


def rows(counts, seed):
    """Numbers, the same with a column of text, and labels."""
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(3), counts)
    numbers = pd.DataFrame((2 * np.eye(3)[y] + rng.normal(size=(len(y), 3))).round(3), columns=["x", "y", "z"])
    return numbers, numbers.assign(site=rng.choice(["north", "True"], len(y))), np.array(["10", "2", "b"], object)[y]


def models():
    """Each fitted model, and the target that it takes."""
    (X, mixed, y), (target, mixed_target, _) = rows([40, 20, 12], 0), rows([6, 12, 24], 1)
    takes_groups = "groups" in inspect.signature(PriorShiftClassifier.fit).parameters
    groups = {"groups": np.arange(len(y)) % 4} if takes_groups else {}
    timid = LogisticRegression(C=0.003)  # so that it has to be calibrated
    frozen = FrozenEstimator(LogisticRegression().fit(X, y))
    yield "recipe", PriorShiftClassifier().fit(mixed, y, **groups).adapt(mixed_target), mixed_target
    yield "wrapped", PriorShiftClassifier(timid).fit(X, y, **groups).adapt(target), target
    yield "frozen", PriorShiftClassifier(frozen).fit(*rows([9, 9, 9], 2)[::2]).adapt(prior="uniform"), target
    yield "klr", KernelLogisticRegression(10).fit(X, y), target
    yield "klr_cv", KernelLogisticRegressionCV(Cs=[1, 10]).fit(X, y), target
    if takes_groups:
        stated = PriorShiftClassifier(frozen, source_prior={"10": 400, "2": 200, "b": 120})
        yield "stated", stated.fit().adapt(target), target
        yield "loaded", priorshift.load(HERE / "format_2.npz"), pd.read_csv(HERE / "target.csv")
    if "known" in inspect.signature(PriorShiftClassifier.adapt).parameters:
        known = np.resize(["2", None, "10", "b", None, "new", "2"], len(target))
        yield "known", PriorShiftClassifier().fit(X, y).adapt(target, known=known), target


if __name__ == "__main__":
    stored = {"unfitted": PriorShiftClassifier(random_state=3), "estimate": weights.long_tailed([3, 1])}
    stored["warning"] = weights.PriorShiftWarning("stored")
    for name, model, target in models():
        answers = {"proba": model.predict_proba(target)}
        answers |= {key: value for key, value in vars(model).items() if key.endswith("_") and key != "estimator_"}
        stored[name] = pickle.dumps(model), target.to_dict("list"), answers
        if hasattr(model, "adapt"):
            answers["em"] = model.adapt(target, method="em").weights_
    (HERE / f"pickles_{sys.argv[1]}.pickle").write_bytes(pickle.dumps(stored))
