"""The default: calibrated maximum likelihood, followed only as far as the evidence goes."""

from dataclasses import replace

import numpy as np

from priorshift.adaptation import uncertainty
from priorshift.adaptation.estimators import bias
from priorshift.adaptation.evidence import Evidence, Result
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array
from priorshift.core.measures import student
from priorshift.weights.correction import Estimate, long_tailed
from priorshift.weights.identifiability import warn_about

TITLE = "auto"
NEEDS = ("held_out", "calibration", "features", "groups")


class Cautious(Result):
    def intervals(self, shift: Shift, held_out: Labelled) -> Array:
        """Widened by the errors over the training groups, or without those by the features' unexplained move."""
        centre, half = uncertainty.share_estimates(shift.proba, held_out, shift.full.target_prior, unseen_errors=True)
        if validation := shift.source.validation:
            half = np.hypot(half, student(validation.groups - 1) * validation.errors)
        elif (move := shift.move) and move.explained < 1:
            half = half * ((move.rest - 2 * move.noise_spread) / max(move.noise, 1e-12)) ** 0.25
        centre = self.shares + shift.trust * (centre - self.shares)
        return uncertainty.holding(centre - half, centre + half, self.shares, shift.shares)

    def drift_remedy(self, shift: Shift) -> str | None:
        validation = shift.source.validation
        foreseen = validation and shift.explained > validation.explained / 4
        return None if foreseen else "the correction is held back. The method bcts forces it."


def estimate(evidence: Evidence) -> Result | Estimate | None:
    source, shift = evidence.source, evidence.shift
    if source is None:
        return bias.estimate(evidence)
    if shift is None:
        return long_tailed(source.prior)
    if evidence.labels is None and len(shift.capped):
        warn_about(
            shift.capped,
            "the likeliest share is many times the mean probability, which slight miscalibration would explain too, so "
            "it is held at that mean. Give labelled rows to check the model, or name the method em to follow it.",
        )
    found = replace(shift.full, target_prior=shift.shares) if shift.step else Estimate(source.prior, shift.shares)
    return Cautious(found, step=shift.step, reported=shift.reported)
