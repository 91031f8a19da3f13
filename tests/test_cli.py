import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import gaussian_posterior, gaussian_rows

from priorshift import weights
from priorshift.cli.main import main
from priorshift.recipe import training

PRIOR = np.array([0.6, 0.3, 0.1])
LABELS = np.array(["007", "=1+1", "NA"])


def rows(counts, seed):
    X, y = gaussian_rows(counts, np.random.default_rng(seed))
    frame = pd.DataFrame(X, columns=["x", "y", "z"]).assign(site=np.resize(["north", "south"], len(y)), kind=LABELS[y])
    return frame.assign(id=[f"{i:04d}" for i in range(len(y))]), gaussian_posterior(X, PRIOR), y


TARGET, PROBA, TRUTH = rows([40, 120, 240], 1)


@pytest.fixture(scope="module")
def model_bytes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    rows([120, 60, 20], 0)[0].to_csv(folder / "train.csv", index=False)
    assert main(["fit", str(folder / "train.csv"), "--label", "Kind", "--id", "id", "-o", str(folder / "m")]) == 0
    return (folder / "m").read_bytes()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, model_bytes):
    monkeypatch.chdir(tmp_path)
    Path("model").write_bytes(model_bytes)
    TARGET.to_csv("target.csv", index=False)
    pd.DataFrame(PROBA, columns=LABELS).assign(id=TARGET["id"]).iloc[:, ::-1].to_csv("proba.csv", index=False)
    Path("prior.csv").write_text("class,count\nNA,10\n007,60\n=1+1,30\n")

    def command(line, status=0):
        assert main(shlex.split(line)) == status
        return "".join(capsys.readouterr())

    return command


def output(path="out.csv"):
    return pd.read_csv(path, dtype={"id": str, "prediction": str}, keep_default_na=False)


def test_predict_corrects_and_keeps_order_labels_and_identifiers(run):
    said = run("predict model target.csv --prior estimate -o out.csv")
    out = output()
    assert list(out.columns) == ["id", "prediction", "p_007", "p_=1+1", "p_NA"]
    assert out["id"].tolist() == TARGET["id"].tolist()
    assert set(out["prediction"]) == {"007", "'=1+1", "NA"}
    assert "95% interval" in said
    assert "has shifted" in said
    run("predict model target.csv --prior source -o plain.csv")
    accuracy, plain = (np.mean(o.iloc[:, 2:].to_numpy().argmax(axis=1) == TRUTH) for o in (out, output("plain.csv")))
    assert accuracy > plain + 0.05
    run("adapt plain.csv --source-prior prior.csv --prior uniform -o again.csv")
    run("predict model target.csv --prior uniform -o uniform.csv")
    pd.testing.assert_frame_equal(output("again.csv"), output("uniform.csv"), atol=1e-8)


def test_plain_predict_reports_a_shift_and_corrects_nothing(run):
    said = run("predict model target.csv --mixes mixes.csv -o out.csv")
    assert "has shifted" in said
    assert "--prior estimate" in said
    run("predict model target.csv --prior source -o plain.csv")
    pd.testing.assert_frame_equal(output(), output("plain.csv"))
    mixes = pd.read_csv("mixes.csv")
    assert mixes[["weight", "step"]].drop_duplicates().to_numpy().tolist() == [[1, 0]]
    assert mixes["share"].is_monotonic_increasing
    assert pd.Series(np.bincount(TRUTH) / len(TRUTH)).between(mixes["low"], mixes["high"]).all()


def test_a_column_that_never_varies_in_training_is_no_feature(run):
    rows([9, 9, 9], 0)[0].assign(site="", remarks="checked").to_csv("train.csv", index=False)
    assert "never vary are left out: 'site', 'remarks'" in run("fit train.csv --label kind --id id -o other")
    run("predict other target.csv -o out.csv")
    assert len(output()) == len(TARGET)


def test_columns_may_be_reordered_renamed_in_case_or_extra(run):
    TARGET.iloc[:, ::-1].rename(columns=str.upper).assign(more=1).to_csv("other.csv", sep=";", decimal=",", index=False)
    run("predict model target.csv -o out.csv")
    run("predict model other.csv -o other_out.csv")
    assert Path("out.csv").read_text() == Path("other_out.csv").read_text()


def test_what_was_encoded_and_filled_is_said(run):
    frame = TARGET[::7].copy()
    frame.loc[[0, 7], "x"], frame.loc[14, "kind"] = np.nan, "lonely"
    frame.to_csv("train.csv")
    said = run("fit train.csv --label kind -o new")
    for part in (
        "'site' is text",
        "'x': 2 missing",
        "Identifiers are not trained on: 'id'",
        "'lonely': only one training row",
    ):
        assert part in said
    TARGET.assign(site="west").drop(columns="id").to_csv("new.csv", index=False)
    said = run("predict model new.csv --prior uniform -o out.csv")
    assert "400 cells are rare or new" in said
    assert "no column 'id'" in said


@pytest.mark.parametrize(("name", "reader"), [("o.tsv.gz", pd.read_table), ("o.parquet", pd.read_parquet)])
def test_adapt_gives_what_python_gives(run, name, reader):
    run(f"adapt proba.csv --source-prior prior.csv --method cpm -o {name}")
    expected = weights.reweight(PROBA, weights.class_probability_matching(PROBA, PRIOR).weights)
    assert_allclose(reader(name).iloc[:, 2:], expected, atol=1e-8)


def test_adapt_with_labelled_rows(run):
    _, proba, y = rows([50, 50, 50], 2)
    pd.DataFrame(proba, columns=LABELS).add_prefix("p_").assign(truth=LABELS[y]).to_csv("aux.csv", index=False)
    run("adapt proba.csv --labelled aux.csv --label truth --prior uniform -o out.csv")
    assert np.abs(output().iloc[:, 2:] - weights.reweight(PROBA, 1 / PRIOR)).to_numpy().mean() < 0.02
    assert "95% interval" in run("adapt proba.csv --source-prior prior.csv --labelled aux.csv --label truth -o out.csv")


@pytest.mark.parametrize(
    ("line", "bad", "message"),
    [
        ("fit bad --label k", "x,k\n1,a\n2,a\n", "bad, column 'k' has only one class"),
        ("fit bad --label k", "x,k\np,a\nq,b\n", "bad: No feature is left"),
        ("fit nowhere --label k", "", "nowhere cannot be read"),
        ("predict model bad", "x,y,site\n1,2,north\n", "bad has no column 'z'"),
        ("predict model bad", "x,y,z,site\n1,two,3,north\n", "bad, row 2, column 'y': 'two' is not a number"),
        ("predict bad target.csv", "x,y\n1,2\n", "bad is cut off, damaged or not a priorshift model"),
        ("predict nowhere target.csv", "", "nowhere cannot be read"),
        ("predict model target.csv --prior bad", "k,n\n8,1\nNA,2\n", "bad: The prior names the unknown class '8'"),
        ("predict model target.csv --prior uniforn", "", "no such file"),
        ("predict model target.csv --prior uniform --method em", "", "Drop one"),
        ("predict model target.csv --method magic", "", "no method 'magic'"),
        ("predict model out.csv", "", "also an input"),
        ("adapt proba.csv", "", "with --source-prior FILE"),
        ("adapt proba.csv --source-prior prior.csv --method bbse", "", "needs labelled rows"),
        ("adapt proba.csv --source-prior bad", "k,n\n007,1\n=1+1,0\nNA,2\n", "source share of zero"),
        ("adapt proba.csv --source-prior bad", "k,n\n007,1\nNA,2\n", "bad lacks a class for the column '=1+1'"),
        ("adapt bad --source-prior prior.csv", "007,NA\n0.5,0.5\n", "no probability column for the class '=1+1'"),
        ("adapt bad --source-prior prior.csv", "007,=1+1,NA\n2,-1,0\n", "it holds 2, -1, 0"),
        ("adapt bad --source-prior prior.csv", "007,=1+1,NA\n0.9,0.8,0.1\n", "which sum to 1.8"),
        ("adapt proba.csv --source-prior prior.csv --labelled bad --label k", "k,x\nb,1\n", "'b' is not a class"),
        ("adapt proba.csv --source-prior prior.csv --labelled bad --label k", "k,x\nNA,1\n", "no row of the class"),
    ],
)
def test_a_mistake_gets_one_message_and_loses_nothing(run, line, bad, message):
    Path("bad").write_text(bad)
    Path("out.csv").write_text("precious")
    said = run(f"{line} -o out.csv", status=1)
    assert message in said
    assert len(said.splitlines()) == 1
    assert Path("out.csv").read_text() == "precious"


def test_outputs_and_sizes_are_refused_before_the_work(run, monkeypatch):
    assert "folder that exists" in run("fit target.csv --label kind -o no/model", status=1)
    assert ".parquet" in run("predict model target.csv -o out.xlsx", status=1)
    monkeypatch.setattr(training, "MAX_CLASSES", 100)
    assert "400 classes, and the limit is 100" in run("fit target.csv --label x --id id -o m", status=1)


@pytest.mark.parametrize("arguments", ["--help", "--version", "study --help", "adapt --help"])
def test_help_imports_nothing_heavy(arguments):
    done = subprocess.run([sys.executable, "-Ximporttime", "-m", "priorshift", *arguments.split()], capture_output=True)
    assert (done.returncode, b"priorshift" in done.stdout, b"numpy" in done.stderr) == (0, True, False)
