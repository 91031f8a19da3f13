"""Ordinary files give the right values; the rest get an error that says where."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from priorshift._utils.errors import InputError
from priorshift._utils.files import replacing
from priorshift.tables import columns, escape, header, reader
from priorshift.tables.priors import read_prior
from priorshift.tables.probabilities import class_columns, outputs_of
from priorshift.tables.spelling import match_names

CLEAN = "size,colour,class\n1.5,rosé,NA\n,blue,007\n-2.25,blue,None\n1250,rosé,1\n"
FRAME = pd.DataFrame(
    {
        "size": [1.5, np.nan, -2.25, 1250],
        "colour": ["rosé", "blue", "blue", "rosé"],
        "class": ["NA", "007", "None", "1"],
    }
)


def saved(method, **options):
    stream = io.BytesIO()
    getattr(FRAME, method)(stream, **options)
    return stream.getvalue()


ARFF = "% note\n@RELATION r\n@attribute size real\n@attribute colour string\n@attribute class {NA,007,None,1}\n@data\n"
WAYS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("\n,", "\nNA,").replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "thousands": CLEAN.replace("1250", '"1,250"'),
    "typography": CLEAN.replace("1250", "$1\u202f250").replace("-", "−").replace("\n,", "\nn/a,"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "title": "Survey, 2024\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "padding and case": CLEAN.replace("size,colour,class", " Size , COLOUR,Class ").replace(",blue", ", blue "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "quoted": saved("to_csv", index=False, quoting=csv.QUOTE_ALL),
    "exported index": saved("to_csv"),
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": saved("to_parquet", index=True),
    "xlsx": saved("to_excel", index=False, startrow=2, startcol=1),
    "arff": ARFF + CLEAN.split("\n", 1)[1].replace("\n,", "\n?,"),
}


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "t.csv"

    return write


def read(path):
    table = reader.read_table(path)
    (label,) = columns.find_columns(table, ["class"])
    return columns.features_of(table, [label], [], [], "say so"), columns.labels_of(table, label)


@pytest.mark.parametrize("way", WAYS)
def test_ordinary_files_give_the_same_values(file, way):
    features, labels = read(file(WAYS[way]))
    assert features.shape == (4, 2)
    assert_array_equal(features.iloc[:, 0], FRAME["size"])
    assert features.iloc[:, 1].tolist() == FRAME["colour"].tolist()
    assert labels.tolist() == FRAME["class"].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,class\n", "no rows"),
        ("x,x,class\n1,2,a\n", "more than one column 'x'"),
        ("x,Class,CLASS\n1,a,b\n", "no column 'class'"),
        ("class\na\nb\n", "no feature column"),
        ("x,y,class\n1,2,a\n3,4,b\n5,6\n", "row 4 has 2 cells"),
        ("x,y,class\n1,2,a\n3,4,b\n5,6,7,c\n", "row 4 has 4 cells"),
        ('x,class\n1,a\n2,"b\n3,c\n', "row 3: a quotation mark"),
        ("x,class\n1,a\n\noops,b\n3,a\n", "row 4, column 'x': 'oops' is not a number"),
        ("x,class\n1,a\n-inf,b\n", "row 3, column 'x': '-inf' is infinite"),
        ("x,class\n1,a\n2,\n3,b\n", "row 3, column 'class': an empty cell is no label"),
        ("x;class\n1,234;a\n12;b\n", "row 2, column 'x': '1,234' could have a decimal mark or a thousands mark"),
        (gzip.compress(CLEAN.encode())[:-9], "cut-off or damaged gzip"),
        (WAYS["parquet"][:-20], "is not a Parquet file"),
        (WAYS["xlsx"][:-50], "xlsx workbook"),
        (ARFF + "1,2\n", "row 7 has 2 cells, but the ARFF header declares 3"),
        (b"\xd0\xcf\x11\xe0\x00\x81binary", "Save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "binary",
)
def test_wrong_files_are_explained(file, content, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        read(file(content))


def test_limits_of_size(file, monkeypatch):
    monkeypatch.setattr(header, "MAX_CELLS", 10)
    with pytest.raises(InputError, match="more than 10 cells"):
        read(file(WAYS["parquet"]))
    monkeypatch.setattr(reader, "MAX_BYTES", 200)
    with pytest.raises(InputError, match="unpacked"):
        read(file(gzip.compress(b"1,2\n" * 1000)))


def test_codes_mixed_with_words_are_categories(file):
    features, _ = read(file("doors,class\n" + "2,a\n4,b\n5more,a\n" * 4))
    assert features["doors"].tolist()[:3] == ["2", "4", "5more"]


def test_names_that_differ_in_case_are_kept_apart():
    assert match_names(["hid", "hId", "had"], ["hId", "HAD"]) == {"hId": "hId", "had": "HAD"}
    assert match_names(["hid", "hId"], ["HID"]) == {}


@pytest.mark.parametrize(
    "content",
    [
        "class,count\n1,1500\n10,500\n",
        "class;share\n10;0,25\n1;0,75\n",
        "label\tpercent\n1\t75%\n10\t25 %\n",
        "1,0.75\n10,0.25\n",
        "1,10\n0.75,0.25\n",
        "share,class\n0.75,1\n0.25,10\n",
        "class,count,remarks\n1,3,checked\n10,1,\n",
        "percent,Class,count\n75%,1,300\n25%,10,100\n",
        ",count\n1,3\n10,1\n",
        ",class,n\n0,1,3\n1,10,1\n",
        'Training set, May\n\nclass,count\n1,"1,500"\n10,500\nTotal,"2,000"\n',
    ],
)
def test_priors_in_any_layout(file, content):
    prior = read_prior(file(content), {"1", "10"}.__contains__)
    assert {name: value / sum(prior.values()) for name, value in prior.items()} == {"1": 0.75, "10": 0.25}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("k,n\na,1\na,2\n", "listed twice"),
        ("k,n\na,1\nb,-2\n", "negative"),
        ("k,n,m\na,1,2\nb,2,1\n", "has two"),
        ("k,n\na,１２\nb,2\n", "is not a number"),
    ],
)
def test_wrong_priors_are_explained(file, content, message):
    with pytest.raises(InputError, match=message):
        read_prior(file(content), {"a", "b"}.__contains__)


@pytest.mark.parametrize("content", ["c,a,b\n0.33,0.33,0.33\n0,1,0\n", "id,p_a,P_B,p_c\n7,33.3,33.3,33.3\n8,100,0,0\n"])
def test_probabilities_are_matched_by_name_and_may_be_rounded(file, content):
    table = reader.read_table(file(content))
    assert_allclose(
        outputs_of(table, "abc", class_columns(table, "abc", [], False, ""), False, "", ""), [[1 / 3] * 3, [1, 0, 0]]
    )


@pytest.mark.parametrize(
    "rows",
    [["a,1,30", "b,2,oops", "c,3,10"], [f"c{k},{k + 1},{300 - k}" for k in range(300)]],
    ids=["a bad count", "many small shares"],
)
def test_a_prior_is_never_taken_from_the_wrong_column(file, rows):
    with pytest.raises(InputError, match=r"has two|'oops' is not a number"):
        read_prior(file("\n".join(["class,id,count", *rows])), lambda name: name != "class" and name[0] in "abc")


def test_a_category_is_one_however_its_accents_and_spaces_are_written(file):
    table = reader.read_table(file("site,n\nS\u00fcd a,1\nSu\u0308d\u00a0a,2\nS\u00fcd  a,3\nSud a,4\n"))
    assert columns.categories_of(table, "site").tolist() == ["S\u00fcd a"] * 3 + ["Sud a"]


@given(st.text("'=+-@1.a ", max_size=5))
def test_the_reader_undoes_the_escape(cell):
    assert escape.from_csv(escape.for_csv(cell)) == cell


def test_only_formulas_are_escaped():
    assert [escape.for_csv(c) for c in ("=1+1", "@A", "-1+2", "+cmd")] == ["'=1+1", "'@A", "'-1+2", "'+cmd"]
    assert all(escape.for_csv(cell) == cell for cell in ("-1", "+1", "-1.5e3", "-", "a=b", "'quoted'"))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(file):
    path = file("old")
    with pytest.raises(OSError, match="full"), replacing(path) as stream:
        stream.write(b"half")
        raise OSError("disk full")
    assert [(p.name, p.read_text()) for p in path.parent.iterdir()] == [("t.csv", "old")]
