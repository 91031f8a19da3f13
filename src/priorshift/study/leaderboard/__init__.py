"""Predict once, draw many targets, and run every estimator on each."""
