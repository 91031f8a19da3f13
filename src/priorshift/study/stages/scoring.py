"""Score the corrected posteriors. This is the first stage after the split that sees a target's labels."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from priorshift.adaptation.calibration import Calibration
from priorshift.core.arrays import Array, Arrays, class_shares
from priorshift.core.measures import hits, measures, total_variation
from priorshift.core.scaling import Scaling
from priorshift.study.data.splits import Split
from priorshift.study.stages.cells import Cell, of_source
from priorshift.study.tidy import Record
from priorshift.weights.correction import reweight


def _cell(split: Split, record: Record) -> Cell:
    return Cell(split, *(record[key] for key in ("scenario", "n_p", "n_q", "n_s", "sweep", "shift")))


def _renumbered(labels: Array, split: Split) -> Array:
    """As columns of the posteriors. Classes that the source lacks share one further column."""
    known = split.get("classes", np.arange(labels.max() + 1))
    return np.where(np.isin(labels, known), np.searchsorted(known, labels), len(known))


def _true_shares(labels: Array, cell: Cell) -> Array:
    """Of each target, among its test rows and all of its unlabelled rows."""
    parts = [cell.split[part] for part in ("unlabelled", "test") if part in cell.split]
    targets = np.hstack(parts) if parts else cell.tests
    return np.array([class_shares(labels[rows], labels.max() + 1) for rows in targets])


def _outcomes(labels: Array, cell: Cell, fit: Arrays, record: Record) -> Iterator[tuple[Array, Array, Array]]:
    """Each target's corrected posteriors, estimated shares and true shares, with room for a class new to the source."""
    prior, stored = cell.source_prior, record.get("calibration")
    lacking = (0, int(labels.max()) + 1 - len(prior))
    calibrated = Calibration(stored[0], Scaling(*stored[1:])) if stored else np.asarray
    uncorrected = record["method"] == "baseline" and "targets" in cell.whole
    for i, truth in enumerate(_true_shares(labels, cell)):
        proba = reweight(calibrated(cell.posteriors(fit, cell.tests[i])), record["weights"][i])
        shares = record["shares"][i] if "shares" in record else record["weights"][i] * prior
        yield np.pad(proba, [(0, 0), lacking]), np.pad(proba.mean(axis=0) if uncorrected else shares, lacking), truth


def _scores(labels: Array, cell: Cell, fit: Arrays, record: Record, truncation: float) -> Iterator[Record]:
    """For each target."""
    for i, (proba, shares, truth) in enumerate(_outcomes(labels, cell, fit, record)):
        scores = measures(proba, labels[cell.tests[i]], truncation)
        if cell.unlabelled:
            scores |= {"prior_error": total_variation(shares, truth), "mae": float(np.abs(shares - truth).mean())}
        elif cell.scenario == "transfer" and "source_prior" in record:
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
    labels = _renumbered(data["labels"], split)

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
            shares = _true_shares(labels, cell)[:, : len(cell.source_prior)]
            weights = np.where(shares.any(axis=1, keepdims=True), shares / cell.source_prior, 1)
            true = record | {"method": "true", "weights": weights}
            yield from rows(cell, true, list(_scores(labels, cell, fit, true, truncation)))
        if not cell.unlabelled and (votes := of_source(fit, cell.source_name).get("votes")) is not None:
            scores = [hits(votes[np.searchsorted(fit["rows"], test)], labels[test]) for test in cell.tests]
            yield from rows(cell, record | {"method": "class_weight"}, scores)


def group_shares(data: Arrays, split: Split, fit: Arrays, records: Iterable[Record]) -> Iterator[Record]:
    """Each real group's true and estimated share of each of the source's classes."""
    labels = _renumbered(data["labels"], split)
    for record in records:
        for i, (_, shares, truth) in enumerate(_outcomes(labels, _cell(split, record), fit, record)):
            group = split["target_groups"][i]
            key = {"scenario": record["scenario"], "method": record["method"], "position": group}
            key["group"] = data["group_names"][group]
            for k, name in enumerate(data["classes"][split["classes"]]):
                low, high = record["intervals"][i][k] if "intervals" in record else (None, None)
                yield key | {"class": name, "true": truth[k], "share": shares[k], "low": low, "high": high}


def classes(labels: Array, names: Array, split: Split, records: Iterable[Record]) -> Iterator[Record]:
    """For the table's CCP rows: each class's counts in each part, and its true and estimated weight."""
    for record in (r for r in records if r["sweep"] == "table" and r["method"] == "ccp"):
        cell = _cell(split, record)
        for target, (estimated, truth) in enumerate(zip(record["weights"], _true_shares(labels, cell), strict=True)):
            parts: dict[str, Any] = {"source": split["source"], "auxiliary": split["auxiliary"] if cell.n_s else []}
            parts |= {"unlabelled": split["unlabelled"][target] if cell.n_q else [], "test": split["test"][target]}
            columns = {part: np.bincount(labels[rows], minlength=len(names)) for part, rows in parts.items()}
            columns = {"class": names} | columns | {"true_weight": truth / cell.source_prior}
            for k in range(len(names)):
                row = {name: column[k] for name, column in columns.items()} | {"estimated_weight": estimated[k]}
                yield {"scenario": cell.scenario, "target": target} | row
