"""What predict and adapt share: settle each class mix, write the outputs, and report."""

from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from priorshift._utils.errors import InputError, about, listed, quoted
from priorshift._utils.files import replacing
from priorshift._utils.terminal import is_stdout, say, show
from priorshift.adaptation.correction import Target, correct, given_prior
from priorshift.adaptation.estimators import DEFAULT_METHOD, ESTIMATORS
from priorshift.adaptation.source import Source
from priorshift.cli.remedies import remedies
from priorshift.cli.target import Labelling
from priorshift.core.arrays import Array
from priorshift.labels.keys import LABEL
from priorshift.labels.sheet import check_unfilled
from priorshift.report import listings
from priorshift.report.result import Report
from priorshift.tables import columns
from priorshift.tables.origin import Reading
from priorshift.tables.outputs import carried_names, check_output, is_parquet, prediction_frames, write_table
from priorshift.tables.priors import read_prior
from priorshift.tables.spelling import candidates, match_labels

_SHOWN_GROUPS = 40


def _is_json(path: str | None) -> bool:
    return str(path).lower().endswith(".json")


def check_outputs(options: Namespace, inputs: Sequence[str | None]) -> None:
    """A sheet that has come back as --known is not drawn again."""
    if options.per_group and not options.to_label:
        raise InputError("--per-group says how many rows --to-label draws. Add --to-label FILE, or drop it.")
    options.last_sheet = None
    if options.to_label in options.known:
        options.last_sheet = options.to_label
        options.to_label = None
    paths = [path for path in (options.output, options.mixes, options.report, options.to_label) if path is not None]
    for path in paths:
        is_table = path != options.report and not (path == options.mixes and _is_json(path))
        check_output(path, [*inputs, *options.known], is_table)
    if len({is_stdout(path) or Path(path).resolve() for path in paths}) < len(paths):
        raise InputError("Two of -o, --mixes, --report and --to-label name the same file. Give each its own.")
    if options.to_label:
        check_unfilled(options.to_label, Reading.of(vars(options)))


def prior_of(options: Namespace, source: Source) -> str | dict[str, float] | None:
    """What --prior says. With predict, to name any method is to ask for an estimate."""
    if options.prior in (None, "estimate"):
        ESTIMATORS.entry(options.method or DEFAULT_METHOD)
        return "estimate" if options.method and options.command == "predict" else options.prior
    if options.method or options.known:
        flag = "--method" if options.method else "--known"
        raise InputError(f"{flag} estimates the class mix, but --prior {options.prior} gives it. Drop one of them.")
    if options.prior in ("uniform", "source"):
        return options.prior
    if not Path(options.prior).exists():
        raise InputError(f"--prior {options.prior}: there is no such file. Give estimate, uniform, source or a file.")
    classes = source.classes.astype(str).tolist()
    shares = read_prior(options.prior, lambda label: bool(candidates([label], classes)), Reading.of(vars(options)))
    spelt = match_labels(list(shares), classes, options.prior)
    for name, count in Counter(spelt.values()).items():
        if count > 1:
            twice = listed(label for label in spelt if spelt[label] == name)
            raise InputError(f"{options.prior} lists one class twice, as {twice}. Give it one row.")
    shares = {spelt.get(label, label): share for label, share in shares.items()}
    with about(options.prior):
        given_prior(shares, source)
    return shares


def _for_output(classes: Array, path: str) -> Array:
    """In Parquet, whole numbers and truth values are typed."""
    if not is_parquet(path):
        return classes
    return classes == "True" if set(classes) == {"True", "False"} else columns.typed(classes)


def _describe(result: Report) -> None:
    findings, story = result.findings, result.story
    if findings.several:
        tables = {"": listings.of_groups(findings, _SHOWN_GROUPS)}
    else:
        tables = {"": listings.of_shares(findings, [(0, k) for k in range(len(findings.classes))])}
    if scores := listings.of_scores(findings):
        tables["From the input to the output:"] = scores
    elif accuracy := listings.of_accuracy(findings):
        tables["The output's accuracy, by the known labels:"] = accuracy
    for title, table in tables.items():
        if title:
            say(title)
        show(table.header, table.lines, table.names, _SHOWN_GROUPS if findings.several else None)
        say("")
    say(story.headline, *story.moved, *story.corrected, *story.assumptions, *story.next)


def correct_and_write(
    options: Namespace,
    source: Source,
    prior: str | dict[str, float] | None,
    title: str,
    labelling: Labelling,
    target: Target,
    carried: Mapping[str, Array],
    notes: Sequence[str],
) -> None:
    """The target's outputs are overwritten. No output replaces a file until all of them are complete."""
    target = target._replace(known=labelling.known)
    sheet = labelling.sheet
    correction = correct(source, target, options.method or DEFAULT_METHOD, prior, careful=options.command == "predict")
    result = replace(Report.of(correction, target, labelling.truth, remedies(options)), warnings=options.warnings)
    proba = result.proba

    with ExitStack() as stack:
        if options.report:
            file = stack.enter_context(replacing(options.report))
            file.write(result.page(Path(title).name, notes))
            file.flush()
        if _is_json(options.mixes):
            file = stack.enter_context(replacing(options.mixes))
            file.write(result.json())
            file.flush()
        elif options.mixes:
            table = result.summary().astype({"class": str})
            table["class"] = _for_output(table["class"].to_numpy(str), options.mixes)
            write_table(stack.enter_context(replacing(options.mixes)), options.mixes, [table])
        if sheet is not None:
            write_table(stack.enter_context(replacing(options.to_label)), options.to_label, [sheet])
        frames = prediction_frames(carried, _for_output(source.classes.astype(str), options.output), proba)
        write_table(stack.enter_context(replacing(options.output)), options.output, frames)
    renamed = {old: new for old, new in carried_names(carried, source.classes).items() if old != new}
    say(*notes, *(f"The input's column {quoted(old)} is copied as {quoted(new)}." for old, new in renamed.items()))
    _describe(result)
    written = {"mixes": options.mixes, "page": options.report}
    others = "".join(f", the {what} to {path}" for what, path in written.items() if path)
    say(f"Wrote {len(proba):,} rows to {options.output}{others}.")
    if sheet is not None:
        say(f"{options.to_label} has {len(sheet):,} random rows. Their labels go into its column {LABEL}.")
    if options.last_sheet:
        say(f"{options.last_sheet} has labels, so --to-label has left it as it is.")
    say(*result.story.helped)
