"""Annotation in a form that no reader takes is never read as mere text in silence."""

import pytest

from span_ner.errors import UserError
from span_ner.formats.detection.unread import sign_in_fields, sign_in_text

INLINE = "<PER>Ines Okafor</PER> joined in spring."
GOOD = [{"text": "Oslo", "entities": [{"start": 0, "end": 4, "label": "LOC"}]}]


@pytest.mark.parametrize(
    "text",
    [
        INLINE,
        '<ENAMEX TYPE="PERSON">Ines</ENAMEX> left.',
        "<START:person> Ines <END> left .",
        "- I work at [Norvale](ORG) now",
        "[PER Ines Okafor] left .",
        "Ines/B-PER left/O",
        "Ines/PERSON left/O today/O",
        "Ines Okafor left\tB-PER I-PER O",
        'TRAIN = [("Ines left", {"entities": [(0, 4, "PER")]})]',
        "doc1\t0\t4\tInes\tPER",
        "- to [Oslo](city)\n- to [Porto](city) on [Monday](day)",
        '<span start="0" end="4" type="PER"/>',
    ],
)
def test_signs_of_annotation(text):
    assert sign_in_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "See [the guide](docs/guide.md), [1] and [the licence](LICENSE).",
        "B-cells and an I-beam; the B-52 took I-95 to plan B.",
        "<TITLE>News</TITLE> <b>bold</b> from <ines@example.com>",
        "Scores were (3, 4) and [1, 2, 3]. The start: 9 o'clock. I/O is slow.",
        "Porto\t12\t30\t7\nTartu\t11\t28\t5",
    ],
)
def test_prose_is_no_sign(text):
    assert sign_in_text(text) is None


def test_fields_that_describe_a_whole_text_are_no_sign():
    fields = {
        "label": "spam",
        "tags": ["a"],
        "start": "2024-01-01",
        "meta": {"page": 1, "n": [1, 2]},
    }
    assert sign_in_fields(fields | {"tokens": [{"start": 0, "end": 1}], "spans": []}) is None


@pytest.mark.parametrize(
    ("content", "name", "options"),
    [
        (INLINE, "a.txt", {}),
        (INLINE, "a.xml", {}),
        ([{"text": INLINE}], "a.jsonl", {}),
        ([{"body": "Ines left", "annotation": "Ines is a person"}], "a.jsonl", {}),
        (
            [{"body": "Ines left", "annotation": "Ines is a person"}],
            "a.jsonl",
            {"text_field": "body"},
        ),
        ([{"line": "Ines left", "marks": [{"word": "Ines", "tag": "PER"}]}], "a.jsonl", {}),
        ("id\tstart\tend\ttype\nd1\t0\t4\tPER\nd1\t9\t14\tLOC\n", "a.txt", {}),
        (f"n,text\n1,{INLINE}\n", "a.csv", {}),
        ("text,annotations\nShe left us today,a person\n", "a.csv", {}),
    ],
)
def test_a_file_with_signs_is_refused(content, name, options, save, read):
    with pytest.raises(UserError, match=f"{name}.* seems to hold annotation"):
        read(save(content, name), **options)


def test_its_text_can_be_asked_for(save, read):
    assert read(save(INLINE), "text")[0].text == INLINE
    assert read(save([{"text": INLINE}], "a.jsonl"), texts_only=True)[0].text == INLINE


def test_a_named_format_still_counts_what_it_passes_over(save, read, notes):
    read(save([{"text": "Oslo", "marks": [[0, 4, "LOC"]]}]), "record")
    assert list(notes.ignored) == ["keys that look like annotation, in records with no entities"]


def test_a_folder_of_mixed_files_accounts_for_each(save, tmp_path, read, notes):
    save(GOOD, "a.jsonl")
    save(INLINE, "b.txt")
    save("Not annotated yet.", "c.txt")
    save("n,text\n1,Texts to annotate later\n", "d.csv")
    assert [document.text for document in read(tmp_path)] == ["Oslo"]
    assert sorted(example.partition(",")[0][-5:] for example in notes.examples.values()) == [
        "b.txt",
        "c.txt",
        "d.csv",
    ]
