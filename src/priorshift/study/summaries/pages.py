"""A summary's tables, written as Markdown, LaTeX or HTML from the same cells. Users' text stays text in each."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from tabulate import tabulate

from priorshift._utils.files import write_text

_NUMBERS = re.compile(r"[\d\s.,%\[\]()+–-]*")
_LATEX = {c: "\\" + c for c in "&%$#_{}"} | {"[": "{[}", "*": "{*}", "±": r"$\pm$", "–": "--"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "↑": r"$\uparrow$", "↓": r"$\downarrow$"}


class Bold(str):
    """A cell to be set in bold."""


@dataclass(frozen=True)
class Table:
    """Cells are plain text. The first ``names`` columns say what a row is, and the rest are figures.

    The ``caption`` stands above the table, and the ``note`` below it. With ``blocks`` LaTeX sets each filled cell of
    the first column as a heading, and takes the table to be narrow enough without the adjustbox package.
    """

    label: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1
    note: str = ""
    blocks: bool = False

    def cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and the rows."""
        rows = [self.header, *self.rows]
        return [[bold.format(escape(cell)) if isinstance(cell, Bold) else escape(cell) for cell in row] for row in rows]


def for_markdown(text: str) -> str:
    """An underscore inside a word means nothing to Markdown, and nor does the bracket of an interval."""
    special = r"([\\`*\[\]<>|&$~#!]|(?<![^\W_])_|_(?![^\W_]))"
    return text if _NUMBERS.fullmatch(text) else re.sub(special, r"\\\1", " ".join(text.split()))


def for_latex(text: str) -> str:
    """A hyphen that starts a number is a minus sign."""
    escaped = "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
    return re.sub(r"(?<![\w.-])-(?=\d)", "$-$", escaped)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {for_markdown(line)}" for line in lines)


def as_markdown(tables: Iterable[Table], headlines: Iterable[str] = ()) -> str:
    parts, tables = [_bullets(headlines)], list(tables)
    for table, later in zip_longest(tables, (table.note for table in tables[1:])):
        header, *rows = table.cells(for_markdown, "**{}**")
        note = "" if table.note == later else for_markdown(table.note)  # tables that share a note have it once
        parts += [for_markdown(table.caption), tabulate(rows, header, "github", disable_numparse=True), note]
    return "\n\n".join(filter(None, parts)) + "\n"


def _latex(table: Table) -> Iterator[str]:
    header, *rows = table.cells(for_latex, r"\textbf{{{}}}")
    figures = len(header) - table.names
    yield from [r"\begin{table}", r"\centering\small", rf"\caption{{{for_latex(table.caption + ' ' + table.note)}}}"]
    yield rf"\label{{tab:{table.label}}}"
    if table.blocks:
        yield from [rf"\begin{{tabular}}{{l{'c' * figures}}}", r"\toprule", " & ".join(header[1:]) + r" \\"]
        for title, *cells in rows:
            if title:
                yield from [r"\midrule", rf"\multicolumn{{{len(cells)}}}{{l}}{{\emph{{{title}}}}} \\"]
            yield " & ".join(cells) + r" \\"
        yield from [r"\bottomrule", r"\end{tabular}"]
    else:
        yield r"\begin{adjustbox}{max width=\linewidth}"
        yield from [rf"\begin{{tabular}}{{{'l' * table.names + 'r' * figures}}}", r"\toprule"]
        yield from [" & ".join(header) + r" \\", r"\midrule", *(" & ".join(row) + r" \\" for row in rows)]
        yield from [r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}"]
    yield "\\end{table}\n"


def as_latex(tables: Iterable[Table]) -> str:
    """``table`` environments that need the booktabs package."""
    return "\n".join(line for table in tables for line in _latex(table))


def as_html(tables: Sequence[Table], headlines: Iterable[str] = ()) -> str:
    """For Snakemake's report, which shows a page but offers Markdown and CSV only as downloads."""
    look = ".tables {font-family: sans-serif} .tables td, .tables th {padding: 0.2em 0.8em; text-align: left}"
    parts = [f'<!doctype html>\n<meta charset="utf-8">\n<title>{tables[0].label}</title>\n<style>{look}</style>']
    parts += ['<div class="tables">', *(f"<p>{html.escape(line)}</p>" for line in headlines)]
    for table in tables:
        header, *rows = table.cells(html.escape, "<b>{}</b>")
        parts += [f"<p>{html.escape(table.caption)}</p>", tabulate(rows, header, "unsafehtml", disable_numparse=True)]
        parts += [f"<p>{html.escape(table.note)}</p>"]
    return "\n".join([*parts, "</div>\n"])


def write_pages(tables: Iterable[Table], paths: Iterable[str], headlines: Sequence[str] = ()) -> None:
    """To each of the paths that ends in .md, .tex or .html."""
    tables = list(tables)
    pages = {".md": as_markdown(tables, headlines), ".tex": as_latex(tables), ".html": as_html(tables, headlines)}
    for path in (path for path in paths if Path(path).suffix in pages):
        write_text(path, pages[Path(path).suffix])
