"""Run the estimators on nothing but what each scenario lets them see."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from priorshift._utils.parallel import for_blocks, threads
from priorshift._utils.registry import Entry
from priorshift.adaptation.adapt import assess
from priorshift.adaptation.estimators import CALIBRATION, FEATURES, GROUPS
from priorshift.adaptation.evidence import Evidence, Result, run_estimator
from priorshift.core.arrays import Arrays
from priorshift.study.data.splits import Split
from priorshift.study.job import recording
from priorshift.study.stages.cells import Cell, Sweeps, cells
from priorshift.study.stages.observing import observed
from priorshift.study.tidy import SCENARIOS, Record
from priorshift.weights.correction import Estimate
from priorshift.weights.identifiability import naming, warn_if_unidentified, warn_of_single_rows


def _record(estimator: Entry, evidence: Sequence[Evidence], cell: Cell, tested: Callable[[], Arrays]) -> Record | None:
    """None where the estimator does not apply. A target that it passes over is left uncorrected.

    ``tested`` gives the fit with the test rows' posteriors, which an estimator's own correction is applied to.
    """
    start = time.perf_counter()
    found: list[Result | None] = [None] * len(evidence)

    def fill(part: slice) -> None:
        found[part] = [run_estimator(estimator, seen) for seen in evidence[part]]

    for_blocks(fill, len(evidence), 1 if estimator.built_in else len(evidence))  # a user's may not bear threads
    if not (results := [result for result in found if result]):
        return None
    prior = results[0].estimate.source_prior
    filled = [result or Result(Estimate(prior, prior)) for result in found]
    record = {
        "weights": [result.estimate.weights for result in filled],
        "shares": [result.shares for result in filled],
        "source_prior": prior,
        "converged": all(result.estimate.converged for result in results),
        "residual": float(np.mean([result.estimate.residual for result in results])),
        "seconds": (time.perf_counter() - start) / len(evidence),
    }
    if calibration := results[0].calibration:
        record["calibration"] = [calibration.floor, calibration.scaling.slopes, calibration.scaling.bias]
    if any(result.correction for result in results):
        tests = zip(filled, (cell.posteriors(tested(), rows) for rows in cell.tests), strict=True)
        record["corrected"] = np.vstack([result.corrected(proba) for result, proba in tests]).astype(np.float32)
    if "source_groups" in cell.whole and all(found):  # as a user would be told it
        told = [assess(result, seen.shift, 0) for result, seen in zip(results, evidence, strict=True) if seen.shift]
        record |= {"intervals": [each.intervals for each in told], "warned": [each.warned for each in told]}
    return record


@dataclass
class Weighing:
    """One model on one split. ``data`` holds no label, and ``failures`` gets the message of each method that fails."""

    split: Split
    fit: Arrays
    data: Arrays
    estimators: Sequence[Entry]
    tested: Callable[[], Arrays]
    failures: dict[str, str] = field(default_factory=dict)

    def _of_cell(self, cell: Cell) -> Iterator[Record]:
        needs = {need for estimator in self.estimators for need in estimator.needs}
        needs |= {CALIBRATION, FEATURES} if "source_groups" in self.split else set()  # for intervals and warnings
        evidence = list(observed(cell, self.fit, self.data, needs, cell.unlabelled))
        for proba in (seen.target_proba for seen in evidence if seen.target_proba is not None):
            warn_if_unidentified(proba)
        if cell.scenario != "with_groups":
            ones = np.ones((len(evidence), len(cell.source_prior)))
            yield {"method": "baseline", "weights": ones, "converged": True, "residual": 0.0, "seconds": 0.0}
        for estimator in self.estimators:
            if estimator.name not in self.failures and (cell.scenario != "with_groups" or GROUPS in estimator.needs):
                with recording(estimator.name, self.failures):
                    if record := _record(estimator, evidence, cell, self.tested):
                        yield {"method": estimator.name} | record

    @threads()
    def records(self, sweeps: Sweeps, scenarios: Collection[str] = SCENARIOS) -> list[Record]:
        """One for each cell and method, with one row of weights a target."""
        chosen = [cell for cell in cells(self.split, sweeps) if cell.scenario not in set(SCENARIOS) - set(scenarios)]
        with naming(self.data["classes"][self.split.get("classes", slice(None))]):
            warn_of_single_rows(self.split["source_labels"])
            distinct = {cell.samples: cell for cell in chosen}  # each sweep passes through the table's cell
            found = {samples: list(self._of_cell(cell)) for samples, cell in distinct.items()}
        records = [cell.key | record for cell in chosen for record in found[cell.samples]]
        return [record for record in records if record["method"] not in self.failures]
