import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.scoring.alignment import line_up


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["", " ", "\n\n", "\u00a0", None]), min_size=5, max_size=5))
def test_spacing_and_grouping_do_not_move_an_entity(gaps):
    sentences = [["Ann", "😀"], ["met"], ["Bo", "."]]
    gold = [
        Document.from_words(sentences[:2], [(0, 0, 1, "X"), (0, 1, 2, "X"), (1, 0, 1, "X")]),
        Document(""),
        Document.from_words(sentences[2:], [(0, 0, 1, "X"), (0, 1, 2, "X")]),
    ]
    parts = [["", []]]
    for gap, word in zip(gaps, ["Ann", "😀", "met", "Bo", "."], strict=True):
        if gap is None:
            parts.append(["", []])
        parts[-1][0] += (gap or "") + word
        parts[-1][1].append(Entity(len(parts[-1][0]) - len(word), len(parts[-1][0]), "X"))
    assert line_up(gold, [Document(*part) for part in parts]) == [gold, gold]


def test_documents_are_paired_by_id():
    gold = [Document("a", [Entity(0, 1, "X")], id=1), Document("b", id=2)]
    _, predicted = line_up(gold, [Document("b", id="2"), Document("a", gold[0].entities, id="1")])
    assert [document.entities for document in predicted] == [gold[0].entities, []]


def test_a_prediction_that_runs_into_the_next_gold_document_is_not_clipped():
    gold = [Document("Ann", [Entity(0, 3, "PER")]), Document("Lee"), Document("left")]
    gold, predicted = line_up(gold, [Document("Ann Lee left", [Entity(0, 7, "PER")])])
    assert [document.text for document in gold] == ["Ann\nLee", "left"]
    assert (gold[0].entities[0].text, predicted[0].entities[0].text) == ("Ann", "Ann\nLee")


def test_white_space_at_the_edge_of_an_entity_survives_regrouping():
    gold = [Document("Ann left", [Entity(0, 4, "PER")]), Document("Yes")]
    assert line_up(gold, [Document("Ann left Yes", [Entity(0, 4, "PER")])]) == [gold, gold]


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (
            [Document("One two"), Document("three fir")],
            r"document 2 \(id 'b'\), character 7: 'our'",
        ),
        ([Document("One two")], "the predictions: nothing more after document 1"),
        ([Document("One two three four five")], "document 1, character 19: 'five'"),
        ([], "the gold, document 1, character 0: 'One two'"),
        ([Document("One two three four", [Entity(3, 4, "X")])], "only white space"),
    ],
)
def test_other_text_is_refused_at_the_first_difference(predicted, message):
    with pytest.raises(UserError, match=message):
        line_up([Document("One two"), Document("three four", id="b")], predicted)
