"""Classes and groups are the same, and in the same order, however they are spelt and saved."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import WRITERS

from priorshift._utils.errors import InputError
from priorshift.study.data.datasets import load
from priorshift.tables.order import given_groups
from priorshift.tables.times import timeline


def listed(cells, title="group"):
    return given_groups(pd.Series(cells, name=title), len(cells), "by").names


@pytest.mark.parametrize(
    "names",
    [
        ["North", "north", "NORTH ", "North."],
        ["1", "1.0"],
        ["no", "No"],
        ["New York", "NEW  YORK", "New york"],
        ["Süd", "Su\u0308d"],
        ["2024-01", "2024-1", "Jan 2024", "JANUARY 2024", "01/2024"],
        ["Sep", "Sept", "september"],
        ["2024-03-15", "15.03.2024", "3/15/2024 0:00", "March 15th, 2024", "2024-03-15T00:00:00Z"],
    ],
    ids=str,
)
def test_spellings_that_are_one(names):
    assert listed([*names[::-1], names[0]]) == names[:1]


@pytest.mark.parametrize("names", ["AA Aa aa", "A a", "AABB aabb", "007 7", "3.1 3.10", "mRNA mrna"])
def test_spellings_that_may_differ_stop_unless_they_are_categories(names):
    with pytest.raises(InputError, match=", ".join(map(repr, names.split()))):
        listed(names.split())
    assert sorted(listed(pd.Categorical(names.split()))) == names.split()


@pytest.mark.parametrize(
    "names",
    [
        "Oct|Nov|Dec|Jan|Feb|Mar",
        "Jan|Feb|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec",
        "Nov 23|Dec 23|Jan 24|Feb 24",
        "Dec 30|Dec 31|Jan 01|Jan 2",
        "23-Nov|23-Dec|24-Jan",
        "11/23|12/23|01/24",
        "11/15/2023 0:00|12/15/2023 9:30 AM|12/15/2023 1:00 PM|1/15/2024 0:00",
        "01/11/2023|01/12/2023|01/01/2024|01/02/2024",
        "30/01/24|31/01/24|01/02/24",
        "23-12-30|23-12-31|24-01-01",
        "02.01.2024|01.02.2024",
        "Friday, 29 December 2023|Monday, 1 January 2024",
        "Q4 2023|2024-Q1|2024Q2|Q3/24",
        "2023-W52|2024-W1|W02 2024",
        "202312|202401|NA",
        "Feb|June|Sept|Dec",
        "-1|2|2.5|10",
        "Okt 2023|Dez 2023|März 2024|Mai 2024",
        "févr.|avr.|juin|juil.|août",
        "Mon|Tuesday|Sun",
        "0-9|10-19|100-109",
        "1.2.10|1.10.10|2.1.10",
        "east|North|site 2|site 10",
    ],
)
def test_groups_come_in_time_order(names):
    names = names.split("|")
    assert listed(names[::-1] * 2) == listed(sorted(names) * 2) == names


def test_rows_in_time_order_say_where_a_year_starts():
    year = [7, 8, 9, 10, 11, 12, 1, 2, 3, 4, 5, 6]
    assert listed(np.repeat(year, 2), "month") == list(map(str, year))
    assert listed(np.repeat(year, 2), "shop") == listed(year * 2, "month") == list(map(str, range(1, 13)))


@pytest.mark.parametrize(
    ("names", "places"),
    [
        ("202311 202312 202402", [0, 1, 3]),
        ("4 5 7", [0, 1, 3]),
        ("Dec Feb Mar", [0, 2, 3]),
        ("3 17 90210", None),
        ("202451 202452 202501", [0, 1, 2]),
    ],
)
def test_a_time_without_rows_keeps_its_place(names, places):
    found = timeline(names.split())
    assert (found if found is None else found.round().tolist()) == places


CLASSES = [["cat", "dog"], ["1", "2", "10"], ["007", "NA", "rosé"], ["a,b", 'say "hi"', "x;y"]]
LAYOUTS = ["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d %H:%M", None]


@pytest.mark.parametrize("way", WRITERS)
@settings(max_examples=15)
@given(
    st.sampled_from(CLASSES),
    st.lists(st.dates(datetime.date(1990, 1, 1), datetime.date(2040, 1, 1)), min_size=1, max_size=5, unique=True),
    st.sampled_from(LAYOUTS),
    st.randoms(use_true_random=False),
)
def test_any_format_gives_the_same_classes_groups_and_order(tmp_path_factory, way, classes, days, layout, random):
    pairs = [(k, g) for k in range(len(classes)) for g in range(len(days))] * 2
    labels, groups = np.array(random.sample(pairs, len(pairs))).T
    times, number = pd.Series(pd.to_datetime(sorted(days))[groups]), np.arange(len(pairs)) / 16 + 0.0001
    frame = pd.DataFrame({"number": number, "day": times.dt.strftime(layout) if layout else times, "flag": labels > 0})
    WRITERS[way](frame.assign(Class=np.array(classes)[labels]), path := tmp_path_factory.mktemp("table") / "t")
    data = load("it", {"group": "day"}, path)
    assert (data["classes"].tolist(), data["labels"].tolist()) == (classes, labels.tolist())
    assert data["groups"].tolist() == groups.tolist()
    assert data["numbers"][:, 0] == pytest.approx(number)
    flags = data["text"][:, 0] == "true" if way == "arff" else data["numbers"][:, 1]  # ARFF declares them as strings
    assert flags.tolist() == (labels > 0).tolist()
