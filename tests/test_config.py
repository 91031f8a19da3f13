import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import yaml
from samples import table
from snakemake.cli import parse_config
from studies import Planned
from workflow_runner import ROOT

from priorshift._utils.errors import InputError
from priorshift.cli.study import for_snakemake
from priorshift.recipe.landmarks import EXACT_ROWS
from priorshift.study.planning.config import shipped
from priorshift.study.planning.plan import SECTIONS, Plan
from priorshift.study.planning.resources import JobResources, check_disk, costs, local_resources
from snakemake_logger_plugin_priorshift.time_left import TimeLeft


def checked(overrides, name=None):
    return Planned(overrides, name).checked().plan


def test_overrides_work_as_people_type_them():
    plan = checked(
        {
            "datasets": "satimage, gas_sensor",
            "repeats": "2",
            "sweeps": "",
            "protocol": {"concentration": "0.5", "fractions": ["0.5", "1"]},
            "model": {"tol": "1e-3", "Cs": "1,1e2", "max_classes": "None", "n_components": "1e3"},
        }
    )
    paper = plan.study("paper").settings
    assert (paper["datasets"], paper["repeats"], paper["sweeps"]) == (["satimage", "gas_sensor"], 2, [])
    assert plan.config["protocol"]["concentration"] == 0.5
    assert plan.config["protocol"]["targets"] == 10
    assert [plan.config["model"][k] for k in ("tol", "Cs", "max_classes", "n_components")] == [
        1e-3,
        [1, 100],
        None,
        1000,
    ]


def test_dotted_keys_and_a_second_config_flag_reach_the_config():
    typed = "paper --config protocol.seed=1 -c1 -C protocol:targets=3 model.Cs=1,10 --config=data.letter.title=a:'b"
    words = for_snakemake(typed.split())
    assert words[:3] == ["paper", "-c1", "--config"]
    config = checked(parse_config(words[3:])).config
    assert (config["protocol"]["seed"], config["protocol"]["targets"], config["model"]["Cs"]) == (1, 3, [1, 10])
    assert config["data"]["letter"]["title"] == "a:'b"


def test_attached_settings_and_repeated_files_are_merged_too():
    words = for_snakemake(["-Cstudy=x", "--configfile", "a.yaml", "-n", "--config", "repeats=2", "--configfile=b.yaml"])
    assert words[:5] == ["-n", "--configfile", "a.yaml", "b.yaml", "--config"]
    assert parse_config(words[5:]) == {"study": "x", "repeats": "2"}


@pytest.mark.parametrize(("word", "message"), [("C=10", "Did you mean 'model.Cs'"), ("paper", "Put targets first")])
def test_what_snakemake_cannot_parse_gets_one_message(word, message):
    with pytest.raises(InputError, match=message):
        for_snakemake(["--config", "repeats=1", word])


def test_names_of_digits_stay_text():
    words = for_snakemake(["--config", "study=2024_01", "datasets=007", "data={'007': {openml: 7, title: 2019}}"])
    plan = checked(parse_config(words[1:]))
    assert (plan.study("2024_01").datasets, plan.title("007")) == (["007"], "2019")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"repeets": 3}, "'repeets'. Did you mean 'repeats'"),
        ({"concentration": 3}, "Did you mean 'protocol.concentration'"),
        ({"data": {"letter": {"sizes": {"np": 3}}}}, "'data.letter.sizes.np'. Did you mean 'n_p'"),
        ({"datasets": "satimag"}, "unknown data set 'satimag'. Did you mean 'satimage'"),
        ({"repeats": 0}, "'repeats'.*1 or more"),
        ({"repeats": True}, "'repeats'"),
        ({"model": {"tol": "nan"}}, "'model.tol'"),
        ({"protocol": {"auxiliary_mix": "even"}}, "protocol.auxiliary_mix.*balanced"),
        ({"models": "klr,boost"}, "no model 'boost'. Did you mean 'boosting'"),
        ({"estimators": "nowhere.py:f"}, "'nowhere.py:f' needs the file nowhere.py"),
        ({"estimators": f"{ROOT}/examples/mine.py:onestep"}, "has no function 'onestep'. Did you mean 'one_step'"),
        ({"models": "no_such_package:f"}, "'no_such_package:f' raised ModuleNotFoundError"),
        ({"estimators": "math:exp,cmath:exp"}, "would be called 'exp', which is taken"),
        ({"study": "../up"}, "becomes a folder"),
        ({"study": "reference"}, "cannot be named"),
        ({"study": "mine", "data": {"mine": {}}}, "data.mine has no source"),
        ({"data": {"mine": {"url": "https://example.org/a.csv"}}}, "Add the file's `sha256`"),
        ({"data": {"mine": {"probabilities": "p.csv", "labels": ""}}}, "data.mine.labels. is wrong.*Give a file"),
        ({"data": {"satimage": {"source_prior": "uniform"}}}, "goes with `probabilities` or `logits`"),
        ({"study": 1.5}, "Put text in quotes|becomes a folder"),
        ({"data": {"satimage": {"sizes": {"n_p": 9000}}}}, r"data.satimage.sizes.n_p is 9000.*from 12 to \d+"),
        ({"data": {"dionis": {"sizes": {"n_s": 100}}}}, "data.dionis.sizes.n_s is 100.*from 355"),
        ({"local_data": "nowhere"}, "nowhere/dionis.csv.gz, which does not exist"),
    ],
)
def test_mistakes_name_the_key_and_the_remedy(overrides, message):
    with pytest.raises(InputError, match=message):
        checked(overrides)


def test_sizes_are_checked_against_a_users_own_file(tmp_path):
    table().to_csv(tmp_path / "mine.csv", index=False)
    with pytest.raises(InputError, match=r"data\.mine\.sizes\.n_q"):
        checked({"study": "mine", "data": {"mine": {"file": str(tmp_path / "mine.csv"), "sizes": {"n_q": 500}}}})


def test_only_the_requested_study_must_be_possible():
    assert list(checked({"local_data": "nowhere"}, "quickstart").studies) == ["quickstart"]


def board(**settings):
    return Planned({"study": "mine", "studies": {"mine": {"kind": "leaderboard"} | settings}}).study


def test_a_studys_settings_as_people_type_them():
    estimators = ["acc", {"use": "kdey", "bandwidth": ["1e-2", 0.1]}, {"use": "rlls", "title": 2019}]
    found = board(estimators=estimators, shifts=[{"dirichlet": "0.1,1"}, "none"], calibration="ts", against=2019)
    assert list(found.methods) == ["baseline", "acc", "kdey (bandwidth=0.01)", "kdey (bandwidth=0.1)", "rlls"]
    assert [shift.name for shift in found.shifts] == ["dirichlet=0.1", "dirichlet=1", "none"]
    assert (found.settings["calibration"], found.against) == (["ts"], {"method": "rlls"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimators": [{"use": "kdey", "bandwith": 1}]}, r"argument 'bandwith'. It takes \(evidence, bandwidth\)"),
        ({"estimators": [{"use": "kdey", "bandwidth": [0]}]}, "'kdey.bandwidth' is wrong.*above 0"),
        ({"estimators": [{"use": "kdey", "bandwidth": []}]}, "a list of one or more"),
        ({"estimators": [{"title": "Mine"}]}, "'use' is a required"),
        ({"estimators": ["emm"]}, "no method 'emm'. Did you mean 'em'"),
        ({"estimators": ["em", {"use": "em"}]}, "List it once"),
        ({"estimators": ["em", {"use": "pacc", "title": "EM"}]}, "would be called 'EM'"),
        ({"estimators": [{"use": "math:exp", "title": "gain"}]}, "would be called 'gain'"),
        ({"datasets": ["letter"], "models": [{"use": "klr", "toll": 1}]}, "Did you mean 'tol'"),
        ({"shifts": ["dirichlet"]}, "no shift 'dirichlet'"),
        ({"shifts": [{"dirichlet": [0]}]}, "above 0"),
        ({"shifts": [{"tweak": [0.5]}]}, "Did you mean 'tweak_one'"),
        ({"shifts": [{"dirichlet": [1, 1.0]}]}, "called 'dirichlet=1'"),
        ({"metrics": ["acuracy"]}, "Did you mean 'accuracy'"),
        ({"calibration": ["platt"]}, "none, ts or bcts"),
        ({"against": "kdey"}, r"one of each, of: .*kdey \(bandwidth=0.03\); kdey"),
        ({"kind": "leaderbord"}, "Did you mean 'leaderboard'"),
        ({"kind": "field", "datasets": ["letter"]}, "data.letter has no `group`"),
    ],
)
def test_a_wrong_setting_of_a_study_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        board(**settings)


def test_local_data_finds_other_formats_and_other_names(tmp_path):
    (tmp_path / "aloi.parquet").touch()
    assert Plan(ROOT, {"local_data": str(tmp_path)}).data_files("aloi355") == {"file": str(tmp_path / "aloi.parquet")}


OURS = [*shipped(ROOT, "config.yaml")["studies"], *SECTIONS, "all", *(path.stem for path in ROOT.glob("scripts/*.py"))]


@pytest.mark.parametrize("way", ["data", "studies"])
def test_a_users_study_is_the_users_under_every_name_of_ours(way):
    for name in OURS:
        own = {"data": {name: {"openml": 1}}} if way == "data" else {"studies": {name: {"datasets": ["letter"]}}}
        plan = Plan(ROOT, {"study": name} | own)
        study = plan.study(plan.folders[name])
        assert (study.folder, study.kind.name, study.settings["repeats"], *study.models) == (name, "paper", 10, "klr")
        assert study.datasets == [name if way == "data" else "letter"]
        assert plan.notes == []


def test_a_users_data_set_is_the_users_under_every_name_of_ours():
    entries = {name: {"file": "mine.csv"} for name in shipped(ROOT, "config.yaml")["data"]}
    assert Plan(ROOT, {"data": entries}).config["data"] == entries


def test_studies_of_a_kind_keep_its_settings_when_its_name_is_taken():
    studies = {"survey": {"datasets": ["letter"], "repeats": 1}, "mine": {"kind": "survey"}}
    assert Plan(ROOT, {"studies": studies}).study("mine").settings["repeats"] == 5


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        ({"study": "adult", "data": {"adult": {"label": "y"}}}, "data.adult inherits .*min_class_rows: 100"),
        ({"study": "heart"}, "data.heart inherits .*versus_rest: 0"),
        ({"study": "survey", "datasets": ["letter"]}, "studies.survey inherits .*kind: survey"),
        ({"study": "theory"}, "studies.theory inherits .*fitted_repeats"),
        ({"studies": {"paper": {"repeats": 2}}}, r"studies.paper inherits .*datasets: \['dionis'"),
        ({"data": {"adult": {"label": "y"}}}, "^$"),
        ({}, "^$"),
    ],
)
def test_an_entry_without_a_source_merges_and_the_run_says_so(overrides, said):
    assert re.search(said, "\n".join(Planned(overrides).plan.notes))


def test_too_little_disk_is_said_for_what_is_still_to_be_made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=800e6))
    with pytest.raises(InputError, match=r"needs about 1,4\d\d MB of disk, and 800 MB are free"):
        check_disk(studies := [Planned({}).study])
    for output in (output for _, output, _, _ in costs(studies) if "skewed" in output):
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        Path(output).touch()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=900e6))
    check_disk(studies)


def test_memory_is_planned_for_the_recipes_largest_exact_fit():
    large, small = (Planned({"datasets": ["letter"]}, name).study for name in ("quantification", "survey"))
    memory = [JobResources(study, "letter").memory_mb(study.models["recipe"]) for study in (large, small)]
    assert memory[0] > 4 * EXACT_ROWS**2 / 1e6 > memory[1]


def test_only_a_local_run_gets_a_total_of_memory():
    assert 0 < local_resources(["quickstart"])["mem_mb"] < psutil.virtual_memory().total / 1e6
    assert local_resources(["--profile", "profiles/slurm"]) is local_resources(["--executor=slurm"]) is None


def test_the_time_left_weighs_jobs_by_their_cost_and_learns_the_pace():
    left = TimeLeft({"fit": 5}, [("fit", "small", 1), *(("fit", f"large{i}", 1000) for i in range(4))])
    for job, output in enumerate(["small", "large0"]):
        left.start(job, "fit", [output], 1, now=0)
    left.finish(0, now=1)
    assert left.seconds(now=1) == pytest.approx(2000, rel=0.01)
    left.finish(1, now=2000)
    assert left.seconds(now=2000) == pytest.approx(3000, rel=0.02)


def test_resources_follow_the_size():
    study = Planned({}).study
    small, large = JobResources(study, "satimage"), JobResources(study, "dionis")
    assert small.threads == 1 < large.threads
    assert small.memory_mb(study.models["klr"]) < 1000 < 2500 < large.memory_mb(study.models["klr"])


@pytest.mark.parametrize("overlay", sorted((ROOT / "workflow/overlays").glob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_overlays_are_studies_of_their_own(overlay):
    assert checked(yaml.safe_load(overlay.read_text())).config["study"] == overlay.stem


def test_the_conda_environment_has_the_same_pins():
    pins = yaml.safe_load((ROOT / "envs/priorshift.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(pins) < set((ROOT / "envs/requirements.txt").read_text().split())
