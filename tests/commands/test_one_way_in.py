"""Every command reads the same inputs with the same flags."""

import csv
import gzip
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import openpyxl
import pytest

from span_ner.commands.main import main
from span_ner.formats import ReadOptions, read_documents
from tests.paths import TINY_CORPUS

TEXT = json.loads(TINY_CORPUS.read_text().splitlines()[0])["text"]
TABLE = f'n;text\n1;"{TEXT}"\n2;\n'


@pytest.fixture(params=["predict", "tag"])
def run(request, trained, tmp_path, monkeypatch):
    """Tag an input with one of the two commands, and give the records or rows."""
    model = str(trained())
    monkeypatch.chdir(tmp_path)

    def run(path, *flags, output="out.jsonl"):
        flags += ("--silent",) if request.param == "predict" else ()
        assert main([request.param, model, str(path), "--output-file", output, *flags]) == 0
        with open(output, encoding="utf-8-sig", newline="") as lines:
            return list(
                csv.DictReader(lines) if output.endswith(".csv") else map(json.loads, lines)
            )

    return run


@contextmanager
def named_pipe(path, chunks):
    def write():
        with suppress(BrokenPipeError), open(path, "wb") as pipe:
            pipe.writelines(chunks)

    os.mkfifo(path)
    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    yield path
    writer.join(10)


def test_a_workbook_goes_in_and_a_table_comes_out(run):
    book = openpyxl.Workbook()
    for row in [["Letters"], ["from", "body"], ["-Ines", None], ["Brask", TEXT]]:
        book.active.append(row)
    book.save("in.xlsx")
    rows = run("in.xlsx", "--text-field", "body", "--rename-labels", "ORG=FIRM", output="out.csv")
    found = [(row["id"], row["text"], row["label"], row["from"]) for row in rows]
    assert ("in.xlsx:4", "The Bank of China", "FIRM", "Brask") in found


def test_text_field_tokenized_and_a_null_text(run):
    Path("in.jsonl").write_text('{"body": "a b.\\nc"}\n{"body": null}\n{"body": NaN}\n')
    records = run("in.jsonl", "--text-field", "body", "--tokenized")
    assert [record["text"] for record in records] == ["a b.\nc", "", ""]
    assert records[0]["sentences"] == [["a", "b."], ["c"]]


def test_a_named_corpus(run):
    assert run("corpus:sample/dev", "--drop-labels", "ORG")[0]["text"]


def test_a_table_through_a_named_pipe(run):
    with named_pipe("pipe", [gzip.compress(TABLE.encode())]) as path:
        records = run(path)
    assert [(r["id"], r["text"], r["n"]) for r in records] == [
        ("pipe:2", TEXT, "1"),
        ("pipe:3", "", "2"),
    ]
    assert sorted(os.listdir()) == ["out.jsonl", "pipe"]


def test_skip_bad_goes_on_and_succeeds(run, capsys):
    Path("in.jsonl").write_text('{"text": "a"}\n{oops\n{"text": "b"}\n')
    assert [record["text"] for record in run("in.jsonl", "--skip-bad")] == ["a", "b"]
    assert "in.jsonl, line 2: not valid JSON" in capsys.readouterr().err


def test_tag_asks_for_the_column_before_it_loads_the_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(f'title,review\n"{TEXT}","{TEXT}"\n')
    assert main(["tag", "no-model", "in.csv", "--output-file", "out.csv"]) == 1
    assert "--text-field" in capsys.readouterr().err
    assert os.listdir() == ["in.csv"]


@pytest.mark.parametrize("line", [b"endless\n", b'{"text": "endless"}\n'])
def test_lines_to_tag_are_read_before_their_pipe_ends(line, tmp_path):
    with named_pipe(tmp_path / "pipe", iter(lambda: line * 1000, None)) as path:
        documents = read_documents(path, options=ReadOptions(lines=True, texts_only=True))
        assert {document.text for document in islice(documents, 12_000)} == {"endless"}
        documents.close()


SHOUTS = """
from span_ner.document import Document, Entity
from span_ner.formats import Format, Writer, register_format

def read(path, options, notes):
    for line in path.read_text().splitlines():
        yield Document(line, [Entity(0, line.index("!"), "SHOUT")])

def write(documents, stream, notes):
    stream.writelines(entity.text + "!\\n" for d in documents for entity in d.entities)

register_format(Format("shouts", read, Writer(write, ".x"), lambda sample: sample.suffix == ".x"))
"""


def test_a_package_adds_a_format_with_no_model_library(tmp_path):
    (tmp_path / "shouts.py").write_text(SHOUTS)
    (tmp_path / "in.x").write_text("Oslo! they cried\n")
    script = """
import sys
from span_ner.commands.main import main
assert main(["convert", "in.x", "-", "--to", "shouts", "--include-package", "shouts"]) == 0
assert not sys.modules.keys() & {"torch", "allennlp"}
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (result.returncode, result.stdout) == (0, b"Oslo!\n"), result.stderr


@pytest.mark.parametrize(("rule", "sentences"), [("never", 1), ("always", 2)])
def test_the_rule_for_line_breaks_reaches_counting_and_writing(tmp_path, capsys, rule, sentences):
    path = tmp_path / "in.txt"
    path.write_text("The Bank of\nChina opened.")
    assert main(["corpus-stats", str(path), "--json", "--line-breaks", rule]) == 0
    assert json.loads(capsys.readouterr().out)["sentences"] == sentences
    flags = "--line-breaks", rule, "--unreviewed", "gold"
    assert main(["convert", str(path), str(tmp_path / "out.conll"), *flags]) == 0
    [document] = read_documents(tmp_path / "out.conll")
    assert len(document.sentences) == sentences


def test_the_rule_for_line_breaks_reaches_the_model(run):
    Path("in.jsonl").write_text(json.dumps({"text": TEXT.replace("of China", "of\nChina")}))
    for rule in ("never", "always"):
        [record] = run("in.jsonl", "--line-breaks", rule, output=f"{rule}.jsonl")
        assert any("\n" in entity["text"] for entity in record["entities"]) == (rule == "never")
