"""Read names as times: dates, weeks, months and quarters in their common spellings."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from priorshift.core.arrays import Array
from priorshift.tables.missing import MISSING

_NAMES = [  # English first, then German, French, Spanish, Italian and Portuguese
    "january januar janvier enero gennaio janeiro",
    "february februar février febrero febbraio fevereiro",
    "march märz mrz mars marzo março",
    "april avril abril aprile",
    "may mai mayo maggio maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
]
_MONTHS = [names[:3] for names in _NAMES]
_DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTH, _DAY = (
    {name[:n]: i for i, names in enumerate(calendar) for name in names.split() for n in range(3, 11)}
    for calendar in (_NAMES, _DAYS)
)
_MONTH_OR_DAY = {*_MONTH, *_DAY}
_CLOCK = re.compile(r"(?:(?<=\d)t|\b)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d(?::?\d\d)?)?)$")
_CODE = re.compile(r"-.*|\d*\.\d+|\d\d?-\d\d?|(?!\d\d\.\d\d\.)\d+\.\d+\.\d\d?")  # a decimal, a range or a version
_YEAR = r"((?:19|20)\d\d)"
_REWRITTEN = {
    rf"{_YEAR}(\d\d)(\d\d)?": r"\1 \2 \3",
    r"(\d+ \d+ \d+) \d{4} \d+ \d+": r"\1",  # a period, as pandas writes it
    rf"([qhw]) (\d\d?) {_YEAR}": r"\3 \1 \2",
    r"([qh]) (\d) (\d\d)": r"20\3 \1 \2",
    rf"{_YEAR} m (\d\d?)": r"\1 \2",
    rf"{_YEAR} w (\d\d?)": r"\1 w \2 1",
}
_CLEAR = ["%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%b %d %y", "%d %b %y"]
_CLEAR += ["%Y %m", "%m %Y", "%Y %b", "%b %Y", "%G w %V %u", "%m %y"]
_OPEN = [["%m %d %Y", "%m %d %y", "%b %y"], ["%d %m %Y", "%d %m %y", "%y %b"]]
_UNITS = ["date|time|timestamp|period", "year|yr", "half|h", "quarter|qtr|q", "month|mon", "week|wk|w", "day", "hour"]
_SEASON = 3  # months in a row without rows, after which a year is taken to start


def _parts(name: str) -> tuple[str, str]:
    """The date as numbers and months between single spaces, and the time of day."""
    date, clock, *_ = *_CLOCK.split(name.strip().lower()), ""
    tokens = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", date))
    if dotted := re.match(r"\d\d?\.(0?[1-9]|1[0-2])\.", date):  # with points, the day comes first
        tokens[1] = _MONTHS[int(dotted[1]) - 1]
    words = " ".join(_MONTHS[_MONTH[token]] if token in _MONTH else token for token in tokens if token not in _DAY)
    for pattern, replacement in _REWRITTEN.items():
        if found := re.fullmatch(pattern, words):
            words = found.expand(replacement).strip()
    if found := re.fullmatch(r"(\d{4}) (q [1-4]|h [12])", words):
        words = f"{found[1]} {1 + (int(found[2][2]) - 1) * (3 if found[2][0] == 'q' else 6)}"
    return "" if _CODE.fullmatch(date.strip()) else words, clock


def _seconds(dates: pd.Series, layouts: Sequence[str]) -> Array:
    found = np.full(len(dates), np.nan)
    for layout in layouts:
        if (open_ := np.isnan(found)).any():
            times = pd.to_datetime(dates[open_], format=layout, errors="coerce", utc=True)
            found[open_] = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return found


def _seasons(times: Array, year: float) -> list[Array]:
    """Without a year, any name may be the first. The calendar's is likeliest, unless one break is far the longest."""
    starts = np.unique(times)
    breaks = np.diff(starts, prepend=starts[-1] - year) / year * 12
    *_, second, longest = 0, *np.sort(breaks)
    first = int(breaks.argmax()) if longest > _SEASON + 0.5 and longest >= 2 * second else 0
    return [(times - start) % year for start in np.roll(starts, -first)[:12]]


def _irregularity(times: Array) -> float:
    steps = np.diff(np.unique(times))
    return float(np.round(np.log2(steps.sum() / steps.min()))) if len(steps) else 0.0


def dates(names: Sequence[str]) -> list[Array]:
    """Seconds since 1970, for each way to read all the names as dates. The most regular reading comes first."""
    if not names or not all(re.search(r"\d.*\d", name) and len(name) < 50 for name in names):
        return []
    if len(names) > 20 and not dates(names[:20]):
        return []
    days, clocks = (pd.Series(part) for part in zip(*map(_parts, names), strict=True))
    of_day = _seconds("1970-01-01 " + clocks, ["mixed"]) if clocks.any() else 0
    found = [_seconds(days, _CLEAR + layouts) + of_day for layouts in _OPEN]
    found = sorted((times for times in found if not np.isnan(times).any()), key=_irregularity)
    short = _seconds(days, ["%y %m %d"]) + of_day  # almost any date can be read so, but then spans many years
    return [short] if np.ptp(short) < min(map(np.ptp, found), default=np.inf) else found


def readings(names: Sequence[str], title: str = "") -> Iterator[list[Array]]:
    """Each kind of time that all the names could be, as its readings. ``title`` tells whether 1 to 12 are months."""
    words = [name.strip(". ").lower() for name in names]
    numbered = {f"{i + 1:0{width}}": i for i in range(12) for width in (1, 2)} if "month" in title.lower() else {}
    if words and all(word in _MONTH or word in numbered for word in words):
        yield _seasons(np.array([(_MONTH | numbered)[word] for word in words], float), 12)
    elif words and all(word in _DAY for word in words):
        yield [np.array([_DAY[word] for word in words], float)]
    elif words:
        kinds = [found] if (found := dates(names)) else []
        if all(re.fullmatch(r"\d\d?\w*\W+[a-z]+|[a-z]+\W+\d\d?\w*", word) for word in words):  # Nov 23 may be a day
            days = _seconds(pd.Series([f"2000 {_parts(word)[0]}" for word in words]), ["%Y %b %d", "%Y %d %b"])
            kinds += [] if np.isnan(days).any() else [_seasons(days, 366 * 86400)]
        yield from sorted(kinds, key=lambda kind: _irregularity(kind[0]))


def in_time(names: Sequence[str], title: str = "", runs: bool = False) -> list[Array]:
    """The times of distinct names: none if they are no times, and two readings if day and month could be swapped.

    With ``runs`` each name's rows stand together, in the order given. A reading that makes that time order wins.
    """
    if not (kind := next(readings(names, title), None)):
        return []
    if runs and len(names) > 2 and (ordered := [times for times in kind if (np.diff(times) >= 0).all()]):
        return ordered[:1]
    swappable = len(kind) == 2 and any(re.match(r"\d\d?[/ -]\d\d?[/ -]\d", name) for name in names)
    tied = swappable and _irregularity(kind[0]) == _irregularity(kind[1])
    return kind if tied and (np.argsort(kind[0]) != np.argsort(kind[1])).any() else kind[:1]


def undated(names: Sequence[str]) -> set[str]:
    """The names that stand apart from an order: marks for a missing one, and a few words such as "unknown" among
    numbers, months or weekdays."""
    filled = {name for name in names if name.lower() not in MISSING}
    words = {name for name in filled if not re.search(r"\d", name) and name.strip(". ").lower() not in _MONTH_OR_DAY}
    return set(names) - filled | (words if len(words) <= len(filled) / 3 else set())


def years(names: Sequence[str]) -> list[str]:
    """Each name's year, if all are one pattern of a year and further numbers, such as 202410 or "Week 10 2024"."""
    patterns = {re.sub(r"\d+", "0", name.lower()) for name in names}
    found = [re.search(rf"(?<!\d){_YEAR}(?=\d{{0,3}}(?!\d))", name) for name in names]
    counted = len(patterns) == 1 and all(len(re.findall(r"\d", name)) > 4 for name in names)
    return [match[1] for match in found if match] if counted and all(found) else []


def time_unit(names: Sequence[str], title: str) -> int:
    """The rank of the unit of time that these names count, from the longest, or -1. Names with a year come first."""
    if dates(names) or years(names):
        return 0
    if next(readings(names), None):
        return _UNITS.index("day" if names[0].strip(". ").lower() in _DAY else "month|mon")
    if not (names and all(re.search(r"\d", name) for name in names)):
        return -1
    words = re.findall(r"[a-z]+", f"{title} {names[0]}".lower())
    return max((i for i, unit in enumerate(_UNITS) if set(unit.split("|")) & set(words)), default=-1)


def timeline(names: Sequence[str], title: str = "") -> Array | None:
    """Where names that are in order lie on an axis, in steps, if they are periods or whole numbers that count up.

    Only dates and plain counts can show that a step is missing. Other periods are evenly spaced.
    """
    found = [times for kind in readings(names, title) for times in kind]
    if all(re.fullmatch(r"-?[0-9]{1,15}", name) for name in names) and not years(names):
        numbers = np.array(names, float)
        if 2 ** _irregularity(numbers) <= 2 * len(names):
            found.append(numbers)
    if time_unit(names, title) >= 0:
        found.append(np.arange(len(names), dtype=float))
    times = next((times for times in found if len(times) > 1 and (np.diff(times) > 0).all()), None)
    return None if times is None else (times - times[0]) / np.diff(times).min()
