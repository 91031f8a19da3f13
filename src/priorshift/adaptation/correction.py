"""The one way from a model's outputs to their correction. ``adapt``, the classifier and both commands take it."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from priorshift._utils.errors import InputError, listed, warn
from priorshift._utils.parallel import blocks
from priorshift._utils.registry import Entry
from priorshift.adaptation.adapt import (
    UNSUPPORTED,
    Adaptation,
    assess,
    from_unlabelled,
    unchecked,
    without_chance_drift,
)
from priorshift.adaptation.drift import MAX_TESTED, Features
from priorshift.adaptation.estimators import DEFAULT_METHOD, ESTIMATORS, HELD_OUT
from priorshift.adaptation.labelled import LabelledTarget, from_labels
from priorshift.adaptation.outputs import Kind, Outputs
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import Source
from priorshift.adaptation.validation import supported
from priorshift.core.arrays import Array, some_rows
from priorshift.labels.known import Known
from priorshift.tables.order import Groups
from priorshift.weights.correction import PriorShiftWarning
from priorshift.weights.identifiability import naming, warn_if_unrecognised
from priorshift.weights.stated import shares_by_class

_MOST_CELLS = 4_000_000  # of the probabilities that an estimate uses; more rows would barely change it


class Target(NamedTuple):
    """The rows to correct. Without ``features``, whose columns have ``names``, their probabilities stand in."""

    outputs: Outputs
    groups: Groups
    known: Known | None = None
    features: Features | None = None
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Correction:
    """An adaptation for each of the groups. Without any, all rows are one group, which has no key.

    ``proposed`` has those that were estimated, where they are withheld. ``kind`` is that of the outputs.
    ``tallies`` say what the adaptations did to the known labels, each left out in turn.
    """

    source: Source
    groups: Groups
    adaptations: list[Adaptation]
    proposed: list[Adaptation]
    kind: Kind
    saw_features: bool
    tallies: Array | None = None

    @property
    def withheld(self) -> bool:
        """Whether a correction was estimated, and not made for want of the training groups' support."""
        return self.adaptations[0].withheld == UNSUPPORTED

    def apply(self, outputs: Outputs) -> Array:
        """The corrected probabilities, which overwrite the outputs."""
        for rows, found in zip(self.groups.rows, self.adaptations, strict=True):
            for part in (rows[block] for block in blocks(len(rows), 1 + 500_000 // len(found.target_prior))):
                outputs.values[part] = found.corrected(self.source, outputs[part])
        return outputs.values


def _given(prior: str | Mapping[Any, float], source: Source) -> Array:
    """From "uniform", "source", or shares, counts or percentages by label."""
    if isinstance(prior, str) and prior in ("uniform", "source"):
        return source.prior if prior == "source" else np.full_like(source.prior, 1 / len(source.prior))
    if isinstance(prior, str) or not hasattr(prior, "items"):
        choices = '"estimate", "uniform", "source" or a mapping from label to share'
        raise InputError(f"prior must be {choices}, not {prior!r}.")
    shares, missing = shares_by_class(prior, source.classes)
    if missing:
        remedy = "Give every class a share, and 0 to one that is absent."
        raise InputError(f"The prior leaves out {listed(source.classes[missing])}. {remedy}")
    return shares / shares.sum()


def check_source_mix(source: Source) -> None:
    """Only known labels do without one."""
    if not (source.counted or source.held_out):
        raise InputError("This needs the mix that the model was trained on. Give the source prior, or known labels.")


def given_prior(prior: Any, source: Source, estimating: bool = False) -> Adaptation | None:
    """None where the mix is to be estimated."""
    if prior is None or (isinstance(prior, str) and prior == "estimate"):
        return None
    if estimating:
        raise InputError("A method and known labels estimate the class mix, but prior gives it. Drop one.")
    return Adaptation(_given(prior, source))


def _shifts(source: Source, target: Target, seed: int) -> Iterator[Shift]:
    for rows in target.groups.rows:
        tested = some_rows(len(rows), MAX_TESTED)
        kept = np.union1d(some_rows(len(rows), max(20_000, _MOST_CELLS // len(source.prior))), tested)
        seen = target.features(rows[tested]) if target.features else target.outputs[rows[tested]].proba
        yield Shift(source, target.outputs[rows[kept]], seen, np.searchsorted(kept, tested), seed=seed)


def _warn_once(messages: Sequence[list[tuple[str, type[Warning]]]], groups: Groups) -> None:
    """From each group's warnings. One that several groups share comes once, and names them."""
    concerned = defaultdict(list)
    for name, of_group in zip(groups.names, messages, strict=True):
        for message in dict.fromkeys(of_group):
            concerned[message].append(name)
    for (text, category), names in concerned.items():
        where = f"In {len(names)} of {len(messages)} groups ({listed(names, 6)}): " if groups.titles else ""
        warn(where + text, category)


def _estimated(source: Source, target: Target, method: Entry, seed: int) -> list[Adaptation]:
    """Each group alone, from unlabelled rows."""
    if source.held_out:
        warn_if_unrecognised(source.held_out.values, source.held_out.labels)
    if HELD_OUT not in method.needs and source.calibration:
        problem = "trusts the model's probabilities, which the labelled rows show to be miscalibrated"
        warn(f"{method.described} {problem}. The default method, auto, calibrates them first.", PriorShiftWarning)
    found = []
    messages = []
    of_drift = []
    cache = dict[Any, Any]()
    for rows, shift in zip(target.groups.rows, _shifts(source, target, seed), strict=True):
        with warnings.catch_warnings(record=True, action="always") as caught:
            result = from_unlabelled(shift, method, cache)
            adaptation = assess(result, shift, len(rows))
        if len(target.names) and shift.drift_factor < 1:
            moved = dict.fromkeys(target.names[j] for j in shift.moved_columns())
            adaptation = replace(adaptation, moved=np.array(list(moved), str))
        found.append(adaptation)
        messages.append([(str(warning.message), warning.category) for warning in caught])
        of_drift.append(result.warning(shift))
    found = without_chance_drift(found)
    for g in (g for g, adaptation in enumerate(found) if adaptation.warned):
        messages[g].append((str(of_drift[g]), PriorShiftWarning))
    _warn_once(messages, target.groups)
    return found


def correct(
    source: Source,
    target: Target,
    method: str | Callable[..., Any] = DEFAULT_METHOD,
    prior: Any = None,
    careful: bool = False,
    seed: int = 0,
) -> Correction:
    """Unless a prior or a method asks for it, a correction needs labels that checked the model.

    Training groups must also support it, and where it is ``careful`` there must have been some.
    """
    outputs, groups, known = target[:3]
    tallies = None
    entry = ESTIMATORS.entry(method)
    asked = prior is not None or method != DEFAULT_METHOD
    if asked and not known:
        check_source_mix(source)
    if given := given_prior(prior, source, method != DEFAULT_METHOD or known is not None):
        found = [replace(given, rows=len(rows)) for rows in groups.rows]
    elif known:
        if method != DEFAULT_METHOD:
            raise InputError(
                f"{entry.described} takes no known labels. Use {DEFAULT_METHOD}, or give them as the truth."
            )
        known.check_blanks(outputs.values, source.classes)
        known.check_random(outputs.values, groups)
        labelled = LabelledTarget(outputs, groups.rows, groups.periods, known.labels, np.array(known.new, str))
        found, tallies = from_labels(source, labelled, _shifts(source, target, seed))
    elif source.held_out or asked:
        with naming(source.classes):
            found = _estimated(source, target, entry, seed)
    else:
        found = [unchecked(source, outputs[rows]) for rows in groups.rows]
    made = found
    if not (asked or known or supported(source, careful)):
        made = [replace(adaptation, target_prior=source.prior, step=0.0, withheld=UNSUPPORTED) for adaptation in found]
    return Correction(source, groups, made, found, outputs.kind, target.features is not None, tallies)
