"""What is taken for columns, and which of them are read, through `convert`."""

import pytest

from span_ner.commands.main import main
from tests.paths import ROOT

CASES = ROOT / "fixtures" / "cases" / "annotations"


@pytest.mark.parametrize(
    "text",
    [
        "Ele viu o João",
        "Ele viu o João\nEla ama o Rui\n",
        "Ele viu O João\nEla ama O Rui\n",
        "O Rio\nA casa\n",
        "Té o café\nSí o no\n",
        "Take I-95\nGate B-12\n",
        "Type A\nType AB\nType O\n",
        "Jackie O\n",
    ],
)
def test_prose_is_read_whole(text, save, read):
    assert [document.text for document in read(save(text))] == [text]


def test_characters_with_their_place_in_a_word(convert):
    assert convert(CASES / "char-position.conll") == [
        ("林小舟去了青石港。", [("林小舟", "PER"), ("青石港", "LOC")]),
        ("下雨了", []),
    ]


def test_a_digit_has_a_place_too_and_codes_have_none(save, convert):
    assert convert(save("林0\tB-PER\n舟1\tI-PER\n20\tO\n01\tO\n岁0\tO\n"))[0][0] == "林舟20岁"
    assert convert(save("A0\tB-SIZE\nA1\tB-SIZE\nA2\tO\n"))[0][0] == "A0 A1 A2"


def test_labels_with_signs_come_back_from_columns(tmp_path, convert):
    source, columns = CASES / "labels-with-equals.jsonl", tmp_path / "a.conll"
    assert main(["convert", str(source), str(columns)]) == 0
    found = [entities for _, entities in convert(columns)]
    assert found == [entities for _, entities in convert(source)]
    assert sum(map(len, found)) == 5


def test_a_label_does_not_come_back_as_two_tags(save, tmp_path, convert):
    record = {"text": "It grew", "entities": [{"start": 0, "end": 2, "label": "T/B-cell"}]}
    assert main(["convert", str(save([record], "a.jsonl")), str(tmp_path / "a.conll")]) == 0
    assert convert(tmp_path / "a.conll") == [("It grew", [("It", "T_B-cell")])]


@pytest.mark.parametrize(
    "content",
    [
        "word,gold,pred\nInes,B-PER,B-ORG\nleft,O,O\n",
        "word,predicted_tag,tag\nInes,B-ORG,B-PER\nleft,O,O\n",
        "word,label,prediction\nInes,PER,ORG\nleft,O,O\n",
    ],
)
def test_a_column_headed_as_predicted_is_counted(content, save, convert):
    assert convert(save(content, "a.csv")) == [("Ines left", [("Ines", "PER")])]
    assert "entities of another column (--tags-field pred" in convert.said


def test_a_column_for_each_label_is_a_layer(save, convert):
    found = convert(save("Ines B-PER O\nleft O O\nTartu O B-LOC\n"))
    assert found == [("Ines left Tartu", [("Ines", "PER"), ("Tartu", "LOC")])]


def test_spaces_after_commas_are_not_the_delimiter(save, convert):
    found = convert(save("sentence_id, word, tag\n1, Ines, B-PER\n1, left, O\n", "a.csv"))
    assert found == [("Ines left", [("Ines", "PER")])]


def test_the_ids_of_sentences_are_not_their_words(save, convert):
    with pytest.raises(convert.Refused, match="found no column"):
        convert(save("sentence_id\ttag\n1\tB-PER\n1\tO\n2\tO\n", "a.conll"))
