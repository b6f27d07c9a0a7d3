import gzip
import json
import zipfile
from pathlib import Path

import pytest

from span_ner.bulk.chunks import Job, Position
from span_ner.bulk.sources import InputSettings, find_sources
from span_ner.formats import Notes, ReadOptions


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def job(path=".", lines=False, format=None, notes=None, **options):
    settings = InputSettings(format, ReadOptions(lines=lines, **options))
    return Job(find_sources([path], settings, notes or Notes()), settings, 2, with_text=True)


def read(*arguments, **settings):
    chunks = list(job(*arguments, **settings).chunks(Position()))
    documents = [document for chunk in chunks for document in chunk.documents]
    return documents, [problem for chunk in chunks for problem in chunk.problems]


def texts(documents):
    return [document.text for document in documents]


@pytest.mark.parametrize("name", ["in.jsonl", "in.json"])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "bad",
    [
        b'{"text": "cut',
        b"words",
        b"[1, 2]",
        b"null",
        b'{"text": 7}',
        b'{"title": "no text"}',
        b'{"text": "\xff\xfe"}',
        b'{"text": "a", "k": ' + b"[" * 5000 + b"]" * 5000 + b"}",
    ],
    ids=lambda bad: repr(bad[:16]),
)
def test_a_bad_line_costs_only_itself(name, place, bad):
    lines = ['{"text": "één"}'.encode(), '{"text": "twéé"}'.encode()]
    lines.insert(place, bad)
    write({name: b"\n".join(lines)})
    documents, [problem] = read(name)
    assert texts(documents) == ["één", "twéé"]
    assert problem.startswith(f"{name}, line {place + 1}: ")


def test_a_bad_item_of_an_array_costs_only_itself():
    write({"in.json": json.dumps([{"text": "a"}, 3, {"text": "b"}], indent=1)})
    documents, [problem] = read("in.json")
    assert texts(documents) == ["a", "b"]
    assert problem.startswith("in.json, record 2: ")


def test_an_array_that_is_cut_short_says_what_is_lost():
    write({"in.json": '[\n{"text": "a"},\n{"text": "b'})
    documents, [problem] = read("in.json")
    assert texts(documents) == ["a"]
    assert "line 3" in problem and "The rest of the file was not tagged" in problem


@pytest.mark.parametrize("mark", ["", "-DOCSTART- O\n\n"])
def test_a_bad_line_of_columns_costs_only_its_sentence(mark):
    sentences = [f"{mark}Word{number} B-PER\nwent O\nhome O\n" for number in range(30)]
    for number in (7, 20):
        sentences[number] += "stray\n"
    write({"in.conll": "\n".join(sentences)})
    documents, problems = read("in.conll")
    assert texts(documents) == [f"Word{n} went home" for n in range(30) if n not in (7, 20)]
    lines = Path("in.conll").read_text().split("\n")
    places = [f"in.conll, line {n}" for n, line in enumerate(lines, 1) if line == "stray"]
    assert [problem.partition(":")[0] for problem in problems] == places


def test_bad_bytes_cost_only_their_line_of_text():
    write({"in.txt": "één\n".encode() + b"\xff\n" + "twéé\n".encode()})
    documents, [problem] = read("in.txt", lines=True)
    assert texts(documents) == ["één", "twéé"]
    assert problem.startswith("in.txt, line 2: ")


@pytest.mark.parametrize(
    "record, options",
    [
        ({"data": {"body": "a b"}, "annotations": []}, {}),
        ({"data": "a b", "label": []}, {}),
        ({"tokens": ["a", "b"], "ner_tags": [0, 9]}, {}),
        ({"words": ["a", "b"]}, {}),
        ({"text": "a b", "entities": [{"start": 90}]}, {}),
        ({"body": "a b", "text": "other"}, {"text_field": "body"}),
    ],
)
def test_json_is_read_for_its_text_whatever_its_annotation(record, options):
    write({"in.json": json.dumps([record])})
    documents, problems = read("in.json", **options)
    assert (texts(documents), problems) == (["a b"], [])


@pytest.mark.parametrize("with_broken_file", [False, True])
def test_a_folder_of_many_formats(with_broken_file):
    write(
        {
            "a.txt": "plain",
            "b/doc.txt": "Ann went",
            "b/doc.ann": "T1\tPER 0 3\tAnn\n",
            "c.jsonl.gz": gzip.compress(b'{"text": "packed"}\n'),
            "d.conll": "Bob B-PER\nleft O\n",
            "picture.png": b"\x89PNG\0",
            ".hidden.txt": "no",
        }
        | ({"b0.txt.gz": gzip.compress(b"cut short" * 50)[:20]} if with_broken_file else {})
    )
    notes = Notes()
    documents, problems = read(notes=notes)
    assert texts(documents) == ["plain", "Ann went", "packed", "Bob left"]
    assert ["b0.txt.gz is a damaged" in problem for problem in problems] == [
        True
    ] * with_broken_file
    assert "picture.png" in notes.lines()[0]


def test_the_members_of_an_archive_are_named_after_it():
    with zipfile.ZipFile("texts.zip", "w") as archive:
        archive.writestr("a.txt", "one")
        archive.writestr("b.jsonl", '{oops\n{"text": "two"}')
    documents, [problem] = read("texts.zip")
    assert [(d.id, d.text) for d in documents] == [("texts.zip/a.txt", "one"), (None, "two")]
    assert problem.startswith("texts.zip/b.jsonl, line 1: ")


def test_reading_from_the_end_of_any_chunk_gives_the_chunks_after_it():
    write({"a.txt": "1\n22\n3\n", "b.txt": "", "c.jsonl": '{"text": "4"}\n{\n{"text": "55"}\n'})
    work = job(lines=True)
    chunks = list(work.chunks(Position()))
    assert len(chunks) == 4
    for index, chunk in enumerate(chunks):
        assert list(work.chunks(chunk.start)) == chunks[index:]


def test_a_chunk_comes_before_the_rest_of_the_file_is_read():
    write({"in.jsonl": '{"text": "early"}\n' * 20_000})
    chunks = job("in.jsonl").chunks(Position())
    next(chunks)
    with open("in.jsonl", "r+") as stream:
        stream.seek(18 * 19_999)
        stream.write('{"text": "later"}')
    assert texts(list(chunks)[-2].documents) == ["later"]
