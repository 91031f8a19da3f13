"""The ten constants that shape ``auto`` and were chosen by trial. All others are derived."""

from typing import Literal, NamedTuple

# The part of an apparent shift that may be real. Finer steps are more than a few groups can tell apart.
REAL_PARTS = (0, 0.25, 0.5, 0.75, 1)
# Variances of a group's own log weight for a class: from about 5% to a factor of 24. Known labels are too few to
# show the first, and without them the last would say nothing.
DRIFTS = (0.003, 0.02, 0.1, 0.4, 2, 10)
# Variances of the step that the shared log weights take from one period to the next.
WALKS = (0, 0.02, 0.2)
# A rise of a share by more than this factor is not believed unchecked, since a slight miscalibration can cause it.
AMPLIFICATION = 10
# Whole numbers with a smaller sum may be percentages or a ratio, so they are not taken for so small a sample.
FEWEST_COUNTED = 1000
# What a probability of exactly 0 is taken for, as when none of 100 trees votes for a class.
ZERO = 0.001

# Calibration, which comes before every method. A sound model's probabilities should stay as they are, so a change
# must pass a strict test, and gain this part of the log loss however many rows prove it.
CALIBRATION_LEVEL, WORTHWHILE = 0.005, 0.002
# A fit may rest on four labelled rows a class, so a log share has a prior standard deviation of 2.
RIDGE = 0.125


class Hypothesis(NamedTuple):
    """A normal prior for the model with known labels. Each slope has a mean and a standard deviation.

    ``uses`` says what is taken from the model: its probabilities; only how it ranks the classes within a row; or
    only how it ranks the rows within a class. For the last two, the logits are scaled to a variance of 1.
    """

    uses: Literal["probabilities", "classes", "rows"]
    scale: tuple[float, float]
    real_part: tuple[float, float]
    level_variance: float


# All are equally likely at first.
_EXACT = 1e-3
HYPOTHESES = (
    Hypothesis("probabilities", (1, _EXACT), (1, _EXACT), DRIFTS[1]),  # calibrated, and under label shift
    Hypothesis("probabilities", (1, _EXACT), (0, _EXACT), DRIFTS[1]),  # right as it is
    Hypothesis("probabilities", (1, 0.5), (0.5, 0.5), DRIFTS[3]),  # roughly calibrated
    Hypothesis("classes", (2, 2), (0.5, 0.5), DRIFTS[2]),  # scores on any scale
    Hypothesis("rows", (2, 2), (0.5, 0.5), DRIFTS[4]),  # on any scale, and with any bias
)
