"""A page of tables, written as Markdown, LaTeX and HTML from the same cells. Users' text stays text in each."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd
from tabulate import tabulate

from priorshift._utils.files import write_text
from priorshift.tables.escape import csv_text

_LATEX = {c: "\\" + c for c in "&%$#_{}"} | {"[": "{[}", "*": "{*}", "±": r"$\pm$", "–": "--"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "↑": r"$\uparrow$", "↓": r"$\downarrow$"}
_PRINTED_ROWS = 30  # after which LaTeX starts a new table at the next block, since a table cannot break across pages
_LATEX_TABLE = r"""\begin{table}
\centering\small
\caption{%s}
\label{tab:%s}
%s
\end{table}
"""
_TABULAR = "\\begin{tabular}{l%s}\n\\toprule\n%s\n\\bottomrule\n\\end{tabular}"
_NARROWED = "\\begin{adjustbox}{max width=\\linewidth}\n%s\n\\end{adjustbox}"
_HTML = """<!doctype html>
<meta charset="utf-8">
<title>%s</title>
<style>.tables {font-family: sans-serif} .tables td, .tables th {padding: 0.2em 0.8em; text-align: left}</style>
<div class="tables">
%s
</div>
"""


class Bold(str):
    """A cell to be set in bold."""


class Table(NamedTuple):
    """Plain text, with the header first. A row that has a first cell starts a block. ``numbers`` are behind it."""

    caption: str
    rows: list[list[str]]
    numbers: pd.DataFrame

    def cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        return [[bold % escape(cell) if isinstance(cell, Bold) else escape(cell) for cell in row] for row in self.rows]


class Page(NamedTuple):
    """The ``notes`` hold for all tables. The CSV file has the ``numbers``, or else those of the tables."""

    tables: Sequence[Table]
    notes: Sequence[str]
    numbers: pd.DataFrame | None = None
    headlines: Sequence[str] = ()

    def _parts(self, escape: Callable[[str], str], bold: str, paragraph: str, style: str) -> str:
        parts = [paragraph % f"- {escape(line)}" for line in self.headlines]
        for table in (table for table in self.tables if table.rows[1:]):
            parts += [
                paragraph % escape(table.caption),
                tabulate(table.cells(escape, bold), "firstrow", style, disable_numparse=True),
            ]
        return "\n\n".join(filter(None, [*parts, paragraph % escape(" ".join(self.notes))])) + "\n"

    def markdown(self) -> str:
        return self._parts(for_markdown, "**%s**", "%s", "github")

    def html(self, name: str) -> str:
        """For Snakemake's report, which shows a page but offers Markdown and CSV only as downloads."""
        return _HTML % (name, self._parts(html.escape, "<b>%s</b>", "<p>%s</p>", "unsafehtml"))

    def latex(self, name: str) -> str:
        parts = [
            (for_latex(" ".join([table.caption, *self.notes])), part)
            for table in self.tables
            for part in _tabulars(table)
        ]
        return "\n".join(
            _LATEX_TABLE % (caption, f"{name}-{i + 1}" if i else name, part) for i, (caption, part) in enumerate(parts)
        )

    def write(self, name: str, files: Any, in_report: "Page | None" = None) -> None:
        numbers = self.numbers
        if numbers is None:
            numbers = pd.concat([pd.DataFrame(), *(table.numbers for table in self.tables)])
        write_text(files.markdown, self.markdown())
        write_text(files.html, (in_report or self).html(name))
        write_text(files.latex, self.latex(name))
        write_text(files.csv, csv_text([list(numbers), *numbers.round(9).to_numpy(object, na_value=None)]))


def for_markdown(text: str) -> str:
    """An underscore inside a word means nothing to Markdown, and nor do the brackets of an interval."""
    escaped = re.sub(r"([\\`*\[\]<>|&$~#!]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
    return re.sub(r" \\\[([\d.+-]+, [\d.+-]+)\\\](?!\()", r" [\1]", escaped)


def for_latex(text: str) -> str:
    """A hyphen that starts a number is a minus sign."""
    escaped = "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
    return re.sub(r"(?<![\w.-])-(?=\d)", "$-$", escaped)


def _tabulars(table: Table) -> Iterator[str]:
    """For the package booktabs, and with over four columns adjustbox. A block's name has a line of its own."""
    (_, *header), *rows = table.cells(for_latex, r"\textbf{%s}")
    parts: list[list[str]] = []
    for block, *cells in rows:
        if not parts or (block and len(parts[-1]) > _PRINTED_ROWS):
            parts.append([" & ".join(header)])
        if block:
            parts[-1].append(rf"\midrule \multicolumn{{{len(cells)}}}{{l}}{{\emph{{{block}}}}}")
        parts[-1].append(" & ".join(cells))
    for lines in parts:
        tabular = _TABULAR % ("c" * (len(header) - 1), "\n".join(rf"{line} \\" for line in lines))
        yield _NARROWED % tabular if header[4:] else tabular
