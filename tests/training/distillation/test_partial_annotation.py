"""Data that looked for only some labels, and labels that are kept from an earlier model."""

import json

import pytest

import span_ner

LABELS = ["PER", "ORG", "GPE"]
RECIPES = ["cpu/biaffine_genia.jsonnet", "cpu/two_stage_genia.jsonnet"]


def only(records, label, **keys):
    return [
        record | {"entities": [e for e in record["entities"] if e["label"] == label]} | keys
        for record in records
    ]


@pytest.mark.parametrize("recipe", RECIPES)
def test_corpora_with_one_label_each_train_one_model(recipe, train, write, records, found):
    parts = [r for label in LABELS for r in only(records, label, annotated_labels=[label])]
    data = write("parts.jsonl", parts)
    assert train(recipe, train_data=data, dev_data=data) == 0
    predicted, gold = found()
    assert predicted == gold
    metrics = json.loads((data.parent / "run/metrics.json").read_text())
    assert metrics["validation_f1"] == 1


def test_unless_they_say_so_they_contradict_each_other(train, write, records, found):
    data = write("parts.jsonl", [r for label in LABELS for r in only(records, label)])
    assert train(train_data=data) == 0
    assert found()[0] == set()


def test_an_incomplete_record_does_not_unteach_what_it_misses(train, write, records, found):
    empty = [record | {"entities": [], "incomplete": True} for record in records]
    data = write("terms.jsonl", records + empty + empty)
    assert train(train_data=data, incomplete_share=0.2) == 0
    predicted, gold = found()
    assert predicted == gold


def test_a_tagger_refuses_partial_annotation(train, capfd):
    flags = ["cpu/biaffine_genia.jsonnet", "--with=simple_tagger"]
    assert train(*flags, learn=False, annotated_labels="PER,ORG") == 1
    assert "cannot learn from partial annotation" in capfd.readouterr().err


@pytest.fixture
def weather(write, records):
    """The tiny corpus, marked only for a new label."""
    new = [record | {"entities": []} for record in records]
    new[2]["entities"] = [{"start": 3, "end": 9, "label": "WEATHER"}]
    return write("weather.jsonl", new)


@pytest.mark.parametrize("name", ["biaffine", "two_stage"])
def test_a_new_label_is_added_and_the_others_kept(name, train, trained, weather, found, capfd):
    earlier = trained(name)
    data = {"train_data": weather, "dev_data": weather, "tune_threshold": "true"}
    assert train(f"cpu/{name}_genia.jsonnet", continue_from=earlier, **data) == 0
    predicted, gold = found()
    assert predicted == gold | {("t3", 3, 9, "WEATHER")}
    said = capfd.readouterr().err
    assert "is kept as it is" in said and "keep_labels=false" in said
    assert json.loads((weather.parent / "run/metrics.json").read_text())["validation_f1"] == 1


def test_without_keep_labels_they_are_unlearned(train, trained, weather, found):
    assert train(continue_from=trained(), train_data=weather, keep_labels="false") == 0
    assert found()[0] == {("t3", 3, 9, "WEATHER")}


def test_a_new_label_inside_a_flat_one_makes_the_model_nest(train, write, records, tmp_path):
    text = "The Bank of China opened."
    banks = write("banks.jsonl", [{"text": text, "entities": [[0, 17, "ORG"]]}])
    countries = write("countries.jsonl", [{"text": text, "entities": [[12, 17, "GPE"]]}])
    short = {"clash": "auto", "min_epoch_steps": 60}
    assert train(train_data=banks, dev_data=banks, **short) == 0
    earlier = (tmp_path / "run").rename(tmp_path / "earlier")
    assert span_ner.load(earlier).backend.clash == "flat"
    assert train(train_data=countries, dev_data=countries, continue_from=earlier, **short) == 0
    entities = span_ner.load(tmp_path / "run").tag(text).entities
    assert [entity.key for entity in entities] == [(0, 17, "ORG"), (12, 17, "GPE")]
