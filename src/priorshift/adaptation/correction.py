"""The one way from a model's outputs to their correction. ``adapt``, the classifier and both commands take it."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from priorshift._utils.errors import InputError, listed, warn
from priorshift._utils.parallel import blocks
from priorshift._utils.registry import Entry
from priorshift.adaptation.adapt import UNSUPPORTED, Adaptation, from_unlabelled, unchecked
from priorshift.adaptation.drift import MAX_TESTED, Features
from priorshift.adaptation.estimators import DEFAULT_METHOD, ESTIMATORS, HELD_OUT
from priorshift.adaptation.labelled import from_labels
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
    """

    source: Source
    groups: Groups
    adaptations: list[Adaptation]
    proposed: list[Adaptation]
    kind: Kind
    saw_features: bool

    def apply(self, outputs: Outputs) -> Array:
        """The corrected probabilities, which overwrite the outputs."""
        for rows, found in zip(self.groups.rows, self.adaptations, strict=True):
            for part in (rows[block] for block in blocks(len(rows), 1 + 500_000 // len(found.target_prior))):
                outputs.values[part] = self.source.corrected(outputs[part], found.target_prior, found.slope)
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


def _estimated(source: Source, target: Target, method: Entry, seed: int) -> list[Adaptation]:
    """Each group alone, from unlabelled rows. A warning comes once, and names its groups."""
    found, concerned, cache, groups = [], dict[tuple[str, type[Warning]], list[str]](), dict[Any, Any](), target.groups
    if source.held_out:
        warn_if_unrecognised(source.held_out.values, source.held_out.labels)
    if HELD_OUT not in method.needs and source.calibration:
        problem = "trusts the model's probabilities, which the labelled rows show to be miscalibrated"
        warn(f"{method.described} {problem}. Use auto or bcts.", PriorShiftWarning)
    for name, rows, shift in zip(groups.names, groups.rows, _shifts(source, target, seed), strict=True):
        with warnings.catch_warnings(record=True, action="always") as caught:
            own = from_unlabelled(shift, len(rows), method, cache)
        for warning in caught:
            concerned.setdefault((str(warning.message), warning.category), []).append(name)
        if len(target.names) and shift.beyond_drift < 1:
            own = replace(own, moved=np.array([*dict.fromkeys(target.names[j] for j in shift.moved_columns())], str))
        found.append(own)
    for (message, category), names in concerned.items():
        warn(f"In {len(names)} of {len(found)} groups ({listed(names, 6)}): " * bool(groups.titles) + message, category)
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
    entry, asked = ESTIMATORS.entry(method), prior is not None or method != DEFAULT_METHOD
    if asked and not known:
        check_source_mix(source)
    if given := given_prior(prior, source, method != DEFAULT_METHOD or known is not None):
        found = [replace(given, rows=len(rows)) for rows in groups.rows]
    elif known:
        if method != DEFAULT_METHOD:
            raise InputError(
                f"{entry.described} takes no known labels. Use {DEFAULT_METHOD}, or give them as the truth."
            )
        known.check_random(outputs.values, groups)
        shifts = _shifts(source, target, seed)
        found = from_labels(source, outputs, shifts, groups.rows, groups.periods, known.labels, known.new)
    elif source.held_out or asked:
        with naming(source.classes):
            found = _estimated(source, target, entry, seed)
    else:
        found = [unchecked(source, outputs[rows]) for rows in groups.rows]
    made = found
    if not (asked or known or supported(source, careful)):
        made = [replace(own, target_prior=source.prior, step=0.0, withheld=UNSUPPORTED) for own in found]
    return Correction(source, groups, made, found, outputs.kind, target.features is not None)
