"""An archive holds all that it needs, and is only data."""

import io
import json
import os
import shutil
import sys
import tarfile

import pytest
import torch

import span_ner
from span_ner import UserError
from span_ner.commands.main import main
from tests.paths import CONFIGS, ROOT

TEXT = "The Bank of China opened."


@pytest.fixture
def tampered(trained, tmp_path, monkeypatch):
    """Writes the trained archive again, with files changed (by a function), added or removed."""
    monkeypatch.chdir(tmp_path)

    def write(changes):
        with tarfile.open(trained() / "model.tar.gz") as archive:
            files = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
        for name, change in changes.items():
            files[name] = change(files[name]) if callable(change) else change
        with tarfile.open(tmp_path / "tampered.tar.gz", "w:gz", compresslevel=1) as archive:
            for name, content in files.items():
                if content is not None:
                    member = tarfile.TarInfo(name)
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
        return tmp_path / "tampered.tar.gz"

    return write


def merged(*keys, **values):
    def change(content):
        config = inner = json.loads(content)
        for key in keys:
            inner = inner[key]
        inner.update(values)
        return json.dumps(config).encode()

    return change


def test_an_archive_needs_no_encoder_vectors_or_cache(
    tiny_encoder, tiny_flags, tmp_path, monkeypatch
):
    elsewhere = tmp_path / "elsewhere"
    shutil.copytree(tiny_encoder("roberta"), elsewhere / "encoder")
    shutil.copy(ROOT / "fixtures/tiny.vec", elsewhere)
    monkeypatch.setenv("SPAN_NER_CACHE", str(elsewhere / "cache"))
    flags = [f"--set=encoder={elsewhere / 'encoder'}", f"--set=vectors={elsewhere / 'tiny.vec'}"]
    config = str(CONFIGS / "biaffine_ace.jsonnet")
    assert main(["train", config, "-s", str(elsewhere / "run"), *tiny_flags, *flags]) == 0
    before = span_ner.load(elsewhere / "run").tag(TEXT, threshold=0)
    shutil.move(elsewhere / "run/model.tar.gz", tmp_path)
    shutil.rmtree(elsewhere)

    tagger = span_ner.load(tmp_path / "model.tar.gz")
    assert tagger.tag(TEXT, threshold=0) == before and before.entities
    assert not elsewhere.exists()

    embedder = tagger.backend.model.encoder.word_embedder.token_embedder_vectors
    seen = []
    embedder.register_forward_hook(lambda module, inputs, output: seen.append(output))
    tagger.tag("Zanzibar zanzibar")  # training saw neither, and only the first has a vector
    assert seen[0][0].norm(dim=1).tolist() == pytest.approx([1, 0], abs=1e-3)


def test_the_model_card_is_in_the_archive(trained):
    with tarfile.open(trained() / "model.tar.gz") as archive:
        card = archive.extractfile("README.md").read().decode()
    assert "| train | tiny.jsonl | 46 words, 13 entities |" in card
    assert "| architecture | biaffine |" in card and "| dev | GPE | 100.00% |" in card
    assert str(ROOT) not in card


def test_nothing_is_written_outside(tampered, tmp_path):
    for name in (str(tmp_path / "escaped"), "../" * 20 + str(tmp_path / "escaped")):
        with pytest.raises(UserError):
            span_ner.load(tampered({name: b"x"}))
        assert not (tmp_path / "escaped").exists()


def test_weights_run_no_code(tampered, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": Payload()}, weights := io.BytesIO())
    with pytest.raises(UserError, match="tampered.tar.gz"):
        span_ner.load(tampered({"weights.th": weights.getvalue()}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("scorer", [{"type": "planted.Scorer"}, "planted.Scorer"])
def test_a_type_imports_no_module(tampered, scorer, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("class Scorer: pass")
    monkeypatch.syspath_prepend(tmp_path)
    changes = {"config.json": merged("model", scorer=scorer), ".allennlp_plugins": b"planted"}
    with pytest.raises(UserError, match="include-package"):
        span_ner.load(tampered(changes))
    assert "planted" not in sys.modules


def test_a_config_is_not_jsonnet(tampered, trained):
    config = f"import {json.dumps(str(trained() / 'config.json'))}".encode()
    with pytest.raises(UserError, match="not JSON"):
        span_ner.load(tampered({"config.json": config}))


def test_an_encoders_own_code_is_not_run(tampered, tmp_path):
    code = f"import os; os.mkdir({str(tmp_path / 'ran')!r})".encode()
    remote = merged(model_type="own", auto_map={"AutoConfig": "own.C", "AutoModel": "own.M"})
    with pytest.raises(UserError):
        span_ner.load(
            tampered({"assets/encoder/config.json": remote, "assets/encoder/own.py": code})
        )
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change",
    [
        merged("model", "encoder", "passage_embedder", load_pretrained=True),
        merged("model", type="from_archive", archive_file="other.tar.gz"),
        merged("model", "scorer", _pretrained={"archive_file": "other.tar.gz"}),
        merged("dataset_reader", token_indexers={"a": {"type": "pretrained_transformer"}}),
    ],
)
def test_components_that_load_other_things_are_refused(tampered, change):
    with pytest.raises(UserError, match="reach outside"):
        span_ner.load(tampered({"config.json": change}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"assets/span_ner.json": b'{"format_version": 99}'}, "version 99.*Upgrade"),
        ({"assets/span_ner.json": None}, "damaged"),
        ({"assets/encoder/tokenizer.json": b"{"}, "damaged"),
        ({"assets/encoder/tokenizer.json": None, "assets/encoder/config.json": None}, "damaged"),
        ({"weights.th": lambda content: content[:5000]}, "damaged"),
        ({"weights.th": None}, "no weights"),
        ({"vocabulary/entity_labels.txt": b"A\n"}, "damaged"),
    ],
)
def test_a_damaged_or_newer_archive_says_so(tampered, changes, message):
    with pytest.raises(UserError, match=message):
        span_ner.load(tampered(changes))


@pytest.mark.parametrize("damage", ["cut", "flipped", "text"])
def test_a_damaged_file_says_so(trained, damage, tmp_path):
    whole = (trained() / "model.tar.gz").read_bytes()
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    content = {"cut": whole[:middle], "flipped": flipped, "text": b"hello"}[damage]
    (tmp_path / "model.tar.gz").write_bytes(content)
    with pytest.raises(UserError, match="not a whole model archive"):
        span_ner.load(tmp_path / "model.tar.gz")
