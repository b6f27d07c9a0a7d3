import json
import shutil

import onnx
import pytest

import span_ner
from span_ner import UserError
from span_ner.runtime.folder import read_manifest, write_manifest


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported(), tmp_path / "moved")


def edit_manifest(folder, **changes):
    path = folder / "export.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_moved_folder_runs_and_its_card_may_be_edited(folder):
    (folder / "README.md").write_text("My model.")
    assert span_ner.load(folder).tag("A pilot flew to Kenya.").entities


def test_every_missing_cut_or_changed_file_is_named(folder):
    paths = [path for path in folder.iterdir() if path.name != "README.md"]
    assert len(paths) == 6
    for path in paths:
        whole = path.read_bytes()
        for content in (None, whole[:-9], whole[:40] + bytes([whole[40] ^ 1]) + whole[41:]):
            path.unlink() if content is None else path.write_bytes(content)
            with pytest.raises(UserError, match=f"is damaged: {path.name}"):
                span_ner.load(folder)
        path.write_bytes(whole)


def test_a_newer_format_is_refused(folder):
    edit_manifest(folder, format_version=2)
    with pytest.raises(UserError, match="format version 2.*Upgrade span_ner"):
        span_ner.load(folder)


def test_a_link_out_of_the_folder_is_refused(folder, tmp_path):
    outside = (folder / "tokenizer.json").rename(tmp_path / "tokenizer.json")
    (folder / "tokenizer.json").symlink_to(outside)
    with pytest.raises(UserError, match="tokenizer.json leads outside"):
        span_ner.load(folder)


def test_a_graph_cannot_take_its_weights_from_outside(folder, tmp_path):
    manifest = read_manifest(folder)
    shutil.copy(folder / "head.weights", tmp_path)
    model = onnx.load(folder / "head.onnx", load_external_data=False)
    for tensor in model.graph.initializer:
        for entry in tensor.external_data:
            if entry.key == "location":
                entry.value = "../head.weights"
    (folder / "head.onnx").write_bytes(model.SerializeToString())
    write_manifest(folder, manifest)
    with pytest.raises(UserError, match="cannot load"):
        span_ner.load(folder)
