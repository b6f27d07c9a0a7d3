"""Checkpoints without the frozen encoder, and runs that an earlier release began."""

import json
import shlex
import shutil
import tarfile

import pytest
import torch
from transformers import AutoModel

import span_ner
from span_ner.commands.main import main
from span_ner.training.callbacks.progress import Progress
from tests.paths import CONFIGS, ROOT, TINY_CORPUS

CONFIG = str(CONFIGS / "cpu/biaffine_genia.jsonnet")


@pytest.fixture
def train(tiny_flags, tmp_path):
    def run(*flags, stop=False):
        def interrupt(self, trainer, metrics, epoch, **kwargs):
            if stop and epoch == 1:
                raise KeyboardInterrupt

        flags = [*tiny_flags, "--set=fine_tune=false", "--set=epochs=2", *flags]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Progress, "on_epoch", interrupt)
            return main(["train", CONFIG, "-s", str(tmp_path / "run"), *flags])

    return run


def holds_transformer(path):
    return any(".transformer." in name for name in torch.load(path))


def assert_has_encoder(model, encoder):
    wanted = AutoModel.from_pretrained(encoder).state_dict()
    found = span_ner.load(model).backend.model.encoder.passage_embedder.transformer.state_dict()
    assert len(found) > 30 and all(torch.equal(found[name], wanted[name]) for name in found)


def test_a_frozen_encoder_is_stored_once_and_not_in_the_checkpoints(train, tiny_encoder, tmp_path):
    run = tmp_path / "run"
    assert train(stop=True) == 130
    assert_has_encoder(run, tiny_encoder())
    assert train("--recover") == 0
    (checkpoint,) = run.glob("model_state_*.th")
    assert not holds_transformer(checkpoint) and not holds_transformer(run / "best.th")
    assert_has_encoder(run / "model.tar.gz", tiny_encoder())

    shutil.rmtree(run / "assets/frozen")
    with pytest.raises(span_ner.UserError, match="damaged"):
        span_ner.load(run)


def test_the_earlier_models_frozen_encoder_is_the_one_that_goes_on(train, tiny_encoder, tmp_path):
    other = shutil.copytree(tiny_encoder(), tmp_path / "other")
    changed = AutoModel.from_pretrained(other)
    torch.nn.init.normal_(changed.get_input_embeddings().weight)
    changed.save_pretrained(other)
    assert train(f"--set=encoder={other}", "-s", str(tmp_path / "first")) == 0
    assert train(f"--set=continue_from={tmp_path / 'first/model.tar.gz'}") == 0
    assert_has_encoder(tmp_path / "run/model.tar.gz", other)


def test_a_run_of_the_first_release_recovers_though_the_recipe_has_changed(
    train, tiny_encoder, tmp_path, capfd
):
    run = tmp_path / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("span_ner.modules.embedders.passage_embedders.FrozenWeights", lambda *_: None)
        assert train(stop=True) == 130
    assert holds_transformer(run / "best.th")
    changed = "--set=grad_norm=3"
    assert train("--recover", changed) == 1 and "config differs" in capfd.readouterr().err

    record = json.loads((run / "run.json").read_text())
    del record["recipes"]
    (run / "run.json").write_text(json.dumps(record))
    assert train("--recover", "--set=train_data=corpus:sample/dev") == 1
    assert train("--recover", changed) == 0
    assert "Yours differs in trainer.grad_norm" in capfd.readouterr().err
    assert json.loads((run / "metrics.json").read_text())["epoch"] == 1
    assert_has_encoder(run / "model.tar.gz", tiny_encoder())


def test_other_data_under_the_same_name_is_refused(train, tmp_path, capfd):
    data, lines = tmp_path / "train.jsonl", TINY_CORPUS.read_text().splitlines(keepends=True)
    data.write_text("".join(lines))
    assert train(f"--set=train_data={data}", stop=True) == 130
    for status in ("cannot go on:", "is finished, but"):
        data.write_text("".join(lines).replace('"PER"', '"GPE"', 1))
        assert train(f"--set=train_data={data}", "--recover") == 1
        assert f"{status} the training data changed" in capfd.readouterr().err
        data.write_text("".join(lines))
        assert train(f"--set=train_data={data}", "--recover") == 0


def test_a_run_that_0da840c_began_goes_on_from_its_checkpoint(tmp_path, monkeypatch, capfd):
    with tarfile.open(ROOT / "fixtures/stored/version_1_0da840c/stopped_run.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    _, *arguments = shlex.split((tmp_path / "command.txt").read_text())
    assert main([*arguments, "--recover"]) == 0
    said = capfd.readouterr().err
    assert "epoch 3/3" in said and "epoch 1/3" not in said
    metrics = json.loads((tmp_path / "runs/custom/metrics.json").read_text())
    first = json.loads((tmp_path / "runs/custom/metrics_epoch_0.json").read_text())
    assert metrics["training_loss"] < first["training_loss"]
    assert span_ner.load("runs/custom/model.tar.gz").labels
