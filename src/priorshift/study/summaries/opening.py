"""What Snakemake's report opens with: a study's findings in a few sentences, and the warnings of its jobs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from priorshift.study.job import Message, one_of_each
from priorshift.study.summaries.pages import Page
from priorshift.study.summaries.results import BASELINE, ORACLES, Results
from priorshift.study.summaries.statistics import fixed, summarise


def _against_baseline(results: Results) -> Iterator[str]:
    """For each method, in the first metric. A case is a data set under one scenario, shift and model."""
    metric = results.shown[0]
    case = [*results.blocks, *results.conditions]
    differences = results.differences(results.scores([metric]), BASELINE)
    cases = summarise(differences[~differences["method"].isin(ORACLES)], results.unit, "method", *case)
    for title, rows in results.parts(cases, ["method"]):
        above = (rows["low"] > 0).sum()
        below = (rows["high"] < 0).sum()
        better, worse = (below, above) if results.signs[metric] > 0 else (above, below)
        counts = f"is clearly better than Baseline in {better} of {len(rows)} cases, and clearly worse in {worse}"
        mean = f"{results.title('metric', metric)} differs by {fixed(rows['mean'].mean(), sign='+')} on average"
        yield f"{title} {counts}. {mean}."


def _warnings(results: Results, logs: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """``logs`` are by data set."""
    messages = {
        Message("warning", line.removeprefix("Warning: "), dataset)
        for dataset, paths in logs.items()
        for path in filter(Path.is_file, map(Path, paths))
        for line in path.read_text("utf-8", "replace").splitlines()
        if line.startswith("Warning: ")
    }
    for message in one_of_each(sorted(messages)):
        yield ": ".join(filter(None, ["Warning", results.title("dataset", message.dataset), message.text]))


def opening(page: Page, results: Results, logs: Mapping[str, Sequence[str]]) -> Page:
    """A page that has no headlines of its own gets each method's record against Baseline."""
    compared = "method" in results.runs and "sweep" in results.runs and "baseline" in results.titles["method"]
    headlines = page.headlines or (list(_against_baseline(results)) if compared else [])
    has_logs = not logs or any(Path(path).is_file() for paths in logs.values() for path in paths)
    otherwise = "No job gave a warning." if has_logs else "The jobs' logs are gone, and any warnings with them."
    return page._replace(headlines=[*headlines, *(list(_warnings(results, logs)) or [otherwise])])
