"""One self-contained page. The template escapes every value, and the script only sorts and filters its rows."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from itertools import accumulate
from math import ceil

import numpy as np
from jinja2 import StrictUndefined, Template

from priorshift._utils.errors import quoted
from priorshift._utils.version import __version__
from priorshift.report import charts, listings
from priorshift.report.findings import Findings, percent
from priorshift.report.story import Story

_ROOM, _MARKUP = 1_100_000, 190  # bytes for the table of shares, and for one of its rows apart from the names
_FIRST_ROWS = 100  # of a table, until the reader asks for all
_WIDTH = 42  # of a grid's columns together, in rem, which a sheet of paper holds


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _shares(findings: Findings) -> listings.Listing:
    """Largest change first, as far as there is room."""
    groups, classes = (
        [len(name.encode(errors="replace")) for name in names] for names in (findings.groups.names, findings.classes)
    )
    pairs = findings.ranking[: _ROOM // _MARKUP].tolist()
    sizes = accumulate(_MARKUP + groups[g] + classes[k] for g, k in pairs)
    return listings.of_shares(findings, [pair for pair, size in zip(pairs, sizes, strict=True) if size <= _ROOM])


def _bands(columns: Sequence[str]) -> tuple[float, list[slice]]:
    """The width in rem at which the longest name wraps into a few lines, and the columns that then fit side by side."""
    width = max(3.4, 1.1 * max(map(len, columns)) ** 0.5)
    n_bands = ceil(len(columns) / max(int(_WIDTH / width), 1))
    count = ceil(len(columns) / n_bands)
    return round(min(width, 11), 1), [slice(start, start + count) for start in range(0, len(columns), count)]


def render(findings: Findings, story: Story, warnings: Sequence[str], notes: Sequence[str], file: str) -> str:
    script = _asset("page.js")
    page = Template(
        _asset("page.html"), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return page.render(
        file=file,
        findings=findings,
        story=story,
        warnings=warnings,
        notes=notes,
        largest=charts.largest(findings),
        overview=charts.overview(findings),
        groups=listings.of_groups(findings, _FIRST_ROWS, reasons=True) if findings.several else None,
        shares=_shares(findings),
        accuracy=listings.of_accuracy(findings),
        scores=listings.of_scores(findings),
        greatest=max(float(np.max(findings.moves)), 0.1),
        style=_asset("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        first_rows=_FIRST_ROWS,
        version=__version__,
        percent=percent,
        quoted=quoted,
        top=charts.top,
        bands=_bands,
        isnan=np.isnan,
    )
