"""Means over repeats, their intervals, and how both are printed."""

from collections.abc import Collection
from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np
from numpy.typing import ArrayLike

from priorshift.core.measures import student


def interval(values: ArrayLike) -> tuple[float, float, float]:
    """The mean and its 95% Student interval. One value gives no interval."""
    sample = np.asarray(values, dtype=float)
    mean, n = float(sample.mean()) if len(sample) else np.nan, len(sample)
    half = student(n - 1) * float(sample.std(ddof=1)) / n**0.5 if n > 1 else np.nan
    return mean, mean - half, mean + half


def fixed(value: float, digits: int = 2, sign: str = "") -> str:
    """How every table rounds: halves away from zero, whatever the order of summing left in the last bits."""
    if not np.isfinite(value):
        return ""
    return format(Decimal(f"{value:.9f}").quantize(Decimal(10) ** -digits, ROUND_HALF_UP, Context(400)), f"{sign}zf")


def with_interval(mean: float, low: float, high: float, sign: str = "+") -> str:
    return fixed(mean, 2, sign) + ("" if np.isnan(low) else f" [{fixed(low, 2, sign)}, {fixed(high, 2, sign)}]")


def with_spread(mean: float, sd: float, digits: int = 2) -> str:
    return fixed(mean, digits) + (f" ± {fixed(sd, digits)}" if np.isfinite(sd) else "")


def ratio_with_interval(ratios: ArrayLike) -> str:
    """The geometric mean, and its 95% interval."""
    mean, low, high = np.exp(interval(np.log(ratios)))
    return with_interval(mean, low, high, sign="")


def by_tuning(datasets: list[str], tuned: Collection[str]) -> dict[str, list[str]]:
    """All data sets, then those that the defaults were tuned on and those that they were not."""
    seen, others = [name for name in datasets if name in tuned], [name for name in datasets if name not in tuned]
    parts = {"Tuned on": seen, "Not tuned on": others} if seen and others else {}
    return {f"{title} ({len(names)})": names for title, names in ({"All": datasets} | parts).items() if names}
