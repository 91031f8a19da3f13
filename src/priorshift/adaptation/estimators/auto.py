"""The default: follow an apparent shift as far as it is likely to be real. docs/trust.md derives it."""

from dataclasses import replace

import numpy as np

from priorshift.adaptation import belief, uncertainty
from priorshift.adaptation.drift import MAX_TESTED, MIN_TESTED
from priorshift.adaptation.estimators import bias
from priorshift.adaptation.evidence import Evidence, Result
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.uncertainty import SIGNIFICANCE, Labelled
from priorshift.core.arrays import Array, some_rows
from priorshift.weights.correction import Estimate, long_tailed
from priorshift.weights.identifiability import warn_about

TITLE = "auto"
NEEDS = ("held_out", "calibration", "features", "groups")


class Cautious(Result):
    DRIFT_REMEDY = "the correction is held back to what labels support. Give known labels, or force it with bcts."

    def intervals(self, shift: Shift, held_out: Labelled) -> Array:
        """Draw a point of the grid, then the log weights, then what sampling leaves unknown of these rows' labels."""
        n, rng = len(shift.proba), np.random.default_rng(shift.seed)
        points, drift, noise = belief.draws(belief.chances(shift)[0], len(shift.start), rng)
        mixes = shift.mix(belief.REAL[points]) * np.exp(np.sqrt(belief.VARIANCE[points, None]) * drift)
        some = shift.likelihood[some_rows(n, MAX_TESTED)]
        sums, unknown = belief.class_sums(some, np.vstack([self.estimate.target_prior, mixes]))
        shares, followed = self.shares + (sums[1:] - sums[0]) / len(some), belief.REAL[points, None]

        centre, error = uncertainty.share_estimates(shift.proba, held_out, shift.full.target_prior)
        shares += followed * (centre - shift.corrected(shift.mix(1.0)).mean(axis=0))
        shares += noise * np.sqrt((followed * error) ** 2 + (1 - followed**2) * unknown[1:] / len(some) / n)
        return uncertainty.holding(*np.quantile(shares, [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2], axis=0), self.shares)


def estimate(evidence: Evidence) -> Result | Estimate | None:
    source, shift = evidence.source, evidence.shift
    if source is None:
        return bias.estimate(evidence)
    if shift is None:
        return long_tailed(source.prior)
    if len(shift.held) and len(shift.proba) >= MIN_TESTED:
        warn_about(
            shift.held,
            "the likeliest share is many times the mean probability, which slight miscalibration would explain too, so "
            "it is held at that mean. Give labelled rows to check the model, or name the method em to follow it.",
        )
    chances, taken = belief.chances(shift)
    trust = np.array([1 - taken, chances @ belief.REAL]).clip(0, 1)
    mix = shift.mix(trust[1] * (shift.pvalue < SIGNIFICANCE))
    found, shares = replace(shift.full, target_prior=mix), shift.corrected(mix).mean(axis=0)
    # A prior that only labelled rows imply goes with the calibration that they give.
    calibration = None if source.counted else source.calibration
    return Cautious(found, calibration, source.step(mix, shift.full.target_prior), reported=shares, trust=trust)
