"""Arguments, and how errors and warnings reach the terminal."""

import argparse
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from threading import current_thread, main_thread
from typing import Any

from priorshift._utils.errors import InputError, quoted
from priorshift._utils.terminal import for_terminal, is_stdout
from priorshift._utils.version import __version__
from priorshift.adaptation.estimators import DEFAULT_METHOD, ESTIMATORS

_TABLES = "Tables may be CSV or TSV (also gzipped), ARFF, Parquet or xlsx, of up to 1 GiB and 100 million cells."
_PRIORS = "A prior FILE has two columns: the class, and its count, share or percentage."


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"give a whole number above 0, not {text!r}")
    return int(text)


class _Once(argparse.Action):
    """Stores an option's value. A second one would replace the first unnoticed."""

    def __call__(self, parser: Any, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        given = vars(options).setdefault("given", {})
        if given.setdefault(self.dest, value) != value:
            parser.error(f"{flag} is given twice, as {quoted(given[self.dest])} and {quoted(value)}. Keep one.")
        setattr(options, self.dest, value)


def _add_correction(parser: argparse.ArgumentParser) -> None:
    mix = "the target's class mix: estimated from the rows, equal shares, unchanged, or given"
    parser.add_argument("--prior", metavar="estimate|uniform|source|FILE", help=mix)
    methods = f"{', '.join(ESTIMATORS.names())}, or your own as file.py:name (default: {DEFAULT_METHOD})"
    parser.add_argument("--method", help=f"how to estimate the mix: {methods}")
    _add_columns(parser, "--by", "estimate and correct each group of this column by itself")
    known = "labels of a random few rows, to learn from: a column, a sheet from --to-label, or a file of ids and labels"
    _add_columns(parser, "--known", known, "COLUMN|FILE")
    parser.add_argument("--to-label", metavar="FILE", help="write a random sample of each group's rows, to fill in")
    parser.add_argument("--per-group", type=_count, metavar="N", help="its rows a group (default: 20)")
    parser.add_argument("--truth", metavar="COLUMN", help="labels of some or all rows, used only to score")
    parser.add_argument(
        "--mixes", metavar="FILE", help="write the shares, intervals, weights and reasons, as a table or .json"
    )
    parser.add_argument("--report", metavar="FILE.html", help="write the findings as one self-contained page")
    written = "a .csv, .tsv or .parquet file to write, or - for standard output"
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help=written)
    _add_reading(parser)


def _add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", metavar="NAME", help="of the text files, unless UTF-8, UTF-16 or Windows-1252")
    parser.add_argument("--sheet", metavar="NAME", help="the sheet to read, of a workbook with several tables")
    spellings = "whether classes or groups such as AA and Aa, or 7 and 007, are one"
    parser.add_argument("--spellings", choices=["merge", "keep"], help=spellings)


def _add_columns(parser: argparse.ArgumentParser, flag: str, meaning: str, metavar: str = "COLUMN") -> None:
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=f"{meaning}; may be repeated")


def _parser() -> argparse.ArgumentParser:
    about = "Train a classifier, and correct its predictions for a new class mix."
    parser = argparse.ArgumentParser(prog="priorshift", description=about)
    parser.add_argument("--version", action="version", version=f"priorshift {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, notes: str) -> argparse.ArgumentParser:
        found = commands.add_parser(name, help=summary, description=summary, epilog=notes, allow_abbrev=False)
        found.register("action", None, _Once)
        return found

    limits = "Training takes up to 500,000 rows, 2,000 features and 1,000 classes."
    fit = command("fit", "train a model on a labelled table", f"{_TABLES} {limits}")
    fit.add_argument("train", metavar="TRAIN", help="the table; text columns and missing cells are fine")
    fit.add_argument("--label", required=True, metavar="COLUMN", help="the column of classes")
    _add_columns(fit, "--id", "a column that is no feature, and that predict copies to its output")
    _add_columns(fit, "--text", "a column of categories, even where they look like numbers")
    _add_columns(fit, "--number", "a column of measurements, even where they look like identifiers")
    _add_columns(fit, "--group", "each row's month, site or batch: no feature, but a guide to how far to correct")
    fit.add_argument("--seed", type=int, default=0, help="chooses the folds (default: 0)")
    fit.add_argument("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    _add_reading(fit)

    unasked = "Without --prior or --method, it corrects only where labels support that: of training groups, or --known."
    predict = command(
        "predict", "predict a table's rows, and estimate their class mix", f"{unasked} {_TABLES} {_PRIORS}"
    )
    predict.add_argument("model", metavar="MODEL", help="a file from `priorshift fit`, or from `save` in Python")
    predict.add_argument("data", metavar="DATA", help="a table with the model's columns, in any order")
    _add_columns(predict, "--id", "a further column to copy to the output")
    _add_correction(predict)

    unchecked = "Without --prior or --method, it corrects only where labels check the model: --known or --labelled."
    notes = f"{unchecked} {_TABLES} {_PRIORS}"
    adapt = command("adapt", "correct the outputs of any other model", notes)
    adapt.add_argument("probabilities", metavar="PROBABILITIES", help="a table with columns named <class> or p_<class>")
    adapt.add_argument("--source-prior", metavar="FILE|uniform|mean", help="the mix that the model was trained on")
    adapt.add_argument("--labelled", metavar="FILE", help="the same outputs for labelled rows that were not trained on")
    adapt.add_argument("--label", metavar="COLUMN", help="the column of classes in --labelled")
    adapt.add_argument("--logits", action="store_true", help="the columns hold logits or scores on any scale")
    adapt.add_argument("--predicted", metavar="COLUMN", help="the model gives only this column of labels")
    adapt.add_argument(
        "--score", metavar="COLUMN", help="the score of the --predicted label, or of the class --positive"
    )
    adapt.add_argument("--positive", metavar="CLASS", help="of two classes, the one that --score is for")
    _add_correction(adapt)

    commands.add_parser("study", help="run the study's workflow here; takes Snakemake's arguments, such as quickstart")
    return parser


@contextmanager
def _unwinding() -> Iterator[None]:
    """A request to stop, as from `kill` or a closed terminal, ends the command as Ctrl-C does: without its drafts."""
    asked = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    fatal = [
        number for number in asked if signal.getsignal(number) == signal.SIG_DFL and current_thread() is main_thread()
    ]
    for number in fatal:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["study"]:
        from priorshift.cli.study import run

        return run(arguments[1:])
    options = _parser().parse_args(arguments)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    options.warnings = []
    piped = any(is_stdout(vars(options).get(key)) for key in ("output", "mixes", "report", "to_label"))

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        options.warnings.append(str(message))
        print(f"Warning: {for_terminal(str(message))}", file=sys.stderr)

    try:
        with warnings.catch_warnings(), _unwinding(), redirect_stdout(sys.stderr if piped else sys.stdout):
            warnings.showwarning = show_warning
            import_module(f"priorshift.cli.{options.command}").run(options)
    except (InputError, MemoryError) as error:
        print(f"Error: {for_terminal(str(error)) or 'Out of memory. Use fewer rows.'}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # the output is a pipe, and its reader has had enough
        return 141
    except OSError as error:
        file = for_terminal(error.filename or "A file")
        print(f"Error: {file} cannot be written: {error.strerror}. Check its disk and folder.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0
