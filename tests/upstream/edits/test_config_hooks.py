import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.config_hooks import ConfigHook, config_hooks


@pytest.fixture
def hook(monkeypatch, tmp_path):
    class Hook(ConfigHook):
        def variables(self):
            return {"OWN_SET": "default", "OWN_UNSET": "default"}

        def import_path(self):
            return [str(tmp_path / "first"), str(tmp_path / "second")]

        def before_training(self, config, recovering):
            config["decided"] = recovering is None

    config_hooks()
    monkeypatch.setitem(Registrable._registry[ConfigHook], "own", (Hook, None))


def test_a_hook_gives_defaults_for_variables_and_an_import_path(hook, tmp_path, monkeypatch):
    monkeypatch.setenv("OWN_SET", "set")
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "own.libsonnet").write_text(repr(name))
    (tmp_path / "config.jsonnet").write_text(
        "{found: [std.extVar('OWN_SET'), std.extVar('OWN_UNSET'), import 'own.libsonnet']}"
    )
    assert Params.from_file(tmp_path / "config.jsonnet")["found"] == ["set", "default", "first"]


def test_what_a_hook_decides_is_stored(hook, tmp_path):
    from span_ner.training.quiet import stock_logging

    with pytest.raises(ConfigurationError, match="dataset_reader"), stock_logging():
        train_model(Params({}), tmp_path / "run")
    assert Params.from_file(tmp_path / "run/config.json")["decided"] is True
