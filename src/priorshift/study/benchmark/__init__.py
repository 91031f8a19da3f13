"""The race against scikit-learn, and the timings at large sizes."""
