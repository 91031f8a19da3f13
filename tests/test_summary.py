import errno
import io
import tempfile
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import ttest_rel
from workflow_runner import ROOT

from priorshift.study.planning.closing import Closing, merged_warnings
from priorshift.study.planning.plan import Plan
from priorshift.study.summaries import figures, table, verdict
from priorshift.study.summaries.pages import as_html, as_latex, as_markdown
from priorshift.study.summaries.statistics import fixed
from priorshift.study.tidy import SCENARIOS, read_records, write_records

BASELINE, CCP = [0.80, 0.70, 0.90], [0.82, 0.75, 0.92]


def runs(repeats=3):
    rows = [
        ("satimage", scenario, method, repeat, sweep, value if sweep == "table" else 0.0, repeat != 2)
        for scenario in SCENARIOS
        for method, values in (("baseline", BASELINE), ("ccp", CCP))
        for repeat, value in enumerate(values[:repeats])
        for sweep in ("table", "n_p")
    ]
    return pd.DataFrame(
        rows, columns=["dataset", "scenario", "method", "repeat", "sweep", "accuracy", "converged"]
    ).assign(model="klr")


def titled(dataset):
    return {"dataset": {"satimage": dataset}, "model": {"klr": "KLR"}, "method": {"baseline": "Baseline", "ccp": "CCP"}}


def summary(repeats=3):
    return table.summarise(runs(repeats), read_records(ROOT / "workflow/poster.csv"), titled(""))


def accuracy(title, repeats=3):
    return [table.accuracy_table(summary(repeats), titled(title), table.caption(runs(repeats), titled("")), "mine")]


def test_gain_has_the_paired_interval():
    expected = ttest_rel(CCP, BASELINE).confidence_interval()
    gain = pd.read_csv(io.StringIO(table.as_csv(summary()))).set_index("method").loc["gain"]
    assert [gain["transfer_low"], gain["transfer_high"]] == pytest.approx([100 * x for x in expected], abs=1e-4)


def test_markdown_has_the_best_in_bold_and_the_poster_apart():
    lines = as_markdown(accuracy("a|b*")).splitlines()
    assert lines[2].startswith(r"| a\|b\*")
    assert "| 80.00 ± 10.00" in lines[2]
    assert "**83.00 ± 8.54**" in lines[3]
    assert "reported, on other splits" in lines[5]
    assert "80.51 ± 3.70" in lines[5]
    assert "6 of 18 runs did not converge" in lines[-1]


def test_latex_escapes_titles_and_one_repeat_has_no_spread():
    text = as_latex(accuracy(r"5%_\input{x}", repeats=1))
    assert r"5\%\_\textbackslash{}input\{x\}" in text
    assert r"CCP & \textbf{82.00} &" in text
    assert "nan" not in text


def test_html_keeps_a_title_as_text():
    page = as_html(accuracy("<i>a&b"))
    assert "<td>&lt;i&gt;a&amp;b" in page
    assert "<b>83.00 ± 8.54</b>" in page


def test_latex_has_a_label_and_true_minus_signs():
    text = as_latex(accuracy("Connect-4"))
    assert all(part in text for part in (r"\label{tab:mine}", "[}$-$1.30, +7.30]", "Connect-4"))


def test_a_half_rounds_one_way_however_it_was_summed():
    assert {fixed(value) for value in (2.275, 92.975 - 90.7, 2.2749999999999, 2.2750000000001)} == {"2.28"}
    assert [fixed(-0.001, 2, "+"), fixed(-0.125), fixed(float("nan"))] == ["+0.00", "-0.13", ""]


def paired_runs(gains, rises=()):
    rows = [("table", "baseline", 50, i, 0.8) for i in range(len(gains))]
    rows += [("table", "ccp", 50, i, 0.8 + gain / 100) for i, gain in enumerate(gains)]
    rows += [("n_p", "ccp", n, i, 0.7 + rise * (n == 50) / 100) for i, rise in enumerate(rises) for n in (10, 50)]
    frame = pd.DataFrame(rows, columns=["sweep", "method", "n_p", "repeat", "accuracy"])
    return frame.assign(dataset="satimage", scenario="long_tailed", model="klr")


@pytest.mark.parametrize(
    ("gains", "rises", "expected"),
    [
        ([3.9, 4, 4.3], [1, 1.1, 1.2], ["held", "held", "held"]),
        ([0.9, 1, 1.1], [-1, -1.1, -1.2], ["held", "not held", "not held"]),
        ([-1, -1.1, -1.2], [-1, 0, 2], ["not held", "not held", "unclear"]),
        ([-2, 4, 10], [], ["unclear", "unclear", "not measured"]),
        ([4], [3], ["unclear", "unclear", "unclear"]),
    ],
)
def test_each_claim_gets_its_verdict(gains, rises, expected):
    found = verdict.judge(paired_runs(gains, rises), read_records(ROOT / "workflow/poster.csv"))
    cell = (found["dataset"] == "satimage") & (found["scenario"] == "long_tailed")
    assert found.loc[cell, "verdict"].tolist() == expected
    assert found.loc[cell, "poster"].iloc[0] == 4.05
    assert set(found.loc[~cell, "verdict"]) == {"not measured"}
    titles = {"dataset": {"dionis": "D", "gas_sensor": "G", "satimage": "S"}}
    said = list(verdict.headlines(found, titles))
    assert said[1].startswith(f"CCP clearly wins in {1 if expected[0] == 'held' else 'none'} of 1 cells")
    assert said[-1].endswith("this run lacks D, G.")
    assert [len(own.rows) for own in verdict.tables(found, titles)] == [1] * (1 + (expected[2] != "not measured"))


@pytest.mark.parametrize("n_classes", [2, 7, 14, 26])
def test_long_class_names_stay_apart_and_distinct(n_classes):
    names = [f"a very long name of class {k}" for k in range(n_classes)]
    counts = dict.fromkeys(["source", "test", "unlabelled", "auxiliary"], 5)
    rows = [{"class": name, "scenario": scenario} | counts for name in names for scenario in SCENARIOS]
    figure = figures.class_mixes(pd.DataFrame(rows).assign(dataset="satimage", repeat=0, target=0), titled("S"))
    figure.draw_without_rendering()
    labels = figure.axes[0].get_xticklabels()
    assert len({label.get_text() for label in labels}) == n_classes
    assert all(a.get_window_extent().x1 < b.get_window_extent().x0 + 1 for a, b in pairwise(labels))


def test_a_table_that_was_cut_anywhere_names_itself(tmp_path):
    write_records(path := tmp_path / "runs.csv", runs(1).to_dict("records"))
    whole = path.read_bytes()
    assert len(read_records(path)) == 12
    for length in (0, len(whole) - 3, whole.index(b"\n", 200) + 1):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"runs\.csv is cut off"):
            read_records(path)


@pytest.mark.parametrize(
    ("log", "full", "cause"),
    [("Started.\n", False, "out of memory"), ("", False, "could not start"), ("Started.\n", True, "No space left")],
)
def test_a_job_that_ends_without_a_word_gets_its_true_cause(tmp_path, monkeypatch, log, full, cause):
    def no_room(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.chdir(tmp_path)
    closing = Closing(Plan(ROOT, {}), [], {})
    closing.started -= 1
    Path("logs/fetch").mkdir(parents=True)
    Path("logs/fetch/dionis.log").write_text(log)
    if full:
        monkeypatch.setattr(tempfile, "TemporaryFile", no_room)
    said = "\n".join(closing.failed("log"))
    assert cause in said.rpartition("Error: ")[2]
    assert said.count("memory") == (2 if "memory" in cause else 0)
    assert "local_data" not in said


def test_warnings_of_one_kind_are_merged():
    messages = ["Class 'b': never seen.", "Classes 'a', 'b': never seen.", "Gap 1.2e-03 left.", "Gap 4.0e-02 left."]
    assert list(merged_warnings(messages * 2)) == ["Classes 'a', 'b': never seen.", "Gap 1.2e-03 left."]
