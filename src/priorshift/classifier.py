"""Prior correction for any scikit-learn classifier."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_predict
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from priorshift.adaptation.adapt import MAX_TESTED, Adaptation, estimated_prior, known_prior, some_rows
from priorshift.adaptation.source import MAX_HELD_OUT, Labelled, Source
from priorshift.arrays import Array, class_shares
from priorshift.errors import listed
from priorshift.frames import numbers_and_text, text_columns
from priorshift.klr.search import stratified_folds
from priorshift.recipe.lens import Lens
from priorshift.recipe.training import FOLDS, MAX_FEATURES, train
from priorshift.weights import PriorShiftWarning, reweight, stationary
from priorshift.weights.identifiability import naming, warn_of_single_rows


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(check_array(X, dtype=np.float64, ensure_all_finite="allow-nan"))


def _out_of_fold(estimator: Any, X: Any, y: Array, labels: Array, rng: np.random.Generator) -> Array:
    """Each row's posteriors from a clone that did not train on it. A class's only row cannot be spared."""
    folds = stratified_folds(labels, FOLDS, rng)
    folds.test[0] |= ~folds.test.any(axis=0)
    return cross_val_predict(estimator, X, y, cv=folds.pairs(), method="predict_proba")


class PriorShiftClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose probabilities ``adapt`` to a new class mix: ``q(y|x) ∝ w_y p(y|x)``.

    Parameters
    ----------
    estimator : classifier or None
        None is the built-in recipe: three kernel logistic regressions, which takes unscaled numbers, and in data
        frames also text and missing cells. Any other classifier is cloned and fitted six times, five of them for
        out-of-fold posteriors. With a ``FrozenEstimator``, ``fit`` takes a few labelled rows of every class that
        the model was not trained on, and recovers the model's source prior from them (Eq. 5).
    random_state : int, RandomState or None
        Chooses folds and samples.
    verbose : bool
        Show the progress of the built-in recipe on standard error.

    Attributes
    ----------
    classes_, source_prior_, target_prior_, weights_ : arrays (K,)
        Until ``adapt`` is called, the target prior is the source prior and the weights are 1.
    target_prior_interval_ : array (K, 2) or None
        95% intervals for estimated shares, counting the source's sampling error as well as the target's.
    shift_pvalue_ : float or None
        Small when the class mix has changed. None for a known prior or a ``FrozenEstimator``.
    label_shift_pvalue_ : float or None
        Small when no change of class mix explains the target; below 0.05 ``adapt`` warns. None for a known prior,
        fewer than 30 rows, or X that is not a table.
    estimator_ : the fitted classifier, or None for the built-in recipe
    """

    def __init__(self, estimator: Any = None, *, random_state: Any = 0, verbose: bool = False) -> None:
        self.estimator, self.random_state, self.verbose = estimator, random_state, verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimator is None:
            tags.input_tags.allow_nan = True
        else:
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Train on source rows, or with a ``FrozenEstimator`` learn from auxiliary rows."""
        validate_data(self, X, y, skip_check_array=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(X, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {self.classes_[0]}. Give rows of two classes or more.")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        frozen = isinstance(self.estimator, FrozenEstimator)
        with naming(self.classes_):
            if self.estimator is None:
                frame = _as_frame(X)
                self.estimator_, self._is_text = None, text_columns(frame)
                self._ensemble, held_out = train(*self._table(frame), labels, seed, self.verbose)
            else:
                held_out = self._fit_frozen(X) if frozen else self._fit_clone(X, y, labels, seed)
            if frozen:
                self.source_prior_ = stationary(held_out, labels).source_prior
            else:
                warn_of_single_rows(labels)
                self.source_prior_ = class_shares(labels, len(self.classes_))
        sample, reference = Labelled.sample(held_out, labels, MAX_HELD_OUT), self._fit_lens(X, labels)
        self._source = Source(self.classes_, self.source_prior_, sample, reference, counted=not frozen)
        return self._apply(Adaptation(self.source_prior_))

    def _fit_clone(self, X: Any, y: Array, labels: Array, seed: int) -> Array:
        estimator = clone(self.estimator)
        if any(key.endswith("class_weight") and value for key, value in estimator.get_params().items()):
            message = (
                "The estimator's class_weight already changes its prior, so it would be corrected twice. Unset it."
            )
            warnings.warn(message, PriorShiftWarning, stacklevel=3)
        if not hasattr(estimator, "predict_proba"):
            folds = int(np.clip(np.bincount(labels).min() - 1, 2, FOLDS))
            estimator = CalibratedClassifierCV(estimator, cv=folds, ensemble=False)
        self.estimator_ = clone(estimator).fit(X, y)
        return _out_of_fold(estimator, X, y, labels, np.random.default_rng(seed))

    def _fit_frozen(self, X: Any) -> Array:
        self.estimator_ = self.estimator
        if not hasattr(self.estimator, "predict_proba"):
            raise ValueError("The frozen model has no predict_proba. Calibrate it with CalibratedClassifierCV first.")
        known, given = set(np.asarray(self.estimator.classes_).tolist()), set(self.classes_.tolist())
        if given - known:
            raise ValueError(f"The frozen model has no class {listed(given - known)}. Correct or drop those rows.")
        if known - given:
            raise ValueError(f"y has no row of class {listed(known - given)}. Add at least one row of every class.")
        return self._source_proba(X)

    def _fit_lens(self, X: Any, labels: Array) -> Labelled | None:
        """Keep a sample of the source to compare targets with, unless only the estimator can read X."""
        try:
            frame = _as_frame(X)
            if self.estimator is not None:
                self._is_text = text_columns(frame)
            table = self._table(frame)
        except (TypeError, ValueError):
            return None
        if frame.shape[1] > MAX_FEATURES:
            return None
        self._lens, reference = Lens.fit(*table, labels)
        return reference

    def _table(self, frame: pd.DataFrame) -> tuple[Array, Array]:
        return numbers_and_text(frame, self._is_text)

    def _source_proba(self, X: Any) -> Array:
        if self.estimator_ is not None:
            return np.asarray(self.estimator_.predict_proba(X))[:, np.argsort(self.estimator_.classes_)]
        frame = _as_frame(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._ensemble.predict_proba(*self._table(frame), self.verbose)

    def _apply(self, adaptation: Adaptation) -> Self:
        self.target_prior_, self.target_prior_interval_ = adaptation.target_prior, adaptation.intervals
        self.shift_pvalue_, self.label_shift_pvalue_ = adaptation.shift_pvalue, adaptation.label_shift_pvalue
        self.weights_ = self.target_prior_ / self.source_prior_
        return self

    def adapt(
        self, X_target: Any = None, *, method: str = "auto", prior: str | Mapping[Any, float] | None = None
    ) -> Self:
        """Set the target's class mix, replacing any earlier one.

        Parameters
        ----------
        X_target : unlabelled target rows, from which ``method`` estimates the mix
        method : "auto", "cpm", "em", "bcts", "bbse" or "kdey"
        prior : "uniform", "source", or a mapping from label to share or count, in place of ``X_target``
        """
        check_is_fitted(self, "weights_")
        if (X_target is None) == (prior is None):
            raise ValueError("Give either X_target, to estimate the class mix, or prior, but not both.")
        if prior is not None:
            return self._apply(known_prior(prior, self._source))
        proba, features = self._source_proba(X_target), None
        if self._source.reference:
            features = self._lens(*self._table(_as_frame(X_target).iloc[some_rows(len(proba), MAX_TESTED)]))
        return self._apply(estimated_prior(proba, self._source, method, features))

    def predict_proba(self, X: Any) -> Array:
        """The probabilities under the target's class mix."""
        check_is_fitted(self, "weights_")
        return reweight(self._source_proba(X), self.weights_)

    def predict(self, X: Any) -> Array:
        """The likeliest class under the target's class mix."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
