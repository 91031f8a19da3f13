"""What predict and adapt share: settle each class mix, write the outputs, and report."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from priorshift._utils.errors import InputError
from priorshift._utils.files import replacing
from priorshift._utils.terminal import say, show
from priorshift.adaptation.adapt import Adaptation, known_prior
from priorshift.adaptation.belief import vouched
from priorshift.adaptation.drift import Features
from priorshift.adaptation.estimators import DEFAULT_METHOD, ESTIMATORS
from priorshift.adaptation.source import Source
from priorshift.cli.target import Target
from priorshift.core.arrays import Array
from priorshift.labels.estimating import adaptations
from priorshift.labels.sheet import LABEL, check_unfilled
from priorshift.report import scores as scoring
from priorshift.report.correction import Correction
from priorshift.report.findings import ACCURACY_HEADER, CLASS_HEADER, GROUP_HEADER, Findings
from priorshift.tables import columns
from priorshift.tables.outputs import carried_names, check_output, prediction_frames, write_table
from priorshift.tables.probabilities import read_prior

_SHOWN_GROUPS = 40


def check_outputs(options: Namespace, inputs: Sequence[str | None]) -> None:
    paths = [path for path in (options.output, options.mixes, options.report, options.to_label) if path is not None]
    for path in paths:
        check_output(path, [*inputs, options.known], is_table=path != options.report)
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError("Two of -o, --mixes, --report and --to-label name the same file. Give each its own.")
    if options.to_label:
        check_unfilled(options.to_label)


def given_prior(options: Namespace, source: Source) -> Adaptation | None:
    """The mix that --prior gives, or None if it is to be estimated."""
    if options.prior in (None, "estimate"):
        ESTIMATORS.entry(options.method or DEFAULT_METHOD)
        return None
    if options.method or options.known:
        flag = "--method" if options.method else "--known"
        raise InputError(f"{flag} estimates the class mix, but --prior {options.prior} gives it. Drop one of them.")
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
    if findings.learnt:
        say("")
        show(ACCURACY_HEADER, findings.accuracy_rows(), _SHOWN_GROUPS)
    if scores and scores.rows:
        say("", "Before and after correcting:")
        show(["Group", *scoring.HEADER], scores.rows, _SHOWN_GROUPS)


def correct_and_write(
    options: Namespace,
    source: Source,
    given: Adaptation | None,
    target: Target,
    proba: Array,
    features: Features,
    carried: Mapping[str, Array],
    notes: Sequence[str],
) -> None:
    """``proba`` is overwritten. No output replaces a file until all of them are complete."""
    groups, predicts = target.groups, options.command == "predict"
    if given:
        found = [replace(given, rows=len(rows)) for rows in groups.rows]
    else:
        method = ESTIMATORS.entry(options.method or DEFAULT_METHOD)
        found = adaptations(proba, features, source, method, groups, target.known)
    withheld = predicts and not (options.prior or options.method or target.known or vouched(source))
    result = Correction.of(proba, Findings(source, groups, found, predicts, withheld), target.truth, target.known)
    findings, scores = result.findings, result.scores

    with ExitStack() as stack:
        if options.report:
            file = stack.enter_context(replacing(options.report))
            file.write(replace(result, warnings=options.warnings).page(Path(target.file).name, notes))
            file.flush()
        if options.mixes:
            table = result.summary().astype({"class": str})
            write_table(stack.enter_context(replacing(options.mixes)), options.mixes, [table])
        if target.sheet is not None:
            write_table(stack.enter_context(replacing(options.to_label)), options.to_label, [target.sheet])
        frames = prediction_frames(carried, source.classes.astype(str), proba)
        write_table(stack.enter_context(replacing(options.output)), options.output, frames)
    renamed = {old: new for old, new in carried_names(carried, source.classes).items() if old != new}
    say(*notes, *(f"The input's column {old!r} is copied as {new!r}." for old, new in renamed.items()))
    _describe(findings, scores)
    written = {"mixes": options.mixes, "page": options.report}
    others = "".join(f", the {what} to {path}" for what, path in written.items() if path)
    said = [f"Wrote {len(proba):,} rows to {options.output}{others}."]
    if target.sheet is not None:
        sample = f"{options.to_label} has {len(target.sheet):,} random rows"
        said.append(f"{sample}. Fill in its column {LABEL}, and pass the file back as --known.")
    say(*said, *findings.accuracy, *([scores.sentence] if scores else []))
