"""Every key in every kind of study either has an effect, or is refused by name before any job."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from samples import stored_outputs, table
from studies import Planned, cell
from workflow_runner import ROOT

from priorshift._utils.errors import InputError
from priorshift.study.engine.drawing import draw_splits, draw_targets
from priorshift.study.planning import describing

MINE = """
from sklearn.tree import DecisionTreeClassifier
def tree(max_depth=3): return DecisionTreeClassifier(max_depth=max_depth)
def mean(evidence):
    return None if evidence.target_proba is None else evidence.target_proba.mean(axis=0) / evidence.source_prior
def largest(outcome): return abs(outcome.shares - outcome.true_shares).max()
def never(outcome): return float("nan")
def two_classes(source_prior, rng): return rng.permutation(len(source_prior)) < 2
"""
DATA = {
    "plain": {"file": "plain.csv", "group": "month", "sizes": {}},
    "scores": {"logits": "scores.csv", "label": "label", "group": "month"},
}
POSTER, BAGS = ("paper", "survey", "comparison"), ("leaderboard", "quantification")
KINDS = (*POSTER, "field", *BAGS, "diagnostics")
TRANSFER = {"scenarios": ["domain_adaptation", "transfer"]}
# A value that is no default, the kinds that take it, and any other keys that it needs.
KEYS = {
    "repeats": (2, KINDS, {}),
    "scenarios": (["transfer"], (*POSTER, *BAGS, "diagnostics"), {}),
    "datasets": (["scores"], ("field", *BAGS), {}),
    "models": ([{"use": "mine.py:tree", "max_depth": [2, 8]}], KINDS, {}),
    "estimators": (["mine.py:mean"], KINDS, {}),
    "calibration": (["none", "ts"], KINDS, {}),
    "metrics": (["mine.py:largest"], KINDS, {}),
    "against": ("baseline", KINDS, {}),
    "shifts": (["mine.py:two_classes", {"tweak_one": [0.8]}], (*POSTER, *BAGS, "diagnostics"), {}),
    "source_rows": ([40, 50], KINDS, {}),
    "auxiliary_size": ([6, 15], (*POSTER, *BAGS, "diagnostics"), TRANSFER),
    "sweeps": (["n_q"], POSTER, {}),
    "sweep_repeats": (1, POSTER, {"sweeps": ["n_q"], "repeats": 2}),
    "strengths": ([0.3], POSTER, {}),
    "labelled": ([0.3, 0.6], BAGS, {}),
    "bags": (3, BAGS, {}),
    "bag_size": ([20, 30], BAGS, {}),
    "known": ([0, 3], ("field",), {}),
    "draws": (3, ("field",), {}),
    "forwards": (True, ("field",), {}),
    "novel_share": ([0.1, 0.4], ("diagnostics",), {}),
    "novel_repeats": (0, ("diagnostics",), {}),
    "protocol.seed": ([1, 2], KINDS, {}),
    "protocol.concentration": ([0.3, 3], (*POSTER, "diagnostics"), {}),
    "protocol.source_profile": ("exponential", POSTER, {}),
    "protocol.imbalance_ratio": ([2, 10], POSTER, {"protocol": {"source_profile": "exponential"}}),
    "protocol.auxiliary_mix": ("source", (*POSTER, *BAGS), TRANSFER | {"auxiliary_size": 15}),
    "protocol.class_fraction": (1, (*POSTER, "diagnostics"), {}),
    "protocol.targets": (3, (*POSTER, "diagnostics"), {}),
    "protocol.fractions": ([0.3, 1], POSTER, {"sweeps": ["n_q"]}),
    "protocol.strengths": ([0.3, 1], POSTER, {"sweeps": ["shift"]}),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("combinations")
    frame = table(400)
    frame[(frame["class"] != "c0") | (frame.index % 2 == 0)].assign(month=lambda own: own.index % 6).to_csv(
        folder / "plain.csv", index=False
    )
    proba, labels = stored_outputs((300, 200, 100), power=2)
    pd.DataFrame(np.log(proba) + 3).assign(label=labels, month=np.arange(600) % 6).to_csv(
        folder / "scores.csv", index=False
    )
    (folder / "mine.py").write_text(MINE)
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def planned(kind, **settings):
    entry = {"kind": kind, "datasets": ["plain"], "repeats": 1} | settings
    return Planned({"study": "mine", "studies": {"mine": entry}, "data": DATA})


DRAWN = {}


def work(study):
    """What the study's jobs are given: their rows, models, methods and metrics, and what its summaries are told."""
    plan, (name,), data = study.study, study.study.datasets, study.data
    jobs = [list(plan.setups(job)) for job in plan.jobs()]
    if (key := repr((plan.kind.design, jobs))) not in DRAWN:
        drawn = [draw(plan.kind.design, data[name], setups) for setups in jobs for draw in (draw_splits, draw_targets)]
        DRAWN[key] = [hash(np.r_[own[0], own[1], own[2]].tobytes()) for part in drawn for own in part]
    told = describing.for_summaries(study.plan, plan)
    return DRAWN[key], plan.choices, plan.settings["calibration"], told["shown"], told["against"]


def test_no_key_is_left_out_of_the_crossing():
    keys = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text())["$defs"]
    expected = {*keys["study"]["properties"], *(f"protocol.{key}" for key in keys["protocol"]["properties"])}
    assert set(KEYS) == expected - {"kind", "protocol"}


@pytest.mark.filterwarnings("ignore:The balanced test set")
@pytest.mark.parametrize("kind", KINDS)
def test_a_key_has_an_effect_or_is_refused_by_name(kind, monkeypatch):
    small = {"bags": 2} if kind in BAGS else {}
    data = {name: planned("field", datasets=[name]).data[name] for name in DATA}
    monkeypatch.setattr(Planned, "data", data)
    for path, (value, kinds, others) in KEYS.items():
        section, _, key = path.rpartition(".")
        setting = {section: others.get(section, {}) | {key: value}} if section else {key: value}
        if kind in kinds:
            assert work(planned(kind, **small | others | setting)) != work(planned(kind, **small | others)), path
        else:
            with pytest.raises(InputError, match="needs features" if key == "datasets" else f"`{key}`"):
                planned(kind, **{section: {key: value}} if section else setting)


@pytest.mark.parametrize("kind", KINDS)
def test_own_models_estimators_shifts_and_metrics_reach_the_tables_with_several_calibrations(kind, tmp_path):
    settings = {"calibration": ["none", "ts"], "estimators": ["mine.py:mean"], "metrics": ["mine.py:largest"]}
    settings |= {"models": [{"use": "mine.py:tree", "title": "Tree"}], "source_rows": [40, 50]}
    settings |= (
        {"known": [0]} if kind == "field" else {"shifts": ["mine.py:two_classes"], "scenarios": ["domain_adaptation"]}
    )
    settings |= {"bags": 2} if kind in BAGS else {} if kind == "field" else {"protocol": {"targets": 1}}
    settings |= {"sweeps": []} if kind in POSTER else {"novel_repeats": 0} if kind == "diagnostics" else {}
    study = planned(kind, **settings).run(tmp_path)
    runs = study.runs.query("model == 'Tree' and method == 'mean'")
    assert set(runs.groupby(["calibration", "source_rows"]).groups) == {
        (a, b) for a in ("none", "ts") for b in (40, 50)
    }
    assert (runs["largest"] >= runs["mae"] - 1e-12).all()
    assert runs.groupby("calibration")["cross_entropy"].mean().nunique() == 2
    assert kind == "field" or "two_classes" in set(runs["shift"])
    pages = {name: study.page(name).markdown() for name in study.study.kind.pages if name != "verdict"}
    assert [name for name, text in pages.items() if not re.search(r"\| (Tree, )?mean|, mean", text)] == []
    assert all(words in pages["differences"] for words in ("largest", "source_rows 40", "temperature scaling"))


CONTRACT = """
studies:
  tail:
    datasets: [plain]
    scenarios: [long_tailed]
    protocol: {source_profile: exponential, imbalance_ratio: [2, 10]}
    models: [klr, {use: klr, title: Linear kernel, kernel: linear}, {use: "mine.py:tree", title: Tree, max_depth: [2, 8]}]
    calibration: [none, bcts]
    estimators: [{use: rlls, alpha: [0.5, 1]}]
    metrics: [accuracy, "mine.py:largest"]
  board:
    kind: leaderboard
    datasets: [scores]
    scenarios: [long_tailed, domain_adaptation, transfer]
    bag_size: [50, 500]
    auxiliary_size: [30, 200]
    estimators: [ccp, bias]
  months: {kind: field, datasets: [scores]}
"""  # noqa: E501


def of_contract(name, **smaller):
    config = yaml.safe_load(CONTRACT) | {"data": DATA, "repeats": 1, "model": {"Cs": [10], "gamma_factors": [1]}}
    config["studies"][name] |= smaller
    return Planned(config, name).checked()


def test_a_list_is_a_sweep_in_the_posters_kind(tmp_path):
    study = of_contract(
        "tail", protocol={"source_profile": "exponential", "imbalance_ratio": [2, 10], "fractions": [1]}
    ).run(tmp_path)
    runs = study.runs.query("sweep == 'table' and method == 'ccp' and calibration == 'bcts'")
    accuracy = runs.set_index(["model", "imbalance_ratio"])["accuracy"]
    assert list(accuracy.index.unique("model")) == [
        "klr",
        "klr (kernel=linear)",
        "Tree (max_depth=2)",
        "Tree (max_depth=8)",
    ]
    found = cell(
        study.page("accuracy"), "plain, Tree (max_depth=8), BCTS calibration", "CCP", "Long-tailed, imbalance_ratio 10"
    )
    assert float(found) == pytest.approx(100 * accuracy["Tree (max_depth=8)", 10], abs=0.006)
    sources = pd.read_csv(study.files["classes"]).groupby("imbalance_ratio")["source"]
    assert (sources.max() / sources.min()).to_dict() == pytest.approx({2: 2, 10: 10}, rel=0.35)
    assert "The method 'rlls (alpha=1)' applies to none of the study's targets, so it has no result." in study.warnings


def test_stored_outputs_enter_all_three_scenarios(tmp_path):
    study = of_contract("board", bags=2, metrics=["accuracy"], shifts=[{"dirichlet": [1]}]).run(tmp_path)
    runs = study.runs.query("calibration == 'none' and bag_size == 500")
    assert set(runs.query("scenario == 'transfer'")["n_s"]) == set(runs["auxiliary_size"].dropna()) == {30, 200}
    accuracy = runs.groupby(["scenario", "method"])["accuracy"].mean()
    assert all(accuracy[scenario, "ccp"] > accuracy[scenario, "baseline"] for scenario in runs["scenario"].unique())
    header = study.page("leaderboard").tables[0].rows[0]
    assert {"Long-tailed, bag_size 50", "Transfer, bag_size 500, auxiliary_size 30"} <= set(header)
    assert {axes.get_xlabel() for axes in study.figure("leaderboard").axes} > {"bag_size", "auxiliary_size"}


def test_stored_outputs_with_groups(tmp_path):
    study = of_contract("months", known=[0, 5], draws=1, estimators=["auto"]).run(tmp_path)
    assert set(study.runs["group"]) == set("012345")
    assert "auto, trained with groups" in study.page("field").markdown()


def test_what_is_set_for_all_studies_is_noted_where_it_has_no_use():
    config = {"protocol": {"strengths": [1]}, "model": {"tol": 0.1}, "repeats": 2}
    assert "protocol.strengths does not apply" in Planned(config, "quickstart").plan.notes[0]
    assert "does not train" in Planned(config, "quick_leaderboard").plan.notes[1]
    assert Planned(config, "theory").plan.notes == ["`repeats` does not apply to theory."]
    with pytest.raises(InputError, match="imbalance_ratio needs `source_profile: exponential`"):
        Planned({"protocol": {"imbalance_ratio": 10}})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"protocol": {"imbalance_ratio": 10}}, "`imbalance_ratio` .* needs `source_profile: exponential`"),
        ({"scenarios": ["long_tailed"], "auxiliary_size": 9}, "`auxiliary_size` .* for the scenario transfer"),
        ({"scenarios": ["long_tailed"], "sweeps": ["n_q"]}, "only the scenario domain_adaptation has an n_q"),
        ({"shifts": ["none"], "sweeps": ["shift"]}, "`sweeps` .* the shift that it would vary"),
        ({"scenarios": ["long_tailed"], "metrics": ["covered"]}, "`metrics` has covered, .* needs domain adaptation"),
        ({"kind": "leaderboard", "metrics": ["mae", "accuracy_error"]}, "needs a field study's known labels"),
        ({"kind": "diagnostics", "novel_repeats": 0, "novel_share": 0.3}, "`novel_repeats` is 0"),
        ({"kind": "leaderboard", "datasets": ["scores"], "models": ["svc"]}, "a model's outputs already"),
    ],
)
def test_a_key_that_the_others_leave_idle_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        planned(**{"kind": "paper"} | settings)


@pytest.mark.parametrize(
    ("kind", "settings", "said"),
    [
        ("leaderboard", {"scenarios": ["transfer"], "bags": 2, "estimators": ["em"]}, "EM has no result."),
        (
            "leaderboard",
            {"bags": 2, "calibration": ["none"], "estimators": None, "metrics": ["mine.py:never"]},
            "never is undefined on 8 of 8",
        ),
        ("comparison", {"scenarios": ["long_tailed"], "against": "em", "models": ["klr"]}, "EM has no result."),
    ],
)
def test_a_method_or_a_metric_without_any_result_costs_no_page(kind, settings, said, tmp_path):
    pages = planned(kind, **settings).run(tmp_path).everything(tmp_path)
    assert all(said in page for page in pages.values())
    assert "Baseline" in pages[kind]


def with_sizes(sizes, **settings):
    data = {"plain": DATA["plain"] | {"sizes": sizes}, "other": DATA["plain"]}
    entry = {"datasets": list(data), "repeats": 1, "protocol": {"targets": [1, 2], "fractions": [0.5, 1]}} | settings
    return Planned(
        {"study": "mine", "studies": {"mine": entry}, "data": data, "model": {"Cs": [10], "gamma_factors": [1]}}
    )


def test_a_size_that_one_data_set_sweeps_splits_no_other_and_hides_no_claim(tmp_path):
    study = with_sizes({"n_p": [40, 80]}, scenarios=["domain_adaptation"], sweeps=["n_p"], strengths=[0.5]).run(
        tmp_path
    )
    columns = [name for name in study.page("accuracy").tables[0].rows[0] if "shift 1" in name]
    assert sorted(columns) == sorted(
        f"targets {n}, shift 1{size}" for n in (1, 2) for size in ("", ", n_p 40", ", n_p 80")
    )
    verdicts = study.page("verdict").numbers.dropna(subset="mean").set_index(["dataset", "claim", "targets"])["mean"]
    accuracy = study.runs.query("dataset == 'other' and sweep == 'table' and shift == 1 and targets == 1").set_index(
        "method"
    )["accuracy"]
    assert verdicts["other", "beats", 1] == pytest.approx(100 * (accuracy["ccp"] - accuracy["baseline"]))
    assert len(verdicts) == 8
    assert all("targets" in axes.get_title() + axes.get_xlabel() for axes in study.figure("sample_size").axes)


def test_a_swept_size_that_another_key_would_override():
    with pytest.raises(InputError, match=r"sizes\.n_p is 80.*from 6 to 50"):
        with_sizes({"n_p": [40, 80]}, source_rows=50).checked()
    study = with_sizes({"n_s": [6, 12]}, auxiliary_size=9)
    assert "n_s" not in study.study.swept("plain")
    assert "data.plain.sizes.n_s does not apply" in " ".join(study.plan.notes)
