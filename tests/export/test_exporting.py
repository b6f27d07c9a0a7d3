import shutil
import sys

import pytest
import torch

import span_ner
from span_ner.commands.main import main
from span_ner.export import quantization
from span_ner.modules.encoders import word_encoder
from tests.paths import TINY_CORPUS


def export(trained, folder, *flags):
    return main(["export", str(trained()), str(folder), *map(str, flags)])


def test_check_data_gives_both_scores_and_the_card_comes_along(trained, tmp_path, capsys):
    assert export(trained, tmp_path / "fast", "--int8", "--check-data", TINY_CORPUS) == 0
    assert "F1 is 100.00% for the archive, 100.00% exported" in capsys.readouterr().out
    card = (tmp_path / "fast" / "README.md").read_text("utf-8")
    assert "## Recipe" in card
    assert "span_ner.load('fast')" in card
    assert "in int8" in card
    assert [path.name for path in tmp_path.iterdir()] == ["fast"]


def test_the_models_own_threshold_is_kept(trained, tmp_path):
    assert export(trained, tmp_path / "all", "-o", '{"model.threshold": 0}') == 0
    text = "It rained all day."
    assert span_ner.load(tmp_path / "all").tag(text).entities
    assert not span_ner.load(tmp_path / "all", threshold=0.5).tag(text).entities


def test_a_graph_right_only_at_the_traced_shape_fails_and_the_old_export_stays(
    trained, exported, tmp_path, monkeypatch, capsys
):
    folder = shutil.copytree(exported(), tmp_path / "old")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    right = word_encoder.span_mask
    monkeypatch.setattr(
        word_encoder, "span_mask", lambda mask: right(mask, 8 if torch.jit.is_tracing() else None)
    )
    assert export(trained, folder, "--force") == 1
    assert "the export differs from the archive" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert list(tmp_path.iterdir()) == [folder]


def test_ruinous_int8_fails(trained, tmp_path, monkeypatch, capsys):
    right = quantization.round_to_int8

    def wrong(*arguments):
        integers, scales = right(*arguments)
        return integers[::-1].copy(), scales * 30

    monkeypatch.setattr(quantization, "round_to_int8", wrong)
    assert export(trained, tmp_path / "fast", "--int8") == 1
    assert "int8 ruins it" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_unasked(trained, exported, tmp_path, capsys):
    old = shutil.copytree(exported(), tmp_path / "old")
    (old / "notes.txt").write_text("mine")
    for folder, flags, message in [
        (old, [], "replace it with --force"),
        (old, ["--force"], "notes.txt is no part of the export"),
        (old / "notes.txt", ["--force"], "is a file"),
        (tmp_path, ["--force"], "is not an export"),
    ]:
        assert export(trained, folder, *flags) == 1
        assert message in capsys.readouterr().err
    assert (old / "notes.txt").read_text() == "mine"


def test_an_export_is_not_exported_again(exported, tmp_path, capsys):
    assert main(["export", str(exported()), str(tmp_path / "again")]) == 1
    assert "is an export already" in capsys.readouterr().err


def test_empty_check_data(trained, tmp_path, capsys):
    (tmp_path / "empty.jsonl").write_text('{"text": " "}\n')
    assert export(trained, tmp_path / "new", "--check-data", tmp_path / "empty.jsonl") == 1
    assert "holds no text" in capsys.readouterr().err


@pytest.mark.parametrize("package", ["onnx", "onnxruntime"])
def test_a_missing_extra_is_named(trained, tmp_path, monkeypatch, capsys, package):
    monkeypatch.setitem(sys.modules, package, None)
    assert export(trained, tmp_path / "new") == 1
    assert "pip install '.[onnx]'" in capsys.readouterr().err
