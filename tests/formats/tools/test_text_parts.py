import json

import pytest

from span_ner.errors import UserError
from span_ner.formats import ReadOptions
from span_ner.formats.detection.formats import recognise

TRIP = [{"text": "Fly to "}, {"text": "Tartu", "entity": "city", "slot_name": "goal"}]
PROJECT = {
    "intents": {
        "greet": {"utterances": [{"data": [{"text": "Hello"}]}]},
        "fly": {"utterances": [{"data": TRIP}, {"data": [{"text": "Oslo", "entity": "city"}]}]},
    },
    "entities": {"city": {"data": [{"value": "Tartu", "synonyms": []}]}},
}


def test_parts_are_joined_wherever_they_lie(save, read, entities):
    path = save(json.dumps(PROJECT, indent=2), "a.json")
    assert [document.text for document in read(path)] == ["Hello", "Fly to Tartu", "Oslo"]
    assert entities(path) == [("Tartu", "city"), ("Oslo", "city")]


def test_the_label_may_be_under_another_key(save, entities):
    path = save(json.dumps({"data": TRIP}), "a.json")
    assert entities(path, label_field="slot_name") == [("Tartu", "goal")]


def test_texts_with_a_class_are_no_parts(save):
    texts = [{"text": "A good film ", "label": "good"}, {"text": "Dull", "label": "bad"}]
    assert recognise(save(json.dumps(texts), "a.json"), ReadOptions()) == "record"


def test_a_part_with_no_text_is_an_error(save, read):
    path = save(json.dumps([{"data": TRIP}, {"data": [{"text": None}, TRIP[1]]}]), "a.json")
    with pytest.raises(UserError, match="a part's text"):
        read(path)
