"""The default without known labels: follow an apparent shift as far as it is likely to be real.

A group has n rows, whose calibrated probabilities under the source's mix p are P.

1. The apparent shift (``shift.py``). q is the likeliest mix, with K / 2 pseudo-rows in the mix p. If the source is as
   noisy as a sample of m rows, ``LR = 2 Σ log(P · q / p) / (1 + n / m)`` is χ² with K - 1 degrees of freedom under no
   shift. James and Stein's factor is ``c = (1 - (K - 1) / LR)₊ (1 - 1 / n)``.
2. Visible drift (``move.py``). Whitened within classes, and with their squares, the features move by e² that q - p
   explains, and by a further r² that is proven at 5% and is beyond any training group's. That leaves the part
   ``t = (1 - r² / e²)₊``.
3. Training groups (``validation.py``) give the real part s. Without them it is 1.
4. The correction is to the mix ``p + t s c (q - p)``. It needs a p-value under 0.05, and under n / 1000.
5. With training groups, an interval is ``share ± t* √((τ share (1 - share))² + noise)``, where τ is the groups' own
   error on that scale and t* is Student's quantile for their number. Without groups it comes from 1,000 draws: with
   probability t the shift is real, and otherwise the log weights have one of the variances in ``DRIFTS``.
"""

from dataclasses import replace

import numpy as np

from priorshift.adaptation.constants import DRIFTS
from priorshift.adaptation.drift import MAX_TESTED, MIN_TESTED
from priorshift.adaptation.estimators import bias
from priorshift.adaptation.evidence import Evidence, Result
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.uncertainty import SIGNIFICANCE, Labelled, enclosing, share_estimates
from priorshift.adaptation.validation import real_part, sampling_variance
from priorshift.core.arrays import Array, some_rows
from priorshift.core.measures import student
from priorshift.weights.correction import Estimate, long_tailed
from priorshift.weights.identifiability import warn_about

TITLE = "auto"
NEEDS = ("held_out", "calibration", "features", "groups")
_DRAWS = 1000


def _drawn_shares(shift: Shift, held_out: Labelled, estimate: Estimate, shares: Array) -> Array:
    """Draw whether the shift is real, then the hidden drift, then the noise of the rows' unknown labels."""
    half = np.random.default_rng(shift.seed).standard_normal((2, _DRAWS // 2, len(shares)))
    drift, noise = np.stack([half, -half], axis=2).reshape(2, _DRAWS, -1)  # in opposite pairs
    real = (np.arange(_DRAWS) + 0.5 < _DRAWS * shift.drift_factor).astype(float)
    variance = np.where(real, DRIFTS[0], np.resize(DRIFTS[:-1], _DRAWS))
    mixes = np.vstack([estimate.target_prior, shift.mix(real) * np.exp(np.sqrt(variance)[:, None] * drift)])
    some = shift.likelihood[some_rows(len(shift.proba), MAX_TESTED)]
    means = mixes * (np.reciprocal(mixes @ some.T) @ some) / len(some)  # of the rows' probabilities under each mix

    centre, error = share_estimates(shift.proba, held_out, shift.full.target_prior)
    if_real = centre - shift.corrected(shift.mix(1.0)).mean(axis=0) + noise * error
    if_not = noise * np.sqrt(sampling_variance(shift.corrected(shift.start)))
    return shares + means[1:] - means[0] + np.where(real[:, None], if_real, if_not)


class ShrinkageResult(Result):
    DRIFT_REMEDY = "the correction is held back. Labels of a few random rows would show how far it can go."

    def intervals(self, shift: Shift, held_out: Labelled) -> Array:
        shares = self.shares
        if found := shift.source.validation:
            noise = sampling_variance(shift.corrected(self.estimate.target_prior))
            half = student(found.groups) * np.sqrt((found.errors * shares * (1 - shares)) ** 2 + noise)
            # The errors are those of this step, which drift may have held back.
            usual = shift.corrected(shift.significant_mix(real_part(found.evidence))).mean(axis=0)
            return enclosing(shares - half, shares + half, usual - half, usual + half)
        drawn = _drawn_shares(shift, held_out, self.estimate, shares)
        return enclosing(*np.quantile(drawn, [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2], axis=0), shares)


def estimate(evidence: Evidence) -> Result | Estimate | None:
    source, shift = evidence.source, evidence.shift
    if source is None:
        return bias.estimate(evidence)
    if shift is None:
        return long_tailed(source.prior)
    if len(shift.capped) and len(shift.proba) >= MIN_TESTED:
        warn_about(
            shift.capped,
            "the likeliest share is many times the mean probability, which slight miscalibration would explain too, so "
            "it is held at that mean. Give labelled rows to check the model, or name the method em to follow it.",
        )
    trust = shift.drift_factor * np.array([1, real_part(source.validation.evidence) if source.validation else 1])
    mix = shift.significant_mix(trust[1])
    found = replace(shift.full, target_prior=mix)
    shares = shift.corrected(mix).mean(axis=0)
    # A prior that only labelled rows imply goes with the calibration that they give.
    calibration = None if source.counted else source.calibration
    return ShrinkageResult(found, calibration, source.step(mix, shift.full.target_prior), reported=shares, trust=trust)
