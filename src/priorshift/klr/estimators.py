"""The scikit-learn faces of the solver and of the search."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from priorshift._utils.errors import warn
from priorshift._utils.pairing import check_paired
from priorshift._utils.parallel import threads
from priorshift.core.arrays import LARGEST, TRUNCATION, Array, from_scores
from priorshift.core.folds import Folds, stratified_folds
from priorshift.klr.fit import Fit
from priorshift.klr.kernels import KERNELS, Kernel, default_gamma
from priorshift.klr.search import DEFAULT_CS, GAMMA_FACTORS, best
from priorshift.klr.training import Trainer
from priorshift.weights.identifiability import naming, warn_of_single_rows


def _check_number(name: str, value: Any, least: int | None = None) -> None:
    """Demand a whole number of ``least`` or more, or with no ``least`` a positive finite number."""
    if least is None and not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise ValueError(f"{name} must be a positive finite number, not {value!r}.")
    if least is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise ValueError(f"{name} must be a whole number of {least} or more, not {value!r}.")


def _check_grid(name: str, values: Any) -> list[float]:
    if np.ndim(values) != 1 or not len(values):
        raise ValueError(f"{name} must be a list of positive numbers, not {values!r}.")
    for value in values:
        _check_number(f"Each of {name}", value)
    return sorted({float(value) for value in values})


def _check_weights(values: Any, n: int, name: str = "sample_weight") -> Array:
    weights = np.full(n, float(values)) if isinstance(values, Real) else np.asarray(values, dtype=np.float64)
    if weights.shape != (n,):
        raise ValueError(f"sample_weight has the shape {weights.shape}. Give one weight for each of the {n} rows.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError(f"{name} must be finite and not negative, and the weights must not all be zero.")
    return weights


class _Base(ClassifierMixin, BaseEstimator):
    kernel: str
    fit_intercept: bool
    tol: float
    max_iter: int
    truncation: float
    n_components: int | None
    random_state: Any
    verbose: bool
    class_weight: Any = None  # which earlier pickles lack

    def _prepare(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Trainer]:
        if self.kernel not in KERNELS:
            raise ValueError(f"kernel must be one of {', '.join(KERNELS)}, not {self.kernel!r}.")
        _check_number("tol", self.tol)
        _check_number("max_iter", self.max_iter, least=1)
        if self.n_components is not None:
            _check_number("n_components", self.n_components, least=1)
        rows, y = validate_data(self, X, y, dtype=np.float64, order="C", copy=True)
        if np.abs(rows).max() > LARGEST:
            raise ValueError(f"X has values beyond {LARGEST:g}. Scale the features.")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {self.classes_[0]}. Give rows of two classes or more.")
        if not (isinstance(self.truncation, Real) and 0 <= self.truncation < 1 / len(self.classes_)):
            raise ValueError(f"truncation must be at least 0 and below 1/K, not {self.truncation!r}.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        settings = self.kernel, self.fit_intercept, self.n_components, self.tol, self.max_iter, self.verbose
        return rows, labels, Trainer(rng, *settings)

    def _weighted(self, labels: Array, sample_weight: Any) -> tuple[Array, Array, Array | None]:
        """A mask of the rows that have weight, their labels among the classes that keep any, and their weights."""
        if sample_weight is None and self.class_weight is None:
            return np.ones(len(labels), bool), labels, None
        weights = _check_weights(1 if sample_weight is None else sample_weight, len(labels))
        if self.class_weight == "balanced":
            totals = np.bincount(labels, weights)
            weights = weights * totals[totals > 0].mean() / np.where(totals > 0, totals, 1)[labels]
        else:
            by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
            weights = _check_weights(weights * by_class[labels], len(labels), "class_weight")
        kept = weights > 0
        present, labels = np.unique(labels[kept], return_inverse=True)
        if len(present) < 2:
            raise ValueError("The weights are zero for all but one class. Give weight to two classes or more.")
        self.classes_ = self.classes_[present]
        return kept, labels, weights[kept]

    def _take(self, result: Fit, gamma: float) -> Self:
        self.gamma_ = gamma
        self.X_fit_ = result.centres
        self.dual_coef_ = result.dual_coef.astype(np.float64)
        self.objective_ = result.objective
        self.duality_gap_ = result.gap
        self.n_iter_ = result.n_iter
        self.converged_ = bool(result.gap <= self.tol)
        if shortfall := result.shortfall(self.tol):
            warn(shortfall, ConvergenceWarning)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """The scores f(X): shape (n, K), or (n,) for two classes."""
        check_is_fitted(self, "dual_coef_")
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        with threads():
            kernel = Kernel(self.kernel, self.gamma_, float(self.fit_intercept), self.X_fit_)
            scores = kernel.times(rows, self.dual_coef_)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Array:
        """The softmax of the scores, truncated as ``t + (1 - K t) p``."""
        scores = self.decision_function(X)
        return from_scores(scores.reshape(len(scores), -1), self.truncation)

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """The logarithm of ``predict_proba``."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: ArrayLike) -> Array:
        """The likeliest class of each row."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of ``predict``."""
        check_paired("X", X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)


class KernelLogisticRegression(_Base):
    """Multinomial kernel logistic regression: minimises ``Σ_i CE(softmax(f(x_i)), y_i) + ‖f‖² / (2C)``.

    Parameters
    ----------
    C : float, default=1.0
        Inverse strength of the penalty, as in ``LogisticRegression``.
    gamma : float or "scale", default="scale"
        The kernel's inverse width. "scale" is one over the features' summed variances (for "laplacian",
        their summed standard deviations).
    kernel : "rbf", "laplacian" or "linear", default="rbf"
        ``exp(-gamma ‖x - x'‖²)``, ``exp(-gamma ‖x - x'‖₁)`` or ``x · x'``.
    fit_intercept : bool, default=True
        Add 1 to the kernel, which gives each class a penalised intercept.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the weights of each class's rows. "balanced" gives all classes the same total, so that the
        probabilities are those of an equal class mix.
    tol : float, default=1e-3
        Stop at this duality gap, relative to the objective.
    max_iter : int, default=1000
        Warn and stop after this many iterations.
    truncation : float, default=1e-8
        The smallest probability that ``predict_proba`` returns.
    n_components : int or None, default=None
        Span f by this many random landmark rows, so that memory grows as ``n × n_components``, not ``n²``.
        The linear kernel has no need of it.
    random_state : int, RandomState or None, default=0
        Chooses the landmarks. The exact fit does not depend on it.
    verbose : bool, default=False
        Show the progress of a long fit on standard error.

    Attributes
    ----------
    X_fit_, dual_coef_ : arrays (n, d) and (n, K), or (n, 1) for two classes
        ``f(X) = (kernel(X, X_fit_) + fit_intercept) @ dual_coef_``. The training rows in their order, or the
        landmarks.
    objective_, duality_gap_ : float
        The objective, and a bound on its relative distance from the minimum. Both are computed in float64.
    classes_, gamma_, converged_, n_iter_

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> KernelLogisticRegression(C=100).fit(X, y).predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    """

    __module__ = "priorshift"  # the name that pickles use

    def __init__(
        self,
        C: float = 1.0,
        *,
        gamma: float | str = "scale",
        kernel: str = "rbf",
        fit_intercept: bool = True,
        class_weight: Any = None,
        tol: float = 1e-3,
        max_iter: int = 1000,
        truncation: float = TRUNCATION,
        n_components: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.kernel = kernel
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.truncation = truncation
        self.n_components = n_components
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to rows X and their labels y. A row of weight 2 counts as two such rows, and one of weight 0 as none."""
        check_paired("X", X, y=y, sample_weight=sample_weight)
        _check_number("C", self.C)
        if self.gamma != "scale":
            _check_number('gamma, unless "scale",', self.gamma)
        rows, labels, trainer = self._prepare(X, y)
        kept, labels, weights = self._weighted(labels, sample_weight)
        rows = rows[kept]
        gamma = default_gamma(rows, self.kernel, weights) if self.gamma == "scale" else float(self.gamma)
        return self._take(trainer.fit(rows, labels, float(self.C), gamma, weights), gamma)


class KernelLogisticRegressionCV(_Base):
    """``KernelLogisticRegression`` with C and gamma chosen by cross-validated cross-entropy.

    The search walks the grid from its middle gamma and its smallest C, and leaves a direction once the loss
    turns up. It goes on past the edge of a default grid while that helps, and keeps to a list that you give.
    Parameters and attributes not listed here are ``KernelLogisticRegression``'s.

    Parameters
    ----------
    Cs : list of float or None, default=None
        None is 0.1 to 100,000 in half decades.
    gammas : list of float or None, default=None
        None is 1/64 to 64 times "scale", in doublings.
    cv : int, splitter or list of (train, test) indices, default=5
        A number gives shuffled stratified folds, which accept classes of any size, or with ``groups`` folds of
        whole groups.
    max_classes : int or None, default=100
        With more classes than this, search on a random choice of this many. The final fit has them all.
    random_state : int, RandomState or None, default=0
        Chooses folds, classes and landmarks.

    Attributes
    ----------
    C_, gamma_ : float
    cv_results_ : dict of arrays
        "C", "gamma", "cross_entropy" and "converged" for each visited cell.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> KernelLogisticRegressionCV().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.95
    True
    """

    __module__ = "priorshift"

    def __init__(
        self,
        *,
        Cs: Sequence[float] | None = None,
        gammas: Sequence[float] | None = None,
        cv: Any = 5,
        max_classes: int | None = 100,
        kernel: str = "rbf",
        fit_intercept: bool = True,
        class_weight: Any = None,
        tol: float = 1e-3,
        max_iter: int = 1000,
        truncation: float = TRUNCATION,
        n_components: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.cv = cv
        self.max_classes = max_classes
        self.kernel = kernel
        self.fit_intercept = fit_intercept
        self.truncation = truncation
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_components = n_components
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Search, then fit all rows at the best C and gamma. Folds keep the rows of each of the ``groups`` together.

        Weights count in the held-out loss too.
        """
        check_paired("X", X, y=y, groups=groups, sample_weight=sample_weight)
        Cs = DEFAULT_CS if self.Cs is None else _check_grid("Cs", self.Cs)
        rows, labels, trainer = self._prepare(X, y)
        folds = self._folds(rows, labels, groups, trainer.rng)
        kept, labels, weights = self._weighted(labels, sample_weight)
        rows = rows[kept]
        folds = Folds(folds.train[:, kept], folds.test[:, kept])
        scale = default_gamma(rows, self.kernel, weights)
        gammas = [scale * factor for factor in GAMMA_FACTORS]
        gammas = gammas if self.gammas is None else _check_grid("gammas", self.gammas)
        if self.max_classes is not None:
            _check_number("max_classes", self.max_classes, least=2)
        with naming(self.classes_):
            warn_of_single_rows(labels)
        extend = self.Cs is None, self.gammas is None
        cells = trainer.search(rows, labels, folds, (Cs, gammas), self.max_classes, extend, weights)
        chosen = best(cells)
        self.C_ = chosen.C
        columns = {"C": "C", "gamma": "gamma", "cross_entropy": "loss", "converged": "converged"}
        self.cv_results_ = {k: np.array([getattr(c, v) for c in cells]) for k, v in columns.items()}
        return self._take(trainer.fit(rows, labels, chosen.C, chosen.gamma, weights), chosen.gamma)

    def _folds(self, X: Array, labels: Array, groups: Any, rng: np.random.Generator) -> Folds:
        cv = self.cv
        if isinstance(cv, Real):
            _check_number("cv", cv, least=2)
            if groups is None:
                return stratified_folds(labels, int(float(cv)), rng)
            cv = GroupKFold(min(int(float(cv)), len(np.unique(groups))))
        pairs = check_cv(cv, labels, classifier=True).split(X, labels, groups)
        masks = np.array([[np.isin(np.arange(len(X)), rows) for rows in pair] for pair in pairs])
        return Folds(masks[:, 0], masks[:, 1])
