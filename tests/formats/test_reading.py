import gzip
import io
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from span_ner.errors import UserError
from span_ner.formats import ReadOptions, read_documents
from span_ner.formats.detection.formats import recognise

SIX = [
    ("The Bank of Norway", "ORG"),
    ("Norway", "GPE"),
    ("Tromsø", "GPE"),
    ("Its governor", "PER"),
    ("Its", "ORG"),
    ("AT&T", "ORG"),
]
FORMATS = {
    "record.jsonl": "record",
    "layers.conll": "conll",
    "joined.conll": "conll",
    "indexed.tsv": "conll",
    "yu.jsonl": "yu",
    "dygiepp.jsonl": "dygiepp",
    "spert.json": "spert",
    "w2ner.json": "w2ner",
    "oneie.jsonl": "oneie",
    "lu-roth.data": "lu-roth",
    "huggingface.jsonl": "huggingface",
    "doccano.jsonl": "doccano",
    "doccano-relations.jsonl": "doccano",
    "label-studio.json": "label-studio",
    "label-studio-old.json": "label-studio",
    "label-studio-min.json": "label-studio",
    "prodigy.jsonl": "prodigy",
    "bank.v4_gold_conll": "ontonotes",
}
RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "latin-1": lambda text: text.encode("latin-1"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "empty lines": lambda text: ("\n\n" + text.replace("\n\n", "\n\n \n") + "\n\n").encode(),
}


@pytest.mark.parametrize(("name", "format"), FORMATS.items())
def test_format_is_recognised_whatever_the_name(name, format, fixtures, save, entities):
    path = save((fixtures / name).read_bytes(), "export")
    assert recognise(path, ReadOptions()) == format
    assert entities(path) == entities(path, format) == SIX


@pytest.mark.parametrize("way", RESAVED)
def test_files_saved_another_way_read_the_same(way, fixtures, save, read):
    encoding = way if way == "latin-1" else None  # one letter, ø, is too little to tell it by
    for name in FORMATS:
        resaved = RESAVED[way]((fixtures / name).read_text(encoding="utf-8"))
        assert read(save(resaved, name), encoding=encoding) == read(fixtures / name), name


@pytest.mark.parametrize("way", ["crlf", "bom", "utf-16", "latin-1", "no last newline"])
@pytest.mark.parametrize("folder", ["brat", "ace"])
def test_pairs_of_files_saved_another_way(folder, way, fixtures, save, entities, tmp_path):
    for path in (fixtures / folder).iterdir():
        save(RESAVED[way](path.read_text(encoding="utf-8")), path.name)
    assert entities(tmp_path) == SIX
    assert [entities(path) for path in tmp_path.iterdir()] == [SIX, SIX]


@pytest.mark.parametrize(
    ("name", "skipped"),
    [
        ("brat", {"discontinuous entities": 1}),
        ("w2ner.json", {"discontinuous entities": 1}),
        ("doccano.jsonl", {"rows with no text": 1}),
        ("label-studio.json", {"tasks cancelled or rejected": 1}),
        ("prodigy.jsonl", {"rejected and ignored tasks": 1}),
        ("dygiepp.jsonl", {}),
    ],
)
def test_what_is_skipped_is_counted(name, skipped, fixtures, read, notes):
    read(fixtures / name)
    assert notes.skipped == skipped


def test_notes_are_logged_when_nobody_collects_them(fixtures, caplog):
    list(read_documents(fixtures / "brat"))
    assert "Skipped discontinuous entities: 1 (first: 'Bank Tromsø' in " in caplog.text
    assert "bank.ann, line 7" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "I rented a U-Haul",
        "We chose plan B\nThey chose plan B\n",
        "Chapter 1\nChapter 2\n",
        "[1] A footnote.\n",
        "{braces} in prose\n",
        "Wait -\nno -\n",
        "It cost\n1,000 dollars\n",
        "One line.\r\nAnother line.\r\n",
        "",
    ],
)
def test_prose_is_a_plain_text(text, save, read):
    path = save(text)
    assert [(document.text, document.id) for document in read(path)] == [(text, str(path))]


def test_a_prediction_that_carries_another_formats_keys_is_a_record(save, entities):
    old = {"text": "Oslo", "label": [[0, 4, "OLD"]], "spans": [], "_input_hash": 1}
    new = {"start": 0, "end": 4, "label": "NEW"}
    assert entities(save([old | {"entities": []}, old | {"entities": [new]}])) == [("Oslo", "NEW")]


def test_format_shows_after_many_texts_with_no_entities(save, entities):
    rows = [{"text": "No.", "label": []}] * 500 + [{"text": "Oslo", "label": [[0, 4, "GPE"]]}]
    assert entities(save(rows)) == [("Oslo", "GPE")]


def test_documents_come_before_a_bad_line_is_reached(save):
    documents = read_documents(save('{"text": "a", "entities": []}\n{"text": \n'))
    assert next(documents).text == "a"
    with pytest.raises(UserError, match="data.txt, line 2: not valid JSON"):
        next(documents)


def test_folder_passes_over_what_is_not_data(fixtures, save, tmp_path, entities, notes):
    shutil.copytree(fixtures / "brat", tmp_path / "texts")
    save("Not annotated yet.", "texts/new.txt")
    save("About the data.", "README.md")
    save(b"\x89PNG\r\n\x1a\n\0\0", "logo.png")
    save("hidden O", ".git/HEAD")
    assert entities(tmp_path) == SIX
    assert notes.ignored["files in no known format"] == 2
    assert notes.skipped["texts with no annotation (--unreviewed gold keeps them)"] == 1


def test_from_text_reads_every_text_of_a_brat_folder(fixtures, read):
    (document,) = read(fixtures / "brat", "text")
    assert document.id.endswith("bank.txt") and not document.entities


def test_many_column_files_are_a_document_each_but_splits_are_not(fixtures, save, tmp_path, read):
    content = (fixtures / "layers.conll").read_bytes()
    for name in ("emma", "kim", "the_test", "ulysses"):
        save(content, f"books/{name}.tsv")
    for name in ("train", "valid", "test"):
        save(content, f"splits/{name}.tsv")
    assert [d.id for d in read(tmp_path / "books")] == ["emma", "kim", "the_test", "ulysses"]
    assert len(read(tmp_path / "splits")) == 9
    assert len(read(tmp_path / "splits", split="dev")) == 3


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_archives_read_as_folders(kind, fixtures, tmp_path, entities, notes):
    archive = shutil.make_archive(tmp_path / "export", kind, fixtures / "brat")
    assert entities(archive) == SIX
    assert f" in {archive}/bank.ann, line 7" in notes.examples["discontinuous entities"]


def test_archive_cannot_write_outside_itself(tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../outside.txt", "text")
    with pytest.raises(UserError, match="a path that leaves it"):
        read(tmp_path / "a.zip")


def test_links_in_an_archive_are_not_followed(fixtures, tmp_path, read):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        link = tarfile.TarInfo("link.jsonl")
        link.type, link.linkname = tarfile.SYMTYPE, str(fixtures / "record.jsonl")
        archive.addfile(link)
    with pytest.raises(UserError, match="has no file in a format"):
        read(tmp_path / "a.tar")


def test_standard_input(fixtures, monkeypatch, entities):
    content = (fixtures / "spert.json").read_text(encoding="utf-8").encode("utf-16")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert entities("-") == SIX


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"\x89PNG", "a.png", "not a text file"),
        ("<html></html>", "a.html", "--from text"),
        ([{"body": "x"}], "a.jsonl", "--text-field"),
        ("T1\tPER 0 1\tx\n", "a.ann", "no .txt file"),
        ('[{"text": "a"},\n {"text": "b"}', "a.json", "line 2: not valid JSON"),
        ('{"text": "a"}\n7\n', "a.jsonl", "line 2: found 7"),
    ],
)
def test_unreadable_files_say_why(content, name, message, save, read):
    with pytest.raises(UserError, match=message):
        read(save(content, name))


def test_missing_file(tmp_path, read):
    with pytest.raises(UserError, match="absent.conll does not exist"):
        read(tmp_path / "absent.conll")


def test_data_commands_import_no_model_library(fixtures, tmp_path):
    script = f"""
import sys
from span_ner.commands.main import main
import span_ner.commands.download
assert main(["convert", {str(fixtures / "brat")!r}, {str(tmp_path / "out.conll")!r}]) == 0
assert main(["corpus-stats", {str(tmp_path / "out.conll")!r}]) == 0
assert not sys.modules.keys() & {{"torch", "allennlp", "spacy", "numpy", "pyarrow"}}
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=fixtures.parents[1])
