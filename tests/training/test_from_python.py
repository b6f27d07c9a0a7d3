"""`span_ner.train` and `span_ner.evaluate`, on what a notebook holds."""

import json
import logging
import sys
from pathlib import Path

import datasets
import pandas as pd
import pytest

import span_ner
from span_ner.commands.main import main
from span_ner.formats import read_documents
from tests.conftest import BY_HEART
from tests.paths import TINY_CORPUS

RECORDS = [json.loads(line) for line in TINY_CORPUS.read_text("utf-8").splitlines()]
NAMES = ["O", "B-GPE", "B-PER", "I-PER"]
WORDS = [["A", "pilot", "flew", "to", "Kenya", "."], ["Its", "staff", "left", "for", "Lisbon", "."]]
TAGS = [[2, 3, 0, 0, 1, 0], [0, 0, 0, 0, 1, 0]]


def tagged_dataset():
    tags = datasets.Sequence(datasets.ClassLabel(names=NAMES))
    return datasets.Dataset.from_dict({"tokens": WORDS, "ner_tags": TAGS}).cast_column(
        "ner_tags", tags
    )


def span_dataset():
    span = {
        "start": datasets.Value("int64"),
        "end": datasets.Value("int64"),
        "label": datasets.ClassLabel(names=["GPE", "ORG", "PER"]),
    }
    features = datasets.Features({"text": datasets.Value("string"), "entities": [span]})
    rows = [
        {"text": r["text"], "entities": [{key: e[key] for key in span} for e in r["entities"]]}
        for r in RECORDS
    ]
    return datasets.Dataset.from_list([features.encode_example(r) for r in rows], features)


FORMS = {
    "path": lambda: TINY_CORPUS,
    "paths": lambda: [str(TINY_CORPUS)],
    "documents": lambda: read_documents(TINY_CORPUS),
    "records": lambda: RECORDS,
    "tuples": lambda: [
        (r["text"], {"entities": [(e["start"], e["end"], e["label"]) for e in r["entities"]]})
        for r in RECORDS
    ],
    "frame": lambda: pd.DataFrame(RECORDS),
    "frame of arrays": lambda: datasets.Dataset.from_list(RECORDS).to_pandas(),
    "frame of entities": lambda: pd.DataFrame(
        {**entity, "text": r["text"]} for r in RECORDS for entity in r["entities"] or [{}]
    ),
    "dataset": span_dataset,
    "formatted dataset": lambda: span_dataset().with_format("numpy"),
}


@pytest.fixture(scope="module")
def tagger(trained):
    return span_ner.load(trained())


@pytest.fixture
def short(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {"encoder": tiny_encoder(), "epochs": 1, "min_epoch_steps": 0, "cpu_bf16": False}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_data_gives_the_commands_scores(form, tagger, trained, capsys):
    capsys.readouterr()
    assert main(["evaluate", str(trained()), str(TINY_CORPUS), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["counts"]["correct"] == 13
    assert json.loads(json.dumps(span_ner.evaluate(tagger, FORMS[form]()))) == printed


def test_numbered_tags_need_their_names(tagger):
    frame = tagged_dataset().to_pandas()
    with pytest.raises(span_ner.UserError, match="label.names"):
        span_ner.evaluate(tagger, frame)
    scores = span_ner.evaluate(tagger, frame, label_names=NAMES)
    assert scores == span_ner.evaluate(tagger, tagged_dataset())
    assert scores["counts"]["gold"] == 3


def test_pipe_takes_records_whose_lists_are_arrays(tagger):
    records = tagged_dataset().to_pandas().to_dict("records")
    wanted = tagger.pipe({"tokens": words} for words in WORDS)
    assert [d.entities for d in tagger.pipe(records)] == [d.entities for d in wanted]


def test_a_dataset_trains_with_its_class_names_and_logging_is_left_alone(short):
    def state():
        loggers = logging.getLogger(), logging.getLogger("span_ner")
        return [(list(x.handlers), x.level) for x in loggers], sys.stdout, sys.excepthook

    before = state()
    fields = short | BY_HEART | {"train_piece_embeddings": True}
    tagger = span_ner.train(tagged_dataset(), **fields)
    assert state() == before
    found = tagger.tag("A pilot flew to Kenya .").entities
    assert [(entity.text, entity.label) for entity in found] == [
        ("A pilot", "PER"),
        ("Kenya", "GPE"),
    ]
    assert sorted(span_ner.load("runs/custom-1").labels) == ["GPE", "PER"]


def test_a_folder_of_splits_gives_train_and_dev_and_each_run_has_a_new_folder(short):
    Path("runs/custom-1").mkdir(parents=True)
    Path("data").mkdir()
    for split, record in zip(
        ("train", "dev", "test"), (RECORDS[0], RECORDS[1], RECORDS[3]), strict=True
    ):
        Path(f"data/{split}.jsonl").write_text(json.dumps(record))
    assert sorted(span_ner.train("data", **short).labels) == ["GPE", "ORG"]
    assert "best_validation_f1" in json.loads(Path("runs/custom-2/metrics.json").read_bytes())
    with pytest.raises(span_ner.UserError, match="finished run"):
        span_ner.train("data", output="runs/custom-2", **short)


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        ([], {}, "is empty"),
        (RECORDS[0], {}, "is a dict"),
        ("missing.jsonl", {}, "does not exist"),
        (RECORDS, {"epoch": 2}, "Did you mean epochs"),
        (RECORDS, {"config": "cpu/custon"}, "Did you mean .*cpu/custom"),
        ([{"text": "No one looked."}], {}, "entities|annotat"),
    ],
)
def test_a_mistake_is_a_user_error(data, arguments, message, short):
    with pytest.raises(span_ner.UserError, match=message):
        span_ner.train(data, **short | arguments)
