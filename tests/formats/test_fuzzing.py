"""A damaged file gives documents or a UserError that names it, and never another exception."""

import copy
import json
import os
import random
import re
import shutil
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from span_ner.errors import UserError
from span_ner.formats import Notes, ReadOptions, read_documents, write_documents
from span_ner.formats.detection.formats import ARCHIVE, recognise
from span_ner.formats.files.json_files import read_records
from span_ner.formats.standard.record import from_record, to_record

ROUNDS = int(os.environ.get("SPAN_NER_FUZZ_ROUNDS", 60))
FIXTURES = Path(__file__).parents[2] / "fixtures" / "formats"
NAMES = sorted(
    str(path.relative_to(FIXTURES))
    for path in FIXTURES.rglob("*")
    if path.is_file() and path.suffix != ".md"
)
CASES = FIXTURES.parent / "cases" / "formats"
CASE_NAMES = [*sorted(path.name for path in CASES.glob("*.*")), "comprehend/annotations.csv"]
INSERTS = [
    *(bytes([byte]) for byte in b'\0\xff\n\r\t "[]{}()|,;#<>&-*'),
    *(b"-1", b"9" * 30, b"9" * 5000, b"\n\n", b"null", b"&x;", b"\\ud800", b"-DOCSTART-"),
    *("²".encode(), "٣".encode(), "🙂".encode()),
]
VALUES = [
    None,
    True,
    -1,
    0,
    10**30,
    1.5,
    float("nan"),
    "",
    "x",
    "7",
    "²",
    [],
    [[]],
    [None],
    {},
    [{}],
]


def damage_bytes(content, generator):
    for _ in range(generator.randint(1, 3)):
        pieces = re.split(rb"(\W)", content)
        start = generator.randrange(len(pieces))
        end = start + generator.choice([0, 1, 1, 2, 10, 10_000])
        other = generator.choice([b"", generator.choice(INSERTS), generator.choice(pieces)])
        content = b"".join([*pieces[:start], other, *pieces[end:]])
    return content


def damage_values(records, generator):
    records = copy.deepcopy(records)
    parents = list(records)
    for parent in parents:
        children = parent.values() if isinstance(parent, dict) else parent
        parents += [child for child in children if isinstance(child, dict | list) and child]
    parent = generator.choice(parents)
    key = generator.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    if generator.random() < 0.2:
        del parent[key]
    else:
        parent[key] = generator.choice(VALUES)
    return "\n".join(map(json.dumps, records)).encode()


def check(path, damage):
    """Read the damaged file both as recognised and as the format that it was."""
    format = recognise(path, ReadOptions())
    generator, refused = random.Random(path.name), 0
    for _ in range(ROUNDS):
        path.write_bytes(damage(generator))
        for name in {None, None if format == ARCHIVE else format}:
            try:
                documents = list(read_documents(path, name, notes=Notes()))
            except UserError as error:
                assert str(path.parent) in str(error)
                refused += 1
                continue
            for document in documents:
                assert from_record(to_record(document)).entities == document.entities
    assert refused


@pytest.mark.parametrize("name", NAMES)
def test_damaged_bytes(name, tmp_path):
    path = shutil.copytree(FIXTURES, tmp_path / "copy") / name
    content = path.read_bytes()
    check(path, lambda generator: damage_bytes(content, generator))


@pytest.mark.parametrize("name", [name for name in NAMES if ".json" in name])
def test_values_of_the_wrong_kind(name, tmp_path):
    records = [record for _, record in read_records(FIXTURES / name)]
    path = Path(shutil.copy(FIXTURES / name, tmp_path))
    check(path, lambda generator: damage_values(records, generator))


@pytest.mark.parametrize("name", CASE_NAMES)
def test_damaged_cases(name, tmp_path):
    path = shutil.copytree(CASES, tmp_path / "copy") / name
    content = path.read_bytes()
    records = [record for _, record in read_records(path)] if ".json" in name else None

    def damage(generator):
        if records and generator.random() < 0.5:
            return damage_values(records, generator)
        return damage_bytes(content, generator)

    check(path, damage)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "parquet", "spacy"])
def test_damaged_binary_files(kind, tmp_path):
    path = tmp_path / f"a.{kind}"
    if kind == "parquet":
        rows = [record for _, record in read_records(FIXTURES / "huggingface.jsonl")]
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif kind == "spacy":
        write_documents(read_documents(FIXTURES / "record.jsonl"), path, "spacy", Notes())
    else:
        path = Path(shutil.make_archive(tmp_path / "a", kind, FIXTURES / "brat"))
    content = path.read_bytes().rstrip(b"\0") if kind == "tar" else path.read_bytes()
    check(path, lambda generator: damage_bytes(content, generator))
