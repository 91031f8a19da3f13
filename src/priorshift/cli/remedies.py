"""The words in which the commands give advice. Each flag in them works when it is added to the command that ran."""

import shlex
from argparse import Namespace
from itertools import count
from pathlib import Path

from priorshift.report.advice import Remedies


def remedies(options: Namespace) -> Remedies:
    without_method = " in place of the method" if options.method else ""
    asked = [name for name in ("prior", "method", "known") if vars(options)[name]]

    def label(rows: int) -> str:
        if options.to_label:
            return f"fill in {options.to_label}, and add --known {shlex.quote(options.to_label)}{without_method}"
        sheet = next(name for n in count(1) if not Path(name := f"labels_{n}.csv").exists())
        instead = " in place of the last sheet's options" if options.last_sheet else ""
        return f"add --to-label {sheet} --per-group {rows} to the command{instead}, and fill in that sheet"

    how = f"run this without its {' and '.join(asked)} option" if asked else "add --prior source"
    return Remedies(
        label=label,
        learn_from_truth=f"add --known {shlex.quote(options.truth or '')}{without_method}",
        estimate="add --prior estimate",
        own_predictions=f"To get them, {how}." if options.command == "predict" else "",
        labelled="--labelled FILE --label COLUMN",
        source_prior="--source-prior FILE",
    )
