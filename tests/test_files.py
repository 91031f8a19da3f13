"""Ordinary files give the clean file's result, or a stop that says why."""

import csv
import io
import shlex
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

import priorshift
from priorshift._utils.errors import InputError
from priorshift.cli.main import main
from priorshift.study.data import stored
from priorshift.study.data.datasets import load
from priorshift.tables import reader
from priorshift.tables.identifiers import identifiers

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
RNG = np.random.default_rng(0)
P = RNG.beta(0.5, 0.5, 60)
PROBA = pd.DataFrame({"p_cat": 1 - P, "p_dog": P})
Y = np.repeat(["cat", "dog"], 30)
TRAIN = pd.DataFrame({"x": RNG.normal(2 * (Y == "dog")).round(4), "y": Y})
ADAPT = "adapt p.csv --source-prior prior.csv"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("prior.csv").write_text("class,count\ncat,600\ndog,400\n")
    PROBA.to_csv("p.csv", index=False)

    def command(line, status=0):
        found = main(shlex.split(line if " -o " in line else f"{line} -o out.csv"))
        said = capsys.readouterr()
        assert found == status, said.err
        return said.err + said.out

    return command


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("   100 All\n    50 very late\n    50 2\n", [0.25, 0.5, 0.25]),
        ("name,n\nvery late,1\n2,1\nAll,2\n", [0.25, 0.5, 0.25]),
        ("name,n\nvery late,1\n2,1\nAll,2\nTotal,4\n", [0.25, 0.5, 0.25]),
        ("2.0,100\nALL,200\nVery Late,100\n", [0.25, 0.5, 0.25]),
        ("Mix in May\n\nClass;2024\n2;25%\nAll;50%\nvery late;25%\n", [0.25, 0.5, 0.25]),
        ("All,2,very late\n5,5,0\n", [0.5, 0.5, 0]),
        ("late,9\nAll,5\n2,5\nvery late,1\n", "unknown class 'late'"),
        ("name,n\nAll,500\n2,500\n", "target.csv: The prior leaves out 'very late'"),
        ("name,n\nAll,5\nall,1\n2,5\nvery late,1\n", "one class twice"),
    ],
)
def test_a_prior_loses_no_class(run, content, expected):
    Path("p.csv").write_text("2,All,very late\n0.2,0.3,0.5\n")
    Path("prior.csv").write_text("7 2\n7 All\n7 very late\n")
    Path("target.csv").write_text(content)
    said = run(f"{ADAPT} --prior target.csv --mixes m.csv", status=int(isinstance(expected, str)))
    assert expected in said if isinstance(expected, str) else pd.read_csv("m.csv")["share"].tolist() == expected


@pytest.mark.parametrize("content", ["0,900\n1,100\n", "900 0\n100 1\n", "k,n\n0.0,900\n1.0,100\n", "1,0\n100,900\n"])
def test_classes_that_are_numbers_are_told_from_counts(run, content):
    PROBA.set_axis(["p_0", "p_1"], axis=1).to_csv("p.csv", index=False)
    Path("prior.csv").write_text(content)
    run(f"{ADAPT} --mixes m.csv")
    assert pd.read_csv("m.csv", dtype=str)[["class", "source"]].to_numpy().tolist() == [["0", "0.9"], ["1", "0.1"]]


def test_a_rare_class_that_the_source_prior_lacks_is_blamed_on_it(run):
    (0.99 * PROBA).assign(p_fox=0.01, age=3).to_csv("p.csv", index=False)
    assert "prior.csv lacks a class for the column 'p_fox' of p.csv" in run(ADAPT, status=1)


@pytest.mark.parametrize(
    ("columns", "flags", "expected"),
    [
        ({"p_dog": np.r_[P, 1.0004]}, "", 1),
        ({"p_dog": np.r_[P, -1e-6]}, "", 0),
        ({"cat": np.r_[1 - P, -1e-5], "dog": np.r_[P, 1.00001]}, "", 1),
        ({"cat": np.r_[np.log1p(-P), 0], "dog": np.r_[np.log(P), -np.inf]}, "--logits", 0),
        ({"logit_dog": np.r_[logit(P), np.inf]}, "--logits", 1),
        ({"logit_cat": np.r_[-logit(P), np.inf]}, "--logits", 0),
        ({"p_dog": np.r_[P, 1.2]}, "", "is not probabilities"),
        ({"p_dog": logit(P)}, "", "If these are logits"),
        ({"cat": np.log1p(-P), "dog": np.log(P)}, "", "If these are logits"),
        ({"p_dog": P}, "--logits", "probabilities already"),
        ({"p_dog": 100 * P}, "--logits", "probabilities already"),
        ({"cat": (1 - P).round(1), "dog": P.round(1)}, "--logits", "probabilities already"),
        ({"cat": 100 - 100 * P, "dog": 100 * P}, "--logits", "probabilities already"),
        ({"p_dog": np.log(P)}, "--logits", "logarithms of probabilities"),
    ],
)
def test_probabilities_and_logits_in_a_command_and_on_a_leaderboard(run, columns, flags, expected):
    table = pd.DataFrame(columns)
    table.assign(label=np.resize(["cat", "dog"], len(table))).to_csv("p.csv", index=False)
    files = {"logits" if flags else "probabilities": "p.csv"}
    said = run(f"{ADAPT} --prior source {flags}", status=int(isinstance(expected, str)))
    if isinstance(expected, str):
        assert expected in said
        with pytest.raises(InputError, match=expected):
            stored.load("it", {}, files)
    else:
        assert_allclose(pd.read_csv("out.csv")["p_dog"], np.r_[P, expected], atol=1e-9)
        assert_allclose(stored.load("it", {}, files)["proba"][:, 1], np.r_[P, expected], atol=1e-9)


def test_python_takes_rounding_past_zero_too():
    assert priorshift.adapt([[-1e-5, 1.00001]], "uniform", prior="source").proba.tolist() == [[0, 1]]


N = 300
SORTED = np.sort(RNG.normal(5e4, 1e4, N))


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("n", np.arange(N) + 1, True),
        ("PassengerId", RNG.choice(10**6, N, replace=False), True),
        ("code", [f"A-{i}" for i in range(N)], True),
        ("n", 10 * np.arange(N) + 5000, None),
        ("n", np.r_[1:101, 1:201], True),
        ("hour", np.arange(N) % 24, False),
        ("n", RNG.permutation(N), None),
        ("n", np.sort(RNG.choice(4 * N, N, replace=False)), None),
        ("patient_id", np.arange(N) // 3 * 17, None),
        ("income", SORTED, None),
        ("income", np.r_[SORTED[::3], SORTED[1::3], SORTED[2::3]], False),
        ("count", RNG.choice(4 * N, N, replace=False), False),
        ("age", RNG.integers(18, 90, N), False),
        ("shop_id", RNG.integers(9, size=N), False),
        ("uric acid", RNG.choice(10**6, N, replace=False), False),
    ],
)
def test_what_counts_as_an_identifier(name, cells, expected):
    frame, labels = pd.DataFrame({name: cells, "other": 0.5}), np.arange(N) < 100
    if expected is None:
        with pytest.raises(InputError, match=f"'{name}' looks like an identifier"):
            identifiers(frame, labels, [], "")
    else:
        assert identifiers(frame, labels, [], "") == [name] * expected
    assert identifiers(frame, labels, [name], "") == []


def test_a_running_number_is_not_trained_on_by_any_door(run):
    numbered, expected = TRAIN.assign(line=range(60)), priorshift.PriorShiftClassifier().fit(TRAIN[["x"]], Y)
    numbered.to_csv("t.csv", index=False)
    assert "Identifiers are not trained on: 'line'" in run("fit t.csv --label y -o m")
    for model in (priorshift.load("m"), priorshift.PriorShiftClassifier().fit(numbered[["x", "line"]], Y)):
        assert_allclose(model.predict_proba(numbered[["x", "line"]]), expected.predict_proba(TRAIN[["x"]]), atol=1e-6)
    assert [load("it", {"label": "y", "numbers": own}, "t.csv")["numbers"].shape[1] for own in ([], ["line"])] == [1, 2]
    assert "2 features" in run("fit t.csv --label y --number line -o m")


def test_classes_are_merged_or_the_user_says_which(run):
    for slip, flags, expected in [("Cat", "", ["cat", "dog"]), ("cAt", "--spellings keep", ["cAt", "cat", "dog"])]:
        TRAIN.assign(y=np.where(np.arange(60) < 8, slip, Y)).to_csv("t.csv", index=False)
        run(f"fit t.csv --label y {flags} -o m")
        assert priorshift.load("m").classes_.tolist() == expected
    assert "t.csv, column 'y' has 'cAt', 'cat', which may or may not" in run("fit t.csv --label y -o m", status=1)
    assert load("it", {"label": "y", "spellings": "merge"}, "t.csv")["classes"].tolist() == ["cat", "dog"]
    with pytest.raises(ValueError, match="'cAt', 'cat', which may be the same class"):
        priorshift.PriorShiftClassifier().fit(TRAIN[["x"]], pd.read_csv("t.csv")["y"])


def test_labels_match_in_any_spelling_unless_several_classes_do(run):
    PROBA.assign(y=np.where(P > 0.5, "DOG", "Cat"), z=np.where(P > 0.5, "dog", "cat")).to_csv("p.csv", index=False)
    said = [run(f"{ADAPT} --known {column}") for column in "yz"]
    assert said[0] == said[1]
    PROBA.set_axis(["AA", "Aa"], axis=1).assign(y=np.resize(["AA", "Aa"], 60), z="aa").to_csv("p.csv", index=False)
    run("adapt p.csv --labelled p.csv --label y")
    assert "'aa', which could be any of 'AA', 'Aa'" in run("adapt p.csv --labelled p.csv --label y --truth z", status=1)


def test_a_feature_in_capitals_is_the_same_category():
    frame = pd.DataFrame({"colour": np.where(Y == "cat", "green", "blue"), "x": TRAIN["x"]})
    model = priorshift.PriorShiftClassifier().fit(frame.replace("blue", "Blue").where(TRAIN["x"] > 3, frame), Y)
    assert_allclose(model.predict_proba(frame.assign(colour=frame["colour"].str.upper())), model.predict_proba(frame))
    assert model._model.categories(0) == {"blue", "green"}


def test_a_word_among_a_frames_numbers_stops_it():
    with pytest.raises(ValueError, match=r"'x' holds numbers, but has '1\.5 kg'"):
        priorshift.PriorShiftClassifier().fit(
            TRAIN[["x"]].astype(str).mask(TRAIN.index.to_frame().to_numpy() == 3, "1.5 kg"), Y
        )


def test_parquet_keeps_its_types(run):
    frame = TRAIN.assign(
        y=Y == "dog",
        code=np.resize(["007", "120"], 60),
        day=pd.to_datetime("2024-01-01") + pd.to_timedelta(RNG.integers(9, size=60), "D"),
        size=pd.Categorical(np.resize(["small", "large"], 60), ["small", "large"], ordered=True),
        month=pd.PeriodIndex(np.resize(["2023-12", "2024-01"], 60), freq="M"),
    ).set_index(pd.Index(pd.array([2**60 + i for i in range(59)] + [None], "Int64"), name="ticket"))
    frame.to_parquet("t.parquet")
    run("fit t.parquet --label y --id ticket --id month -o m")
    run("predict m t.parquet --by size --id day --mixes m.parquet -o out.parquet")
    out, features = pd.read_parquet("out.parquet"), frame[["x", "code", "day", "size"]]
    copied = ["ticket", "month", "day", "size"]
    pd.testing.assert_frame_equal(out[copied], pd.read_parquet("t.parquet").reset_index()[copied])
    assert out["prediction"].dtype == bool
    assert pd.read_parquet("m.parquet")["size"].unique().tolist() == ["small", "large"]
    assert_allclose(
        out["p_True"],
        priorshift.PriorShiftClassifier().fit(features, frame["y"]).predict_proba(features)[:, 1],
        atol=1e-6,
    )
    frame.to_csv("t.csv")
    run("predict m t.csv")
    assert_allclose(pd.read_csv("out.csv")["p_True"], out["p_True"])


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        for row in rows:
            (book[title] if title in book else book.create_sheet(title)).append(row)
    book.save("p.csv")


@pytest.mark.parametrize(("value", "expected"), [("", None), ("0", None), ("0.75", 0.75)])
def test_formulas_need_their_values(run, value, expected):
    workbook(one=[["cat", "dog"], [0.25, "=1-A2"]])
    with zipfile.ZipFile(io.BytesIO(Path("p.csv").read_bytes())) as old, zipfile.ZipFile("p.csv", "w") as new:
        for name in old.namelist():
            text = old.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
            new.writestr(name, text.replace("<v></v>", f"<v>{value}</v>"))
    said = run(f"{ADAPT} --prior source", status=int(not expected))
    assert pd.read_csv("out.csv").at[0, "p_dog"] == expected if expected else "B2 on, hold formulas without" in said


def test_one_of_several_sheets_is_chosen_by_name(run):
    workbook(May=[["cat", "dog"], [1, 0]], June=[["cat", "dog"], [0, 1]], Notes=[["Read"], ["me"]])
    assert "on the sheets 'May', 'June'. Name one with --sheet" in run(ADAPT, status=1)
    run(f"{ADAPT} --sheet June --prior source")
    assert pd.read_csv("out.csv")["prediction"].tolist() == ["dog"]


@pytest.mark.filterwarnings("ignore:p.csv is not Unicode")
@pytest.mark.parametrize("word", ["Zürich", "€€€", "20 °C", "Größe", "ação", "it’s – so", "à", "µg/m³"])
def test_windows_1252_is_read_as_typed(run, word):
    Path("p.csv").write_text("cat,dog,note\n" + "0.5,0.5,plain\n" * 20_000 + f"0.5,0.5,{word}\n", "cp1252")
    assert reader.read_table("p.csv")["note"].iloc[-1] == word


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ('id,cat,dog\n"tight,0.9,0.1\n"a, b",0.5,0.5\n5",0.2,0.8\n', "", "row 2: a quotation mark"),
        ('id,cat,dog\n"tight,0.9,0.1\n\nb,0.5,0.5\n5",0.2,0.8\n', "", "row 2: quotation marks join 4 lines"),
        ("p_dog\n0.1\n\n0.3\n", "", "row 3 is empty"),
        ('[{"cat": 0.5, "dog": 0.5}]', "", "p.csv is JSON"),
        ("<!DOCTYPE html>\n<p>Sign in</p>", "", "p.csv is a web page"),
        ("cat,dog\n1,0\n", "--encoding klingon", "no encoding 'klingon'"),
        ("cat,dog\n1,0\n", "--known sheet.csv", "neither a file nor a column of p.csv"),
        ("cat,dog,d\n1,0,01/02/2024\n1,0,02/01/2024\n", "--by d", "could have the day or the month first"),
    ],
)
def test_an_error_names_its_cause(run, content, flags, message):
    Path("p.csv").write_text(content)
    assert message in run(f"{ADAPT} {flags}", status=1)


def test_an_empty_row_may_be_a_record_only_where_others_have_gaps(run):
    TRAIN.assign(z=TRAIN["x"] ** 2).to_csv("t.csv", index=False)
    run("fit t.csv --label y -o m")
    for rows, flags, status in [("2,1", "", 0), ("2,", "", 1), ("2,", "--id n", 0)]:
        Path("new.csv").write_text(f"n,x,z\na,1,1\n,,\nb,{rows}\n")
        assert ("row 3 is empty" in run(f"predict m new.csv {flags}", status)) == status
        assert len(pd.read_csv("out.csv")) == 2


def test_limits_are_checked_before_the_cells_are_read(run, monkeypatch):
    monkeypatch.setattr("priorshift.tables.columns.features_of", None)
    wide = pd.DataFrame(RNG.normal(size=(4, 2001)).round(3)).add_prefix("x").assign(y=["a", "b"] * 2)
    wide.to_csv("t.csv", index=False, sep=";", decimal=",")
    assert "t.csv: There are 2,001 features" in run("fit t.csv --label y -o m", status=1)
    pd.DataFrame(np.resize(["a", "b"], (4, 1001))).add_prefix("x").assign(y=0).to_csv("t.csv", index=False)
    assert "t.csv: There are 2,002 features" in run("fit t.csv --label y -o m", status=1)
    monkeypatch.setattr(reader, "text_frame", None)
    for module in ("reader", "header"):
        monkeypatch.setattr(f"priorshift.tables.{module}.MAX_CELLS", 100)
    assert "more than 100 cells" in run(ADAPT, status=1)


def test_a_copied_cell_stays_one_cell_and_never_runs(run):
    notes = ["a\r=1+1", "a\n@b", "=SUM(A1)", "＝1+1", 'say "x",y', "-3"]
    PROBA[:6].assign(note=notes).to_parquet("p.csv")
    run(ADAPT)
    with Path("out.csv").open(newline="") as file:
        assert [row["note"] for row in csv.DictReader(file)] == [*notes[:2], "'=SUM(A1)", "'＝1+1", *notes[4:]]


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_standard_output_gets_the_table_alone_and_is_appended_to(run, output):
    run(ADAPT)
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        subprocess.run([sys.executable, "-m", "priorshift", *ADAPT.split(), "-o", output], stdout=log, check=True)
    assert Path("log").read_text() == "before\n" + Path("out.csv").read_text()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_command_leaves_no_draft_for_long(run, number):
    Path("out.csv").write_text("precious")
    script = "import os, sys; from priorshift.cli import correction, main\n"
    script += f"correction.write_table = lambda *_: os.kill(os.getpid(), {number:d}); main.main(sys.argv[1:])"
    assert subprocess.run([sys.executable, "-c", script, *ADAPT.split(), "-o", "out.csv"]).returncode
    assert (Path("out.csv").read_text(), len(list(Path().iterdir()))) == ("precious", 3 + (number == signal.SIGKILL))
    run(ADAPT)
    assert sorted(map(str, Path().iterdir())) == ["out.csv", "p.csv", "prior.csv"]
