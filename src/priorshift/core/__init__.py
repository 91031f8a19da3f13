"""Probabilities and labels as plain arrays: what models, estimators and the study all build on."""
