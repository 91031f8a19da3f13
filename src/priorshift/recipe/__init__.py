"""The default model behind ``PriorShiftClassifier()`` and the command line. Internal; needs no scikit-learn."""
