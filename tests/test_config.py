import pytest
import yaml
from samples import table
from snakemake.cli import parse_config
from workflow_runner import ROOT

from priorshift._utils.errors import InputError
from priorshift.cli.study import for_snakemake
from priorshift.study.planning.config import as_spelt
from priorshift.study.planning.plan import Plan
from priorshift.study.planning.resources import fit_threads, memory_mb


def checked(overrides, targets=()):
    plan = Plan(ROOT, overrides)
    plan.check(targets)
    return plan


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
    paper = plan.studies["paper"]
    assert (paper.datasets, paper.repeats, paper.sweeps, paper.sweep_repeats) == (
        ["satimage", "gas_sensor"],
        2,
        [],
        None,
    )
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


@pytest.mark.parametrize(("word", "message"), [("C=10", "Did you mean 'model.Cs'"), ("paper", "Put targets first")])
def test_what_snakemake_cannot_parse_gets_one_message(word, message):
    with pytest.raises(InputError, match=message):
        for_snakemake(["--config", "repeats=1", word])


def test_an_overlay_keeps_names_of_digits(tmp_path):
    text = "study: 2024_01\ndatasets: [007]\nrepeats: 1_0\ndata: {007: {openml: 7, title: 1.50}}"
    (overlay := tmp_path / "mine.yaml").write_text(text)
    plan = checked(as_spelt(yaml.safe_load(text), [overlay], []))
    assert (plan.titles("2024_01")["dataset"], plan.studies["2024_01"].repeats) == ({"007": "1.50"}, 10)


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
        ({"data": {"mine": {}}}, "data.mine has no source"),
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
    assert checked({"local_data": "nowhere"}, ["quickstart"]).datasets(["quickstart"]) == ["satimage_uci", "letter"]


def test_local_data_finds_other_formats_and_other_names(tmp_path):
    (tmp_path / "aloi.parquet").touch()
    assert Plan(ROOT, {"local_data": str(tmp_path)}).data_file("aloi355") == str(tmp_path / "aloi.parquet")


def test_resources_follow_the_size():
    config = checked({}).config
    assert fit_threads(config, "satimage") == 1 < fit_threads(config, "dionis")
    assert memory_mb(config, "satimage", fitting=True) < 1000 < 2500 < memory_mb(config, "dionis", fitting=True)


@pytest.mark.parametrize("overlay", sorted((ROOT / "workflow/overlays").glob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_overlays_are_studies_of_their_own(overlay):
    assert checked(yaml.safe_load(overlay.read_text())).config["study"] == overlay.stem


def test_the_conda_environment_has_the_same_pins():
    pins = yaml.safe_load((ROOT / "envs/priorshift.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(pins) < set((ROOT / "envs/requirements.txt").read_text().split())
