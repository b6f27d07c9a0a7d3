"""What format version 1 stored still serves for everything that a model is used for."""

import json
import shutil

import pytest

import span_ner
from span_ner.commands.main import main
from span_ner.storage.archives import opened
from span_ner.storage.migration import stored_config
from tests.paths import CONFIGS, ROOT

STORED = ROOT / "fixtures" / "stored"
PIECE_SPANS = STORED / "version_1_0da840c" / "piece_spans.tar.gz"


@pytest.fixture
def unpacked(tmp_path):
    shutil.unpack_archive(PIECE_SPANS, tmp_path / "model", filter="data")
    return tmp_path / "model"


def test_the_first_release_decided_nothing():
    with opened(STORED / "version_1" / "biaffine.tar.gz") as folder:
        config = stored_config(folder)
    assert config["validation_dataset_reader"]["word_rules"] == 1
    assert (config["model"]["clash"], config["model"]["trained_flat"]) == ("nested", False)


@pytest.mark.parametrize(("seen", "clash"), [("flat\n", "flat"), ("flat\noverlapping\n", "nested")])
def test_decisions_move_from_their_files_into_the_config(unpacked, seen, clash):
    (unpacked / "vocabulary/structure_tags.txt").write_text(seen)
    config = stored_config(unpacked)
    for reader in (config["dataset_reader"], config["validation_dataset_reader"]):
        assert (reader["piece_spans"], reader["word_rules"]) == (True, 2)
    assert (config["model"]["clash"], config["model"]["trained_flat"]) == (clash, clash == "flat")


def test_a_damaged_decision_is_named(unpacked):
    (unpacked / "assets/word_rules.json").write_text("{")
    with pytest.raises(span_ner.UserError, match="damaged.*word_rules"):
        span_ner.load(unpacked)


def test_allennlps_own_loader_migrates_too():
    from allennlp.models import load_archive

    archive = load_archive(PIECE_SPANS)
    assert archive.validation_dataset_reader.builder.settings.piece_spans
    assert "load_pretrained" not in archive.config["model"]  # so that it can be trained again


@pytest.mark.parametrize("model", [PIECE_SPANS, STORED / "version_1" / "two_stage.tar.gz"])
def test_a_stored_model_is_exported(model, tmp_path):
    assert main(["export", str(model), str(tmp_path / "export")]) == 0
    stored = json.loads((model.parent / "expected.json").read_text())
    found = span_ner.load(tmp_path / "export").tag(stored["text"]).entities
    assert [list(e.key) for e in found] == [e[:3] for e in stored["entities"][model.name]]


@pytest.mark.parametrize("role", ["continue_from", "teacher"])
def test_a_stored_model_is_trained_from(role, unpacked, tiny_flags, tmp_path):
    from transformers import AutoConfig, AutoModel

    encoder = shutil.copytree(unpacked / "assets/encoder", tmp_path / "encoder")
    AutoModel.from_config(AutoConfig.from_pretrained(encoder)).save_pretrained(encoder)
    (encoder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    flags = [
        f"--set={role}={PIECE_SPANS}",
        f"--set=encoder={encoder}",
        "--set=scorer.hidden_dim=12",
    ]
    command = ["train", str(CONFIGS / "cpu/custom.jsonnet"), "-s", str(tmp_path / "run")]
    assert main([*command, *tiny_flags, *flags]) == 0
    tagger = span_ner.load(tmp_path / "run/model.tar.gz")
    assert set(tagger.labels) >= set(span_ner.load(PIECE_SPANS).labels)
    assert tagger.backend.builder.settings.piece_spans
