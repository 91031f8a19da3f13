"""The table of mixes, and the same for programs as JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from priorshift._utils.version import __version__
from priorshift.adaptation.adapt import Adaptation
from priorshift.adaptation.outputs import Kind
from priorshift.adaptation.source import Source
from priorshift.report.reasons import reason
from priorshift.report.verdicts import verdicts
from priorshift.tables.frames import as_typed
from priorshift.tables.order import Groups

SCHEMA_VERSION = 1  # of docs/mixes.schema.json
_ACCURACY = [f"accuracy_{side}{end}" for side in ("before", "after") for end in ("", "_low", "_high")]
_OF_A_CLASS = ["class", "source", "share", "low", "high", "weight", "offset"]


def _mix_table(source: Source, found: Adaptation, verdict: str, kind: Kind) -> pd.DataFrame:
    low, high = (np.nan, np.nan) if found.intervals is None else found.intervals.T
    scale, offset = found.applied_to(source).columns(kind, found.target_prior, found.slope)
    rows = pd.array([None] * len(source.prior), "Int64") if found.rows is None else found.rows
    table = {"class": source.classes, "rows": rows, "source": source.prior, "share": found.shares}
    table |= {"low": low, "high": high, "weight": found.target_prior / source.prior, "verdict": verdict}
    tests = {name: getattr(found, name) for name in ("step", "explained", "shift_pvalue", "label_shift_pvalue")}
    table |= {name: np.nan if value is None else value for name, value in tests.items()}
    frame = pd.DataFrame(table | {"reason": reason(source, found, verdict), "scale": scale, "offset": offset})
    if not (label_fit := found.label_fit):
        return frame
    if len(label_fit.new_labels):
        new = {"class": label_fit.new_labels.tolist(), "source": 0.0, "weight": np.nan, "offset": np.nan}
        new |= dict(zip(["share", "low", "high"], label_fit.new_shares.T, strict=True))
        frame = pd.concat([frame, frame.iloc[[0] * len(label_fit.new_labels)].assign(**new)], ignore_index=True)
    return frame.assign(known=label_fit.rows, **dict(zip(_ACCURACY, label_fit.accuracy.ravel(), strict=True)))


def mixes_table(
    source: Source, adaptations: Sequence[Adaptation], kind: Kind, groups: Groups | None = None
) -> pd.DataFrame:
    """The groups' columns come first. One that has the name of another column gets ``by_`` before it."""
    judged = zip(adaptations, verdicts(adaptations, source.prior), strict=True)
    mixes = pd.concat([_mix_table(source, found, verdict, kind) for found, verdict in judged], ignore_index=True)
    if groups is None:
        return mixes
    keys = groups.keys.iloc[np.arange(len(mixes)) * len(adaptations) // len(mixes)].reset_index(drop=True)
    return pd.concat([keys.rename(columns=lambda name: f"by_{name}" if name in mixes else name), mixes], axis=1)


def mixes_json(table: pd.DataFrame, groups: Groups, overall: Mapping[str, Any]) -> bytes:
    """From the table of mixes and the ``overall`` findings. Names are text, and a missing figure is null."""
    figures = table.iloc[:, len(groups.titles) :].astype({"class": str}).astype(object)
    records = figures.where(figures.notna() & (figures != -np.inf), None).to_dict("records")
    n = len(table) // len(groups.keys)
    listed = []
    for g, key in enumerate(groups.keys.astype(object).to_numpy()):
        rows = records[g * n : (g + 1) * n]
        group = dict(zip(groups.titles, map(as_typed, key), strict=True))
        shared = {name: value for name, value in rows[0].items() if name not in _OF_A_CLASS}
        classes = [{name: row[name] for name in _OF_A_CLASS} for row in rows]
        listed.append({"group": group, **shared, "classes": classes})
    about = {"schema_version": SCHEMA_VERSION, "priorshift_version": __version__, "by": groups.titles}
    text = json.dumps({**about, **overall, "groups": listed}, ensure_ascii=False, allow_nan=False, indent=1)
    return f"{text}\n".encode(errors="replace")
