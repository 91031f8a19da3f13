"""The methods that only a study runs, a file each. They have the estimators' interface, and may state intervals."""

from priorshift._utils.registry import Registry

# What one of these may list under NEEDS, beside what any estimator may.
MODEL = "model"  # to train the study's model again
ALL_PERIODS = "all_periods"  # a built-in method that filters forwards itself gets the whole batch, and one cache
METHODS = Registry("method", __name__, "estimate")
