import json
import re

import pytest

from span_ner import UserError
from span_ner.commands.main import main
from span_ner.training.configs import ConfigSource, load_config
from tests.paths import CONFIGS

ACE = CONFIGS / "biaffine_ace.jsonnet"


def test_the_papers_settings_are_in_the_recipe():
    config = load_config(CONFIGS / "biaffine_conll2003.jsonnet")
    encoder = config["model"]["encoder"]
    assert encoder["passage_embedder"]["model_name"] == "google-bert/bert-large-cased"
    assert (encoder["passage_embedder"]["type"], encoder["dropout"]) == ("frozen", 0.5)
    assert config["train_data_path"] == ["corpus:conll2003/train", "corpus:conll2003/dev"]
    assert config["validation_data_path"] is None and config["trainer"]["num_epochs"] == 69


def test_set_beats_the_environment_which_beats_the_recipe(monkeypatch):
    monkeypatch.setenv("SPAN_NER_ENCODER", "from/environment")
    assert load_config(ACE, ["sample"])["dataset_reader"]["encoder"] == "from/environment"
    assert load_config(ACE, [], ["encoder=a/b"])["dataset_reader"]["encoder"] == "a/b"


def test_set_reads_numbers_structures_and_nested_keys():
    config = load_config(
        ACE, [], ["learning_rate=.5e-3", "scorer.hidden_dim=7", "characters=False"]
    )
    assert config["trainer"]["optimizer"]["lr"] == 0.0005
    assert config["model"]["scorer"] == {"type": "biaffine", "hidden_dim": 7, "dropout": 0.2}
    assert "characters" not in config["dataset_reader"]["token_indexers"]


@pytest.mark.parametrize(
    ("device", "cuda_device", "distributed"),
    [
        ("auto", None, None),
        ("cpu", -1, None),
        ("1", 1, None),
        ("0,1", None, {"cuda_devices": [0, 1]}),
        ("cpu,cpu", None, {"cuda_devices": [-1, -1]}),
    ],
)
def test_devices(device, cuda_device, distributed, monkeypatch):
    monkeypatch.setenv("SPAN_NER_DEVICE", device)
    config = load_config(ACE)
    assert (config["trainer"].get("cuda_device"), config["distributed"]) == (
        cuda_device,
        distributed,
    )


def test_templates_are_on_the_import_path_and_own_fields_are_welcome(tmp_path):
    (tmp_path / "mine.jsonnet").write_text(
        "(import 'biaffine_ace.jsonnet') + (import 'ablations/no_bilstm.libsonnet')"
        " + { rounds:: 2, epochs:: self.rounds * 3 }"
    )
    config = load_config(tmp_path / "mine.jsonnet", [], ["rounds=4"])
    assert config["trainer"]["num_epochs"] == 12
    assert "contextualizer" not in config["model"]["encoder"]


@pytest.mark.parametrize(
    ("mixin", "ablations", "settings", "message"),
    [
        ("{ epoch:: 2 }", [], [], "'epoch' is set.*Did you mean epochs"),
        ("{}", [], ["epoch=2"], "no field 'epoch'. Did you mean epochs"),
        ("{}", [], ["epochs"], "FIELD=VALUE"),
        ("{}", [], ["device=gpu"], "no device 'gpu'"),
        ("{}", [], ["moving_average=2"], "a decay between 0 and 1"),
        ("{}", [], ["gradient_accumulation=0"], "1 or more"),
        ("{}", ["no_lstm"], [], "Did you mean no_bilstm"),
        ("{}", ["half_channels"], [], "another architecture"),
        ("{ epochs:: }", [], [], "mine.jsonnet:1"),
    ],
)
def test_mistakes_are_named(mixin, ablations, settings, message, tmp_path):
    (tmp_path / "mine.jsonnet").write_text(f"(import 'biaffine_ace.jsonnet') + {mixin}")
    with pytest.raises(UserError, match=message):
        load_config(tmp_path / "mine.jsonnet", ablations, settings)


@pytest.mark.parametrize(
    ("recipe", "own", "ablations", "settings", "noticed"),
    [
        ("two_stage_ace", "{}", [], ["class_weights=[1, 2]", "epochs=2"], ["class_weights"]),
        ("two_stage_ace", "{max_width:: 3}", [], [], ["max_width"]),
        ("two_stage_ace", "{max_width:: 3}", [], ["proposer_archive=null"], []),
        ("two_stage_ace", "{}", ["half_channels", "simple_tagger"], [], ["channels"]),
        ("proposer_ace", "{margin:: 8}", [], ["lone_fraction=0.5"], ["lone_fraction", "margin"]),
        ("biaffine_genia", "{patience:: 3}", [], ["word_shapes=true"], ["patience", "word_shapes"]),
        ("biaffine_conll2002_dutch", "{language:: 'fr'}", ["sample"], [], []),
    ],
)
def test_a_field_that_has_no_effect_is_noticed(
    recipe, own, ablations, settings, noticed, tmp_path, caplog
):
    (tmp_path / "mine.jsonnet").write_text(f"(import '{recipe}.jsonnet') + {own}")
    load_config(tmp_path / "mine.jsonnet", ablations, settings)
    assert re.findall(r"The field (\w+) has no effect", caplog.text) == noticed


def test_a_config_with_no_template_has_its_settings_checked_too(tmp_path, caplog):
    (tmp_path / "own.jsonnet").write_text("{a:: 1, b:: 2, c:: 3, trainer: {num_epochs: $.a}}")
    assert load_config(tmp_path / "own.jsonnet", [], ["a=4", "b=5"])["trainer"]["num_epochs"] == 4
    assert re.findall(r"The field (\w+) has no effect", caplog.text) == ["b"]


def test_bert_large_keeps_the_papers_proposer():
    source = ConfigSource(CONFIGS / "two_stage_genia.jsonnet", ["bert_large", "half_channels"])
    assert source.resolve().config["dataset_reader"]["encoder"] == "google-bert/bert-large-cased"
    assert source.resolve("first_stage").config == load_config(CONFIGS / "proposer_genia.jsonnet")


def test_set_reaches_into_a_part_that_is_only_named_or_null():
    settings = ["optimizer=sgd", "optimizer.momentum=0.9", "moving_average.decay=0.5"]
    trainer = load_config(ACE, [], [*settings, "weight_decay=null"])["trainer"]
    assert trainer["optimizer"] == {"type": "sgd", "momentum": 0.9, "lr": 0.001}
    assert trainer["moving_average"] == {"decay": 0.5}


def test_print_config_needs_no_data_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    flags = ["--with=no_bilstm", "--set=epochs=2", "-o", "{'trainer.grad_norm': 7}"]
    assert main(["train", str(ACE), *flags, "--print-config"]) == 0
    wanted = load_config(ACE, ["no_bilstm"], ["epochs=2", "grad_norm=7"])
    assert json.loads(capsys.readouterr().out) == wanted
    assert not list(tmp_path.iterdir())
