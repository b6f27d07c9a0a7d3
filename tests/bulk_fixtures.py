"""For the tests of `allennlp tag`."""

import json

import pytest

from span_ner.tagger import Tagger
from tests.paths import TINY_CORPUS

# A plugin that kills its own process, once, when the model meets a record marked "fatal".
KILLER = """
import os, pathlib, signal
from span_ner.tagger import Tagger

def pipe(self, documents, original=Tagger.pipe):
    mark = pathlib.Path(__file__).with_name("killed")
    if any("fatal" in document.extra for document in documents) and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return original(self, documents)

Tagger.pipe = pipe
"""


def write_corpus(path, count=40):
    """Record 25 is marked for the killer, and line 4 is not JSON."""
    texts = [json.loads(line)["text"] for line in TINY_CORPUS.read_text("utf-8").splitlines()]
    records = [{"id": number, "text": texts[number % len(texts)]} for number in range(count)]
    records[25]["fatal"] = True
    lines = [json.dumps(record) for record in records]
    lines.insert(3, "{oops")
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """The current folder, with corpus.jsonl and the package `killer`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Tagger, "pipe", Tagger.pipe)  # put back, if this process loads the killer
    write_corpus(tmp_path / "corpus.jsonl")
    (tmp_path / "killer.py").write_text(KILLER)
    return tmp_path
