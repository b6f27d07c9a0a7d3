"""The fields `optimizer`, `gradient_accumulation` and `moving_average`."""

import json

import pytest
import torch

import span_ner
from span_ner.commands.main import main
from tests.paths import CONFIGS, TINY_CORPUS

WEIGHT = "encoder.passage_embedder.transformer.encoder.layer.0.output.dense.weight"


@pytest.fixture
def train(tiny_flags, tmp_path):
    """Gives the weight after each step that was taken. `stop` interrupts that epoch's end."""
    import span_ner.training.callbacks.progress as progress

    def run(*flags, stop=None):
        steps = []

        def on_batch(self, trainer, *args, is_training, **kwargs):
            if is_training:
                steps.append(trainer.model.get_parameter(WEIGHT).detach().clone())

        def on_epoch(self, trainer, metrics, epoch, **kwargs):
            if epoch == stop:
                raise KeyboardInterrupt

        config = str(CONFIGS / "cpu/biaffine_genia.jsonnet")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(progress.Progress, "on_batch", on_batch)
            patch.setattr(progress.Progress, "on_epoch", on_epoch)
            status = main(["train", config, "-s", str(tmp_path / "run"), *tiny_flags, *flags])
        assert status == (0 if stop is None else 130)
        return steps

    return run


def weight_of(model):
    return span_ner.load(model).backend.model.get_parameter(WEIGHT).detach()


def test_another_optimizer_takes_a_step_for_each_group_of_batches(train, tmp_path):
    flags = ["--set=optimizer=sgd", "--set=optimizer.momentum=0.9", "--set=min_epoch_steps=4"]
    flags += ["--set=gradient_accumulation=3", "--set=epochs=2", "--set=batch_pieces=4096"]
    assert len(train(*flags, stop=1)) == 8
    assert len(train(*flags, "--recover")) == 4
    (checkpoint,) = (tmp_path / "run").glob("training_state_*.th")
    state = torch.load(checkpoint)
    assert [group["initial_lr"] for group in state["optimizer"]["param_groups"]] == [1.5e-4, 2e-3]
    assert "momentum_buffer" in next(iter(state["optimizer"]["state"].values()))
    assert state["learning_rate_scheduler"]["total_steps"] == 8


def test_the_moving_average_is_what_is_kept_and_tuned(train, trained, tmp_path, capsys):
    flags = ["--set=moving_average=0.3", "--set=epochs=2", "--set=min_epoch_steps=3"]
    flags += [f"--set=continue_from={trained()}", "--set=encoder_learning_rate=0.01"]
    flags += ["--set=tune_threshold=true", "--set=batch_pieces=4096"]
    steps = train(*flags, stop=1)[:3] + train(*flags, "--recover")
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())

    average = weight_of(trained())
    for number, weight in enumerate(steps[: 3 * (metrics["best_epoch"] + 1)], start=1):
        decay = min(0.3, (1 + number) / (10 + number))
        average = decay * average + (1 - decay) * weight
    archive = tmp_path / "run/model.tar.gz"
    assert torch.allclose(weight_of(archive), average, atol=1e-6)
    assert not torch.allclose(weight, average, atol=1e-4)

    capsys.readouterr()
    assert main(["evaluate", str(archive), str(TINY_CORPUS), "--json"]) == 0
    kept = metrics.get("tuned_validation_f1", metrics["best_validation_f1"])
    assert json.loads(capsys.readouterr().out)["f1"] == pytest.approx(kept)
