"""Every `auto` is settled once, before training, and stands in the stored config."""

import json
import os

import pytest

import span_ner
from span_ner.commands.main import main
from span_ner.processing.words import NEWEST_WORD_RULES
from span_ner.training.callbacks.progress import Progress
from span_ner.training.configs import load_config
from span_ner.training.settling import settle
from tests.paths import CONFIGS

CUSTOM = CONFIGS / "cpu/custom.jsonnet"
TEXT = "Nairobi is in Kenya."
FLAT, NESTED = [(14, 19)], [(14, 19), (11, 19)]


def write(path, spans, text=TEXT):
    entities = [{"start": start, "end": end, "label": "LOC"} for start, end in spans]
    path.write_text(json.dumps({"text": text, "entities": entities}) + "\n")
    return str(path)


def decisions(config):
    readers = config["dataset_reader"], config["validation_dataset_reader"]
    (piece_spans,) = {reader["piece_spans"] for reader in readers}
    return config["model"]["clash"], config["model"]["trained_flat"], piece_spans


@pytest.fixture
def custom(tiny_encoder):
    return load_config(CUSTOM, settings=[f"encoder={tiny_encoder()}"])


@pytest.mark.parametrize(
    ("spans", "wanted"),
    [(FLAT, ("flat", True, False)), (NESTED, ("nested", False, False))],
)
def test_the_training_data_decides(custom, spans, wanted, tmp_path):
    custom["train_data_path"] = write(tmp_path / "train.jsonl", spans)
    assert decisions(settle(custom)) == wanted
    assert custom["model"]["clash"] == "auto"


@pytest.mark.parametrize("wrapper", ["interleaving", "sharded"])
def test_all_that_a_wrapping_reader_reads_counts(custom, wrapper, tmp_path):
    paths = {"a": write(tmp_path / "a.jsonl", FLAT), "b": write(tmp_path / "b.jsonl", FLAT)}
    reader = custom["dataset_reader"]
    if wrapper == "sharded":
        inner, custom["train_data_path"] = {"base_reader": reader}, str(tmp_path / "*.jsonl")
    else:
        inner, custom["train_data_path"] = {"readers": {"a": reader, "b": reader}}, paths
    custom["dataset_reader"] = {"type": wrapper, **inner}
    assert settle(custom)["model"]["clash"] == "flat"
    write(tmp_path / "b.jsonl", NESTED)
    assert settle(custom)["model"]["clash"] == "nested"


def test_a_pipe_is_not_used_up(custom, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    custom["train_data_path"] = str(tmp_path / "pipe")
    with pytest.raises(span_ner.UserError, match="Save the data to a file"):
        settle(custom)


def as_version_1(run):
    """What 0da840c kept of a run on flat data with piece spans, here with the first word rules."""
    config = json.loads((run / "config.json").read_text())
    config["model"]["clash"] = "auto"
    del config["model"]["trained_flat"]
    for key in ("dataset_reader", "validation_dataset_reader"):
        config[key]["piece_spans"] = "auto"
        del config[key]["word_rules"]
    (run / "config.json").write_text(json.dumps(config))
    (run / "assets/span_ner.json").write_text('{"format_version": 1}')
    (run / "assets/piece_spans.json").write_text('{"piece_spans": true}')
    (run / "vocabulary/structure_tags.txt").write_text("flat\n")


@pytest.mark.parametrize("version", [1, 2])
def test_a_recovered_run_keeps_its_decisions(version, tiny_flags, tmp_path, monkeypatch):
    def stop(self, trainer, metrics, epoch, **kwargs):
        if epoch == 1:
            raise KeyboardInterrupt

    run = tmp_path / "run"
    data = write(tmp_path / "train.jsonl", [(0, 2), (14, 19)], "Zqxjkvw is in Kenya.")
    command = ["train", str(CUSTOM), "-s", str(run), *tiny_flags, f"--set=train_data={data}"]
    command.append("--set=epochs=2")
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "on_epoch", stop)
        assert main(command) == 130
    assert decisions(json.loads((run / "config.json").read_text())) == ("flat", True, True)
    if version == 1:
        as_version_1(run)

    monkeypatch.setattr("span_ner.processing.piece_spans.MIN_GAIN", 1)  # as a later release might
    assert main([*command, "--recover"]) == 0
    backend = span_ner.load(run / "model.tar.gz").backend
    settings = backend.builder.settings
    assert (backend.clash, backend.trained_flat, settings.piece_spans) == ("flat", True, True)
    assert settings.word_rules == (1 if version == 1 else NEWEST_WORD_RULES)
