"""What a run ends with: its tables, its warnings and its figures, and if it failed, why and how to go on."""

from collections.abc import Iterator, Sequence

from priorshift._utils.files import read_json
from priorshift.study.job import MESSAGES, Message, one_of_each
from priorshift.study.planning.plan import Plan

_SILENT = (
    "Error: A job stopped without a message. It could not start, as Snakemake's log would say; or it was interrupted; "
    "or the system ran out of disk or memory. Run the same command again to go on. For less memory, give fewer "
    "--cores or a lower total, as in --resources mem_mb=4000."
)


def pop_messages(*kinds: str) -> list[Message]:
    """The posted messages of these kinds, which are then gone."""
    found = {file: Message(*read_json(file)) for file in MESSAGES.glob("*.json")}
    for file in (file for file, message in found.items() if message.kind in kinds):
        file.unlink()
    return sorted(message for message in found.values() if message.kind in kinds)


def warning(plan: Plan, dataset: str, text: str) -> str:
    return ": ".join(filter(None, ["Warning", plan.title(dataset), text]))


def final_lines(plan: Plan, printed: Sequence[str], failed: bool) -> Iterator[str]:
    """The warnings that were ``printed`` at the start are not repeated."""
    errors = pop_messages("error")
    yield from (message.text for message in pop_messages("table"))
    for message in one_of_each(pop_messages("warning")):
        if (line := warning(plan, message.dataset, message.text)) not in printed and not any(
            message.text in error.text for error in errors
        ):
            yield line
    if figures := [message.text for message in pop_messages("figure")]:
        yield "\nFigures, each also as PDF:\n    " + "\n    ".join(figures)
    if failed:
        yield "\nThe run failed. What was finished is kept."
        yield from [f"\nFrom {error.log}\nError: {error.text}" for error in one_of_each(errors)] or [_SILENT]
    lacking = sorted({error.dataset for error in errors if "logs/fetch/" in error.log})
    others = dict.fromkeys(name for study in plan.studies.values() for name in study.datasets if name not in lacking)
    if lacking and others:
        yield f"\nTo finish without {' and '.join(lacking)}, run again with --config datasets={','.join(others)}"
