"""The calibration that a study applies before every estimator, and to the probabilities that are scored."""

from priorshift.adaptation.calibration import Calibration
from priorshift.core.arrays import Arrays
from priorshift.study.data.splits import Split
from priorshift.study.stages.cells import Sweeps, cells


def calibrated(fit: Arrays, split: Split, sweeps: Sweeps, name: str) -> Arrays:
    """The fit with all its posteriors under ``none``, ``ts`` or ``bcts``, learnt from the source's held-out rows."""
    if name == "none":
        return fit
    found = dict(fit)
    for source, cell in {cell.source_name: cell for cell in cells(split, sweeps)}.items():
        prior = cell.counts(fit) / cell.counts(fit).sum()
        calibration = Calibration.temperature(*cell.labelled(fit), prior, bias=name == "bcts")
        keys = [key for part in ("proba", "held_out", "out_of_group") if (key := f"{part}_{source}") in fit]
        found |= {key: calibration(fit[key].astype(float)).astype(fit[key].dtype) for key in keys}
    return found
