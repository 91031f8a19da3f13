"""Labels find their rows, or the run stops."""

import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import gaussian_posterior

from priorshift.cli.main import main
from priorshift.labels.files import read_labels
from priorshift.tables.reader import read_table

STORED = Path(__file__).parent / "stored"


def log(n=300, seed=0, classes=("ok", "fraud")):
    """A service's log, and each row's label. Its cells are of kinds that spreadsheets rewrite."""
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < 0.3).astype(int)
    proba = gaussian_posterior(1.5 * np.eye(2)[y] + rng.normal(size=(n, 2)), [0.5, 0.5], 1.5)
    table = pd.DataFrame({"id": [f"{i:05}" for i in range(n)], "month": np.resize(["2024-01", "2024-02"], n)})
    table["amount"], table["note"] = rng.random(n) * 1e3, rng.choice(["=late", "1/2", "Zürich", "true"], n)
    return table.join(pd.DataFrame(proba, columns=[f"p_{name}" for name in classes])), np.array(classes)[y]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    log()[0].to_csv("log.csv", index=False)

    def command(line, status=0):
        assert main(shlex.split(f"adapt log.csv --source-prior uniform --by month {line} -o out.csv")) == status
        return "".join(capsys.readouterr())

    return command


@pytest.fixture
def sheet(run):
    """Filled in, and saved."""
    run("--to-label sheet.csv")
    drawn = pd.read_csv("sheet.csv", dtype=str)
    drawn["known_label"] = log()[1][drawn["id"].astype(int)]
    drawn.to_csv("sheet.csv", index=False)
    return drawn


def found(path):
    """The label that each id of the log gets."""
    table = read_table("log.csv")
    text = read_labels(path, table, ["p_ok", "p_fraud"]).text
    return dict(zip(table["id"].astype(int)[text != ""], text[text != ""], strict=True))


def expected(sheet):
    return dict(zip(sheet["id"].astype(int), sheet["known_label"], strict=True))


@pytest.mark.parametrize("columns", [None, ["id", "known_label"], ["sampled_row", "id", "known_label"]])
def test_the_table_may_grow_be_sorted_and_be_scored_again(sheet, columns):
    sheet[columns or sheet.columns].to_csv("sheet.csv", index=False)
    table = pd.concat([pd.read_csv("log.csv"), log(400, 1)[0][300:].astype({"id": int})])  # which drops the zeros
    table = table.assign(p_ok=0.5, p_fraud=0.5, region="North").sort_values("amount")
    table.to_csv("log.csv", index=False)
    assert found("sheet.csv") == expected(sheet)


def test_a_plain_file_gives_the_sheets_result(run, sheet):
    sheet[["id", "known_label"]].set_axis(["ID", "verdict"], axis=1).to_excel("plain.xlsx", index=False)
    assert run("--known plain.xlsx") == run("--known sheet.csv")


def test_an_id_may_come_again_in_a_later_month(run, sheet):
    table = log()[0]
    pd.concat([table.assign(month="2024-03"), table]).to_csv("log.csv", index=False)
    sheet[["id", "month", "known_label"]].to_csv("plain.csv", index=False)
    for path in ("sheet.csv", "plain.csv"):
        text = read_labels(path, read_table("log.csv"), []).text
        assert ((text[:300] != "").sum(), (text[300:] != "").sum()) == (0, 40)
    sheet[["id", "known_label"]].to_csv("plain.csv", index=False)
    assert "any of several rows" in run("--known plain.csv", status=1)


@pytest.mark.parametrize("moved", [["sampled_row"], ["id", "known_label"], ["note", "amount", "known_label"]])
def test_columns_that_were_sorted_apart_stop_the_run(run, sheet, moved):
    sheet[moved] = sheet[moved][::-1].to_numpy()
    sheet.to_csv("sheet.csv", index=False)
    assert "sorted apart" in run("--known sheet.csv", status=1)


def test_another_table_with_the_same_ids_is_refused(run, sheet):
    log(seed=1)[0].to_csv("log.csv", index=False)
    assert "column 'amount'" in run("--known sheet.csv", status=1)


def test_without_an_identifier_a_table_may_gain_rows_and_columns_but_not_be_sorted(run):
    table, labels = log()
    table[["month", "p_ok", "p_fraud"]].to_csv("log.csv", index=False)
    run("--to-label sheet.csv")
    drawn = pd.read_csv("sheet.csv")
    rows = drawn["sampled_row"].str.split().str[1].astype(int) - 1
    drawn.assign(known_label=labels[rows]).to_csv("sheet.csv", index=False)
    table = pd.concat([pd.read_csv("log.csv")] * 2).assign(id=range(600))
    table.to_csv("log.csv", index=False)
    assert found("sheet.csv") == dict(zip(rows, labels[rows], strict=True))
    table.sort_values(["month", "p_ok"]).to_csv("log.csv", index=False)
    assert "is no row of log.csv" in run("--known sheet.csv", status=1)


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_a_sheet_survives_a_spreadsheet(sheet, kind, tmp_path):
    if not (office := shutil.which("soffice")):
        pytest.skip("This needs LibreOffice.")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    recognising_dates = "--infilter=CSV:44,34,76,1,,1033,false,true"
    command = [office, profile, "--headless", recognising_dates, "--convert-to", kind, "--outdir", "saved", "sheet.csv"]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    saved = read_table(f"saved/sheet.{kind}")
    assert "1/2" not in set(saved["note"]) and not saved["id"].str.startswith("00").any()
    assert found(f"saved/sheet.{kind}") == expected(sheet)


def test_a_sheet_of_release_0_3_opens(tmp_path):
    pd.read_csv(STORED / "sheet_0_3.csv", dtype=str).assign(known_label=[*"abcdef"]).to_csv(tmp_path / "s", index=False)
    text = read_labels(tmp_path / "s", read_table(STORED / "sheet_0_3_table.csv"), ["p_a", "p_b"]).text
    assert (text[[16, 6, 9, 20, 3, 0]].tolist(), (text != "").sum()) == ([*"abcdef"], 6)


def test_labels_from_several_places_add_up_unless_they_disagree(run, sheet):
    whole = run("--known sheet.csv")
    sheet[:25].to_csv("first.csv", index=False)
    column = sheet[20:].set_index("id")["known_label"].str.upper()
    log()[0].join(column.rename("seen"), on="id").to_csv("log.csv", index=False, na_rep="NA")
    assert run("--known first.csv --known seen") == whole
    sheet.replace({"ok": "fraud", "fraud": "ok"})[:25].to_csv("first.csv", index=False)
    assert "Keep one of them" in run("--known first.csv --known seen", status=1)


def test_no_option_is_taken_twice(run, capsys):
    with pytest.raises(SystemExit):
        run("--truth a --truth b")
    assert "--truth is given twice, as 'a' and 'b'" in capsys.readouterr().err
    assert run("--prior source --prior source") == run("--prior source")


def test_blank_rows_are_counted_and_are_not_taken_for_a_class(run, sheet):
    sheet.assign(known_label=sheet["known_label"][3:]).to_csv("sheet.csv", index=False)
    assert "Warning: 3 of the 40 rows that were drawn have no label" in run("--known sheet.csv")
    for marked in ("fraud", "ok"):
        sheet.assign(known_label=sheet["known_label"].where(sheet["known_label"] == marked)).to_csv("sheet.csv")
        assert "A blank is not taken for a class" in run("--known sheet.csv", status=1)
    sheet.assign(known_label="ok").to_csv("sheet.csv", index=False)
    assert "Warning" not in run("--known sheet.csv")


def test_a_common_class_that_was_never_marked_is_named(run):
    labels = np.random.default_rng(0).choice(["healthy", "mild", "severe"], 400, p=[0.6, 0.2, 0.2])
    table = pd.get_dummies(labels, prefix="p", dtype=float).assign(id=range(400), month=1)
    table.to_csv("log.csv", index=False)
    table[["id"]].assign(label=np.where(labels == "healthy", "", labels))[:80].to_csv("sheet.csv", index=False)
    assert "none is 'healthy'" in run("--known sheet.csv", status=1)


@pytest.mark.parametrize(("own", "typed"), [("None", "none"), ("na", "NA"), ("Null", "NULL")])
def test_a_class_that_is_called_like_a_missing_value(run, own, typed):
    table, labels = log(classes=(own, "some"))
    said = []
    for spelling in (own, typed):
        table.assign(seen=pd.Series(labels[:40]).replace(own, spelling)).to_csv("log.csv", index=False)
        said.append(run("--known seen"))
    assert said[0] == said[1] and "the 40 known labels" in said[0]


def test_the_sheet_shows_nothing_of_the_models_opinion(run):
    table, labels = log()
    fraud = table["p_fraud"]
    opinions = {"prediction": "old", "topProb": 1, "risk": (100 * fraud).round(), "band": pd.cut(fraud, 3)}
    opinions |= {"sure": np.maximum(fraud, 1 - fraud), "action": np.where(fraud > 0.3, "review", "pass")}
    table.assign(**opinions, credit_score=np.arange(300) % 7, y=labels).to_csv("log.csv", index=False)
    assert "The sheet leaves out 'prediction'" in run("--to-label sheet.csv")
    shown = ["sampled_row", "known_label", "id", "month", "amount", "note", "credit_score", "y"]
    assert pd.read_csv("sheet.csv").columns.tolist() == shown
