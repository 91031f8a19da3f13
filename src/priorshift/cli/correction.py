"""What predict and adapt share: read the groups and labels, settle each class mix, write the outputs, and report."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, warn
from priorshift._utils.files import replacing
from priorshift._utils.terminal import say, show
from priorshift.adaptation.adapt import Adaptation, estimate_mixes, known_prior
from priorshift.adaptation.belief import vouched
from priorshift.adaptation.drift import Features
from priorshift.adaptation.estimators import DEFAULT_METHOD, ESTIMATORS
from priorshift.adaptation.source import Source
from priorshift.core.arrays import Array
from priorshift.report import scores as scoring
from priorshift.report.correction import Correction
from priorshift.report.findings import CLASS_HEADER, GROUP_HEADER, Findings
from priorshift.tables import columns
from priorshift.tables.frames import tidy_categories
from priorshift.tables.order import Groups
from priorshift.tables.outputs import carried_names, check_output, prediction_frames, write_table
from priorshift.tables.probabilities import read_prior

_SHOWN_GROUPS = 40
_NAME_LABELS = "Name the column of labels."


def groups_of(table: pd.DataFrame, names: list[str]) -> Groups:
    """Cells that differ only in how a program spells them are one group, under the first spelling."""
    cells = {}
    for name in names:
        text = columns.text_of(table, name)
        codes = pd.factorize(tidy_categories(text))[0]
        cells[name] = text[np.unique(codes, return_index=True)[1]][codes]
        if empty := int((text == "").sum()):
            warn(f"Column {name!r} has {empty:,} empty cells. Their rows are a group of their own.")
    return Groups.of(pd.DataFrame(cells, index=range(len(table))))


def _truth(table: pd.DataFrame, column: str, classes: list[str]) -> Array:
    """Each row's class, or -1 for no label or an unknown one."""
    labels, unknown = columns.class_indices(text := columns.text_of(table, column), classes)
    if (labels < 0).all():
        holds = f"holds {listed(unknown)}" if unknown else "is empty"
        raise InputError(f"--truth {column}: the column {holds}, and the classes are {listed(classes)}. {_NAME_LABELS}")
    if unknown:
        rows = f"{pd.Series(text).isin(unknown).sum():,} rows have the label {listed(unknown)}"
        warn(f"Column {column!r}: {rows}, which the model does not know. They are left out of the scores.")
    return labels


@dataclass(frozen=True)
class Target:
    """The columns that are neither features nor probabilities. ``truth`` names the column of ``labels``."""

    file: str
    groups: Groups
    truth: list[str]
    labels: Array | None

    @classmethod
    def of(cls, table: pd.DataFrame, options: Namespace, classes: Array) -> Self:
        by = columns.find_columns(table, options.by)
        truth = columns.find_columns(table, [options.truth] if options.truth else [])
        if set(truth) & set(by):
            raise InputError(f"--by {truth[0]} would let the labels of --truth reach the estimates. Drop one of them.")
        labels = _truth(table, truth[0], classes.astype(str).tolist()) if truth else None
        return cls(table.attrs["name"], groups_of(table, by), truth, labels)

    def keep_labels_out_of(self, used: list[str]) -> None:
        if set(self.truth) & set(used):
            raise InputError(f"--truth {self.truth[0]} names a column that the predictions rest on. {_NAME_LABELS}")


def check_outputs(options: Namespace, inputs: Sequence[str | None]) -> None:
    paths = [path for path in (options.output, options.mixes, options.report) if path is not None]
    for path in paths:
        check_output(path, inputs, is_table=path != options.report)
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError("Two of -o, --mixes and --report name the same file. Give each its own.")


def given_prior(options: Namespace, source: Source) -> Adaptation | None:
    """The mix that --prior gives, or None if it is to be estimated."""
    if options.prior in (None, "estimate"):
        ESTIMATORS.entry(options.method or DEFAULT_METHOD)
        return None
    if options.method:
        raise InputError(f"--method estimates the class mix, but --prior {options.prior} gives it. Drop one of them.")
    if options.prior in ("uniform", "source"):
        return known_prior(options.prior, source)
    if not Path(options.prior).exists():
        raise InputError(f"--prior {options.prior}: there is no such file. Give estimate, uniform, source or a file.")
    shares = read_prior(options.prior)
    spelt = columns.match_labels(list(shares), source.classes.astype(str).tolist())
    if len(set(spelt.values())) == len(spelt):
        shares = {spelt.get(label, label): share for label, share in shares.items()}
    try:
        return known_prior(shares, source)
    except InputError as error:
        raise InputError(f"{options.prior}: {error}") from error


def _describe(findings: Findings, scores: scoring.Scores | None) -> None:
    if findings.grouped:
        show(GROUP_HEADER, findings.group_rows(), _SHOWN_GROUPS)
    else:
        show(CLASS_HEADER, findings.class_rows(0))
    say(*[findings.headline] * (not findings.given), *findings.assumptions)
    if scores:
        say("", "Before and after correcting:")
        show(["Group", *scoring.HEADER], scores.rows, _SHOWN_GROUPS)


def correct_and_write(
    options: Namespace,
    source: Source,
    known: Adaptation | None,
    target: Target,
    proba: Array,
    features: Features,
    carried: Mapping[str, Array],
    notes: Sequence[str],
) -> None:
    """``proba`` is overwritten. No output replaces a file until all of them are complete."""
    groups, predicts = target.groups, options.command == "predict"
    if known:
        adaptations = [replace(known, rows=len(rows)) for rows in groups.rows]
    else:
        method = ESTIMATORS.entry(options.method or DEFAULT_METHOD)
        adaptations = estimate_mixes(proba, features, source, method, groups)
    withheld = predicts and not (options.prior or options.method or vouched(source))
    result = Correction.of(proba, Findings(source, groups, adaptations, predicts, withheld), target.labels)
    findings, scores = result.findings, result.scores

    with ExitStack() as stack:
        if options.report:
            file = stack.enter_context(replacing(options.report))
            file.write(replace(result, warnings=options.warnings).page(Path(target.file).name, notes))
            file.flush()
        if options.mixes:
            table = result.summary().astype({"class": str})
            write_table(stack.enter_context(replacing(options.mixes)), options.mixes, [table])
        frames = prediction_frames(carried, source.classes.astype(str), proba)
        write_table(stack.enter_context(replacing(options.output)), options.output, frames)
    renamed = {old: new for old, new in carried_names(carried, source.classes).items() if old != new}
    say(*notes, *(f"The input's column {old!r} is copied as {new!r}." for old, new in renamed.items()))
    _describe(findings, scores)
    written = {"mixes": options.mixes, "page": options.report}
    others = "".join(f", the {what} to {path}" for what, path in written.items() if path)
    say(f"Wrote {len(proba):,} rows to {options.output}{others}.", *([scores.sentence] if scores else []))
