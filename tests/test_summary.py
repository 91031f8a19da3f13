"""Tables and figures, from runs whose answers are known."""

import errno
import re
from itertools import pairwise, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy.stats import ttest_rel, wilcoxon
from studies import Planned, cell
from workflow_runner import ROOT

from priorshift.study import job
from priorshift.study.planning import messages
from priorshift.study.summaries.leaderboard import ranked
from priorshift.study.summaries.pages import Page, Table, for_markdown
from priorshift.study.summaries.plots import save
from priorshift.study.summaries.results import SCENARIOS
from priorshift.study.summaries.statistics import fixed
from priorshift.study.tidy import read_records, write_records

BASELINE, CCP = [0.80, 0.70, 0.90], [0.82, 0.75, 0.92]
USUAL = {"model": "klr", "calibration": "none", "sweep": "table", "n_p": 50, "converged": True, "n_targets": 1}
CLASS = {"repeat": 0, "target": 0, "class": "a", "model": "klr", "method": "ccp", "source": 5, "auxiliary": 5}
CLASS |= {
    "unlabelled": 0,
    "test": 500,
    "true_weight": 1,
    "estimated_weight": 1,
    "requested_share": 1,
    "reached_share": 1,
}


def crossed(**columns):
    """A run for each combination of the lists."""
    lists = {name: own if isinstance(own, list | range) else [own] for name, own in (USUAL | columns).items()}
    return pd.DataFrame(product(*lists.values()), columns=list(lists))


def satimage(folder, runs, title="Satimage", classes=({},), **config):
    study = Planned({"datasets": ["satimage"], "data": {"satimage": {"title": title}}} | config)
    rows = [CLASS | {"dataset": "satimage", "scenario": scenario} | own for own in classes for scenario in SCENARIOS]
    return study.given(folder, runs.assign(dataset="satimage"), rows)


def accuracy(folder, title, repeats=3, **others):
    runs = crossed(scenario=list(SCENARIOS), method=["baseline", "ccp"], repeat=range(repeats))
    runs = runs.assign(accuracy=(BASELINE[:repeats] + CCP[:repeats]) * 3, converged=runs["repeat"] != 2)
    return satimage(folder, runs, title, **others)


def test_gain_has_the_paired_interval(tmp_path):
    expected = ttest_rel(CCP, BASELINE).confidence_interval()
    gain = accuracy(tmp_path, "S").page("accuracy").numbers.set_index("method").loc["gain"]
    assert [gain["transfer_low"], gain["transfer_high"]] == pytest.approx([100 * x for x in expected], abs=1e-4)


def test_markdown_has_the_best_in_bold_the_poster_apart_and_the_caveats(tmp_path):
    classes = [{"test": 4, "reached_share": 0.5}]
    _, _, _, _, *lines = accuracy(tmp_path, "a|b*", classes=classes).page("accuracy").markdown().splitlines()
    assert lines[0].startswith(r"| a\|b\*")
    assert "| 80.00 ± 10.00" in lines[0]
    assert "**83.00 ± 8.54**" in lines[1]
    assert "| Gain" in lines[2] and "+3.00 [-1.30, +7.30]" in lines[2]
    assert "reported, on other splits" in lines[3] and "80.51 ± 3.70" in lines[3]
    notes = ["6 of 18 runs did not converge", "only 4 balanced test rows", "in 1 of 1 shifted samples", "n_p 900"]
    assert [note for note in notes if note not in lines[-1]] == []


def test_latex_escapes_titles_and_one_repeat_has_no_spread(tmp_path):
    text = accuracy(tmp_path, r"5%_\input{x}", repeats=1).page("accuracy").latex("mine")
    assert r"5\%\_\textbackslash{}input\{x\}" in text
    assert r"CCP & \textbf{82.00} & \textbf{82.00} & \textbf{82.00} \\" in text
    assert r"Gain & +2.00 & +2.00 & +2.00 \\" in text


def test_latex_has_a_label_and_true_minus_signs_and_needs_only_booktabs(tmp_path):
    text = accuracy(tmp_path, "Connect-4").page("accuracy").latex("mine")
    assert all(part in text for part in (r"\label{tab:mine}", "[}$-$1.30, +7.30]", "Connect-4"))
    assert "adjustbox" not in text


def test_each_format_keeps_a_title_as_text(tmp_path):
    files = SimpleNamespace(**{name: tmp_path / name for name in ("markdown", "html", "latex", "csv")})
    accuracy(tmp_path, "<i>a&b").page("accuracy").write("mine", files)
    assert all(part in files.html.read_text() for part in ("<td>&lt;i&gt;a&amp;b", "<b>83.00 ± 8.54</b>"))
    assert pd.read_csv(files.csv)["transfer_low"].isna().tolist() == [False] * 3 + [True] * 2
    assert for_markdown("a [1, 2](x) [1, 2]") == r"a \[1, 2\](x) [1, 2]"


def test_a_half_rounds_one_way_however_it_was_summed():
    assert {fixed(value) for value in (2.275, 92.975 - 90.7, 2.2749999999999, 2.2750000000001)} == {"2.28"}
    assert [fixed(-0.001, 2, "+"), fixed(-0.125), fixed(float("nan"))] == ["+0.00", "-0.13", ""]


@pytest.mark.parametrize(
    ("against", "row", "expected"),
    [
        (None, "EM over KLR", 4),
        (None, "EM over CCP", 1),
        ("klr", "EM over KLR", 4),
        (["baseline", "klr"], "EM over Baseline, KLR", 7),
    ],
)
def test_any_two_models_or_methods_can_be_paired(tmp_path, against, row, expected):
    runs = crossed(scenario="transfer", model=["klr", "svc"], method=["baseline", "ccp", "em"], repeat=range(3))
    points = (
        50 + 9 * runs["repeat"] + 4 * (runs["model"] == "svc") + runs["method"].map({"baseline": 0, "ccp": 2, "em": 3})
    )
    config = {"models": ["klr", "svc"], "estimators": ["em"], "studies": {"paper": {"against": against}}}
    page = satimage(tmp_path, runs.assign(accuracy=points / 100), **config).page("differences")
    assert cell(page, "Satimage, SVC", row, "Transfer") == f"{expected:+.2f} [{expected:+.2f}, {expected:+.2f}]"


@pytest.mark.parametrize(
    ("gains", "rises", "expected"),
    [
        ([3.9, 4, 4.3], [1, 1.1, 1.2], ["held", "held", "held"]),
        ([0.9, 1, 1.1], [-1, -1.1, -1.2], ["held", "not held", "not held"]),
        ([-1, -1.1, -1.2], [-1, 0, 2], ["not held", "not held", "unclear"]),
        ([-2, 4, 10], [], ["unclear", "unclear"]),
        ([2, 3, 4], [], ["held", "unclear"]),  # only its mean is within a factor of 2
        ([4], [3], ["unclear", "unclear", "unclear"]),
    ],
)
def test_each_claim_gets_its_verdict(tmp_path, gains, rises, expected):
    table = crossed(method=["baseline", "ccp"], repeat=range(len(gains))).assign(
        accuracy=80 + np.r_[np.zeros(len(gains)), gains]
    )
    sweep = crossed(method="ccp", sweep="n_p", n_p=[10, 50], repeat=range(len(rises))).assign(
        accuracy=70 + np.r_[np.zeros(len(rises)), rises]
    )
    page = satimage(
        tmp_path, pd.concat([table, sweep]).eval("accuracy = accuracy / 100").assign(scenario="long_tailed")
    ).page("verdict")
    ours = (page.numbers["dataset"] == "satimage") & (page.numbers["scenario"] == "long_tailed")
    assert page.numbers.loc[ours, "verdict"].tolist() == expected
    assert page.numbers.loc[ours, "poster"].iloc[0] == 4.05
    assert set(page.numbers.loc[~ours, "verdict"]) == {"not measured"}
    assert f"CCP beats Baseline: {expected[0]} in 1 of 1 cells." in page.headlines
    assert page.headlines[-1] == "Of the poster's data sets, this run lacks Gas Sensor."


def test_the_verdict_names_other_levels_and_far_weights_and_the_figure_shows_each_repeat(tmp_path):
    runs = crossed(scenario=list(SCENARIOS), method=["baseline", "ccp"], repeat=range(3))
    study = satimage(
        tmp_path, runs.assign(accuracy=0.999 - 0.001 * runs["repeat"]), classes=[{}, {"estimated_weight": 30}]
    )
    page = study.page("verdict")
    assert "Our accuracy differs from the poster's in 6 of 6 cells." in page.headlines
    assert page.headlines[-1].endswith("over 2: Satimage, Transfer.")
    assert cell(page, "Satimage", "Transfer", "CCP", 2) == "99.80 [99.55, 100.05], above 84.47"
    assert cell(page, "Satimage", "Transfer", "Largest", 3) == "30.0"
    assert {round(line.get_ydata()[0], 2) for line in study.figure("sample_size").axes[0].lines} == {99.9, 99.8, 99.7}


def test_a_level_differs_from_the_posters_only_beyond_both_spreads(tmp_path):
    runs = crossed(scenario="long_tailed", method=["baseline", "ccp"], repeat=range(10))
    posters = runs["method"].map({"baseline": 80.51, "ccp": 84.56})  # with standard deviations of 3.70 and 1.32
    page = satimage(tmp_path, runs.assign(accuracy=(posters + 2 + runs["repeat"] / 100) / 100)).page("verdict")
    sides = [cell(page, "Satimage", "Long-tailed", method, 2).split()[-2] for method in ("Baseline", "CCP")]
    assert sides == ["near", "above"]


def test_a_study_without_the_papers_model_has_an_empty_verdict(tmp_path):
    runs = crossed(scenario="transfer", model="svc", method=["baseline", "ccp"], repeat=0, accuracy=0.8)
    page = satimage(tmp_path, runs, models=["svc"]).page("verdict")
    assert (set(page.numbers["verdict"]), page.headlines) == (
        {"not measured"},
        ["This run lacks the model klr, so no claim is judged."],
    )


@pytest.mark.parametrize("n_classes", [2, 26, 40])
def test_long_class_names_stay_apart_and_distinct(tmp_path, n_classes):
    classes = [{"class": f"a very long name of class {k}"} for k in range(n_classes)]
    figure = accuracy(tmp_path, "S", classes=classes).figure("class_mixes")
    figure.draw_without_rendering()
    labels = figure.axes[0].get_xticklabels()
    assert len({label.get_text() for label in labels}) == n_classes or figure.axes[0].get_xlabel() == "Class, by rank"
    assert all(a.get_window_extent().x1 < b.get_window_extent().x0 + 1 for a, b in pairwise(labels))


def test_the_survey_sets_apart_the_data_that_was_tuned_on_and_takes_each_sets_better_tree(tmp_path):
    runs = crossed(
        dataset=["letter", "cmc"],
        scenario="long_tailed",
        model=["klr", "recipe", "extra_trees", "boosting"],
        method="ccp",
        repeat=0,
    )
    runs = runs.assign(accuracy=1 - np.array([0.2, 0.2, 0.05, 0.2, 0.1, 0.4, 0.4, 0.05]))
    config = {"datasets": ["letter", "cmc"], "data": {"cmc": {"tuned": False}}}
    page = Planned(config, "survey").given(tmp_path, runs).page("survey")
    over_paper = {
        name: cell(page, name, "Recipe, CCP", "Long-tailed", 1) for name in ("Tuned on (1)", "Not tuned on (1)")
    }
    assert over_paper == {"Tuned on (1)": "0.25 1–0", "Not tuned on (1)": "1.00 0–0"}
    assert cell(page, "All (2)", "Recipe, CCP", "Long-tailed", 2).startswith("1.41 [")  # of 1/2 and 4


def test_published_errors_are_also_compared_where_our_run_of_their_baseline_agrees(tmp_path):
    names = ["chess", "cmc", "yeast"]
    published = read_records(ROOT / "workflow/published_mae.csv").set_index("dataset").loc[names]
    runs = crossed(dataset=names, scenario="domain_adaptation", model="linear", method="em", repeat=0)
    ours = published["em"] * [1, 1, 0.5]
    page = (
        Planned({"datasets": names}, "quantification")
        .given(tmp_path, runs.assign(mae=ours.to_numpy()))
        .page("quantification")
    )
    logs = np.log(ours / published["best_of_8"])
    for row, own in {"All (3)": logs, "Where our run of theirs is within a factor of 1.75 (2)": logs[:2]}.items():
        assert cell(page, "Ratio", row, "Linear, EM").startswith(f"{np.exp(own.mean()):.2f} [")


def test_tests_and_ranks():
    scores = pd.DataFrame(np.random.default_rng(0).normal([0, -2, 0.3, 3], size=(12, 4)), columns=list("abcd"))
    found, raw = (
        ranked(scores.assign(e=scores["a"]), "a"),
        {name: wilcoxon(scores[name], scores["a"]).pvalue for name in "bcd"},
    )
    least, middle, most = sorted(raw, key=raw.get)
    expected = {least: 4 * raw[least], middle: max(4 * raw[least], 3 * raw[middle]), most: min(1, 2 * raw[most])}
    assert found["pvalue"].dropna().to_dict() == pytest.approx(expected | {"e": 1})
    assert (found["better"]["b"], found["better"]["d"]) == (True, False)
    assert ranked(pd.DataFrame([[1, 2, 2], [3, 1, 2]]), 0)["average_rank"].tolist() == [2, 1.75, 2.25]


def board(folder, datasets, repeats, titles=("Good",)):
    """Every titled method beats EM on every target."""
    names = ["cifar10", "mnist", "20news", "imdb", "letter", "cmc", "yeast"][:datasets]
    estimators = ["em", *({"use": "rlls", "alpha": i, "title": title} for i, title in enumerate(titles))]
    entry = {"kind": "leaderboard", "datasets": names, "estimators": estimators, "metrics": ["mae"]}
    study = Planned({"study": "mine", "studies": {"mine": entry}})
    runs = crossed(
        dataset=names, repeat=range(repeats), target=range(5), method=list(study.study.methods), shift="none"
    )
    noise = np.random.default_rng(0).random((2, len(runs)))
    runs["mae"] = runs["method"].map({"baseline": 0.3, "em": 0.2}).fillna(0.1) + 0.01 * noise[0]
    return study.given(folder, runs.assign(scenario="domain_adaptation", strength=noise[1]))


@pytest.mark.parametrize(
    ("datasets", "repeats", "marks"), [(4, 2, [0] * 5), (4, 7, [1, 1, 1, 1, 0]), (7, 1, [0] * 7 + [1])]
)
def test_only_independent_units_are_tested(tmp_path, datasets, repeats, marks):
    page = board(tmp_path, datasets, repeats).page("leaderboard")
    rows = [line for line in page.markdown().splitlines() if "| Good" in line]
    assert [row.count("↑") - row.count("↓") for row in rows] == marks
    assert [row.count("**") for row in rows] == [2] * datasets + [0]
    assert "It takes 7 of them" in page.notes[0]


def test_the_critical_difference_is_that_of_demsars_example(tmp_path):
    bars = board(tmp_path, 1, 14, ["A", "B"]).figure("ranks").axes[0].collections[0].get_segments()
    assert np.ptp(bars[0][:, 0]) == pytest.approx(1.25, abs=0.005)


@pytest.mark.parametrize("header", [["Mean"], ["Long-tailed", "Domain adaptation", "Transfer"]])
def test_latex_declares_a_column_for_each_cell(header):
    rows = [["Data set", "Method", *header], ["Letter", "CCP", *["1.00"] * len(header)]]
    latex = Page([Table("Accuracy", rows, pd.DataFrame())], []).latex("mine")
    declared = re.search(r"\\begin\{tabular\}\{(\w+)\}", latex)[1]
    assert {line.count("&") + 1 for line in latex.splitlines() if "&" in line} == {len(declared)}


def test_titles_stay_text_twelve_methods_look_different_and_a_long_table_is_split(tmp_path):
    study = board(tmp_path, 4, 1, ["$a_1 & 5% | b$", *"ABCDEFGHI", "猫"])
    latex = study.page("leaderboard").latex("mine")
    assert r"\$a\_1 \& 5\%" in latex
    assert (latex.count(r"\begin{tabular}"), latex.count(r"\label{tab:mine-2}")) == (2, 1)
    figure = study.figure("leaderboard")
    assert len({(line.get_color(), line.get_marker(), line.get_linestyle()) for line in figure.axes[0].lines}) == 13
    with pytest.warns(UserWarning, match="font lacks '猫'"):
        save(figure, [str(tmp_path / "figure.pdf")])
    assert "$a_1 & 5% | b$" in PdfReader(tmp_path / "figure.pdf").pages[0].extract_text()


def test_a_table_that_was_cut_anywhere_names_itself(tmp_path):
    write_records(path := tmp_path / "runs.csv", crossed(dataset="007", repeat=range(12)).to_dict("records"))
    whole = path.read_bytes()
    assert read_records(path)["dataset"].tolist() == ["007"] * 12
    for length in (0, len(whole) - 3, whole.index(b"\n", 200) + 1):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"runs\.csv is cut off"):
            read_records(path)


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (OSError(errno.ENOSPC, "No space left", "a.npz"), "a.npz cannot be written: No space left. Free some disk"),
        (MemoryError(), "The job ran out of memory"),
        (KeyError("x"), "A fault in priorshift (KeyError: 'x')"),
        (None, "A job stopped without a message"),
    ],
)
def test_a_failed_run_ends_with_its_cause(tmp_path, monkeypatch, error, said):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [])
    monkeypatch.setenv("PYTHONSAFEPATH", "")
    if error:
        with pytest.raises(SystemExit), job.logged(SimpleNamespace(log=["job.log"], wildcards={})):
            raise error
        assert said in Path("job.log").read_text()
    assert said in list(messages.final_lines(Planned({}).plan, [], failed=True))[-1]


def test_warnings_of_one_kind_are_merged():
    texts = [
        "Class 'b': never seen.",
        "Classes 'a', 'b': never seen.",
        "Gap 1.2e-03 left.",
        "Gap 4.0e-02 left.",
        "Alone.",
    ]
    found = [own.text for own in messages.one_of_each(job.Message("warning", text) for text in texts * 2)]
    assert found == [f"{texts[0]} The logs have more like it.", f"{texts[2]} The logs have more like it.", "Alone."]
