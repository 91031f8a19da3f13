"""Kernel logistic regression. Internal: import the estimators from ``priorshift``."""
