"""Each kind of model, with random weights, so that every layer shows in the scores."""

import json

import onnx
import pytest
import torch

import span_ner
from span_ner.commands.main import main
from tests.paths import CONFIGS, ROOT, SAMPLE

BIAFFINE, TWO_STAGE = "cpu/biaffine_genia.jsonnet", "cpu/two_stage_genia.jsonnet"
YU = (
    "biaffine_ace.jsonnet",
    "--set=contextualizer={type: 'highway_bilstm', hidden_dim: 12, num_layers: 2}",
    f"--set=vectors={ROOT / 'fixtures' / 'tiny.vec'}",
)
TEXTS = [
    json.loads((SAMPLE / "dev.jsonl").read_text("utf-8").splitlines()[0])["text"][:500],
    "Zanzibar",
    "the Bank of China",
    "the Bank of Kenya",
    {"tokens": ["", "Ωmega", "x" * 90, "Lisbon"]},
]


@pytest.fixture
def train(tiny_flags, tmp_path):
    def train(config, *flags, name="run"):
        folder = tmp_path / name
        assert main(["train", str(CONFIGS / config), "-s", str(folder), *tiny_flags, *flags]) == 0
        torch.manual_seed(0)
        weights = torch.load(folder / "best.th")
        noisy = {key: value + 0.15 * torch.randn_like(value) for key, value in weights.items()}
        torch.save(noisy, folder / "best.th")
        return folder

    return train


def assert_exports_alike(run, *flags):
    folder = run.with_name("export")
    assert main(["export", str(run), str(folder), *flags]) == 0
    archive, export = span_ner.load(run), span_ner.load(folder)
    for threshold in (None, 0.02):
        wanted, found = (
            {
                (i, e.key): e.score
                for i, d in enumerate(t.pipe(TEXTS, threshold))
                for e in d.entities
            }
            for t in (archive, export)
        )
        assert found == pytest.approx(wanted, abs=3e-4)
    assert len(wanted) > 5
    return folder


@pytest.mark.parametrize("family", ["roberta", "xlm-roberta", "modernbert"])
def test_encoder_families(train, tiny_encoder, family):
    run = train(BIAFFINE, f"--set=encoder={tiny_encoder(family)}")
    if family == "modernbert":  # a local window that the tiny passages exceed
        path = run / "assets/encoder/config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"local_attention": 8}))
    folder = assert_exports_alike(run)
    operators = [node.op_type for node in onnx.load(folder / "encoder.onnx").graph.node]
    assert operators.count("MultiHeadAttention") == 2
    assert "LayerNormalization" in operators
    assert "Softmax" not in operators


def test_a_family_without_fused_attention(train, monkeypatch):
    monkeypatch.setattr("span_ner.export.attention.FUSED_FAMILIES", ())
    assert_exports_alike(train(BIAFFINE))


def test_frozen_encoder_with_bilstm_characters_and_vectors(train):
    assert_exports_alike(train(*YU))


def test_grid_layers_and_sigmoids(train):
    settings = ["grid_blocks=2", "grid_channels=8", "width_embedding=4", "sigmoid=true"]
    assert_exports_alike(train(BIAFFINE, *(f"--set={setting}" for setting in settings)))


def test_no_transformer(train, capsys):
    run = train(*YU, "--with=no_bert")
    assert main(["export", str(run), str(run.with_name("export")), "--int8"]) == 1
    assert "Leave out --int8" in capsys.readouterr().err
    assert_exports_alike(run)


@pytest.mark.parametrize(
    "flags",
    [
        ["--set=max_width=null"],
        ["--with=no_max_pooling", "--with=no_start_end_prediction"],
        ["--with=endpoint_extractor"],
    ],
)
def test_two_stages_on_one_encoder(train, flags):
    assert_exports_alike(train(TWO_STAGE, *flags))


def test_a_proposer_alone_and_inside_the_second_stage(train, tmp_path):
    proposer = train("proposer_genia.jsonnet", name="proposer")
    assert_exports_alike(proposer)
    run = train("two_stage_genia.jsonnet", f"--set=proposer_archive={proposer}")
    assert_exports_alike(run, "--force")
    assert main(["export", str(run), str(tmp_path / "int8"), "--int8"]) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([BIAFFINE, "--with=simple_tagger"], "it is a SequenceTagger"),
        ([BIAFFINE, "--with=endpoint_extractor"], "span_extractor scorer"),
        ([BIAFFINE, "--with=gru"], "turns a tensor into a Python value"),
        ([TWO_STAGE, "--with=attention_extractor"], "turns a tensor into a Python value"),
    ],
)
def test_what_cannot_be_exported_is_told_before_anything_is_written(
    train, tmp_path, capsys, arguments, cause
):
    run = train(*arguments)
    assert main(["export", str(run), str(tmp_path / "new" / "export")]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_learned_states_tied_gates_and_a_full_window(train):
    settings = ["contextualizer.learned_states=true", "contextualizer.tied_gates=true"]
    settings += ["fill_window=true", "passage_pieces=20", "special_pieces=false"]
    run = train(*YU, *(f"--set={setting}" for setting in settings))
    archive, export = (span_ner.load(f).backend for f in (run, assert_exports_alike(run)))
    assert archive.model.encoder.contextualizer.states.all()
    assert export.builder.settings == archive.builder.settings
    assert export.builder.settings.fill_window and not export.builder.settings.special_pieces
