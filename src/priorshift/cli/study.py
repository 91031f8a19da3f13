"""priorshift study: the packaged workflow, in the current folder."""

import json
import os
import re
import sys
from pathlib import Path

from priorshift._utils.errors import InputError

_HELP = """usage: priorshift study [TARGET] [SNAKEMAKE ARGS]

Run the workflow on all cores, with results/ and logs/ in the current folder.

  priorshift study quickstart                          two bundled data sets, offline
  priorshift study                                     the paper's three data sets, from OpenML
  priorshift study --config datasets=satimage          one of them
  priorshift study --config protocol.seed=1            a nested setting
  priorshift study --configfile mine.yaml              your own file or protocol

The defaults, with comments, are in {config}
`snakemake --help` lists the other arguments."""


def workflow_root() -> Path:
    """The checkout for an editable install, else the copy in the wheel."""
    package = Path(__file__).parents[1]
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def _setting(word: str) -> str:
    """Snakemake takes a nested key only as a mapping, and ends in a traceback on what it cannot parse."""
    key, equals, value = word.partition("=")
    if not equals:
        raise InputError(f"{word!r} follows --config, but is no KEY=VALUE. Put targets first, and no spaces around =.")
    first, *inner = re.split(r"[.:]", key)
    if not re.fullmatch(r"[a-zA-Z_][\w-]*\w", first):
        remedy = "Did you mean 'model.Cs'?" if key.upper() == "C" else "config.yaml lists the keys."
        raise InputError(f"The config has no key {key!r}. {remedy}")
    if not value.startswith(("[", "{", "'", '"')):  # as text, or a name such as 2024_01 would be read as a number
        value = f" {json.dumps(value, ensure_ascii=False)} "  # Snakemake strips quotation marks at the very ends
    for name in reversed(inner):
        value = f"{{{json.dumps(name, ensure_ascii=False)}: {value}}}"
    return f"{first}={value}"


def for_snakemake(arguments: list[str]) -> list[str]:
    """With all settings behind one --config, and all files behind one --configfile. Snakemake keeps only its last."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    others = list[str]()
    files = list[str]()
    settings = list[str]()
    lists = {"--configfile": files, "--configfiles": files, "--config": settings, "-C": settings}
    current = others
    for word in arguments[:end]:
        if word.startswith("-"):
            flag, _, attached = re.sub("^-C=?", "-C=", word).partition("=")
            if (current := lists.get(flag, others)) is not others:
                current += [attached] if attached else []
                continue
        current.append(word)
    others += ["--configfile", *files] if files else []
    return [*others, *(["--config", *map(_setting, settings)] if settings else []), *arguments[end:]]


def run(arguments: list[str]) -> int:
    if arguments in (["-h"], ["--help"]):
        print(_HELP.format(config=workflow_root() / "config.yaml"))
        return 0
    try:
        arguments = for_snakemake(arguments)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    # Snakemake takes the last --cores, and takes this process's place so that signals reach it.
    # -P keeps a user's random.py in this folder from hiding Python's.
    command = ["-m", "snakemake", "--cores", "all", "--snakefile", str(workflow_root() / "Snakefile"), *arguments]
    os.execv(sys.executable, [sys.executable, "-P", *command])
