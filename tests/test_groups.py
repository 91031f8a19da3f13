"""From a table of months and sites to mixes and scores."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import gaussian_posterior, gaussian_rows
from scipy.special import logit

import priorshift
from priorshift.adaptation.effect import Effect
from priorshift.cli.main import main
from priorshift.report.findings import percent

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
RISKY = "<b>{{1+1}}"
MONTHS = {"Mar": [20, 180], "Jan": [180, 20], "Feb": [100, 100], "Dec": [0, 2]}


def table(months, seed):
    rng, parts = np.random.default_rng(seed), []
    for month, counts in months.items():
        X, y = gaussian_rows(counts, rng, 1.3)
        site = rng.choice(["=north", RISKY], len(y))
        parts.append(pd.DataFrame(X, columns=["a", "b"]).assign(month=month, site=site, y=y))
    return pd.concat(parts).sample(frac=1, random_state=0).reset_index(drop=True)


NEW = table(MONTHS, 1)
P = gaussian_posterior(NEW[["a", "b"]].to_numpy(), [0.5, 0.5], 1.3)


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    table({"Sep": [80, 20], "Oct": [20, 80], "Nov": [70, 30], "Aug": [30, 70]}, 0).to_csv(folder / "t.csv", index=False)
    assert main(["fit", str(folder / "t.csv"), "--label", "y", "--group", "month", "-o", str(folder / "m")]) == 0
    return folder / "m"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, model_file):
    monkeypatch.chdir(tmp_path)
    Path("m").symlink_to(model_file)
    Path("prior.csv").write_text("class,share\n0,0.5\n1,0.5\n")
    NEW.to_csv("new.csv", index=False)

    def command(line, status=0):
        assert main(shlex.split(line)) == status
        said = capsys.readouterr()
        return said.err + said.out

    return command


def test_each_group_gets_what_a_separate_call_gives(run):
    run("predict m new.csv --by month --prior estimate --mixes mixes.csv -o out.csv")
    out, mixes, model = pd.read_csv("out.csv"), pd.read_csv("mixes.csv"), priorshift.load("m")
    assert list(mixes.columns[:8]) == ["month", "class", "rows", "source", "share", "low", "high", "weight"]
    assert mixes["month"].unique().tolist() == ["Dec", "Jan", "Feb", "Mar"]
    assert mixes["verdict"][::2].tolist() == ["no evidence", "shifted", "no evidence", "shifted"]
    assert_allclose(mixes.query("month == 'Dec'")["weight"], 1)
    pd.testing.assert_frame_equal(model.mixes(NEW, "month"), mixes, check_dtype=False)
    assert (model.weights_ == 1).all()
    for month, rows in NEW.groupby("month"):
        assert_allclose(out.loc[rows.index, ["p_0", "p_1"]], model.adapt(rows).predict_proba(rows), atol=1e-8)
        assert_allclose(mixes.loc[mixes["month"] == month, ["share", "low"]], model.summary()[["share", "low"]])


def test_columns_cross_and_may_be_features_or_empty(run):
    NEW.assign(month=NEW["month"].mask(NEW["month"] == "Feb")).to_csv("new.csv", index=False)
    assert "(empty)" in run("predict m new.csv --by month --by SITE --mixes mixes.parquet -o out.csv")
    sizes = pd.read_parquet("mixes.parquet").groupby(["month", "site"])["rows"].first()
    assert sizes.to_dict() == NEW.replace("Feb", "").groupby(["month", "site"]).size().to_dict()


def test_groups_in_python_are_columns_or_values():
    features = NEW[["a", "b"]]
    model = priorshift.PriorShiftClassifier().fit(features[:100], NEW["y"][:100])
    expected = model.mixes(NEW[["month", "a", "b"]], "month")
    for by in (NEW["month"], NEW[["month"]], NEW["month"].to_numpy(), NEW["month"].tolist()):
        assert_allclose(model.mixes(features, by)["share"], expected["share"])
    days = pd.to_datetime(NEW["month"] + " 2024", format="%b %Y").rename("rows")
    assert model.mixes(features, days)["by_rows"].is_monotonic_increasing
    for by, message in [("year", "no column 'year'"), ([1, 2], "2 values for 602 rows")]:
        with pytest.raises(ValueError, match=message):
            model.mixes(features, by)


def test_labels_score_the_correction_and_reach_no_estimate(run):
    line = "predict m new.csv --by month --truth y --mixes mixes.csv -o out.csv"
    last, before = run(line).splitlines()[-1], [Path(name).read_text() for name in ("out.csv", "mixes.csv")]
    run("predict m new.csv --prior source -o plain.csv")
    gain = np.subtract(*((pd.read_csv(name)["prediction"] == NEW["y"]).mean() for name in ("out.csv", "plain.csv")))
    assert last.startswith(f"Correcting helped: accuracy changed by {100 * gain:+.1f} points (95% interval")
    NEW.assign(y=1 - NEW["y"]).to_csv("new.csv", index=False)
    assert run(line).splitlines()[-1].startswith("Correcting hurt")
    assert [Path(name).read_text() for name in ("out.csv", "mixes.csv")] == before


def test_missing_labels_are_left_out_and_unknown_ones_are_scored(run):
    NEW.assign(y=NEW["y"].mask(NEW.index >= 100).mask(NEW.index < 5, 7)).to_csv("new.csv", index=False)
    said = run("predict m new.csv --by month --truth y -o out.csv")
    assert "5 of 100 labelled rows (5.0%) have the label '7.0'" in said
    assert "by 100 true labels" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--truth month", "the classes are '0', '1'"),
        ("--truth y --by y", "would let the labels"),
        ("--by year", "no column 'year'"),
        ("--report nowhere/page.html", "nowhere/page.html cannot be written"),
        ("--report /dev/full", "/dev/full cannot be written"),
        ("--mixes out.csv", "the same file"),
        ("--mixes new.csv", "also an input"),
    ],
)
def test_a_mistake_loses_no_output(run, arguments, message):
    if "/dev/full" in arguments and not Path("/dev/full").exists():
        pytest.skip("This system has no always-full device.")
    Path("out.csv").write_text("precious")
    assert message in run(f"predict m new.csv {arguments} -o out.csv", status=1)
    assert Path("out.csv").read_text() == "precious"


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ({"p_1": P[:, 1]}, ""),
        ({"X0": P[:, 1], "X1": 7, "prob_0": P[:, 0]}, ""),
        ({"risk": P[:, 0]}, "--score risk --positive 0"),
        ({"margin": logit(P[:, 1])}, "--score margin --positive 1 --logits"),
        ({"0": np.log(P[:, 0]) + 900, "1": np.log(P[:, 1]) + 900}, "--logits"),
        *(({name.format(k): P[:, k] for k in (1, 0)}, "") for name in ("p{}", "X{}", "prob.{}", "probability({})")),
    ],
)
def test_what_models_export(run, columns, flags):
    pd.DataFrame(columns).to_csv("proba.csv", index=False)
    run(f"adapt proba.csv --source-prior prior.csv --prior source {flags} -o out.csv")
    assert_allclose(pd.read_csv("out.csv")[["p_0", "p_1"]], P, atol=1e-9)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("p_1\n-0.3\n2\n", "", "use --logits"),
        ("p_1,p_2,p_3\n0.2,0.3,0.5\n", "", "no probability column for the class '0'"),
        ("risk\n0.2\n", "", "--score and --positive"),
        ("risk\n0.2\n", "--score risk", "together with --positive"),
        ("risk\n0.2\n", "--score risk --positive yes", "is not a class"),
        ("p_0,p_1\n0.2,0.8\n0.5,0.5\n", "--logits", "probabilities already"),
    ],
)
def test_unclear_exports_are_explained(run, content, flags, message):
    Path("proba.csv").write_text(content)
    assert message in run(f"adapt proba.csv --source-prior prior.csv {flags} -o out.csv", status=1)


def test_a_share_gets_the_digits_that_it_needs():
    shares = [0, 1e-9, 0.0005, 0.005, 0.25, 0.9995, 1]
    assert list(map(percent, shares)) == ["0%", "<0.0001%", "0.050%", "0.50%", "25.0%", "99.950%", "100%"]


def test_no_end_of_an_interval_is_rounded_to_zero():
    assert str(Effect(0.02, 0.004, 0.036)) == "+0.020 points (95% interval +0.004 to +0.036)"


@pytest.mark.parametrize("mixes", ["shifted", "steady"])
def test_plain_predict_corrects_where_training_groups_vouch_for_it(run, mixes):
    counts = {f"m{i}": [20 + 60 * (i % 2), 80 - 60 * (i % 2)] if mixes == "shifted" else [50, 50] for i in range(6)}
    table(counts, 2).drop(columns="site").to_csv("t.csv", index=False)
    run("fit t.csv --label y --group month -o own")
    said = run("predict own new.csv --by month --mixes mixes.csv -o out.csv")
    assert ("--prior estimate" in said) == (mixes == "steady") == (pd.read_csv("mixes.csv")["weight"] == 1).all()
