"""What exported files hold, and what the commands make of it."""

import datetime
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import WRITERS

import priorshift
from priorshift import weights
from priorshift._utils.errors import InputError
from priorshift._utils.files import read_arrays, read_json, write_arrays
from priorshift._utils.memory import available_bytes
from priorshift.cli.main import main
from priorshift.study.data.datasets import load
from priorshift.tables import columns
from priorshift.tables.delimited import decode
from priorshift.tables.priors import read_prior
from priorshift.tables.reader import read_table

STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(content):
    Path("t").write_text(content)
    return "t"


@pytest.fixture
def adapt(capsys):
    Path("prior.csv").write_text("class,count\ncat,1\ndog,1\nunused,0\n")

    def command(content, status=0):
        assert (
            main(shlex.split(f"adapt {written(content)} --source-prior prior.csv --prior source -o out.csv")) == status
        )
        return None if status else pd.read_csv("out.csv"), "".join(capsys.readouterr())

    return command


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('w,options\n10.125,"1,2"\n9.875,3\n', [10.125, 9.875]),
        ("w\tnote\n10.125\t12,5\n9.875\tnone given\n", [10.125, 9.875]),
        ("w;price\n10.125;12,5\n875;3\n", [10125, 875]),
        ('w,x\n"10,125",a\n875,b\n', [10125, 875]),
        ("w\tx\n1.900\ta\n300\tb\n", "could have a decimal mark"),
        ("w;options\n10.125;1,2\n9.875;3\n", "could have a decimal mark"),
        ("w,x\n60%,a\n40,b\n", "has no % sign"),
    ],
)
def test_no_number_is_off_by_a_thousand(content, expected):
    table = read_table(written(content))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            columns.numbers_of(table, "w")
    else:
        assert_array_equal(columns.numbers_of(table, "w"), expected)


def test_a_comma_is_no_thousands_mark_far_beyond_the_training_rows(capsys):
    assert main(["predict", str(STORED / "format_1.npz"), str(STORED / "rows.csv"), "-o", "out.csv"]) == 0
    frame = pd.read_csv(STORED / "rows.csv", dtype=str, keep_default_na=False)[:2]
    frame.assign(x=["1,125", "2,875"], y=1, z=2).to_csv("t", index=False)
    assert main(["predict", str(STORED / "format_1.npz"), "t", "-o", "out.csv"]) == 1
    assert "could have a decimal mark" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "rows", "told"),
    [
        ("cat,dog\n0.9,0.1\n,\n0.2,0.8\n,\n", 2, ""),
        ("id,cat,dog\na,0.9,0.1\nb,0.2,0.8\nTotal,1.1,0.9\n", 2, "row 4 is the total"),
        ("id,cat,dog\na,0.9,0.1\nb,0.2,0.8\ntotal,0.5,0.5\n", 3, ""),
        ('id,cat,dog\n"well, I say, this is\nlong",0.2,0.8\n', 1, ""),
        ('id,cat,dog\n"two\nlines, really",0.2,0.8\n', 1, ""),
        ('"cat" "dog"\n"1" 0.9 0.1\n"2" 0.2 0.8\n', 2, ""),
        (f"id,cat,dog\n{'x' * 200_000},0.9,0.1\n", 1, ""),
    ],
    ids=range(7),
)
def test_no_row_is_lost_unsaid(adapt, content, rows, told):
    out, said = adapt(content)
    assert (len(out), "Warning" in said) == (rows, False)
    assert told in said


def test_a_stray_quote_is_an_error(adapt):
    assert "row 2: a quotation mark swallows" in adapt('id\tcat\tdog\n"so\t1\t0\nsay "woof"\t0\t1\n', status=1)[1]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ('"","cat","dog"\n"Rex",0.9,0.1\n"Tom",0.2,0.8\n', "row"),
        ("cat\tdog\nRex\t0.9\t0.1\nTom\t0.2\t0.8\n", "row"),
        ("prediction,cat,dog\nRex,0.9,0.1\nTom,0.2,0.8\n", "input_prediction"),
    ],
)
def test_no_column_is_lost(adapt, content, column):
    out = adapt(content)[0]
    assert (out[column].tolist(), out["p_cat"].tolist()) == (["Rex", "Tom"], [0.9, 0.2])


@pytest.mark.parametrize(
    "content",
    [
        "country,count\ncat,10\ndog,30\n",
        "property,proportion\ncat,0.25\ndog,0.75\n",
        "amount,kind\n10,cat\n30,dog\n",
        "Row Labels,Count\ncat,10\ndog,30\nGrand Total,40\n",
        "cat,dog,Grand Total\n10,30,40\n",
        '"Var1" "Freq"\n"1" "cat" 10\n"2" "dog" 30\n',
    ],
)
def test_priors_as_tools_export_them(content):
    prior = read_prior(written(content), {"cat", "dog"}.__contains__)
    assert {name: share / sum(prior.values()) for name, share in prior.items()} == {"cat": 0.25, "dog": 0.75}


def test_arff_as_weka_reads_it():
    header = "@relation r\n@attribute n integer % a remark\n@attribute 'the code' {1,2,3}\n"
    header += '@attribute when date "yyyy-MM-dd"\n@attribute\tclass\t{"a, b",\'it\\\'s 5%\'}\n@DATA\n'
    rows = "1.5\t2\t2024-02-03\t'a, b' % a remark\n?, 3, ?, 'it\\'s 5%', {1.0}\n% a line\n{0 4}\n"
    with pytest.raises(InputError, match="different weights"):
        load("it", {}, written(header + rows.replace("{1.0}", "{2}")))
    data = load("it", {}, written(header + rows))
    assert_array_equal(data["numbers"], [[1.5, 1706918400], [np.nan, np.nan], [4, np.nan]])
    assert data["text"].tolist() == [["2"], ["3"], ["1"]]
    assert data["classes"][data["labels"]].tolist() == ["a, b", "it's 5%", "a, b"]


def test_a_format_1_model_still_matches_its_old_spellings():
    arrays, key = read_arrays(STORED / "format_1.npz"), "model/ensemble/encoder/categories"
    rows = pd.read_csv(STORED / "target.csv")
    expected = priorshift.load(STORED / "format_1.npz").predict_proba(rows)
    write_arrays("old", arrays | {key: np.array(["0.125e0", "2024-02-03 00:00:00"])})
    respelt = rows.replace(dict(zip(arrays[key].tolist(), ["0.125", "2024-02-03"], strict=True)))
    assert_allclose(priorshift.load("old").predict_proba(respelt), expected)


ROWS = st.tuples(
    st.none() | st.builds(lambda whole, digits: whole / 10**digits, st.integers(-(10**7), 10**7), st.integers(0, 4)),
    st.sampled_from(["", "plain", "rosé", "a,b", 'say "hi"', "x;y", "€ 5", "it's", "007"]),
    st.none() | st.dates(datetime.date(1990, 1, 1), datetime.date(2040, 1, 1)),
    st.booleans(),
)


@pytest.mark.parametrize("way", WRITERS)
@settings(max_examples=25)
@given(st.lists(ROWS, min_size=1, max_size=6))
def test_random_tables_read_back_or_say_what_is_open(tmp_path_factory, way, rows):
    frame = pd.DataFrame(rows, columns=["number", "text", "day", "flag"]).astype({"number": float, "day": "M8[s]"})
    WRITERS[way](frame, path := tmp_path_factory.mktemp("table") / "t")
    table = read_table(path)
    assert columns.categories_of(table, "text").tolist() == frame["text"].tolist()
    assert columns.categories_of(table, "day").tolist() == [str(row[2] or "") for row in rows]
    assert_array_equal(columns.numbers_of(table, "flag"), frame["flag"])
    try:
        assert_allclose(columns.numbers_of(table, "number"), frame["number"], rtol=1e-12)
    except InputError as error:
        assert "could have a decimal mark" in str(error)
        assert way in ("csv", "gzip with an index", "quoted", "European", "UTF-16")


def test_rounded_probabilities_pass_in_python_and_halved_ones_do_not():
    proba = np.random.default_rng(0).dirichlet(np.full(10, 0.5), 1000).round(2)
    assert_allclose(weights.reweight(proba, np.ones(10)), proba / proba.sum(axis=1, keepdims=True))
    with pytest.raises(ValueError, match="not probabilities"):
        weights.reweight(proba / 2, np.ones(10))


def test_a_long_cell_costs_no_memory_and_a_long_label_is_refused():
    data = load("it", {}, written("note,class\n" + "".join(f"{'x' * 100_000}{k},{k}\n" for k in (0, 1))))
    assert data["text"].nbytes < 1000
    assert data["text"][0] != data["text"][1]
    with pytest.raises(InputError, match="limit is 1000 characters"):
        load("it", {}, written(f"x,class\n1,a\n2,{'x' * 1001}\n"))


def test_the_memory_check_sees_a_nested_control_group(tmp_path):
    for folder, limit in {"slurm": "max", "slurm/job": str(2 * 10**9), "slurm/job/step": "max"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "memory.max").write_text(limit)
    assert available_bytes(tmp_path, Path(written("0::/slurm/job/step\n"))) < 2 * 10**9


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_the_memory_check_sees_ulimit():
    code = "from priorshift._utils.memory import available_bytes; print(available_bytes())"
    done = subprocess.run(["bash", "-c", f'ulimit -v 3000000; "$0" -c "{code}"', sys.executable], capture_output=True)
    assert 0 < int(done.stdout) < 3.1e9


def test_a_closed_pipe_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    command = [
        sys.executable,
        "-m",
        "priorshift",
        "predict",
        STORED / "format_1.npz",
        STORED / "target.csv",
        "--prior",
        "source",
    ]
    done = subprocess.run([*command, "-o", "out.csv"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr, Path("out.csv").exists()) == (0, b"", True)


@pytest.mark.parametrize("read", [read_arrays, read_json])
def test_a_damaged_result_names_itself(read):
    with pytest.raises(InputError, match=r"t is cut off or damaged\. Delete it"):
        read(written("PK"))


@given(
    st.lists(
        st.sampled_from(["a", "Zürich", "€5", "≥ 65", "✅", "½", "Größe", "東京", "%%", "São"]),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]),
)
def test_a_small_table_of_symbols_is_decoded_rightly(cells, encoding):
    content = "".join(f"{cell},1\n" for cell in ["x", *cells]).encode(encoding, "replace")
    assert decode(content, "t") == content.decode(encoding)
