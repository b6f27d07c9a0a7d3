import json
import shutil

import pytest

from span_ner.training.configs import load_config
from span_ner.training.inputs import fingerprint, input_digests
from tests.paths import CONFIGS, ROOT, TINY_CORPUS

CHANGES = {
    "the training data": ("train.jsonl", '{"text": "More.", "entities": []}\n'),
    "the dev data": ("dev.jsonl", '{"text": "More.", "entities": []}\n'),
    "the unlabelled data": ("mail/b.txt", "Another mail."),
    "the teacher": ("teacher.tar.gz", "other"),
    "the model that it continues from": ("earlier/best.th", "other"),
    "the encoder": ("encoder/model.safetensors", "other"),
    "the word vectors": ("words.vec", "other"),
}


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("mail", "earlier/vocabulary", "encoder"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("teacher.tar.gz", "earlier/config.json", "mail/a.txt", "encoder/config.json"):
        (tmp_path / name).write_text("Some content.")
    shutil.copy(TINY_CORPUS, "train.jsonl")
    (tmp_path / "dev.jsonl").write_text('{"text": "Held out.", "entities": []}\n')
    shutil.copy(ROOT / "fixtures/tiny.vec", "words.vec")
    settings = "train_data=train.jsonl dev_data=dev.jsonl test_data=null unlabelled_data=mail "
    settings += "teacher=teacher.tar.gz continue_from=earlier encoder=encoder vectors=words.vec"
    return load_config(CONFIGS / "cpu/custom.jsonnet", settings=settings.split())


@pytest.mark.parametrize("role", CHANGES)
def test_a_change_shows_in_its_own_digest_alone(config, role):
    before, whole = input_digests(config), fingerprint(config)
    name, content = CHANGES[role]
    with open(name, "a") as file:
        file.write(content)
    after = input_digests(config)
    assert [key for key in before if before[key] != after[key]] == [role]
    assert fingerprint(config) != whole


def test_the_same_documents_saved_otherwise_and_a_models_log_change_nothing(config, tmp_path):
    before = fingerprint(config)
    records = map(json.loads, TINY_CORPUS.read_text().splitlines())
    (tmp_path / "train.jsonl").write_text("\r\n".join(map(json.dumps, records)))
    (tmp_path / "earlier/out.log").write_text("More.")
    assert fingerprint(config) == before
