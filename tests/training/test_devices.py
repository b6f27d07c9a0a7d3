import json
import os
import shutil
import subprocess
import sys

import pytest
import torch

import span_ner
from span_ner.commands.main import main
from span_ner.formats import read_documents
from span_ner.scoring.evaluation import evaluate
from span_ner.training.checks import drop_gpu_settings
from span_ner.training.configs import load_config
from tests.handwritten import NAMES, handwritten, saved
from tests.paths import CONFIGS, ROOT, SAMPLE, TINY_CORPUS

CONFIG = str(CONFIGS / "cpu/biaffine_genia.jsonnet")


def test_two_processes_with_uneven_batches_stop_early_and_score_all_of_dev(
    trained, tiny_flags, tmp_path
):
    """With a rate of 0 the score cannot improve, and must equal that of one process."""
    dev = tmp_path / "dev.jsonl"
    other = (SAMPLE / "dev.jsonl").read_text("utf-8").splitlines()[0]
    dev.write_text(f"{TINY_CORPUS.read_text()}{other}\n", "utf-8")
    settings = {
        "continue_from": trained("two_stage"),
        "dev_data": dev,
        "device": "cpu,cpu",
        "batch_pieces": 45,
        "epochs": 9,
        "patience": 1,
        "learning_rate": 0,
        "encoder_learning_rate": 0,
    }
    command = [sys.executable, "-m", "span_ner", "train", CONFIGS / "cpu/two_stage_genia.jsonnet"]
    command += [
        "-s",
        tmp_path / "run",
        *tiny_flags,
        *(f"--set={k}={v}" for k, v in settings.items()),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Dev F1") and done.stderr.count("\nepoch ") == 2

    assert json.loads((tmp_path / "run/run.json").read_text())["hardware"].endswith("workers: 2")
    (state,) = (tmp_path / "run").glob("training_state_*.th")
    counted = torch.load(state, weights_only=False)["callbacks"][0]["words"]
    assert counted == 2 * 46  # two epochs of TINY_CORPUS
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    alone = evaluate(span_ner.load(tmp_path / "run/model.tar.gz"), list(read_documents(dev)))
    assert 0 < alone.scores.micro.f1 < 1
    for name in ("precision", "recall", "f1"):
        assert metrics[f"best_validation_{name}"] == pytest.approx(
            getattr(alone.scores.micro, name)
        )


def test_the_move_callback_trains_on_the_device_that_it_names(tiny_flags, tmp_path):
    callbacks = json.dumps({"trainer.callbacks": [{"type": "move", "device": "cpu"}]})
    config = str(CONFIGS / "cpu/biaffine_genia.jsonnet")
    assert main(["train", config, "-s", str(tmp_path / "run"), *tiny_flags, "-o", callbacks]) == 0
    assert json.loads((tmp_path / "run/metrics.json").read_text())["training_loss"] > 0


@pytest.fixture
def old_driver(monkeypatch):
    """The driver lists a GPU, and CUDA cannot start."""
    monkeypatch.setenv("SPAN_NER_DEVICE", "")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


def test_with_too_old_a_driver_auto_says_so_and_uses_the_cpu(
    old_driver, tiny_flags, tmp_path, capfd
):
    run = str(tmp_path / "run")
    for command in (["train", CONFIG, "-s", run, *tiny_flags], ["predict", run, str(TINY_CORPUS)]):
        assert main([*command, "--cuda-device=0"]) == 1
        assert "Update the driver" in capfd.readouterr().err
        assert main(command) == 0
        assert capfd.readouterr().err.count("Using the CPU") == 1


def test_the_test_data_is_scored_on_a_device_that_is_not_cuda(tiny_flags, tmp_path, monkeypatch):
    """To AllenNLP, `cpu:0` is like `mps`: it is neither the CPU nor a GPU that it can count."""
    monkeypatch.setattr("span_ner.training.checks.torch_device", str)
    callbacks = json.dumps({"trainer.callbacks": [{"type": "move", "device": "cpu:0"}]})
    flags = [*tiny_flags, "--set=score_test=true", "-o", callbacks]
    assert main(["train", CONFIG, "-s", str(tmp_path / "run"), *flags]) == 0
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert metrics["test_loss"] == pytest.approx(metrics["best_validation_loss"])


@pytest.mark.parametrize("recipe", ["custom", "cpu/custom"])
def test_the_custom_recipes_have_larger_batches_for_a_gpu_alone(recipe, monkeypatch):
    def sampler(*settings):
        config = load_config(CONFIGS / f"{recipe}.jsonnet", settings=settings)
        drop_gpu_settings(config)
        return config["data_loader"]["batch_sampler"]

    assert "gpu_batch_pieces" not in sampler("device=auto") or torch.cuda.is_available()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    found = sampler("device=auto", "encoder=named")
    assert found["gpu_batch_pieces"] > 2 * found["batch_pieces"]
    found = sampler("device=auto")
    for choice in load_config(CONFIGS / f"{recipe}.jsonnet")["choices"]["encoders"]:
        assert found["gpu_batch_pieces"] > 2 * choice.get("batch_pieces", found["batch_pieces"])
    assert "gpu_batch_pieces" not in sampler("device=cpu")
    assert "gpu_batch_pieces" not in sampler("device=auto", "batch_pieces=100")


@pytest.mark.skipif(not shutil.which("make"), reason="no make")
def test_gpu_check_fails_without_a_gpu():
    command = ["make", "gpu-check", f"PYTHON={sys.executable}", "VENV=absent"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, cwd=ROOT, env=hidden, capture_output=True, text=True)
    assert done.returncode != 0 and "needs a CUDA GPU" in done.stderr


@pytest.mark.gpu
@pytest.mark.parametrize("name", NAMES)
def test_a_config_with_no_template_trains_on_the_gpu(name, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("SPAN_NER_DEVICE", "")
    config = saved(handwritten(name, tiny_encoder()), tmp_path)
    assert main(["train", config, "-s", str(tmp_path / "run")]) == 0
    assert all(tensor.is_cuda for tensor in torch.load(tmp_path / "run/best.th").values())
    assert span_ner.load(tmp_path / "run").tag("The Bank opened.", threshold=0).entities


@pytest.mark.gpu
@pytest.mark.parametrize("recipe", ["cpu/custom", "biaffine_ace"])
def test_a_gpu_recovers_and_scores_the_test_data(recipe, tiny_flags, tmp_path):
    run = tmp_path / "run"
    command = ["train", str(CONFIGS / f"{recipe}.jsonnet"), "-s", str(run), *tiny_flags]
    command += ["--cuda-device=0", "--set=score_test=true"]
    assert main(command) == 0
    whole = json.loads((run / "metrics.json").read_text())
    (run / "metrics.json").unlink()
    assert main([*command, "--recover"]) == 0
    recovered = json.loads((run / "metrics.json").read_text())
    assert recovered["test_loss"] == pytest.approx(whole["test_loss"], rel=1e-2)


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
@pytest.mark.parametrize("recipe", ["cpu/biaffine_genia", "cpu/two_stage_genia", "biaffine_ace"])
def test_a_model_trained_on_a_gpu_gives_the_same_scores_on_a_cpu(
    recipe, precision, tiny_flags, tmp_path
):
    flags = ["--cuda-device=0", f"--set=gpu_precision={precision}", "--set=min_epoch_steps=40"]
    folder = tmp_path / "run"
    config = str(CONFIGS / f"{recipe}.jsonnet")
    assert main(["train", config, "-s", str(folder), *tiny_flags, *flags]) == 0

    command = [sys.executable, "-m", "span_ner", "predict", folder, TINY_CORPUS, "--threshold=0.2"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    output = subprocess.run(command, capture_output=True, check=True, env=hidden).stdout
    on_cpu = [e["score"] for line in output.splitlines() for e in json.loads(line)["entities"]]
    documents = span_ner.load(folder, device=0).pipe(read_documents(TINY_CORPUS), threshold=0.2)
    assert [e.score for d in documents for e in d.entities] == pytest.approx(on_cpu, abs=2e-3)
