"""Lists of terms as people save them, and what they match."""

import json
import os
import pickle
import threading

import openpyxl
import pytest

from span_ner.commands.main import main
from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.formats import Notes, ReadOptions
from span_ner.formats.terms.lists import read_terms
from span_ner.formats.terms.matching import Terms

TEXT = "Ines Müller left Tartu for New York."
FOUND = [("Ines Müller", "PER"), ("Tartu", "LOC"), ("New York", "LOC")]
ROWS = "Ines Müller,PER\nTartu,LOC\nNew York,LOC\n"


def terms_of(*rows, **options):
    return Terms(rows, ReadOptions(**options), Notes())


def found(terms, text):
    document = text if isinstance(text, Document) else Document(text)
    return [(document.text[e.start : e.end], e.label) for e in terms.find(document)]


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        "term,label\n" + ROWS,
        "Begriff,Kategorie\n" + ROWS,
        "My list\n\nName,Type\n" + ROWS + ",\n",
        ROWS.replace(",", "\t"),
        ROWS.replace(",", " ; ").replace("\n", "\r\n").encode("cp1252"),
        ROWS.replace(",", ", ").encode("utf-16"),
        "PER,Ines Müller\nLOC,Tartu\nLOC,New York",
        "id,Entity Type,Entity,note\n1,PER,Ines Müller,\n2,LOC,Tartu,old\n3,LOC,New York,\n",
    ],
)
@pytest.mark.parametrize("name", ["terms.csv", "terms.txt"])
def test_a_table_is_read_however_it_was_saved(save, content, name):
    terms = read_terms([str(save(content, name))], ReadOptions())
    assert (found(terms, TEXT), terms.count, terms.labels) == (FOUND, 3, ["LOC", "PER"])


def test_a_workbook_a_pipe_and_a_list_with_its_label_are_read_together(save, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Tartu", "LOC"])
    book.save(tmp_path / "a.xlsx")
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["New York,LOC\n"], daemon=True).start()
    people = save("name\nMüller, Ines\nInes Müller\n")
    terms = read_terms([str(tmp_path / "a.xlsx"), str(pipe), f"PER={people}"], ReadOptions())
    assert (found(terms, TEXT), terms.count) == (FOUND, 4)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Tartu\nNew York\n", "--terms LABEL="),
        ("PER,LOC\nInes,Tartu\nAnn,Oslo\n", "a row for each term"),
        ("1,Tartu,LOC\n2,Oslo,LOC\n", "head its columns"),
        (ROWS + "Müller, Ines,PER\n", "row 4: has 3 cells"),
        (ROWS + "Oslo,\n", "row 4: 'Oslo' has no label"),
        ("term,label\n", "no term"),
        ('{"label": "LOC", "pattern": "Tartu"}\n', "not a table"),
    ],
)
def test_what_is_no_table_of_terms_is_refused(save, content, cause):
    with pytest.raises(UserError, match=cause):
        read_terms([str(save(content, "terms.csv"))], ReadOptions())


@pytest.mark.parametrize(
    ("term", "text", "matches"),
    [
        ("Ann", "Anna, Joann, Ann2 and Ann's", ["Ann"]),
        ("US", "us, Us, US", ["US"]),
        ("New York", "NEW YORK, new york, New\r\n York", ["NEW YORK", "New\r\n York"]),
        ("New York", "New\tYork New\n\nYork NewYork", []),
        ("aspirin", "Aspirin, ASPIRIN", ["Aspirin", "ASPIRIN"]),
        ("straße", "İ Straße STRASSE", ["Straße", "STRASSE"]),
        ("Café d'Or", "😀 Cafe\u0301 d’Or", ["Cafe\u0301 d’Or"]),
        ("IL-2", "IL - 2, IL-22, anti-IL-2", ["IL - 2", "IL-2"]),
        ("C++", "C, C++.", ["C++"]),
        ("北京", "我在北京\ud800工作", ["北京"]),
    ],
)
def test_terms_match_whole_words(term, text, matches):
    terms = pickle.loads(pickle.dumps(terms_of((term, "X"))))  # as Ray sends them
    assert [match for match, _ in found(terms, text)] == matches


def test_the_longest_term_wins_and_one_with_two_labels_marks_nothing(notes):
    rows = [("York", "LOC"), ("New York", "LOC"), ("York Times", "A"), ("York Times", "B")]
    terms = Terms([*rows, ("apple", "FOOD"), ("Apple", "ORG")], ReadOptions(), notes)
    assert found(terms, "New York; York Times; Apple apple") == [
        ("New York", "LOC"),
        ("Apple", "ORG"),
        ("apple", "FOOD"),
    ]
    assert notes.skipped == {"terms with several labels": 1}
    merged = terms_of(*rows, rename_labels="A=B", drop_labels="LOC")
    assert (found(merged, "New York Times"), merged.labels) == ([("York Times", "B")], ["B"])


def test_given_words_and_sentences_are_respected():
    document = Document.from_words([["New", "York-based", "New"], ["York", "New", "York"]])
    assert [match.start for match in terms_of(("New York", "LOC")).find(document)] == [24]


@pytest.mark.parametrize(
    ("flat", "expected"),
    [
        (False, ["Bank of China", "China", "Ann Lee", "Lee Street", "Oslo"]),
        (True, ["Bank of China", "Lee Street", "Oslo"]),
    ],
)
def test_matches_join_a_models_entities(flat, expected):
    spans = [(0, 13, "ORG"), (15, 22, "PER"), (31, 35, "PER")]
    document = Document("Bank of China, Ann Lee Street, Oslo", [Entity(*span) for span in spans])
    terms = terms_of(("China", "LOC"), ("Lee Street", "LOC"), ("Oslo", "LOC"))
    entities = terms.add_to_prediction(document, flat).entities
    assert [entity.text for entity in entities] == expected
    assert (entities[-1].label, entities[-1].score) == ("LOC", 1)


def test_convert_writes_partial_annotation_that_reads_back(save, read, tmp_path):
    own = {"text": "Tartu won.", "entities": [{"start": 0, "end": 5, "label": "TEAM"}]}
    texts = save([{"text": "Nothing."}, {"text": TEXT}, own], "in.jsonl")
    marked, again = tmp_path / "marked.jsonl", tmp_path / "again.jsonl"
    assert main(["convert", str(texts), str(marked), "--terms", str(save(ROWS, "t.csv"))]) == 0
    documents = read(marked)
    assert [[(e.text, e.label) for e in d.entities] for d in documents] == [
        [],
        FOUND,
        [("Tartu", "TEAM")],
    ]
    assert [d.annotated_labels for d in documents] == [["LOC", "PER"]] * 2 + [
        ["LOC", "PER", "TEAM"]
    ]
    assert all(document.extra == {"incomplete": True} for document in documents)
    assert main(["convert", str(marked), str(again)]) == 0
    assert again.read_text() == marked.read_text()
    assert main(["convert", str(marked), str(again), "--texts-only", "--force"]) == 0
    assert json.loads(again.read_text().splitlines()[0]) == {"text": "Nothing."}
