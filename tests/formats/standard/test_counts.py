import csv
import json

from span_ner.commands.main import main


def record(*names):
    entities, start = [], 0
    for text, label in names:
        entities.append({"start": start, "end": start + len(text), "label": label})
        start += len(text) + 2
    return json.dumps({"text": "; ".join(text for text, _ in names), "entities": entities}) + "\n"


def test_a_row_for_each_name_and_label_whatever_its_spacing(save, tmp_path):
    people = [
        "Ann  Lee",
        "Ann\nLee",
        "Ann\r\n> Lee",
        "Ann\u00a0Lee",
        "Jean-\nPierre",
        "Jean-Pierre",
    ]
    first = record(("=Chad", "PER"), ("東京", "LOC"), *((name, "PER") for name in people))
    places = ["Copen-\nhagen", "Copenhagen", "東京", "東\n京", "=Chad"]
    second = record(("Ann Lee", "PER"), *((name, "LOC") for name in places))
    output = tmp_path / "counts.csv"
    assert (
        main(["convert", str(save(first + second, "a.jsonl")), str(output), "--to", "counts"]) == 0
    )
    with output.open(encoding="utf-8-sig", newline="") as lines:
        assert list(csv.reader(lines)) == [
            ["text", "label", "mentions", "documents"],
            ["Ann Lee", "PER", "5", "2"],
            ["東京", "LOC", "3", "2"],
            ["Copenhagen", "LOC", "2", "1"],
            ["Jean-Pierre", "PER", "2", "1"],
            ["'=Chad", "LOC", "1", "1"],
            ["'=Chad", "PER", "1", "1"],
        ]
