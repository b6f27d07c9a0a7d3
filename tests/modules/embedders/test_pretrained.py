"""Encoders as people have them."""

import json
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

import span_ner
from span_ner.commands.main import main
from tests.paths import CONFIGS

TEXT = "The Bank of China opened."
SMALL = {"d_model": 16, "d_ff": 16, "d_kv": 8, "num_layers": 2, "num_heads": 2}


@pytest.fixture
def encoder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder(), tmp_path / "encoder")


@pytest.fixture
def train(encoder, tiny_flags, tmp_path, capfd):
    """Trains on `encoder`, and gives the status and the messages."""

    def run(*flags):
        config = str(CONFIGS / "cpu/biaffine_genia.jsonnet")
        flags = [*tiny_flags, f"--set=encoder={encoder}", *flags]
        return main(["train", config, "-s", str(tmp_path / "run"), *flags]), capfd.readouterr().err

    return run


def change_config(encoder, **values):
    config = json.loads((encoder / "config.json").read_text()) | values
    kept = {key: value for key, value in config.items() if value is not None}
    (encoder / "config.json").write_text(json.dumps(kept))


def remove_tokenizer(encoder):
    for path in encoder.glob("tokenizer*"):
        path.unlink()


def keep_only_vocabulary(encoder, case=str):
    pieces = AutoTokenizer.from_pretrained(encoder).get_vocab()
    pieces = [p if p.startswith("[") else case(p) for p in sorted(pieces, key=pieces.get)]
    remove_tokenizer(encoder)
    (encoder / "vocab.txt").write_text("\n".join(dict.fromkeys([*pieces, "[MASK]"])), "utf-8")


def replace_model(encoder, family, **sizes):
    pieces = AutoConfig.from_pretrained(encoder).vocab_size
    config = AutoConfig.for_model(family, vocab_size=pieces, **sizes)
    AutoModel.from_config(config).save_pretrained(encoder)


def pieces_of(word, run):
    return span_ner.load(run).backend.builder.encoder.tokenizer.encode(word).tokens[1:-1]


@pytest.mark.parametrize(("case", "piece"), [(str, "Bank"), (str.lower, "bank")])
def test_a_bare_vocabulary_decides_the_case(case, piece, encoder, train, tmp_path):
    keep_only_vocabulary(encoder, case)
    assert train()[0] == 0
    assert pieces_of("Bank", tmp_path / "run") == [piece]


def test_a_cased_vocabulary_that_asks_for_lower_case_gets_a_warning(encoder, train):
    keep_only_vocabulary(encoder)
    (encoder / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    status, messages = train("--dry-run")
    assert status == 0 and "set do_lower_case to false" in messages


def test_an_old_bert_with_no_model_type_has_its_own_weights(encoder, train, tmp_path):
    wanted = AutoModel.from_pretrained(encoder).get_input_embeddings().weight
    keep_only_vocabulary(encoder)
    change_config(encoder, model_type=None, architectures=None)
    assert train()[0] == 0
    transformer = span_ner.load(tmp_path / "run").backend.model.encoder.passage_embedder.transformer
    assert torch.equal(transformer.get_input_embeddings().weight, wanted)


@pytest.mark.parametrize("fine_tune", ["true", "false"])
def test_t5_is_read_by_its_encoder(fine_tune, encoder, train, tmp_path):
    replace_model(encoder, "t5", **SMALL)
    assert train(f"--set=fine_tune={fine_tune}")[0] == 0
    tagger = span_ner.load(tmp_path / "run/model.tar.gz")
    assert tagger.tag(TEXT, threshold=0).entities
    assert not any("decoder" in name for name, _ in tagger.backend.model.encoder.named_parameters())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (remove_tokenizer, "has no tokenizer"),
        (lambda e: change_config(e, model_type=None, architectures=["Own"]), "has no model_type"),
        (lambda e: change_config(e, num_hidden_layers=3), "lacks 16 of the weights"),
        (lambda e: change_config(e, vocab_size=50), "do not belong together"),
        (lambda e: (e / "config.json").unlink(), "no config.json"),
        (lambda e: (e / "model.safetensors").write_text("version https://git-lfs"), "Cannot load"),
        (
            lambda e: replace_model(e, "vit", hidden_size=12, num_hidden_layers=1),
            "Choose a text encoder",
        ),
    ],
)
def test_an_encoder_that_cannot_work_says_why(damage, message, encoder, train):
    damage(encoder)
    status, messages = train()
    assert status == 1 and message in messages


def test_encoder_layers_shortens_the_lists_that_have_an_entry_a_layer(encoder, train, tmp_path):
    sizes = {"hidden_size": 12, "num_attention_heads": 2, "intermediate_size": 16}
    replace_model(encoder, "longformer", num_hidden_layers=3, attention_window=[4, 8, 16], **sizes)
    status, messages = train("--set=encoder_layers=2")
    assert status == 0, messages
    tagger = span_ner.load(tmp_path / "run/model.tar.gz")
    transformer = tagger.backend.model.encoder.passage_embedder.transformer
    assert (len(transformer.encoder.layer), transformer.config.attention_window) == (2, [4, 8])
    assert tagger.tag(TEXT, threshold=0).entities
