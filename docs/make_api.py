"""Write api.md from the docstrings: python docs/make_api.py"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import priorshift
from priorshift import weights
from priorshift.adaptation.evidence import Evidence
from priorshift.report.result import Report

PAGE = Path(__file__).with_name("api.md")
OPENING = "# Python reference\n\nEvery public name. `python docs/make_api.py` writes this page from the docstrings."


def _signature(thing: Any) -> str:
    plain = [own.replace(annotation=own.empty) for own in inspect.signature(thing).parameters.values()]
    return str(inspect.Signature([own for own in plain if own.name != "self"]))


def _markdown(docstring: str) -> Iterator[str]:
    """From NumPy's layout."""
    opening, *sections = re.split(r"\n\n(\w+)\n-{3,}\n", docstring.replace("``", "`"))
    yield opening
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body}\n```"
        elif title == "Returns":
            yield f"Returns {body[0].lower()}{body[1:]}"
        else:
            entries = (
                re.match(r"(.*?)(?: : (.*))?$((?s:.*))", entry, re.MULTILINE) for entry in re.split(r"\n(?=\S)", body)
            )
            rows = (f"| `{own[1]}` | {own[2] or ''} | {' '.join(own[3].split())} |" for own in entries if own)
            yield "\n".join([f"| {title[:-1]} | Values | Meaning |", "|---|---|---|", *rows])


def _methods(owner: type, names: list[str]) -> Iterator[str]:
    """One with a docstring of one line is an item of a list."""
    described = {
        f"`{name}{_signature(getattr(owner, name))}`": inspect.getdoc(getattr(owner, name)) or "" for name in names
    }
    if short := [f"- {call}: {text.replace('``', '`')}" for call, text in described.items() if "\n" not in text]:
        yield "\n".join(short)
    for call, text in described.items():
        if "\n" in text:
            yield from [f"### {call}", *_markdown(text)]


def _entry(title: str, thing: Any, methods: str = "", called: bool = True) -> Iterator[str]:
    yield f"## {title}"
    if called:
        yield f"`{thing.__name__}{_signature(thing)}`"
    yield from _markdown(inspect.getdoc(thing) or "")
    yield from _methods(thing, methods.split())


def page() -> str:
    predicting = "predict predict_proba predict_log_proba score"
    entries = [
        _entry("adapt", priorshift.adapt),
        _entry("The result of adapt", Report, "summary plot report", called=False),
        _entry("PriorShiftClassifier", priorshift.PriorShiftClassifier, f"fit adapt summary mixes {predicting} save"),
        _entry("load", priorshift.load),
        _entry("What an estimator gets", Evidence, called=False),
        _entry("KernelLogisticRegression", priorshift.KernelLogisticRegression, f"fit decision_function {predicting}"),
        _entry("KernelLogisticRegressionCV", priorshift.KernelLogisticRegressionCV, "fit"),
        _entry("weights", weights, " ".join(name for name in weights.__all__ if name.islower()), called=False),
        *(
            _entry(f"weights.{name}", getattr(weights, name), called=False)
            for name in weights.__all__
            if not name.islower()
        ),
    ]
    return "\n\n".join([OPENING, *(part for entry in entries for part in entry)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
