"""What a run ends with: its tables, its warnings and its figures, or else why it failed and how to go on."""

import re
import shlex
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, product
from operator import itemgetter
from pathlib import Path
from typing import Any

from priorshift.study.data.local import STORED, SUFFIXES, name_in_url
from priorshift.study.job import FAILED, FINISHED, WARNING, explained
from priorshift.study.planning.plan import Plan
from priorshift.study.planning.studies import Study

_UNPRINTED = ("verdict", "datasets")
_ABOUT_CLASSES = re.compile(r"Class(?:es)? ('.*'(?: and \d+ more)?): (.*)")
_MOST_NAMED = 8
_KILLED = (
    "A job stopped without a message: it crashed or was interrupted, or the system ran out of memory. Run the same "
    "command again to go on; for less memory, give fewer --cores or a lower total, as in --resources mem_mb=4000."
)


def _with_setting(arguments: Sequence[str], key: str, value: str) -> str:
    """Snakemake keeps only its last ``--config``, so the setting joins that one."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--config=") else [word])]
    words = [word for word in words if not word.startswith(f"{key}=")]
    if not (places := [i for i, word in enumerate(words) if word in ("--config", "-C")]):
        end = words.index("--") if "--" in words else len(words)
        words.insert(end, "--config")
        places = [end]
    words.insert(places[-1] + 1, f"{key}={value}")
    return shlex.join(["snakemake", *words])


def _file_names(name: str, entry: Mapping[str, Any]) -> list[str]:
    suffix = next((suffix for suffix in SUFFIXES if entry.get("url", "").endswith(suffix)), ".csv.gz")
    stored = [name_in_url(entry[key]["url"]) for key in STORED if isinstance(entry.get(key), Mapping)]
    return stored or [entry.get("local_name", name) + suffix]


def _remedies(plan: Plan, failed: Sequence[str], arguments: Sequence[str]) -> str:
    """Two ways on after failed downloads, as changes to the command line ``arguments``."""
    files = " and ".join(f"DIR/{file}" for name in failed for file in _file_names(name, plan.config["data"][name]))
    text = (
        f"Run again later, or use a local file: put the data in {files}, with the other data sets beside it, "
        f"and run\n    {_with_setting(arguments, 'local_data', 'DIR')}"
    )
    if others := [name for name in plan.datasets(arguments) if name not in failed]:
        command = _with_setting(arguments, "datasets", ",".join(others))
        text += f"\nOr finish the table without {' and '.join(failed)}:\n    {command}"
    return text


def _silent_cause(log: str) -> str:
    """Why a job ended without a word. On a full disk it could not have written one."""
    try:
        with tempfile.TemporaryFile(dir="logs") as probe:
            probe.write(bytes(2**20))
            probe.flush()
    except OSError as error:
        error.filename = "The disk is full or limited: a result"
        return explained(error)
    return _KILLED if log else "A job could not start. The reason is printed above, and in Snakemake's log."


def merged_warnings(messages: Iterable[str]) -> Iterator[str]:
    """One of those that differ only in their figures, and one for all classes that have the same problem."""
    kinds: dict[str, list[str]] = {}
    for message in dict.fromkeys(messages):
        about = _ABOUT_CLASSES.fullmatch(message)
        kinds.setdefault(about[2] if about else re.sub(r"(?<= )[-+]?\d[\d.,e+-]*", "", message), []).append(message)
    for kind, found in kinds.items():
        groups = [about[1] for message in found if (about := _ABOUT_CLASSES.fullmatch(message))]
        singles = {name for group in groups for name in re.findall(r"'.*?'(?=,| and|$)", group)}
        names, comma = (sorted(groups), "; ") if "apart" in kind else (sorted(singles), ", ")
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        yield f"Classes {comma.join(names[:_MOST_NAMED])}{more}: {kind}" if len(groups) > 1 else found[0]


def _logs(study: Study) -> Iterator[tuple[str | None, Path]]:
    """Of every job behind a study, also those of an earlier run, each with its data set."""
    logs = Path("logs")
    yield from ((None, log) for log in logs.glob(f"*/{study.folder}.log"))
    for name in study.datasets:
        yield from ((name, log) for log in logs.glob(f"fetch/{name}.log"))
        yield from ((name, log) for log in logs.glob(f"draw/{study.folder}/{name}.log"))
        for model, method in product(study.models_of(name), study.methods if study.kind.has_pool else []):
            yield from (
                (name, log) for log in logs.glob(f"estimate/{study.folder}/{name}/{model}/{method.file_name}.log")
            )
        for folder, repeat in product({study.folder, study.home}, range(study.repeats)):
            jobs = [f"{repeat}.log", f"{repeat}-*.log", *(f"{repeat}-*/{model}.log" for model in study.model_entries)]
            yield from ((name, log) for job in jobs for log in logs.glob(f"*/{folder}/{name}/{job}"))


class Closing:
    """``opening`` has the warnings that are given before any job, and not again."""

    def __init__(self, plan: Plan, arguments: Sequence[str], doubts: Mapping[str, str]) -> None:
        self.plan, self.arguments, self.started = plan, arguments, time.time()
        self.opening = [self._warning(dataset, doubt) for dataset, doubt in doubts.items()]
        self.opening += [f"Note: {note}" for note in plan.inheritances(arguments)]

    def _warning(self, dataset: str | None, message: str) -> str:
        return WARNING + (f"{self.plan.config['data'][dataset].get('title', dataset)}: " if dataset else "") + message

    def _warnings(self) -> Iterator[str]:
        logs = {log for study in self.plan.requested(self.arguments) for log in _logs(study)}
        for dataset, own in groupby(sorted(logs, key=str), itemgetter(0)):
            text = "\n".join(log.read_text("utf-8", "replace") for _, log in own)
            for message in merged_warnings(re.findall(f"^{WARNING}(.*)", text, re.MULTILINE)):
                if (line := self._warning(dataset, message)) not in self.opening:
                    yield line

    def _is_new(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_mtime >= self.started

    def _summaries(self, study: Study) -> list[Path]:
        """Those that are up to date, if this run made any."""
        files = [file for file in map(Path, study.outputs()) if file.is_file()]
        newest = max((file.stat().st_mtime for file in map(Path, study.results()) if file.is_file()), default=0)
        return [file for file in files if file.stat().st_mtime >= newest] if any(map(self._is_new, files)) else []

    def _results(self, warnings: Iterable[str]) -> Iterator[str]:
        files = sorted({file for study in self.plan.requested(self.arguments) for file in self._summaries(study)})
        for table in (file for file in files if file.suffix == ".md" and file.stem not in _UNPRINTED):
            yield f"\n{table}\n\n{table.read_text('utf-8')}"
            if (verdict := table.with_name("verdict.md")) in files:
                yield verdict.read_text("utf-8").split("\n\n")[0] + f"\nEach claim is in {verdict}.\n"
        yield from warnings
        if figures := [str(file) for file in files if file.suffix == ".png"]:
            yield "\nFigures, each also as PDF:\n    " + "\n    ".join(figures)

    def succeeded(self, log: str) -> Iterator[str]:
        yield from self._results(self._warnings())
        yield f"Finished in {time.time() - self.started:.0f} s. Snakemake's log is {log}"

    def failed(self, log: str) -> Iterator[str]:
        causes, missing = dict[str, str](), []
        for path in filter(self._is_new, sorted(Path("logs").rglob("*.log"))):
            if (text := path.read_text("utf-8", "replace")).endswith(f"{FINISHED}\n"):
                continue
            _, found, cause = f"\n{text}".rpartition(f"\n{FAILED}")
            cause = cause.strip() if found else _silent_cause(text)
            same = cause.split("' ")[0] if cause.startswith(("The method '", "The model '")) else cause
            causes.setdefault(same, f"\nFrom {path}\n{FAILED}{cause}")
            if path.parent.name == "fetch" and not self.plan.data_files(path.stem) and re.search("://|OpenML", cause):
                missing.append(path.stem)
        told = " ".join(" ".join(causes.values()).split())
        yield from self._results(line for line in self._warnings() if line.removeprefix(WARNING) not in told)
        yield f"\nThe run failed. What was finished is kept. Snakemake's log is {log}"
        yield from causes.values()
        if missing:
            yield f"\n{_remedies(self.plan, missing, self.arguments)}"
