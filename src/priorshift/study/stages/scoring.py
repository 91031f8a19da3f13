"""Score the corrected posteriors. This is the first stage after the split that sees a target's labels."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from priorshift.adaptation.calibration import Calibration
from priorshift.core.arrays import Array, Arrays, class_shares
from priorshift.core.measures import hits, total_variation
from priorshift.core.scaling import Scaling
from priorshift.study.data.splits import Split
from priorshift.study.metrics import Outcome
from priorshift.study.stages.cells import Cell, of_source
from priorshift.study.tidy import Record
from priorshift.weights.correction import reweight


def _cell(split: Split, record: Record) -> Cell:
    return Cell(split, *(record[key] for key in ("scenario", "n_p", "n_q", "n_s", "sweep", "shift")))


def renumbered(labels: Array, split: Split) -> Array:
    """As columns of the posteriors. Classes that the source lacks share one further column."""
    known = split.get("classes", np.arange(labels.max() + 1))
    return np.where(np.isin(labels, known), np.searchsorted(known, labels), len(known))


def _shares(labels: Array, targets: Iterable[Array]) -> Array:
    return np.array([class_shares(labels[rows], labels.max() + 1) for rows in targets])


def _true_shares(labels: Array, cell: Cell) -> Array:
    """Of each target, among the rows that an estimator saw, or without any among its test rows."""
    return _shares(labels, cell.unlabelled or cell.tests)


def _whole_targets(cell: Cell) -> Iterable[Array]:
    return np.hstack([cell.split["unlabelled"], cell.split["test"]]) if "unlabelled" in cell.split else cell.tests


def _outcomes(labels: Array, cell: Cell, fit: Arrays, record: Record) -> Iterator[Outcome]:
    """For each target. Posteriors and shares have room for a class that is new to the source."""
    prior, stored, ends = cell.source_prior, record.get("calibration"), np.cumsum([0, *map(len, cell.tests)])
    lacking = (0, int(labels.max()) + 1 - len(prior))
    calibrated = Calibration(stored[0], Scaling(*stored[1:])) if stored else np.asarray
    for i, truth in enumerate(_true_shares(labels, cell)):
        weights = np.asarray(record["weights"][i])
        if "corrected" in record:
            proba = record["corrected"][ends[i] : ends[i + 1]].astype(np.float64)
        else:
            proba = reweight(calibrated(cell.posteriors(fit, cell.tests[i])), weights)
        shares = record["shares"][i] if "shares" in record else weights * prior
        shares = np.pad(proba.mean(axis=0) if "shares" not in record and "targets" in cell.whole else shares, lacking)
        proba = np.pad(proba, [(0, 0), lacking])
        yield Outcome(labels[cell.tests[i]], proba, shares, truth, weights, truth[: len(prior)] / prior)


def _scores(labels: Array, cell: Cell, fit: Arrays, record: Record, truncation: float) -> Iterator[Record]:
    """For each target."""
    for i, outcome in enumerate(_outcomes(labels, cell, fit, record)):
        scores, truth = outcome.of_predictions(truncation), outcome.true_shares
        if cell.unlabelled:
            scores |= outcome.of_shares()
        elif cell.scenario == "transfer" and "source_prior" in record and "corrected" not in record:
            scores["prior_error"] = total_variation(np.array(record["source_prior"]), cell.source_prior)
        if "intervals" in record:
            low, high = np.pad(record["intervals"][i], [(0, int(truth[len(cell.source_prior) :].any())), (0, 0)]).T
            covered = (low <= truth[: len(low)] + 1e-12) & (truth[: len(low)] <= high + 1e-12)
            scores |= {"covered": covered.mean(), "width": (high - low).mean(), "warning": record["warned"][i]}
        yield scores


def runs(
    data: Arrays, split: Split, fit: Arrays, records: Iterable[Record], truncation: float, ceiling: bool = False
) -> Iterator[Record]:
    """For each cell and method, the mean over its targets, or a row for each real group.

    ``ceiling`` adds the true weights as a method.
    """
    labels = renumbered(data["labels"], split)

    def rows(cell: Cell, record: Record, scores: list[Record]) -> list[Record]:
        own = of_source(fit, cell.source_name)
        shared = cell.key | {"method": record["method"], "strength": cell.shift, "residual": record["residual"]}
        shared |= {key: float(own[key]) for key in ("C", "gamma", "duality_gap") if key in own}
        shared["converged"] = bool(record["converged"] and own.get("converged", True))
        shared["seconds"] = float(own["seconds"]) + record["seconds"]
        if "target_groups" in split:
            groups = zip(data["group_names"][split["target_groups"]], split["target_sizes"], scores, strict=True)
            return [shared | {"group": group, "n_q": n_q} | found for group, n_q, found in groups]
        means = np.mean([list(target.values()) for target in scores], axis=0).tolist()
        return [shared | dict(zip(scores[0], means, strict=True))]

    for record in records:
        cell = _cell(split, record)
        yield from rows(cell, record, list(_scores(labels, cell, fit, record, truncation)))
        if record["method"] != "baseline":
            continue
        if cell.unlabelled and ceiling:
            known, seen = len(cell.source_prior), _true_shares(labels, cell)
            whole = _shares(labels, _whole_targets(cell))[:, :known]  # a class may show in the test rows alone
            weights = np.where(whole.any(axis=1, keepdims=True), whole / cell.source_prior, 1)
            true = record | {"method": "true", "weights": weights, "shares": seen[:, :known]}
            scores = list(_scores(labels, cell, fit, true, truncation))
            yield from rows(cell, true, [own | {"weight_mse": 0.0} for own in scores])
        if not cell.unlabelled and (votes := of_source(fit, cell.source_name).get("votes")) is not None:
            scores = [hits(votes[np.searchsorted(fit["rows"], test)], labels[test]) for test in cell.tests]
            yield from rows(cell, record | {"method": "class_weight"}, scores)


def group_shares(data: Arrays, split: Split, fit: Arrays, records: Iterable[Record]) -> Iterator[Record]:
    """Each real group's true and estimated share of each of the source's classes."""
    labels = renumbered(data["labels"], split)
    for record in records:
        for i, outcome in enumerate(_outcomes(labels, _cell(split, record), fit, record)):
            group, shares, truth = split["target_groups"][i], outcome.shares, outcome.true_shares
            key = {"scenario": record["scenario"], "method": record["method"], "position": group}
            key["group"] = data["group_names"][group]
            for k, name in enumerate(data["classes"][split["classes"]]):
                low, high = record["intervals"][i][k] if "intervals" in record else (None, None)
                yield key | {"class": name, "true": truth[k], "share": shares[k], "low": low, "high": high}


def classes(labels: Array, names: Array, split: Split, records: Iterable[Record]) -> Iterator[Record]:
    """For the table's CCP rows: each class's counts in each part, its true and estimated weight, and its shares.

    The shares that were requested and reached are of the shifted part: the target, or else the source.
    """
    for record in (r for r in records if r["sweep"] == "table" and r["method"] == "ccp"):
        cell = _cell(split, record)
        reached = _shares(labels, _whole_targets(cell) if cell.n_q else [split["source"]])
        for target, (estimated, truth) in enumerate(zip(record["weights"], _true_shares(labels, cell), strict=True)):
            parts: dict[str, Any] = {"source": split["source"], "auxiliary": split["auxiliary"] if cell.n_s else []}
            parts |= {"unlabelled": split["unlabelled"][target] if cell.n_q else [], "test": split["test"][target]}
            columns = {part: np.bincount(labels[rows], minlength=len(names)) for part, rows in parts.items()}
            columns = {"class": names} | columns | {"true_weight": truth / cell.source_prior}
            for k in range(len(names)):
                row = {name: column[k] for name, column in columns.items()} | {"estimated_weight": estimated[k]}
                row |= {"requested_share": split["requested"][target, k], "reached_share": reached[target, k]}
                yield {"scenario": cell.scenario, "target": target} | row
