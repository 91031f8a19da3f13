"""The ways to draw splits and targets from a data set, a file each. docs/development.md shows how to add one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Self

from priorshift.study.samples import Batch, Dataset, Setup

Settings = Mapping[str, Any]
FOLDER = Path(__file__).parent


class Design(NamedTuple):
    """What a design's file defines. The first two are a must.

    ``SCENARIOS`` has, for each scenario, the names of its splits and the settings that it reads. Each split of a repeat
    is a job. ``DEFAULTS`` has the settings that config.yaml lacks. ``NEEDS`` may list "features" and "group".
    ``unused_settings`` says why a setting has no effect beside the others. ``split_settings`` keeps those that shape
    sources and pools, so that the others refit no model. ``unused_splits`` names those that the settings leave out.
    """

    draw: Callable[[Dataset, Setup], Iterator[Batch]]
    SCENARIOS: Mapping[str, tuple[Sequence[str], Sequence[str]]]
    DEFAULTS: Settings = {}  # noqa: RUF012
    NEEDS: Sequence[str] = ()
    unused_settings: Callable[[Settings], Mapping[str, str]] = lambda settings: {}
    split_settings: Callable[[Settings], Settings] = dict
    unused_splits: Callable[[Settings], Sequence[str]] = lambda settings: ()

    @classmethod
    def named(cls, name: str) -> Self:
        defined = vars(import_module(f"{__name__}.{name}"))
        return cls(**{key: defined[key] for key in cls._fields if key in defined})


def names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("[!_]*.py"))
