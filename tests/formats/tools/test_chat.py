import json

import pytest

from tests.paths import ROOT

CASE = ROOT / "fixtures" / "cases" / "formats" / "chat-messages.jsonl"
READ = [
    ("Orla Venn left Quill Bay.", [("Orla Venn", "PER"), ("Quill Bay", "LOC")]),
    ("Rain soaked Tam Rusk today.", [("Tam Rusk", "PER")]),
]


def chat(*turns):
    roles = ["human", "gpt"] * len(turns)
    return {"conversations": [{"from": r, "value": t} for r, t in zip(roles, turns, strict=False)]}


def marked(text, entities):
    for name, label in entities:
        text = text.replace(name, f"<{label}>{name}</{label}>")
    return text


def test_messages(convert):
    assert convert(CASE) == READ


@pytest.mark.parametrize(
    "answer",
    [
        lambda _, found: json.dumps([{"entity": n, "type": label} for n, label in found]),
        lambda _, found: json.dumps(
            [{"text": n, "label": x, "start": 1, "end": 3} for n, x in found]
        ),
        lambda _, found: f"Here:\n```json\n{json.dumps({x: [n] for n, x in found})}\n```",
        lambda _, found: json.dumps(dict(found)),
        lambda _, found: repr(found),
        lambda _, found: json.dumps({label: name for name, label in found}),
        marked,
    ],
)
@pytest.mark.parametrize(
    "record",
    [
        chat,
        lambda text, answer: {"instruction": "Find names.", "input": text, "output": answer},
        lambda text, answer: {"prompt": f"Find names: {text}\n\nNames:", "completion": answer},
    ],
)
def test_records_and_answers(record, answer, save, convert):
    records = [record(text, answer(text, found)) for text, found in READ]
    assert convert(save(records, "a.jsonl")) == READ


def test_a_question_for_each_label(save, convert):
    ask = "What describes {} in the text?".format
    turns = "Text: To Oslo", "I've read this text.", ask("city"), '["Oslo"]', ask("drug"), "[]"
    assert convert(save([chat(*turns)], "a.jsonl")) == [("To Oslo", [("Oslo", "city")])]
    assert convert.records[0]["annotated_labels"] == ["city", "drug"]


def test_an_answer_that_is_missing_or_cut_short_is_not_an_empty_one(save, convert):
    records = [chat("To Oslo", '[["Oslo", "LOC"]]'), chat("It rained", "None"), chat("Tam won")]
    assert [text for text, _ in convert(save(records, "a.jsonl"))] == ["To Oslo", "It rained"]
    assert "line 4" in convert(save([*records, chat("Tam won", '[["Tam", "PE')], "a.jsonl"))


def test_a_prompt_can_be_given(save, convert):
    path = save([chat("Tag 'To Oslo' now", '[["Oslo", "LOC"]]')], "a.jsonl")
    assert convert(path, "--prompt", "Tag '{text}' now") == [("To Oslo", [("Oslo", "LOC")])]


def test_small_talk_is_no_corpus(save, convert):
    assert "error" in convert(save([chat("Hello", "Hi there")], "a.jsonl"))
