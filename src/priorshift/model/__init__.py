"""A recipe or a wrapped classifier. Each has a ``source``, and ``outputs``: some rows' probabilities and features."""
