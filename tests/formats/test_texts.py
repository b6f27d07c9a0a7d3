import io
import sys
import zipfile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from span_ner.corpora.sources import read_input
from span_ner.formats import ReadOptions, read_texts

# Pieces of what the readers of corpora look for.
SIGNS = [
    *("O", "o", "B-PER", "I-LOC", "Oslo/LOC", "Ann", "João", "東京", "0", "3,5 PER", "text", "id"),
    *(" ", "\t", ",", ";", "|", '"', "\n", "\r\n", "\n\n", "-DOCSTART-", "#begin document"),
    *('{"text": "a"}', "[", "]", "<html>", "<cons>", "[Oslo](LOC)", "1|t|", "PAR1", "ustar "),
    *("From: a\n", "Message-ID: <a>\n", "#FORMAT=WebAnno TSV 3", "```"),
]
CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0\ufeff")
TEXTS = st.lists(st.sampled_from(SIGNS) | st.text(CHARACTERS, max_size=4), max_size=30).map("".join)
COLUMNS = "Ann B-PER\nleft O\n"


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(TEXTS, st.sampled_from(["a.txt", "train.TXT", "README.md"]))
@example("Ele viu o João", "a.txt")
@example("m" * 257 + "ustar seeds", "a.txt")
def test_any_text_reads_back_whole(tmp_path_factory, text, name):
    path = tmp_path_factory.mktemp("texts") / name
    path.write_bytes(text.encode())
    for named in (path, path.parent):
        assert [document.text for document in read_texts(named)] == [text]
    by_line = read_texts(path, options=ReadOptions(lines=True))
    assert [word for line in by_line for word in line.text.split()] == text.split()


def test_only_a_named_format_makes_columns_of_a_text_file(save, caplog):
    path = save(COLUMNS, "data/train.txt")
    for named in (path, path.parent):
        assert [document.text for document in read_texts(named, "conll")] == ["Ann left"]
    [document] = read_texts(path, options=ReadOptions(tag_columns=[2]))
    assert document.text == COLUMNS
    assert "--from conll" in caplog.text


def test_a_corpus_by_its_suffix_or_its_name_gives_its_words(save, tmp_path, monkeypatch):
    [document] = read_texts(save(COLUMNS, "a.conll"))
    assert (document.text, document.entities) == ("Ann left", [])
    save(COLUMNS, "data/train.txt")
    monkeypatch.setenv("SPAN_NER_DATA", str(tmp_path / "data"))
    [document] = read_input("corpus:custom/train", options=ReadOptions(texts_only=True))
    assert (document.text, document.entities) == ("Ann left", [])


@pytest.mark.parametrize(
    "text", ["Ele viu o João\n", "Sean O Brien\nPat O Neill\n", "Text, call or write\nAnn, Oslo\n"]
)
def test_prose_through_a_pipe_is_its_text(text, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert [document.text for document in read_texts("-")] == [text]


def test_a_text_with_no_ann_file_is_a_text_to_tag(save, tmp_path):
    save("Ann", "a.txt"), save("T1\tPER 0 3\tAnn\n", "a.ann"), save("Bob", "b.txt")
    assert [document.text for document in read_texts(tmp_path)] == ["Ann", "Bob"]


def test_what_is_said_of_a_packed_file_names_the_archive(tmp_path, notes, caplog, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("b.csv", "Letters\n\nn,body\n1,Ann left for Oslo\n")
        archive.writestr("c.jsonl", '{"text": "a"}\n{oops\n')
    documents = list(read_texts("a.zip", options=ReadOptions(skip_bad=True), notes=notes))
    assert documents[0].id == "a.zip/b.csv:4"
    assert list(notes.examples.values()) == ["a.zip/b.csv, line 1", "a.zip/c.jsonl, line 2"]
    assert caplog.messages[0].startswith("a.zip/b.csv: the texts are in")
