"""The methods that only a study runs, a file each. They have the estimators' interface, and may state intervals."""

from priorshift._utils.registry import Registry

METHODS = Registry("method", __name__, "estimate")
