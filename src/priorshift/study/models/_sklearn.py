"""scikit-learn classifiers as models of the study."""

from collections.abc import Callable, Iterable
from typing import Any

from sklearn.base import clone

from priorshift.core.arrays import Array, cross_entropy
from priorshift.core.scaling import fit_scaling
from priorshift.study.models._task import Refit, Task, Trained

Output = Callable[[Any, Array], Array]  # of a fitted classifier, for some rows


def probabilities(model: Any, X: Array) -> Array:
    return model.predict_proba(X)


def refitter(task: Task, model: Any, output: Output = probabilities) -> Refit:
    return lambda rows, others: output(clone(model).fit(task.X[rows], task.labels[rows]), task.X[others])


def fitted(task: Task, model: Any, output: Output = probabilities, held_out: Array | None = None) -> Trained:
    """Fit the classifier to all of the source."""
    final = clone(model).fit(task.X, task.labels)
    refit = refitter(task, model, output)
    return Trained(lambda numbers, text: output(final, task.encode(numbers, text)), refit, held_out)


def best_calibrated(task: Task, candidates: Iterable[tuple[Any, Array]], scores: Output) -> Trained:
    """Of classifiers and their out-of-fold scores, the one with the least cross-entropy once it is calibrated."""
    tried = [
        (model, out_of_fold[None], fit_scaling(out_of_fold[None], task.labels, (0.1, 2.0))[0])
        for model, out_of_fold in candidates
    ]
    model, held_out, scaling = min(tried, key=lambda one: cross_entropy(one[2](one[1]), task.labels))
    return fitted(task, model, lambda final, X: scaling(scores(final, X)[None]), scaling(held_out))
