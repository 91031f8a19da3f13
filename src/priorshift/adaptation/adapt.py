"""One group's class shares and correction, with what can be said about them, and how unlabelled rows give these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from priorshift._utils.errors import InputError
from priorshift._utils.registry import Entry
from priorshift.adaptation.drift import MIN_TESTED
from priorshift.adaptation.evidence import Evidence, Result, run_estimator
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import discoveries
from priorshift.core.arrays import Array
from priorshift.weights.identifiability import warn_if_unidentified

# Why a correction is withheld: there are no labels, training groups do not support it, or known labels show harm.
UNCHECKED, UNSUPPORTED, HARMFUL = "unchecked", "unsupported", "harmful"


@dataclass(frozen=True)
class LabelFit:
    """What ``rows`` known labels of one group add, with those of the others. A figure is an estimate and its interval.

    ``accuracy`` has a figure before and after correcting, and ``new_shares`` one for each label that the model lacks.
    A slope that 0.3 stored applies to ``truncated`` probabilities.
    """

    rows: int
    slope: float
    new_labels: Array
    new_shares: Array
    accuracy: Array
    truncated: bool = False


@dataclass(frozen=True)
class Adaptation:
    """``target_prior`` is the mix that the correction uses. What the evidence at hand cannot give is None.

    ``estimated`` is the best estimate of the target's mix, where that is another. ``explained`` is the part of the
    features' move that a changed mix accounts for, and ``step`` the part of the full correction that was made.
    ``trust`` is what ``auto`` left of that after visible drift, and then after the training groups' labels. ``moved``
    names the columns that drifted, and ``withheld`` says why a correction was not made at all.
    """

    target_prior: Array
    intervals: Array | None = None
    shift_pvalue: float | None = None
    label_shift_pvalue: float | None = None
    estimated: Array | None = None
    explained: float | None = None
    step: float | None = None
    rows: int | None = None
    warned: bool = False
    trust: Array | None = None
    label_fit: LabelFit | None = None
    moved: Array | None = None
    withheld: str | None = None

    @property
    def slope(self) -> float:
        return self.label_fit.slope if self.label_fit else 1.0

    @property
    def shares(self) -> Array:
        return self.target_prior if self.estimated is None else self.estimated

    def applied_to(self, source: Source) -> Source:
        """A correction that did harm is withheld together with its calibration."""
        return replace(source, calibration=None) if self.withheld == HARMFUL else source

    def corrected(self, source: Source, outputs: Outputs) -> Array:
        return self.applied_to(source).corrected(outputs, self.target_prior, self.slope)


def unchecked(source: Source, outputs: Outputs) -> Adaptation:
    """Where no label has checked the model."""
    shares = source.corrected(outputs, source.prior).mean(axis=0)
    return Adaptation(source.prior, estimated=shares, step=0.0, rows=len(outputs.values), withheld=UNCHECKED)


def assess(result: Result, shift: Shift, rows: int) -> Adaptation:
    """Add intervals and tests to a result from unlabelled rows."""
    found = shift.mismatch
    held_out = shift.source.held_out
    return Adaptation(
        result.estimate.target_prior,
        intervals=result.intervals(shift, held_out) if held_out else None,
        shift_pvalue=shift.pvalue if shift.source.counted else None,
        label_shift_pvalue=found and found.pvalue,
        estimated=result.reported,
        explained=shift.move and shift.move.explained(),
        step=result.step,
        rows=rows,
        warned=bool(result.warning(shift)),
        trust=result.trust,
    )


def without_chance_drift(found: Sequence[Adaptation]) -> list[Adaptation]:
    """Among many groups, some fail the test for drift by chance. Those are not warned of."""
    real = discoveries([adaptation.label_shift_pvalue for adaptation in found])
    return [
        adaptation if is_real else replace(adaptation, warned=False)
        for adaptation, is_real in zip(found, real, strict=True)
    ]


def from_unlabelled(shift: Shift, method: Entry, cache: dict[object, object]) -> Result:
    source = shift.source
    if not source.held_out and len(shift.proba) >= MIN_TESTED:
        warn_if_unidentified(shift.proba)
    if result := run_estimator(method, Evidence.of(source, shift, cache=cache)):
        if result.correction:
            raise InputError(f"{method.described} returned a function, which only a study can score. Return weights.")
        return result
    if method.built_in and not source.held_out:
        raise InputError("This method needs labelled rows that the model was not trained on. Give some, or use em.")
    raise InputError(f"{method.described} does not apply to unlabelled target rows. Choose another.")
