import json
from pathlib import Path

import pytest

from span_ner.commands.main import main
from span_ner.comparison import execution
from span_ner.curation import held_out
from tests.paths import TINY_CORPUS


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_a_model_finds_the_errors_that_were_put_in(trained):
    records = read(TINY_CORPUS)
    changed, removed = records[0]["entities"][0], records[1]["entities"].pop()
    right, changed["label"] = changed["label"], "PER" if changed["label"] != "PER" else "ORG"
    records[0]["id"] = "<script>alert(1)</script>"
    records[1].pop("id", None)
    Path("data.jsonl").write_text("\n".join(map(json.dumps, records)))

    assert main(["audit", "data.jsonl", "--output-file=out.jsonl", f"--model={trained()}"]) == 0
    found = read("out.jsonl")
    assert list(found[0]) == ["id", "start", "end", "text", "label", "suggested", "doubt"]
    assert {tuple(suspect.values())[:-1] for suspect in found} == {
        (
            records[0]["id"],
            changed["start"],
            changed["end"],
            changed["text"],
            changed["label"],
            right,
        ),
        ("data.jsonl:2", removed["start"], removed["end"], removed["text"], None, removed["label"]),
    }
    assert found[0]["doubt"] >= found[1]["doubt"] > 0.5
    page = Path("out.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert (page.count("<article"), page.count('data-verdict="suggested"')) == (2, 2)


def test_no_document_is_judged_by_a_model_that_trained_on_it(tiny_flags, monkeypatch):
    monkeypatch.setattr(execution, "run_module", lambda _, arguments, log: main(arguments) or None)
    judged, candidates = [], held_out.candidates

    def noted(tagger, documents):
        judged.append({document.text for document in documents})
        return candidates(tagger, documents)

    monkeypatch.setattr(held_out, "candidates", noted)
    assert main(["audit", str(TINY_CORPUS), "--output-file=out", "--folds=2", *tiny_flags]) == 0

    texts = {record["text"] for record in read(TINY_CORPUS)}
    configs = [
        json.loads(p.read_text()) for p in sorted(Path("runs/audit").glob("*/*/config.json"))
    ]
    assert judged[0] | judged[1] == texts
    for config, own in zip(configs, judged, strict=True):
        assert {record["text"] for record in read(*config["train_data_path"])} == texts - own
        assert config["validation_data_path"] is None
    doubts = [suspect["doubt"] for suspect in read("out")]
    assert doubts and doubts == sorted(doubts, reverse=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--folds=1"], "2 or more"),
        (["--folds=50"], "50 folds need"),
        (["--model=any", "--folds=3"], "trains nothing"),
        ([f"--html={TINY_CORPUS}"], "is an input"),
        (["--texts-only"], "holds no entity"),
    ],
)
def test_a_mistake_is_found_before_anything_is_written(flags, message, capsys):
    assert main(["audit", str(TINY_CORPUS), "--output-file=out.jsonl", *flags]) == 1
    assert message in capsys.readouterr().err and not any(Path().iterdir())
