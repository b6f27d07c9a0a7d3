"""Records under any keys, through `convert`."""

import json

import pytest

from tests.paths import ROOT

CASES = ROOT / "fixtures" / "cases" / "annotations"
TEXT = "Ines left Tartu"
INES, TARTU = ("Ines", "PER"), ("Tartu", "LOC")
RECORD = {"body": TEXT, "ents": [[0, 4, "PER"], [10, 15, "LOC"]]}
TAGGED = {"tokens": TEXT.split(), "ner_tags": ["B-PER", "O", "B-LOC"]}
SPANS = [{"from": 0, "to": 4, "kind": "PER"}, {"from": 10, "to": 15, "kind": "LOC"}]


def test_a_start_of_zero_may_be_left_out(convert):
    assert convert(CASES / "vertex-zero-start.jsonl") == [
        ("Orla Venn left Quill Bay.", [("Orla Venn", "PER"), ("Quill Bay", "LOC")]),
        ("Rain soaked Tam Rusk today.", [("Tam Rusk", "PER")]),
    ]


@pytest.mark.parametrize("first", [SPANS[0], {"from": 5, "to": 9, "kind": "ACT"}])
def test_a_start_that_is_merely_missing_is_an_error(first, save, convert):
    path = save([{"body": TEXT, "ents": [first, {"to": 15, "kind": "LOC"}]}], "a.jsonl")
    with pytest.raises(convert.Refused, match="None in 'from'"):
        convert(path)


@pytest.mark.parametrize("flags", [[], ["--tags-field", "ner_tags"], ["--text-field", "tokens"]])
def test_lists_of_sentences(flags, convert):
    first, second = convert(CASES / "sentence-lists.jsonl", *flags)
    assert first[1] == [("Orla Venn", "PER"), ("Quill Bay", "LOC"), ("Tam", "PER")]
    assert second[1] == [("Pell", "PER"), ("Marrow", "LOC"), ("Ida", "PER")]
    assert convert.records[1]["sentences"] == [
        ["Pell", "sang"],
        ["We", "saw", "Marrow"],
        ["Ida", "woke"],
    ]


def test_lists_of_sentences_as_texts(convert):
    found = convert(CASES / "sentence-lists.jsonl", "--texts-only")
    assert found[1] == ("Pell sang\nWe saw Marrow\nIda woke", [])


@pytest.mark.parametrize(
    "record",
    [
        {"sentences": [["Ines", "left"], ["In", "Tartu"]], "ner": [["B-PER", "O"], ["O", "B-LOC"]]},
        {"words": [["Ines", "left"], ["In", "Tartu"]], "labels": [[1, 0], [0, 2]]},
        {"doc": [[["Ines", "B-PER"], ["left", "O"]], [["In", "O"], ["Tartu", "B-LOC"]]]},
    ],
)
def test_sentences_of_one_length_are_no_rows(record, save, convert):
    found = convert(save([record], "a.jsonl"), "--label-names", "O,B-PER,B-LOC")
    assert found == [("Ines left\nIn Tartu", [INES, TARTU])]


def test_the_tags_of_a_sentence_in_one_string_are_no_label(save, convert):
    record = {"lines": ["Ines left", "Omar came"], "tags": ["B-PER O", "B-PER O"]}
    with pytest.raises(convert.Refused, match="is several tags"):
        convert(save([record], "a.jsonl"))


def test_utterances_beside_a_list_of_labels(convert):
    documents = convert(CASES / "azure-clu.json")
    assert len(documents) == 35
    assert [entity for _, entities in documents for entity in entities] == [
        ("Quill Bay", "Place"),
        ("Orla", "Person"),
        ("Tam", "Person"),
    ]


def test_a_text_in_its_first_row_only(convert):
    found = convert(CASES / "first-row-text.csv")
    assert found == [("Ines left Tartu for Oslo", [INES, TARTU, ("Oslo", "LOC")])]
    assert "Skipped" not in convert.said


def test_bytes_are_proved_by_the_entities_own_text(save, convert):
    spans = [{"from": 7, "to": 11, "kind": "PER", "mention": "Ines"}]
    assert convert(save([{"body": "Ééé Ines left", "ents": spans}], "a.jsonl"))[0][1] == [INES]


def test_an_entity_that_cuts_a_word_is_counted_and_half_of_them_are_refused(save, convert):
    shifted = RECORD | {"body": f"**{TEXT}**"}
    convert(save([RECORD, RECORD, shifted], "a.jsonl"))
    assert "entities that start or end inside a word, kept so: 2" in convert.said
    with pytest.raises(convert.Refused, match="cut words of 'body'"):
        convert(save([RECORD, shifted], "a.jsonl"))


def test_parts_of_speech_beside_entities(save, convert):
    record = {"tokens": TEXT.split(), "tags": ["NNP", "VBD", "NNP"], "ner": TAGGED["ner_tags"]}
    assert convert(save([record], "a.jsonl")) == [(TEXT, [INES, TARTU])]


def test_a_rejected_row(convert):
    assert convert(CASES / "rejected-row.csv") == [
        ("Ines Varga left Tartu today.", [("Ines Varga", "PER"), TARTU]),
        ("Milo Drabek flew to Porto.", [("Milo Drabek", "PER")]),
    ]
    assert "spans that 'status' says are no entities: 1" in convert.said


@pytest.mark.parametrize(
    ("key", "kept", "rejected"),
    [
        ("answer", "accept", "reject"),
        ("reviewStatus", "ok", "false_positive"),
        ("QA", "Approved", "Rejected"),
        ("is_correct", "yes", "no"),
        ("deleted", 0, 1),
    ],
)
def test_rejected_spans_and_rows_under_any_key(key, kept, rejected, save, convert):
    spans = [SPANS[0] | {key: kept}, SPANS[1] | {key: rejected}]
    assert convert(save([{"body": TEXT, "ents": spans}], "a.jsonl")) == [(TEXT, [INES])]
    rows = f"text,start,end,label,{key}\n{TEXT},0,4,PER,{kept}\n{TEXT},10,15,LOC,{rejected}\n"
    assert convert(save(rows, "a.csv")) == [(TEXT, [INES])]


def test_an_entity_may_be_the_word_rejected(save, convert):
    record = {"body": "It was rejected", "ents": [[7, 15, "OUTCOME", "rejected"]]}
    assert convert(save([record], "a.jsonl")) == [("It was rejected", [("rejected", "OUTCOME")])]


@pytest.mark.parametrize(
    ("gold", "other"),
    [
        (RECORD, {"body": "Omar came"}),
        (RECORD, {"body": "Omar came", "ents": None}),
        (RECORD, {"body": "Omar came", "ents": [[0, 4, "ORG"]], "status": "rejected"}),
        (RECORD, {"body": "Omar came", "ents": [], "reviewed": False}),
        (TAGGED, {"tokens": ["Omar", "came"]}),
    ],
)
def test_a_record_that_nobody_approved_is_left_out(gold, other, save, convert):
    path = save([gold, other], "a.jsonl")
    assert convert(path) == [(TEXT, [INES, TARTU])]
    assert "--unreviewed gold" in convert.said
    assert convert(path, "--unreviewed", "gold")[1][0] == "Omar came"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json.dumps({"body": TEXT, "predicted_spans": RECORD["ents"]})),
        ("a.jsonl", json.dumps({"tokens": TEXT.split(), "pred_tags": TAGGED["ner_tags"]})),
        ("a.csv", "word,predicted\nInes,B-PER\nleft,O\nTartu,B-LOC\n"),
    ],
)
def test_predictions_alone_are_not_gold(name, content, save, convert):
    with pytest.raises(convert.Refused, match="predictions.*--unreviewed gold"):
        convert(save(content, name))
    assert convert(save(content, name), "--unreviewed", "gold") == [(TEXT, [INES, TARTU])]


def test_an_acronym_is_not_a_word_in_lower_case(convert):
    assert convert(CASES / "acronyms.jsonl") == [("Tell us who wrote it, and may it help.", [])]
    assert "not found in their text: 2" in convert.said


@pytest.mark.parametrize(
    ("given", "text", "found"),
    [
        ("May", "It may help.", []),
        ("WHO", "Who is it?", []),
        ("AIDS", "It aids us.", []),
        ("Tartu", "off to tartu", ["tartu"]),
        ("OSLO", "Off to Oslo", ["Oslo"]),
        ("Bob", "CALL BOB", ["BOB"]),
    ],
)
def test_another_case_of_an_entity_with_no_offsets(given, text, found, save, convert):
    path = save([{"text": text, "entities": [{"text": given, "label": "X"}]}], "a.jsonl")
    assert convert(path) == [(text, [(each, "X") for each in found])]
