"""`convert --to redacted`, which runs no model."""

import json
from pathlib import Path

import openpyxl
import pytest

from span_ner.commands.main import main
from span_ner.document import Document, Entity
from span_ner.formats import read_documents, write_documents
from tests.paths import ROOT

CASES = ROOT / "fixtures" / "cases"


@pytest.fixture
def convert(tmp_path, monkeypatch):
    """Writes these files, and gives the redacted texts of the first, or None for an error."""
    monkeypatch.chdir(tmp_path)

    def convert(files, *flags):
        for name, content in files.items():
            Path(name).write_text(content)
        if main(["convert", next(iter(files)), "out", "--to", "redacted", "--force", *flags]):
            return None
        return [document.text for document in read_documents("out", "record")]

    return convert


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("crossing", "Signed: [PER] today."),
        ("given-entities", "pt [PER] has asthma, per nurse [PER]."),
        ("joined-name", "[PER] wrote from [EMAIL] as @[PER]."),
    ],
)
def test_the_given_entities_are_hidden(convert, name, expected):
    records = (CASES / "redaction" / f"{name}.jsonl").read_text()
    assert convert({"in.jsonl": records}) == convert({"in.jsonl": records}, "--flat") == [expected]


@pytest.mark.parametrize(
    "files",
    [
        {"a.ann": "T1\tPER 0 3;12 15\tAnn Lee\n", "a.txt": "Ann and Tom Lee"},
        {
            "a.json": '{"sentence": ["Ann","and","Tom","Lee"], '
            '"ner": [{"index": [0, 3], "type": "PER"}]}'
        },
    ],
)
def test_each_fragment_of_a_discontinuous_entity_is_hidden(convert, files):
    assert convert(files) == ["[PER] and Tom [PER]"]


def test_text_with_no_annotation_is_refused(convert, capsys):
    marked = '{"text": "Ann left.", "entities": [{"start": 0, "end": 3, "label": "PER"}]}\n'
    mixed = {"in.jsonl": marked + '{"text": "Tom left."}\n'}
    for files in ({"in.txt": "Tom left."}, {"in.csv": "text\nTom left at noon."}, mixed):
        assert convert(files) is None and not Path("out").exists()
        assert "there is no annotation" in capsys.readouterr().err
    assert convert(mixed, "--texts-only") is None
    assert convert(mixed, "--unreviewed", "skip") == ["[PER] left."]
    assert convert(mixed, "--unreviewed", "gold") == ["[PER] left.", "Tom left."]
    assert convert(mixed | {"staff": "Tom"}, "--terms", "PER=staff") == ["[PER] left."] * 2


def test_a_bad_entity_costs_its_record_and_is_not_quoted(convert, capsys):
    entity = {"start": 0, "end": 3, "label": "PER", "text": "Ann"}
    lines = (json.dumps({"text": text, "entities": [entity]}) for text in ("Dr Ann.", "Ann left."))
    assert convert({"in.jsonl": "\n".join(lines)}, "--skip-bad") == ["[PER] left."]
    said = capsys.readouterr().err
    assert "in.jsonl, line 1" in said and "Ann" not in said and "Dr" not in said


@pytest.mark.parametrize(
    "patterns",
    [
        'pattern,label\n"E-\\d{2,3}|nobody",STAFF\n',
        "[E]-\\d{2,3}|nobody\tSTAFF\n",
        "E-\\d+|a|b;STAFF",
    ],
)
def test_the_users_patterns_and_kept_terms_come_from_files(convert, patterns):
    files = {"in.txt": "E-12 to E-345: 555-0100", "patterns.csv": patterns, "keep": "E-345\n"}
    flags = ["--patterns", "patterns.csv", "--keep", "keep", "--placeholders", "numbered"]
    assert convert(files, *flags) == ["[STAFF_1] to E-345: [PHONE_1]"]


def test_a_label_or_a_field_that_nothing_has_is_not_passed_over(convert, capsys):
    flags = ["--redact-labels", "PER,Place", "--keep-fields", "status"]
    assert convert({"in.conll": "Ann B-PER\nleft O\nOslo B-LOC\n"}, *flags) == ["[PER] left Oslo"]
    said = capsys.readouterr().err
    assert "Nothing was redacted as 'Place'" in said and "'LOC'" in said and "'status'" in said


def test_a_long_text_runs_on_in_excel(tmp_path, notes):
    rest = " met 😀 _x0041_ at noon." * 4_000
    document = Document("Ann" + rest, [Entity(0, 3, "PER")], id="a")
    write_documents([document, Document("Short.", id="b")], tmp_path / "a.xlsx", "redacted", notes)
    _, *rows, last = openpyxl.load_workbook(tmp_path / "a.xlsx").active.values
    assert {id for id, _ in rows} == {"a"} and last == ("b", "Short.")
    assert "".join(text for _, text in rows).replace("_x005F_", "_") == "[PER]" + rest
