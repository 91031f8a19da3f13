"""Kernel logistic regression, and correction for a changed class mix.

Names resolve on first use, so that the command line and light workflow jobs skip scikit-learn's import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from priorshift._utils.version import __version__ as __version__

if TYPE_CHECKING:
    from priorshift import weights
    from priorshift.classifier import PriorShiftClassifier, load
    from priorshift.correcting import adapt
    from priorshift.klr.estimators import KernelLogisticRegression, KernelLogisticRegressionCV

__all__ = ["KernelLogisticRegression", "KernelLogisticRegressionCV", "PriorShiftClassifier", "adapt", "load", "weights"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'priorshift' has no attribute {name!r}")
    if name == "weights":
        return import_module("priorshift.weights")
    module = "klr.estimators" if "Kernel" in name else "correcting" if name == "adapt" else "classifier"
    return getattr(import_module(f"priorshift.{module}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
