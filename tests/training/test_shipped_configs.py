import json
import math
import shutil
import tarfile

import pytest

import span_ner
from span_ner.commands.main import main
from span_ner.training.configs import load_config
from tests.paths import CONFIGS, ROOT

DEMO = ROOT / "fixtures" / "demo.txt"
RECIPES = sorted(str(path.relative_to(CONFIGS)) for path in CONFIGS.rglob("*.jsonnet"))
RELEASED_CONFIGS = ROOT / "fixtures" / "released" / "training_config.tar.gz"
CONFIGS_OF_0DA840C = RELEASED_CONFIGS.with_name("training_config_0da840c.tar.gz")
with tarfile.open(RELEASED_CONFIGS) as archive:
    RELEASED = [name.partition("/")[2] for name in archive.getnames() if name.endswith(".jsonnet")]


@pytest.mark.parametrize("recipe", [name for name in RECIPES if not name.startswith("proposer")])
def test_every_shipped_config_trains_and_tags(recipe, tiny_flags, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if recipe.startswith("distilled"):
        student = {"teacher": trained(), "unlabelled_data": DEMO, "encoder_layers": 1}
        tiny_flags = [*tiny_flags, *(f"--set={name}={value}" for name, value in student.items())]
    assert_trains_and_tags(CONFIGS, recipe, tiny_flags, tmp_path)


@pytest.mark.parametrize("recipe", [name for name in RELEASED if not name.startswith("proposer")])
def test_every_released_config_still_does(recipe, tiny_flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(RELEASED_CONFIGS, filter="data")
    assert_trains_and_tags(tmp_path / "training_config", recipe, tiny_flags, tmp_path)


@pytest.mark.parametrize("recipe", ["custom", "biaffine_genia", "two_stage_ace", "distilled"])
def test_the_configs_of_0da840c_do_too(recipe, tiny_flags, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(CONFIGS_OF_0DA840C, filter="data")
    if recipe == "distilled":
        tiny_flags = [*tiny_flags, f"--set=teacher={trained()}", "--set=encoder_layers=1"]
    assert_trains_and_tags(tmp_path / "training_config", f"{recipe}.jsonnet", tiny_flags, tmp_path)


def test_a_recipe_of_0da840c_means_the_same_on_todays_templates(tmp_path):
    shutil.unpack_archive(CONFIGS_OF_0DA840C, tmp_path, filter="data")
    home = tmp_path / "training_config"
    names = ["custom", "cpu/custom", "biaffine_genia", "two_stage_ace", "distilled_conll2003"]
    then = [load_config(home / f"{name}.jsonnet") for name in names]
    shutil.rmtree(home / "templates")
    for name, old in zip(names, then, strict=True):
        assert_holds(load_config(home / f"{name}.jsonnet"), old)


def assert_holds(new, old):
    """A config may spell out more than it did."""
    for key, value in old.items():
        if isinstance(value, dict):
            assert_holds(new[key], value)
        else:
            assert new[key] == value, key


def assert_trains_and_tags(configs, recipe, flags, tmp_path):
    steps = [recipe]
    if recipe.startswith("two_stage"):
        steps.insert(0, recipe.replace("two_stage", "proposer"))
    for step in steps:
        assert main(["train", str(configs / step), *flags]) == 0
        folder = tmp_path / "runs" / (configs / step).stem
        loss = json.loads((folder / "metrics.json").read_text())["training_loss"]
        assert math.isfinite(loss) and loss > 0
        document = span_ner.load(folder / "model.tar.gz").tag("China opened.", threshold=0)
        assert document.text == "China opened."


def test_every_proposer_has_its_second_stage():
    proposers = [name for name in RECIPES if name.startswith("proposer")]
    assert len(proposers) == 4
    assert all(name.replace("proposer", "two_stage") in RECIPES for name in proposers)
