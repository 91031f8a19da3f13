"""Plumbing that knows nothing of classes or shift."""
