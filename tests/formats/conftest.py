import json
from pathlib import Path

import pytest

from span_ner.formats import Notes, ReadOptions, read_documents


@pytest.fixture
def fixtures():
    return Path(__file__).parents[2] / "fixtures" / "formats"


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def save(tmp_path):
    """Write bytes, a text, or a list of records as JSON lines."""

    def save(content, name="data.txt"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(notes):
    def read(path, format=None, **options):
        return list(read_documents(path, format, ReadOptions(**options), notes))

    return read


@pytest.fixture
def entities(read):
    """The text and label of every entity at a path."""

    def entities(path, format=None, **options):
        documents = read(path, format, **options)
        return [(" ".join(e.text.split()), e.label) for d in documents for e in d.entities]

    return entities
