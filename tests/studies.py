"""Run a study in this process, and summarise it as the rules do."""

import warnings
from functools import cached_property
from pkgutil import resolve_name
from types import SimpleNamespace

import pandas as pd
from workflow_runner import ROOT

from priorshift.study import running
from priorshift.study.data.datasets import compact, obtain
from priorshift.study.planning import checks, describing
from priorshift.study.planning.plan import Plan
from priorshift.study.samples import Dataset
from priorshift.study.summaries.opening import opening
from priorshift.study.summaries.results import Results
from priorshift.study.tidy import read_records, write_records


class Planned:
    """A study, checked as it is before any job."""

    def __init__(self, overrides, name=None):
        self.plan = Plan(ROOT, overrides)
        self.study = self.plan.study(self.plan.folders[name or self.plan.config["study"]])

    def checked(self):
        for name in self.study.datasets:
            checks.check_sizes(self.study, name, self.plan.data_files(name))
        return self

    @cached_property
    def data(self):
        found = {name: obtain(name, self.plan.entry(name), self.plan.data_files(name)) for name in self.study.datasets}
        return {name: Dataset(**compact(arrays)) for name, (arrays, _) in found.items()}

    def run(self, folder):
        with warnings.catch_warnings(record=True, action="always") as caught:
            tables = running.run(self.study, self.data)
        self.failures, self.warnings = tables.failures, [str(warning.message) for warning in caught]
        return self.given(folder, tables.runs, tables.classes)

    def given(self, folder, runs, classes=()):
        """With these rows as its results."""
        for name, rows in {"runs": runs, "classes": classes}.items():
            write_records(folder / f"{name}.csv", rows.to_dict("records") if isinstance(rows, pd.DataFrame) else rows)
        return self.finished_in(folder)

    def finished_in(self, folder):
        self.files = {name: folder / f"{name}.csv" for name in ("runs", "classes")}
        self.files |= {"poster": ROOT / "workflow/poster.csv", "published": ROOT / "workflow/published_mae.csv"}
        self.runs = read_records(self.files["runs"])
        return self

    def _results(self):
        return Results(self.files, **describing.for_summaries(self.plan, self.study))

    def _summary(self, function, _caption):
        return resolve_name(f"priorshift.study.summaries.{function}")(self._results())

    def page(self, name):
        return self._summary(*self.study.kind.pages[name])

    def everything(self, folder):
        """Write each page and make each figure. The result has the pages' Markdown."""
        for name in self.study.kind.figures:
            self.figure(name)
        files = SimpleNamespace(**{kind: folder / f"page.{kind}" for kind in ("markdown", "html", "latex", "csv")})
        pages = {name: self.page(name) for name in self.study.kind.pages}
        for name, page in pages.items():
            page.write(name, files)
        return {name: page.markdown() for name, page in pages.items()}

    def opening(self):
        """The sentences at the top of Snakemake's report."""
        pages = self.study.kind.pages
        return opening(self.page("verdict" if "verdict" in pages else next(iter(pages))), self._results(), {}).headlines

    def figure(self, name):
        return self._summary(*self.study.kind.figures[name])


def cell(page, block, row, column, table=0):
    """By the labels of its block, row and column."""
    header, *rows = page.tables[table].rows
    blocks = pd.Series([own[0] or None for own in rows]).ffill()
    (found,) = [own for own, name in zip(rows, blocks, strict=True) if (name, own[1]) == (block, row)]
    return found[header.index(column)]
