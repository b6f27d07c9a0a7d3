"""Redaction with a model: by `tag`, `predict`, `evaluate` and Python."""

import json
import os
import threading
from pathlib import Path

import pytest

import span_ner
from span_ner.bulk.output import ResumableOutput
from span_ner.commands.main import main
from span_ner.processing.decoding import ScoredSpan
from tests.paths import ROOT

CASES = ROOT / "fixtures" / "cases" / "redaction"
BANK = "The Bank of China opened."
NO_MODEL = ["--threshold", "1"]


@pytest.fixture(scope="module")
def tagger(trained):
    return span_ner.load(trained())


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(input, *flags, command="tag", status=0):
        Path("out").unlink(missing_ok=True)
        arguments = [str(trained()), str(input), "--output-file", "out", *map(str, flags)]
        assert main([command, "--to", "redacted", *arguments]) == status
        return list(map(json.loads, Path("out").read_text().splitlines()))

    return run


def test_a_lower_threshold_hides_more(tagger):
    text = f"{BANK} Its mayor met the staff of Kenya near Lisbon, on 555-0100."
    hidden = []
    for threshold in (0.9, 0.5, None, 0.001, 0):
        [found] = tagger.likely_spans([text], threshold)
        stretches = span_ner.Redactor().hidden(span_ner.Document(text), found)
        hidden.append({n for each in stretches for n in range(each.start, each.end)})
        assert len(tagger.redact(text, threshold).entities) == len(stretches)
    assert all(a <= b for a, b in zip(hidden, hidden[1:], strict=False)) and hidden[0] < hidden[-1]
    assert tagger.redact(f"{BANK} a@b.org", labels=["ORG", "EMAIL"]).text.endswith(" [EMAIL]")


def test_a_text_with_no_capitals_is_read_again_for_people(tagger):
    class CapitalsBackend:
        labels = ["PER", "GPE"]

        def __getattr__(self, name):
            return getattr(tagger.backend, name)

        def score(self, passages, threshold):
            labels = {"Kleist": "PER", "Oslo": "GPE"}
            words = (enumerate(passage.words, passage.start) for passage in passages)
            return [
                [ScoredSpan(n, n + 1, labels[word], 0.9, 1) for n, word in each if word in labels]
                for each in words
            ]

    texts = ["kleist is in oslo", "Ask kleist in Oslo", "ask kleist"]
    redacted = span_ner.Tagger(CapitalsBackend()).pipe_redacted(texts)
    assert [d.text for d in redacted] == ["[PER] is in oslo", "Ask kleist in [GPE]", "ask [PER]"]


def test_text_that_the_given_words_leave_out_is_read_too(tagger):
    assert "China" not in tagger.redact({"text": BANK, "tokens": ["opened", "."]}).text


@pytest.mark.parametrize("command", ["tag", "predict"])
def test_the_given_entities_are_hidden_beside_the_models(run, command):
    [record] = run(CASES / "given-entities.jsonl", *NO_MODEL, command=command)
    assert record["text"] == "pt [PER] has asthma, per nurse [PER]."


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": '{"text": "Zorb left", "label": [[0, 4, "PER"]]}'},
        {"a.conll": "Zorb B-PER\nleft O\n"},
        {"a.ann": "T1\tPER 0 4\tZorb\n", "a.txt": "Zorb left"},
    ],
)
def test_so_are_those_of_other_formats(run, files):
    Path("in").mkdir()
    for name, content in files.items():
        Path("in", name).write_text(content)
    assert [record["text"] for record in run("in", *NO_MODEL)] == ["[PER] left"]


def test_other_fields_are_left_out_kept_or_redacted(run, capsys):
    Path("people").write_text("Mark Low\n")
    flags = [*NO_MODEL, "--terms", "PER=people", "--chunk-characters", "1"]
    records = run(CASES / "tickets.csv", *flags, "--keep-fields", "priority,status")
    assert [set(record) for record in records] == [
        {"id", "text", "entities", "priority", "status"}
    ] * 2
    assert (records[1]["priority"], records[1]["text"][:14]) == ("Low", "This is [PER].")
    assert capsys.readouterr().err.count("Left out the field 'customer'") == 1
    fields = [f"--text-field={name}" for name in ("Message", "email", "customer")]
    record = run(CASES / "tickets.csv", *flags, *fields)[1]
    assert (record["email"], record["customer"]) == ("[EMAIL]", "[PER]")


def test_the_model_reads_each_text_field(run):
    records = ({"id": f"{n}/Some Name", "text": "", "title": BANK} for n in range(2))
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    for record in run("in.jsonl", "--text-field=title", "--text-field=text"):
        assert record["text"] == "" and record["title"].startswith("[ORG]")


def test_a_term_under_another_label_spares_nothing(run):
    Path("in.txt").write_text(BANK)
    Path("terms.csv").write_text("term,label\nChina,STAFF\n")
    [record] = run("in.txt", "--terms", "terms.csv", "--redact-labels", "GPE")
    assert "China" not in record["text"]


def test_no_plain_text_lies_beside_the_output(run, monkeypatch, capsys):
    lines = [{"text": BANK, "customer": "Priya"}, "Priya", {"text": {"name": "Priya"}}]
    lines += [{"text": "Call Priya", "entities": [{"start": 0, "end": 4, "text": "Priya"}]}]
    os.mkfifo("in.jsonl")
    content = "\n".join(map(json.dumps, lines))
    threading.Thread(target=Path("in.jsonl").write_text, args=[content], daemon=True).start()
    beside, finish = [], ResumableOutput.finish

    def look_then_finish(output):
        beside.extend(path.read_text() for path in output.folder.rglob("*") if path.is_file())
        finish(output)

    monkeypatch.setattr(ResumableOutput, "finish", look_then_finish)
    assert len(run("in.jsonl", status=1)) == 1
    errors = Path("out.errors").read_text()
    assert all(f"in.jsonl, line {number}" in errors for number in (2, 3, 4))
    everything = "".join([*beside, errors, capsys.readouterr().err])
    assert "[ORG]" in everything and "China" not in everything and "Priya" not in everything


def test_the_users_patterns_give_entities_in_tagging(run):
    Path("in.txt").write_text("Ask E-12.")
    Path("staff").write_text("E-\\d+\n")
    [record] = run("in.txt", *NO_MODEL, "--to", "record", "--patterns", "STAFF=staff")
    assert [(entity["label"], entity["text"]) for entity in record["entities"]] == [
        ("STAFF", "E-12")
    ]


def test_evaluate_counts_what_stays_readable(trained, tagger, tmp_path, capsys):
    def record(text, **labels):
        spans = [(text.index(s), text.index(s) + len(s), label) for label, s in labels.items()]
        keys = ("start", "end", "label")
        return {"text": text, "entities": [dict(zip(keys, s, strict=True)) for s in spans]}

    records = [
        record("Zorb at a@b.org, desk 5550100", NAME="Zorb", MAIL="a@b.org"),
        record("See box 5550100.", NAME="box 5550100"),
        record("Nothing here"),
    ]
    (tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, records)))
    command = ["evaluate", str(trained()), str(tmp_path / "gold.jsonl"), "--redaction", *NO_MODEL]
    assert main([*command, "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    name = {"readable": 1, "entities": 2, "wholly": 1, "partly": 1, "documents": 2}
    assert scores["labels"]["NAME"] == name and scores["labels"]["MAIL"]["readable"] == 0
    assert scores["all"] == name | {"readable": 2 / 3, "entities": 3}
    assert scores["ordinary_words"] == {"hidden_share": 1 / 6, "words": 6, "hidden": 1}
    assert span_ner.evaluate(span_ner.Tagger(tagger.backend, 1), records, redaction=True) == scores
    assert main(command) == 0
    assert "readable in 2 of 3 documents" in capsys.readouterr().out
