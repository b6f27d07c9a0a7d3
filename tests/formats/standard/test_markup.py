import json

import pytest

from span_ner.errors import UserError
from tests.paths import ROOT

TEXTS = ["Ines left New York.", "It rained.", "To Porto & back"]
ENTITIES = [("Ines", "PER"), ("New York", "LOC"), ("Porto", "LOC")]


def marked(mark):
    return [
        f"{mark.format('Ines', 'PER')} left {mark.format('New York', 'LOC')}.",
        "It rained.",
        f"To {mark.format('Porto', 'LOC')} & back",
    ]


@pytest.mark.parametrize(
    "mark",
    [
        "[{0}]({1})",
        "[{1} : {0}]",
        "<{1}>{0}</{1}>",
        '<ENAMEX TYPE="{1}">{0}</ENAMEX>',
        "<START:{1}> {0} <END>",
    ],
)
@pytest.mark.parametrize(("name", "join"), [("a.txt", "\r\n\r\n".join), ("a.json", json.dumps)])
def test_marks_are_taken_out_of_the_text(save, read, entities, mark, name, join):
    path = save(join(marked(mark)), name)
    assert [document.text for document in read(path)] == TEXTS
    assert entities(path) == ENTITIES


def test_elements_nest_and_escapes_are_decoded(save, entities):
    path = save("<ORG>A&amp;B of <LOC>Oslo</LOC></ORG> won")
    assert entities(path, "markup") == [("A&B of Oslo", "ORG"), ("Oslo", "LOC")]


@pytest.mark.parametrize(
    "line", ["<PER>Ines left", "Ines</PER> left", "<PER>Ines</LOC>", "[Ines](a person) left"]
)
def test_a_broken_mark_is_an_error_with_its_line(save, read, line):
    with pytest.raises(UserError, match="line 4"):
        read(save("\n".join([*marked("[{0}]({1})"), line])))


def test_markdown_and_texts_to_tag_stay_as_they_are(save, read):
    links = "See [the guide](guide) first.\nThen [the tests](tests).\n"
    assert read(save(links, "a.md"))[0].text == links
    assert read(save(links, "a.txt"), texts_only=True)[0].text == links


def test_records_may_hold_a_marked_copy_of_their_text(save, read, entities):
    pairs = enumerate(zip(TEXTS, marked("[{1} : {0}]"), strict=True))
    records = [
        {"id": n, "utt": text, "annot": copy, "topic": "travel"} for n, (text, copy) in pairs
    ]
    path = save("\n".join(map(json.dumps, records)), "a.jsonl")
    assert [(d.id, d.text, d.extra) for d in read(path)] == [
        (n, text, {"topic": "travel"}) for n, text in enumerate(TEXTS)
    ]
    assert entities(path) == ENTITIES


def test_marks_in_records_with_no_copy_to_prove_them_are_refused(save, read):
    with pytest.raises(UserError, match="seems to hold annotation"):
        read(save(json.dumps({"text": "Ring at [time : five]"}), "a.jsonl"))


def test_square_tags(convert):
    assert convert(ROOT / "fixtures" / "cases" / "formats" / "square-tags.txt") == [
        ("Orla Venn left Quill Bay.", [("Orla Venn", "PER"), ("Quill Bay", "LOC")]),
        ("Rain soaked Tam Rusk today.", [("Tam Rusk", "PER")]),
    ]


def test_square_tags_nest_and_other_brackets_are_text(save, convert):
    line = "[sic] [org]Bank of [loc]Oslo[/loc][/org] &amp;"
    read = [("[sic] Bank of Oslo &amp;", [("Bank of Oslo", "org"), ("Oslo", "loc")])]
    assert convert(save(line)) == read
    assert "line 2: '[loc]' is not closed" in convert(save(f"{line}\nTo [loc]Oslo"))
    assert convert(save("A [b]bold[/b] word")) == [("A [b]bold[/b] word", [])]
