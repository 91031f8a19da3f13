"""Prior correction for any scikit-learn classifier."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from priorshift._legacy import register_pickled_classes, upgraded_state
from priorshift._utils.errors import listed, warn
from priorshift._utils.pairing import check_paired
from priorshift.adaptation.adapt import UNCHECKED, Adaptation
from priorshift.adaptation.correction import Correction, Target, check_source_mix, correct, given_prior
from priorshift.adaptation.drift import Features
from priorshift.adaptation.outputs import Outputs
from priorshift.core.arrays import Array, softmax
from priorshift.labels.known import Known
from priorshift.model.fitting import input_tags, routing_to
from priorshift.model.recipe import RecipeModel
from priorshift.model.storage import from_stored, to_stored
from priorshift.model.wrapped import WrappedModel
from priorshift.model_file import load_model, save_model
from priorshift.report.mixes import mixes_table
from priorshift.tables.frames import as_frame
from priorshift.tables.identifiers import frame_identifiers
from priorshift.tables.order import given_groups
from priorshift.tables.spelling import respellings
from priorshift.weights import PriorShiftWarning, reweight

register_pickled_classes()  # an old pickle names the class below first, so this runs in time


class PriorShiftClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose probabilities ``adapt`` to a new class mix: ``q(y|x) ∝ w_y p(y|x)``.

    Parameters
    ----------
    estimator : classifier or None, default=None
        None is the built-in recipe of kernel logistic regressions and boosted trees, which takes unscaled numbers,
        and in data frames also text and missing cells. It leaves out a column of identifiers. Any other classifier
        is cloned and fitted six times, five of them for out-of-fold posteriors. With a ``FrozenEstimator``, ``fit``
        takes labelled rows of every class that the model was not trained on; a few will do. Where held-out rows show
        that a model's probabilities are miscalibrated, as after resampling, they are calibrated.
    source_prior : mapping from label to share or count, default=None
        The mix that a ``FrozenEstimator`` was trained on. None estimates it from the rows given to ``fit``.
    random_state : int, RandomState or None, default=0
        Chooses folds and samples.
    verbose : bool, default=False
        Show the progress of the built-in recipe on standard error.

    Attributes
    ----------
    classes_, source_prior_, target_prior_, weights_ : arrays (K,)
        ``target_prior_`` is the mix that the correction uses, and ``weights_`` is that over ``source_prior_``.
        Until ``adapt`` is called the weights are 1. ``summary`` has the best estimate of the target's mix.
    target_prior_interval_ : array (K, 2) or None
        95% intervals for estimated shares, counting the source's sampling error as well as the target's.
    shift_pvalue_ : float or None
        Small when the class mix has changed. None where the target's mix was given or the source's estimated.
    label_shift_pvalue_ : float or None
        Small when no change of class mix explains the target. None for a known prior, fewer than 30 rows, or X
        that has no usable column.
    estimator_ : the fitted classifier, or None for the built-in recipe

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = PriorShiftClassifier().fit(X[::2], y[::2]).adapt(X[51::2])  # rows without class 0
    >>> model.summary()["share"].round(1).tolist()
    [0.0, 0.5, 0.5]
    """

    __module__ = "priorshift"  # the name that pickles use

    def __init__(
        self,
        estimator: Any = None,
        *,
        source_prior: Mapping[Any, float] | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.source_prior = source_prior
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimator is None:
            tags.input_tags.allow_nan = True
        else:
            tags.input_tags = input_tags(self.estimator)
        return tags

    def get_metadata_routing(self) -> Any:
        """Under scikit-learn's metadata routing, ``fit`` passes on what the wrapped estimator requests."""
        if self.estimator is None or isinstance(self.estimator, FrozenEstimator):
            return super().get_metadata_routing()
        return routing_to(self.estimator).add_self_request(self)

    def fit(self, X: Any = None, y: Any = None, groups: Any = None, **params: Any) -> Self:
        """Train on source rows, or with a ``FrozenEstimator`` measure the model on them.

        Parameters
        ----------
        X, y : labelled rows
            For a ``FrozenEstimator`` they may be left out. Nothing has then checked it, so ``adapt`` needs known
            labels, or ``source_prior`` and ``prior="estimate"`` to take its probabilities on trust.
        groups : array (rows,), default=None
            The month, site or batch of each row. Each group is tried as a target, which costs up to five more
            fits, to learn how far a correction can be trusted and how wide intervals must be. A wrapped search
            whose folds need groups gets them too.
        **params : for the wrapped estimator's ``fit``, such as ``sample_weight``
        """
        self._from_file = False
        check_paired("X", X, y=y, groups=groups, **params)
        params = {key: value for key, value in params.items() if value is not None}
        if params and (self.estimator is None or isinstance(self.estimator, FrozenEstimator)):
            remedy = "Drop it, or wrap an unfitted estimator that takes it, such as KernelLogisticRegression()."
            raise TypeError(f"Neither the default recipe nor a frozen model takes {listed(params)}. {remedy}")
        if params and get_config()["enable_metadata_routing"]:
            self.get_metadata_routing().validate_metadata(method="fit", params=params)
        if self.source_prior is not None and not isinstance(self.estimator, FrozenEstimator):
            raise ValueError("source_prior is for a FrozenEstimator. Any other model gets its mix from y, so drop it.")
        if isinstance(self.estimator, FrozenEstimator) and y is None and (X is None or self.source_prior is not None):
            return self._take(WrappedModel.on_trust(self.estimator, self.source_prior))
        validate_data(self, X, y, skip_check_array=True)
        declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(X, y)
        check_classification_targets(y)
        if len(classes := np.unique(y)) < 2:
            raise ValueError(f"y has only one class, {classes[0]}. Give rows of two classes or more.")
        if classes.dtype.kind in "OU" and not (declared or isinstance(self.estimator, FrozenEstimator)):
            for alike, _ in respellings(classes.astype(str).tolist()):
                remedy = "Spell them one way, or give y the dtype category to keep them apart."
                raise ValueError(f"y has {listed(alike)}, which may be the same class. {remedy}")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        codes = None if groups is None else given_groups(groups, len(y), "groups").codes
        if isinstance(self.estimator, FrozenEstimator):
            return self._take(WrappedModel.measure(self.estimator, X, y, codes, self.source_prior))
        if self.estimator is not None:
            return self._take(WrappedModel.train(self.estimator, X, y, seed, codes, params))
        frame = as_frame(X)
        model, _ = RecipeModel.train(
            frame, y, seed, groups=codes, unused=frame_identifiers(frame, y), verbose=self.verbose
        )
        return self._take(model)

    def _take(self, model: RecipeModel | WrappedModel, adaptation: Adaptation | None = None) -> Self:
        if isinstance(model, RecipeModel):  # scikit-learn lists "10" before "2"
            model = model.reordered(np.argsort(model.source.classes))
        self._model: Any = model
        self.estimator_ = model.estimator if isinstance(model, WrappedModel) else None
        held_out = model.source.held_out
        self._kind = Outputs.of(held_out.values).kind if held_out else "probabilities"
        self.classes_ = model.source.classes
        self.source_prior_ = model.source.prior
        return self._apply(adaptation or Adaptation(self.source_prior_))

    def _apply(self, adaptation: Adaptation) -> Self:
        self._adaptation = adaptation
        self.target_prior_ = adaptation.target_prior
        self.target_prior_interval_ = adaptation.intervals
        self.shift_pvalue_ = adaptation.shift_pvalue
        self.label_shift_pvalue_ = adaptation.label_shift_pvalue
        self.weights_ = self.target_prior_ / self.source_prior_
        return self

    def _outputs(self, X: Any) -> tuple[Outputs, Features | None, list[str]]:
        """Like the command line, a loaded model finds its columns by name."""
        if hasattr(X, "columns") and not len(X):
            raise ValueError("X has no rows. Give at least one.")
        if self.estimator_ is not None:
            return self._model.outputs(X)
        frame = as_frame(X)
        columns = self._model.columns
        if self._from_file and columns.named and all(isinstance(name, str) for name in frame.columns):
            names = {name.strip(): name for name in frame.columns} | {name: name for name in frame.columns}
            if missing := [name for name in columns.features if name not in names]:
                raise ValueError(f"X has no column {listed(missing)}. Give every column that the model was trained on.")
            frame = frame[[names[name] for name in columns.features]]
        else:
            validate_data(self, X, reset=False, skip_check_array=True)
            frame = frame.iloc[:, columns.used]
        return self._model.outputs(self._model.table(frame), self.verbose)

    def adapt(
        self,
        X_target: Any = None,
        *,
        method: str | Callable[..., Any] = "auto",
        prior: str | Mapping[Any, float] | None = None,
        known: Any = None,
    ) -> Self:
        """Set the target's class mix, replacing any earlier one.

        Parameters
        ----------
        X_target : unlabelled target rows, from which ``method`` estimates the mix
        method : name or function, default="auto"
            "auto" moves only as far as the evidence goes. Another name, such as "bcts", "em" or "cpm", makes that
            method's full correction. A function gets the evidence (docs/extending.md).
        prior : "uniform", "source", or a mapping from label to share or count, in place of ``X_target``
            Beside ``X_target``, "estimate" asks for a correction even where no labels support one.
        known : a label for a random few rows of ``X_target``, such as 20, and a missing value for the others
        """
        check_is_fitted(self, "weights_")
        given = given_prior(prior, self._model.source, callable(method) or known is not None)
        if (X_target is None) == (given is None):
            raise ValueError("Give either X_target, to estimate the class mix, or prior, but not both.")
        if given:
            check_source_mix(self._model.source)
            return self._apply(given)
        found = self._corrected(X_target, method, prior, known)
        self._kind = found.kind
        return self._apply(found.adaptations[0])

    def _corrected(self, X: Any, method: Any, prior: Any, known: Any, by: Any = None) -> Correction:
        check_paired("X", X, by=by, known=known)
        outputs, features, names = self._outputs(X)
        source = self._model.source
        n = len(outputs.values)
        known = Known.given(known, self.classes_, n, "known")
        found = correct(source, Target(outputs, given_groups(by, n, "by"), known, features, names), method, prior)
        unseen = not features or features(np.arange(1)) is None
        corrects = any(adaptation.step for adaptation in found.adaptations)
        if unseen and corrects and source.held_out and not known:
            problem = "Drift could not be checked, since X is no table of features, so a change of the rows may pass"
            warn(f"{problem} for a change of the class mix. Give some known labels.", PriorShiftWarning)
        if found.adaptations[0].withheld == UNCHECKED:
            remedy = 'Give labelled rows to fit, known labels to adapt, or prior="estimate" to take it on trust.'
            warn(f"No label has checked the model, so nothing was corrected. {remedy}", PriorShiftWarning)
        return found

    def predict_proba(self, X: Any) -> Array:
        """The probabilities under the target's class mix."""
        check_is_fitted(self, "weights_")
        source = self._model.source
        found = self._adaptation
        outputs = self._outputs(X)[0]
        if found.label_fit and found.label_fit.truncated:
            return reweight(softmax(found.slope * np.log(source.likelihood(outputs))), found.target_prior)
        return found.corrected(source, outputs)

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of ``predict_proba``. A class of weight 0 has minus infinity."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        """The likeliest class under the target's class mix."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of ``predict``."""
        check_paired("X", X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def summary(self) -> pd.DataFrame:
        """The last ``adapt`` as a table, with a row for each class.

        ``share`` is the best estimate of the target's mix, ``low`` and ``high`` its 95% interval, and ``weight`` the
        correction. docs/usage.md describes the other columns.
        """
        check_is_fitted(self, "weights_")
        return mixes_table(self._model.source, [self._adaptation], self._kind)

    def mixes(
        self, X: Any, by: Any, *, method: str | Callable[..., Any] = "auto", prior: Any = None, known: Any = None
    ) -> pd.DataFrame:
        """``summary`` for each group of X. The model stays as it is.

        Parameters
        ----------
        X : unlabelled target rows
        by : a column of X, a list of them, or the rows' groups as an array, series or data frame
            A named column need not be one that the model was trained on.
        method, prior, known : as for ``adapt``
            Each group is estimated alone, except that groups learn from each other's known labels, and times from
            those of earlier times.
        """
        check_is_fitted(self, "weights_")
        names = by if isinstance(by, list) else [by]
        frame = as_frame(X) if hasattr(X, "columns") else pd.DataFrame()
        missing = [name for name in names if not (np.isscalar(name) and name in frame)]
        if missing and (isinstance(by, str) or (len(missing) < len(names) != len(frame))):
            raise ValueError(f"X has no column {listed(missing)}. Name some of its columns, or give each row's group.")
        if not missing:
            trained = getattr(self, "feature_names_in_", getattr(self.estimator_, "feature_names_in_", []))
            if frame.shape[1] != getattr(self, "n_features_in_", None) or len(trained):
                X = frame.drop(columns=[name for name in names if name not in trained])
            by = frame[list(dict.fromkeys(names))]
        found = self._corrected(X, method, prior, known, by)
        return mixes_table(found.source, found.adaptations, found.kind, found.groups)

    def save(self, path: str | Path) -> None:
        """Write the default recipe, as adapted, to a file that ``priorshift.load`` and ``priorshift predict`` open."""
        check_is_fitted(self, "weights_")
        if self.estimator_ is not None:
            raise ValueError("Only the default recipe has a model file. Store a wrapped estimator with joblib.dump.")
        save_model(path, self._model, self._adaptation)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds what the model file holds, and so names no internal class."""
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_stored"] = to_stored(state.pop("_model"), state.pop("_adaptation"))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = upgraded_state(state)
        if stored := state.pop("_stored", None):
            model_type = RecipeModel if state["estimator_"] is None else WrappedModel
            state["_model"], state["_adaptation"] = from_stored(stored, model_type)
        super().__setstate__(state)


def load(path: str | Path) -> PriorShiftClassifier:
    """Open a file from ``PriorShiftClassifier.save`` or ``priorshift fit``. No code in the file is run.

    The model finds a data frame's columns by name, and ignores any others.
    """
    model, adaptation = load_model(path)
    classifier = PriorShiftClassifier()
    classifier._from_file = True
    classifier.n_features_in_ = len(model.columns.names)
    if model.columns.named:
        classifier.feature_names_in_ = model.columns.names.astype(object)
    return classifier._take(model, adaptation)
