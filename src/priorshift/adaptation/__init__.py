"""From a model's outputs on a target to shares, intervals and warnings. Internal; needs no scikit-learn."""
