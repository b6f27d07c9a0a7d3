import json

import pytest

from span_ner.commands.main import main
from span_ner.document import Document, Entity
from span_ner.formats.standard.record import to_record
from span_ner.scoring import score_documents
from span_ner.scoring.bootstrap import paired_bootstrap
from span_ner.scoring.calibration import calibration

ANN, ROME = Entity(0, 3, "PER", score=0.95), Entity(7, 11, "LOC", score=0.95)
GOLD = [
    Document("Ann in Rome", [ANN], annotated_labels=["PER"]),
    Document("Bob in Oslo", [ANN]),
    Document("Eve in Bern", [ANN], annotated_labels=[]),
]
PREDICTED = [Document(document.text, [ANN, ROME]) for document in GOLD]
AS_ONE = [
    Document(
        "  ".join(document.text for document in GOLD),
        [Entity(e.start + at, e.end + at, e.label) for at in (0, 13, 26) for e in (ANN, ROME)],
    )
]


@pytest.mark.parametrize("predicted", [PREDICTED, AS_ONE])
def test_a_label_that_was_not_looked_for_counts_for_nothing(predicted):
    scores = score_documents(GOLD, predicted)
    assert scores.micro.to_json()["counts"] == {"correct": 3, "predicted": 4, "gold": 3}
    assert scores.errors["spurious"] == scores.confusion["(none)", "LOC"] == 1


def test_the_bootstrap_and_the_calibration_follow():
    other = [Document(GOLD[0].text, [ANN]), PREDICTED[1], Document(GOLD[2].text, [ANN])]
    assert paired_bootstrap(GOLD, PREDICTED, other, samples=50).interval == (0, 0)
    assert [(band.entities, band.precision) for band in calibration(GOLD, PREDICTED)] == [(4, 0.75)]


def test_the_command_and_its_report_follow(tmp_path, capsys):
    files = tmp_path / "gold.jsonl", tmp_path / "predicted.jsonl"
    for file, documents in zip(files, (GOLD, PREDICTED), strict=True):
        file.write_text(json.dumps(to_record(documents[0])))
    assert main(["score", *map(str, files), "--json", f"--html={tmp_path}/page.html"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["f1"] == 1 and "did not look for: 1." in err
    assert "LOC" not in (tmp_path / "page.html").read_text()


def incomplete(text, entities):
    return Document(text, entities, extra={"incomplete": True})


@pytest.mark.parametrize(
    ("predicted", "counts"),
    [
        ([ANN, ROME], (1, 1)),
        ([ROME], (0, 0)),
        ([Entity(0, 3, "ORG"), ROME], (0, 1)),  # in the place of the marked one
        ([Entity(0, 6, "PER")], (0, 1)),
        ([Entity(3, 6, "PER")], (0, 0)),
        ([ANN, Entity(0, 11, "ORG")], (1, 1)),  # it may be an unmarked entity around it
    ],
)
@pytest.mark.parametrize("text", ["Ann in Rome", "Ann in Rome "])
def test_an_incomplete_record_judges_only_what_it_marks(predicted, counts, text):
    micro = score_documents([incomplete("Ann in Rome", [ANN])], [Document(text, predicted)]).micro
    assert (micro.correct, micro.predicted, micro.gold) == (*counts, 1)


def test_score_its_bootstrap_and_its_report_follow_incomplete(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, documents in {
        "gold": [incomplete(document.text, [ANN]) for document in GOLD],
        "more": PREDICTED,
        "fewer": [Document(document.text, [ANN]) for document in GOLD],
    }.items():
        lines = (json.dumps(to_record(document)) for document in documents)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    flags = ["--against=fewer.jsonl", "--json", "--html=page.html"]
    assert main(["score", "gold.jsonl", "more.jsonl", *flags]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["f1"], json.loads(out)["bootstrap"]["interval"]) == (1, [0, 0])
    assert err.count("incomplete records do not mark: 3.") == 1
    page = (tmp_path / "page.html").read_text()
    assert "LOC" not in page and "Partly annotated documents: 3." in page
