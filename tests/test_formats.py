"""One table gives one result in any format, its cells reach the output whole, and names decide which are read."""

import datetime
import json
import shlex
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import priorshift
from priorshift import weights
from priorshift._utils.errors import InputError
from priorshift.cli.main import main
from priorshift.study.data.datasets import load
from priorshift.tables import columns
from priorshift.tables.reader import read_table

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
WRITE = {"csv": pd.DataFrame.to_csv, "xlsx": pd.DataFrame.to_excel, "parquet": pd.DataFrame.to_parquet}
P = np.random.default_rng(0).beta(0.5, 0.5, 60).round(4)
PROBA = pd.DataFrame({"p_cat": 1 - P, "p_dog": P})
AS_THEY_ARE = "--source-prior prior.csv --prior source"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("prior.csv").write_text("class,count\ncat,600\ndog,400\n")

    def command(line, status=0):
        found, said = main(shlex.split(line if " -o " in line else f"{line} -o out.csv")), capsys.readouterr()
        assert found == status, said.err
        return said.err + said.out

    return command


def people(rows, seed, gaps=0.0, unit="D"):
    rng = np.random.default_rng(seed)
    steps = rng.integers(0, 20_000, rows) * {"D": 1, "s": 86_399}[unit]
    frame = pd.DataFrame(
        {
            "born": pd.Timestamp("1945-01-01") + pd.to_timedelta(steps, unit),
            "height": rng.normal(170, 9, rows).round(1),
            "children": pd.array(rng.integers(4, size=rows), "Int64"),
            "town": rng.choice(["Köln", "São Paulo", "a, b", 'the "Hague"', "NA"], rows),
            "married": pd.array(rng.random(rows) < 0.5, "boolean"),
        }
    )
    age = np.where(frame["born"] < "1972-01-01", "old", "young")
    return frame.mask(rng.random(frame.shape) < gaps).assign(age=age)


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 2**16), st.sampled_from([0, 0.1, 0.4]), st.sampled_from("Ds"), st.booleans())
def test_a_table_gives_the_same_predictions_from_any_format(run, seed, gaps, unit, as_days):
    frame, found = people(50, seed, gaps, unit), []
    frame = frame.assign(born=frame["born"].dt.date) if as_days else frame
    for kind, write in WRITE.items():
        write(frame, f"t.{kind}", index=False)
    for kind in WRITE:
        run(f"fit t.{kind} --label age -o m")
        for other in WRITE:
            run(f"predict m t.{other} --prior source")
            found.append(pd.read_csv("out.csv")["p_old"])
        assert priorshift.load("m")._model.columns.dates.tolist() == ["born"]
    for features in (frame.drop(columns="age"), pd.read_csv("t.csv").drop(columns="age")):
        found.append(priorshift.PriorShiftClassifier().fit(features, frame["age"]).predict_proba(features)[:, 0])
    assert_allclose(found, [found[0]] * len(found), atol=1e-6)


@pytest.mark.parametrize("layout", ["%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z"])
def test_dates_as_people_write_them(run, layout):
    frame = people(60, 0, 0.1)
    frame.to_csv("t.csv", index=False, date_format=layout)
    expected = (frame["born"] - pd.Timestamp(0)).dt.total_seconds()
    assert_array_equal(load("it", {"label": "age"}, "t.csv")["numbers"][:, 0], expected)
    assert load("it", {"label": "age", "text": ["born"]}, "t.csv")["text"].shape[1] == 2


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024", "05/06/2024"], "'01/02/2024' could have the day or the month first"),
        (["2024-01-02", "2024-02-03", "soon"], "'soon' is not a date"),
        (["2024-01-02", "2024-02-03", "2024-02-30"], "'2024-02-30' is not a date"),
    ],
)
def test_dates_that_are_in_doubt(run, cells, message):
    pd.DataFrame({"day": cells * 4, "y": ["a", "b"] * 6}).to_csv("t.csv", index=False)
    assert f"t.csv: Column 'day': {message}" in run("fit t.csv --label y -o m", status=1)
    run("fit t.csv --label y --text day -o m")


def test_serial_numbers_do_not_meet_dates(run):
    dated = people(60, 0)
    serial = dated.assign(born=(dated["born"] - pd.Timestamp("1899-12-30")).dt.days)
    for trained, other, message in [(dated, serial, "model learnt dates"), (serial, dated, "model learnt numbers")]:
        trained.to_csv("t.csv", index=False)
        run("fit t.csv --label age -o m")
        for kind, write in WRITE.items():
            write(other, f"new.{kind}", index=False)
            assert message in run(f"predict m new.{kind}", status=1)
        with pytest.raises(ValueError, match=message):
            priorshift.load("m").predict(other)
        assert len(priorshift.load("m").predict(trained.assign(born=np.nan))) == 60


@pytest.mark.parametrize("kind", ["whole", "fractions", "dates"])
def test_a_column_that_follows_a_file_which_is_sorted_by_class_stops_training(run, kind):
    frame = people(200, 0).drop(columns="born").sort_values("age")
    rising = np.cumsum(np.random.default_rng(0).integers(1, 200, 200))
    frame["claim"] = {"whole": rising, "fractions": -rising / 7, "dates": pd.to_datetime(rising, unit="h")}[kind]
    frame.to_csv("t.csv", index=False)
    assert "'claim' looks like an identifier, or follows the order" in run("fit t.csv --label age -o m", status=1)
    assert "5 features" in run("fit t.csv --label age --number claim -o m")
    frame.assign(age=frame["age"].to_numpy()[np.arange(200) * 37 % 200]).to_csv("t.csv", index=False)
    assert "5 features" in run("fit t.csv --label age -o m")


def test_merged_cells_have_their_value_and_a_merged_title_is_no_header(run):
    sheet = (book := openpyxl.Workbook()).active
    for row in [["Scores"], ["month", "cat", "dog"], ["May", 0.1, 0.9], [None, 0.5], ["June", 1, 0], [None, 0, 1]]:
        sheet.append(row)
    for cells in ("A1:C1", "A3:A4", "B4:C4"):
        sheet.merge_cells(cells)
    book.save("p.xlsx")
    run(f"adapt p.xlsx {AS_THEY_ARE}")
    out = pd.read_csv("out.csv", keep_default_na=False)
    assert (out["month"].tolist(), out["p_dog"].tolist()) == (["May", "May", "June", ""], [0.9, 0.5, 0, 1])


CELLS = {
    "vector": (np.linspace(0, 1, 1500).tolist(), pa.list_(pa.float64())),
    "pair": ([0.5, 0.25], pa.list_(pa.float32(), 2)),
    "counts": ([2**60 + 1, None], pa.large_list(pa.int64())),
    "record": ({"the name": "é", "n": [1]}, pa.struct([("the name", pa.string()), ("n", pa.list_(pa.int8()))])),
    "mapping": ([("a", 1)], pa.map_(pa.string(), pa.int64())),
    "coded": ("a", pa.dictionary(pa.int32(), pa.string())),
    "text": (" " + "x" * 100_000 + "\t", pa.string()),
    "amount": (Decimal("12345678901234567890.10"), pa.decimal128(30, 2)),
    "large": (2**63 - 1, pa.int64()),
    "day": (datetime.date(1, 1, 1), pa.date32()),
}


@pytest.mark.parametrize("by_pandas", [True, False])
def test_a_cell_of_any_type_or_length_is_copied_whole(run, by_pandas):
    given = {
        name: pa.array([cell, None, "b" if name == "text" else cell], kind) for name, (cell, kind) in CELLS.items()
    }
    table = pa.table({"p_dog": [0.1, 0.2, 0.3]} | given)
    table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet("p.parquet") if by_pandas else pa.parquet.write_table(
        table, "p.parquet"
    )
    for output in ("out.parquet", "out.csv"):
        run(f"adapt p.parquet {AS_THEY_ARE} -o {output}")
    assert pa.parquet.read_table("out.parquet").select(list(CELLS)).to_pylist() == pa.table(given).to_pylist()
    assert len(pd.read_parquet("out.parquet")) == 3
    out = pd.read_csv("out.csv", dtype=str)
    assert out.loc[1, list(CELLS)].isna().all()
    for name, (cell, kind) in CELLS.items():
        assert out.at[0, name] == (json.dumps(cell, ensure_ascii=False) if pa.types.is_nested(kind) else str(cell))


def test_a_column_that_pyarrow_cannot_read_is_no_damage(run, monkeypatch):
    def read(_):
        raise pa.ArrowNotImplementedError("a new codec")

    PROBA.to_parquet("p.parquet")
    monkeypatch.setattr(pa.parquet.ParquetFile, "read", read)
    assert "p.parquet has a column that cannot be read here: a new codec" in run(f"adapt p.parquet {AS_THEY_ARE}", 1)


@pytest.mark.parametrize("kind", WRITE)
def test_text_keeps_its_spaces_and_digits(run, kind):
    notes = ["  indented", "trailing ", "1.0", "2024-01-01 00:00:00", "007", 'he said, "no"']
    WRITE[kind](PROBA[:6].assign(note=notes), f"p.{kind}", index=False)
    run(f"adapt p.{kind} {AS_THEY_ARE}")
    assert pd.read_csv("out.csv", dtype=str)["note"].tolist() == notes


def test_spaces_beside_every_separator_are_layout(run):
    Path("p.csv").write_text("cat, dog, note\n0.5, 0.5, a\n0.5, 0.5, b\n")
    run(f"adapt p.csv {AS_THEY_ARE}")
    assert pd.read_csv("out.csv")["note"].tolist() == ["a", "b"]


TRUTH = (np.arange(60) % 3 == 0).astype(int)


@pytest.mark.parametrize(
    ("cells", "flags", "expected"),
    [
        ({"cat": 1 - TRUTH, "dog": TRUTH, "prob_cat": 1 - P, "prob_dog": P}, "", ["prob_cat", "prob_dog"]),
        ({"dog": TRUTH, "p_dog": P, "score": P / 2}, "", ["p_dog"]),
        ({"p_dog": P, "logit_dog": 9 * P - 4}, "", ["p_dog"]),
        ({"p_dog": P, "logit_dog": 9 * P - 4}, "--logits", ["logit_dog"]),
        ({"dog": P, "rate": P / 2}, "", ["dog"]),
        ({"dog": TRUTH, "score": P}, "", "'dog', which looks like labels"),
        ({"dog": P, "score": P / 2}, "", "outputs are in 'dog' or 'score'"),
        ({"p_dog": P, "prob_dog": P / 2}, "", "outputs are in 'p_dog' or 'prob_dog'"),
        ({"cat": P, "dog": 1 - P, "prob_cat": 1 - P, "prob_dog": P}, "", "'cat', 'dog' or 'prob_cat', 'prob_dog'"),
    ],
)
def test_which_columns_are_the_models_is_said_or_asked(run, cells, flags, expected):
    pd.DataFrame(cells).to_csv("p.csv", index=False)
    said = run(f"adapt p.csv {AS_THEY_ARE} {flags}", status=int(isinstance(expected, str)))
    if isinstance(expected, str):
        assert expected in said
    else:
        assert f"read from {', '.join(map(repr, expected))}." in said
        assert list(pd.read_csv("out.csv"))[:-3] == [
            ("input_" * (own == "p_dog")) + own for own in cells if own not in expected
        ]


def test_names_decide_in_python_too():
    proba, labels = np.c_[1 - P, P], (np.random.default_rng(1).random(60) < P).astype(int)
    expected = priorshift.adapt(proba[P > 0.3], labelled=(proba, labels)).proba
    for names in ([1, 0], ["1", "0"]):
        turned = pd.DataFrame(proba[:, ::-1], columns=names)
        assert_allclose(priorshift.adapt(proba[P > 0.3], labelled=(turned, labels)).proba, expected)
        with pytest.raises(ValueError, match="numbered out of order"):
            weights.stationary(turned, labels)
    features = pd.DataFrame({"a": P, "b": P**2})
    with pytest.raises(InputError, match="the same columns"):
        priorshift.adapt(proba, labelled=(proba, labels), features=features.add_prefix("x"), labelled_features=features)


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "20 °C à Zürich"), ("cp1250", "přijato"), ("cp1251", "да")])
def test_an_encoding_that_is_not_unicode_is_named(run, encoding, word):
    Path("p.csv").write_text("cat,dog,note\n" + "0.5,0.5,plain\n" * 20_000 + f"0.5,0.5,{word}\n", encoding)
    said = run(f"adapt p.csv {AS_THEY_ARE}")
    assert "p.csv is not Unicode, and was read as Windows-1252" in said and "--encoding" in said
    assert (columns.text_of(read_table("out.csv"), "note")[-1] == word) == (encoding == "cp1252")
    assert "Warning" not in run(f"adapt p.csv {AS_THEY_ARE} --encoding {encoding}")
    assert columns.text_of(read_table("out.csv"), "note")[-1] == word
    assert "Warning" not in run(f"adapt out.csv {AS_THEY_ARE} -o again.csv")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no full device here.")
def test_a_full_standard_output_is_blamed_and_not_the_file(run):
    PROBA.to_csv("p.csv", index=False)
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "priorshift", *f"adapt p.csv {AS_THEY_ARE} -o out.csv".split()]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, len(pd.read_csv("out.csv"))) == (1, 60)
    assert done.stderr.startswith("Error: Standard output cannot be written") and done.stderr.count("\n") == 1
