"""The leaderboard: the documented example from an installed wheel, its settings, and its statistics."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from priorshift.study.leaderboard import figure, ranks, table
from priorshift.study.leaderboard.board import Board
from pypdf import PdfReader
from samples import stored_outputs
from scipy.stats import wilcoxon
from test_config import checked
from test_docs import block
from workflow_runner import ROOT

from priorshift._utils.errors import InputError
from priorshift.study.methods import methods_of
from priorshift.study.metrics import METRICS
from priorshift.study.summaries.pages import as_latex, as_markdown

PAGE = (ROOT / "docs/extending.md").read_text()
BLENDS = ["Blend (alpha=0)", "Blend (alpha=0.1)"]


def test_the_documented_example_and_then_a_faulty_estimator(tmp_path, installed):
    for name, array in zip(["proba.npy", "labels.npy"], stored_outputs(power=3), strict=True):
        np.save(tmp_path / name, array)
    config, code = block(PAGE, "yaml", "kind: leaderboard"), block(PAGE, "python", "def blend")
    config = config.replace("bags: 100", "bags: 3\n    source_rows: 300")
    (tmp_path / "mine.yaml").write_text(config)
    (tmp_path / "mine.py").write_text(code)
    assert "Average rank" in installed(tmp_path, "--configfile", "mine.yaml")

    results = tmp_path / "results/mine"
    runs = pd.read_csv(results / "runs.csv")
    shifts, methods = (
        ["dirichlet=0.1", "dirichlet=1", "tweak_one=0.9", "two_classes"],
        ["baseline", "em", "rlls", "pacc"],
    )
    counts = runs.groupby(["dataset", "repeat", "shift", "calibration", "method"]).size()
    assert counts.to_dict() == dict.fromkeys(
        product(["news", "letter"], [0, 1], shifts, ["none", "bcts"], methods + BLENDS), 3
    )
    assert runs.groupby("dataset")["model"].first().to_dict() == {"news": "stored", "letter": "linear"}
    assert (runs["largest"] >= runs["mae"] - 1e-12).all()
    news = runs.query("dataset == 'news'").groupby(["calibration", "method"])[["mae", "cross_entropy"]].mean()
    assert news.loc[("bcts", "em"), "mae"] < news.loc[("bcts", "baseline"), "mae"] / 2
    assert (news.loc["bcts", "cross_entropy"] < news.loc["none", "cross_entropy"]).all()
    summary = pd.read_csv(results / "leaderboard.csv").query("shift == 'all' and metric == 'mae' and dataset == 'news'")
    assert summary.set_index(["calibration", "method"])["mean"].to_dict() == pytest.approx(
        news["mae"].to_dict(), rel=1e-5
    )
    assert (results / "leaderboard.tex").read_text().count(r"\begin{tabular}") == 5
    assert "of Blend against alpha" in PdfReader(results / "leaderboard.pdf").pages[0].extract_text()

    before = {path: path.stat().st_mtime_ns for path in results.glob("*/*/**/*.*")}
    (tmp_path / "mine.yaml").write_text(config.replace("[em,", '[em, "mine.py:bad",'))
    (tmp_path / "mine.py").write_text(f"{code}\ndef bad(evidence):\n    return -evidence.source_prior\n")
    output = installed(tmp_path, "--configfile", "mine.yaml", ok=False)
    assert output.count("The method 'mine.py:bad' returned a negative weight") == 1
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert pd.read_csv(results / "runs.csv").equals(runs)
    assert re.search(r"\| bad +\| no result", (results / "leaderboard.md").read_text())


def study(**settings):
    return checked({"study": "mine", "studies": {"mine": {"kind": "leaderboard"} | settings}}).studies["mine"]


def test_settings_as_people_type_them():
    sweep = {"use": "kdey", "bandwidth": ["1e-2", 0.1]}
    found = study(
        estimators=["acc", sweep, {"use": "rlls", "title": 2019}],
        shifts=[{"dirichlet": "0.1,1"}, "none"],
        calibration="ts",
        against=2019,
    )
    assert list(found.estimator_entries) == ["acc", "kdey (bandwidth=0.01)", "kdey (bandwidth=0.1)", "rlls"]
    assert [shift.name for shift in found.shift_list] == ["dirichlet=0.1", "dirichlet=1", "none"]
    assert (found.calibration, found.reference()) == (["ts"], "rlls")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimators": [{"use": "kdey", "bandwith": 1}]}, "no parameter 'bandwith'. Did you mean 'bandwidth'"),
        ({"estimators": [{"use": "em", "alpha": 1}]}, "no parameter 'alpha'. It takes none"),
        ({"estimators": [{"use": "kdey", "bandwidth": [0]}]}, "cannot take bandwidth=0"),
        ({"estimators": [{"title": "Mine"}]}, "'use' is a required"),
        ({"estimators": ["em", {"use": "em"}]}, "List it once"),
        ({"estimators": ["em", {"use": "pacc", "title": "EM"}]}, "Two methods have the title 'EM'"),
        ({"shifts": ["dirichlet"]}, "no shift 'dirichlet'"),
        ({"shifts": [{"dirichlet": [0]}]}, "above 0"),
        ({"shifts": [{"tweak": [0.5]}]}, "Did you mean 'tweak_one'"),
        ({"shifts": [{"dirichlet": [1, 1.0]}]}, "called 'dirichlet=1'"),
        ({"metrics": ["acuracy"]}, "Did you mean 'accuracy'"),
        ({"calibration": ["platt"]}, "none, ts or bcts"),
        ({"against": "kdey"}, r"one of: kdey \(bandwidth=0.03\); kdey"),
        ({"kind": "paper", "metrics": ["mae"]}, "is for a leaderboard"),
        ({"kind": "survey", "calibration": ["none", "ts"]}, "several values"),
        ({"kind": "survey", "datasets": ["mnist"]}, "needs features"),
        ({"scenarios": ["transfer"]}, "is for the kind `paper`"),
    ],
)
def test_a_wrong_setting_is_named_before_any_job(settings, message):
    with pytest.raises(InputError, match=message):
        study(**settings)


def test_tests_ranks_and_the_critical_difference():
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.normal([0, -2, 0.3, 3], size=(12, 4)), columns=list("abcd")).assign(
        e=lambda own: own["a"]
    )
    found, raw = ranks.tests(scores, "a"), {name: wilcoxon(scores[name], scores["a"]).pvalue for name in "bcd"}
    least, middle, most = sorted(raw, key=raw.get)
    expected = {
        least: 4 * raw[least],
        middle: max(4 * raw[least], 3 * raw[middle]),
        most: min(1, 2 * raw[most]),
        "e": 1,
    }
    assert found["pvalue"].to_dict() == pytest.approx(expected)
    assert (found["better"]["b"], found["better"]["d"]) == (True, False)
    assert ranks.average_ranks(pd.DataFrame([[1, 2, 2], [3, 1, 2]])).tolist() == [2, 1.75, 2.25]
    assert ranks.critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)  # Demšar's example


def board(datasets, repeats, titles=("Good",)):
    """Every titled method beats EM on every target."""
    methods = [
        *methods_of("em"),
        *(own for i, title in enumerate(titles) for own in methods_of({"use": "rlls", "alpha": i, "title": title})),
    ]
    cells = product(map(str, range(datasets)), range(repeats), range(20), ["baseline", *(own.name for own in methods)])
    runs = pd.DataFrame(cells, columns=["dataset", "repeat", "target", "method"])
    noise = np.random.default_rng(0).random((2, len(runs)))
    runs["mae"] = runs["method"].map({"baseline": 0.3, "em": 0.2}).fillna(0.1) + 0.01 * noise[0]
    runs = runs.assign(model="stored", shift="none", calibration="none", converged=True, strength=noise[1])
    named = {"dataset": {str(i): f"Set {i}" for i in range(datasets)}, "model": {}}
    named["method"] = {"baseline": "Baseline"} | {own.name: own.title for own in methods}
    return Board(runs, named, {"mae": METRICS["mae"]}, "em", methods)


@pytest.mark.parametrize(
    ("datasets", "repeats", "marks", "words"),
    [
        (4, 2, 0, "so nothing is marked"),
        (4, 7, 4, "would need 7 of them, not 4"),
        (7, 1, 1, "the test across data sets"),
    ],
)
def test_only_independent_units_are_tested_and_the_table_says_which(datasets, repeats, marks, words):
    page = as_markdown(table.tables(board(datasets, repeats), "mine"))
    (row,) = [line for line in page.splitlines() if "Good" in line]
    assert (row.count(table.BETTER), row.count(table.WORSE), row.count("**")) == (marks, 0, 2 * datasets)
    assert words in page


def test_titles_stay_text_and_twelve_methods_look_different():
    found = board(1, 2, ["$a_1 & 5% | b", *"ABCDEFGHIJ"])
    assert r"\$a\_1 \& 5\%" in as_latex(table.tables(found, "mine"))
    lines = figure.figure(found).subfigs[1].axes[0].lines
    assert len({(line.get_color(), line.get_marker(), line.get_linestyle()) for line in lines}) == 13
