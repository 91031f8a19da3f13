"""CCP beside rival models and estimators, and the measured reliability of intervals and warnings."""
