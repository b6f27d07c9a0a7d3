import json
from pathlib import Path

import pytest

from span_ner.commands.main import main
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


@pytest.fixture
def convert(tmp_path_factory, capsys, caplog):
    """Run `allennlp convert` to records. Gives each text with its entities, or else the error.

    Afterwards `convert.records` has the records, `convert.output` their file, and `convert.said`
    the notices.
    """

    def convert(path, *flags):
        convert.output = tmp_path_factory.mktemp("converted") / "out.jsonl"
        capsys.readouterr()
        caplog.clear()
        status = main(["convert", str(path), str(convert.output), *map(str, flags)])
        convert.said = capsys.readouterr().err + caplog.text
        if status:
            return convert.said
        convert.records = list(map(json.loads, convert.output.read_bytes().splitlines()))
        return [
            (r["text"], [(e["text"], e["label"]) for e in r.get("entities", [])])
            for r in convert.records
        ]

    return convert
