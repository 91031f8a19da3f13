"""Every number that was chosen by trial and shapes ``auto``'s weights or intervals. docs/trust.md derives the rest."""

# The part of an apparent shift that may be real. Finer steps are more than a few groups can tell apart.
REAL_PARTS = (0, 0.25, 0.5, 0.75, 1)
# Variances of a class's log weight under drift that unlabelled rows cannot show: from about 5% to a factor of 4.
DRIFTS = (0.003, 0.02, 0.1, 0.4, 2)
# A slope that is not 1 has this standard deviation around 1, so that a useless model, at 0, is no surprise.
SLOPE_SPREAD = 1
# With no labelled row to check a model, a share of more than this times its mean probability is put down to smoothing.
AMPLIFICATION = 10
# Whole numbers with a smaller sum may be percentages or a ratio, so they are not taken for so small a sample.
FEWEST_COUNTED = 1000

# Calibration, which comes before every method. A sound model's probabilities should stay as they are, so a change
# must pass a strict test, and gain this part of the log loss however many rows prove it.
CALIBRATION_LEVEL, WORTHWHILE = 0.005, 0.002
# Weak ridges, which keep it finite where every row is classified correctly.
SLOPE_RIDGE, BIAS_RIDGE = 0.05, 0.02
# A source's mix may have to come from four labelled rows a class, so there a log share has a prior sd of 2.
MIX_RIDGE = 0.125
