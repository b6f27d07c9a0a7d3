"""The commands of docs/few-labels.md, run as that page gives them, on a tiny encoder."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import span_ner
from span_ner.formats import Notes, read_documents, write_documents
from tests.docs.examples import RELEASED, commands, page, run
from tests.paths import ROOT


def bring_files():
    """What the page's reader has: texts, a list of places, and what they annotate later."""
    documents = list(read_documents(ROOT / "fixtures/sample_corpus/train.jsonl"))[:12]
    Path("texts").mkdir()
    for number, document in enumerate(documents):
        Path(f"texts/{number}.txt").write_text(document.text, "utf-8")
    places = {e.text for d in documents for e in d.entities if e.label == "GPE"}
    with open("terms.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("term", "label"), *((name, "GPE") for name in sorted(places))])
    write_documents(documents, "corrected.json", "label-studio", Notes())
    vehicles = [[e for e in d.entities if e.label == "VEH"] for d in documents]
    products = [
        replace(document, entities=[replace(e, label="PRODUCT") for e in entities])
        for document, entities in zip(documents, vehicles, strict=True)
    ]
    write_documents(products, "products.jsonl", "record", Notes())
    return places


def test_the_page_goes_from_a_term_list_to_a_model(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPAN_NER_ENCODER", str(tiny_encoder()))
    places = bring_files()
    Path("training_config").symlink_to(ROOT / "training_config")
    shown = commands(page("docs/few-labels.md"))
    assert [c for c in commands(RELEASED["docs/few-labels.md"]) if c not in shown] == []
    for arguments in shown:
        run(arguments)

    assert span_ner.load("runs/first").labels == ["GPE"]
    second = span_ner.load("runs/second").labels
    assert {"GPE", "PER"} < set(second)
    assert span_ner.load("runs/third").labels == [*second, "PRODUCT"]
    assert json.loads(Path("tasks.json").read_bytes())
    with open("entities.csv", encoding="utf-8-sig") as file:
        assert {row["text"] for row in csv.DictReader(file) if row["score"] == "1.0"} & places
