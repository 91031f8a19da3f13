"""The built-in estimators, a file each. docs/development.md shows how to add one."""

from priorshift._utils.registry import Registry

# What an estimator may list under NEEDS. Each costs a study time, so it is prepared only on request.
HELD_OUT, CALIBRATION, FEATURES, GROUPS, KNOWN = "held_out", "calibration", "features", "groups", "known"
DEFAULT_METHOD = "auto"
ESTIMATORS = Registry("method", __name__, "estimate", usual_needs=(HELD_OUT, GROUPS, KNOWN))
