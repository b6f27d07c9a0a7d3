"""Only reviewed annotation is gold, in every command."""

import json
import shutil

import pytest

from span_ner.commands.main import main
from tests.paths import CONFIGS, ROOT, TINY_CORPUS

CASES = ROOT / "fixtures" / "cases" / "formats"
TEXT = "Ines left Oslo."
INES, OSLO = {"start": 0, "end": 4, "label": "PER"}, {"start": 10, "end": 14, "label": "LOC"}
GOLD = {"text": TEXT, "entities": [OSLO]}
READ = (TEXT, [("Oslo", "LOC")])


def answer(verdict, *spans, view="ner_manual", by="ds-kim", **keys):
    task = {"text": TEXT, "spans": spans, "_input_hash": 1, "_view_id": view, "_annotator_id": by}
    return task | {"answer": verdict} | keys


OTHER = {"text": "Tam won.", "spans": [], "_input_hash": 2, "answer": "accept"}


def test_prodigy_verdicts(convert):
    assert convert(CASES / "prodigy-verdicts.jsonl") == [
        ("Ines Varga left Tartu.", [("Tartu", "LOC")]),
        ("Runa Okafor lives in Graz.", [("Runa Okafor", "PER")]),
    ]
    assert [record.get("incomplete") for record in convert.records] == [True, None]
    assert "rejected spans: 1" in convert.said and "ignored tasks: 1" in convert.said


def binary(verdict, span, **keys):
    return answer(verdict, span, view="ner", **keys)


@pytest.mark.parametrize(
    ("answers", "names", "is_incomplete"),
    [
        ([answer("reject"), answer("accept", OSLO)], ["Oslo"], False),
        ([answer("accept", OSLO), answer("ignore", INES)], ["Oslo"], False),
        ([answer("reject", _timestamp=2), answer("accept", OSLO, _timestamp=1)], None, False),
        ([binary("accept", OSLO), binary("accept", INES, by="ds-ann")], ["Ines", "Oslo"], True),
        ([binary("accept", OSLO), binary("accept", INES), binary("reject", OSLO)], ["Ines"], True),
        ([binary("accept", OSLO), binary("reject", OSLO)], None, False),
        ([binary("accept", INES), answer("accept", OSLO)], ["Oslo"], False),
        ([answer("accept", INES, OSLO), binary("reject", INES)], ["Oslo"], False),
        ([answer("accept", INES, by=None), answer("accept", OSLO)], ["Oslo"], False),
        ([answer("accept", INES), answer("accept", OSLO, by="a", versions=[{}])], ["Oslo"], False),
        ([answer(None, OSLO)], None, False),
    ],
)
def test_the_last_of_prodigys_answers_stands(answers, names, is_incomplete, save, convert):
    *read, _ = convert(save([*answers, OTHER]))
    assert [[name for name, _ in entities] for _, entities in read] == ([names] if names else [])
    assert convert.records[0].get("incomplete", False) == is_incomplete


def test_one_annotators_rejection_is_a_disagreement(save, convert):
    path = save([answer("accept", OSLO), answer("reject", OSLO, by="ds-ann")])
    assert "--annotator NAME" in convert(path)
    assert convert(path, "--annotator", "kim") == [READ]


@pytest.mark.parametrize("order", [1, -1])
def test_a_record_needs_its_entities_key(order, save, convert):
    path = save([{"text": "Tam won."}, GOLD, {"text": "It rained.", "entities": []}][::order])
    assert convert(path)[::order] == [READ, ("It rained.", [])]
    assert "no key for their entities (--unreviewed gold keeps them): 1" in convert.said
    assert len(convert(path, "--unreviewed", "gold")) == 3
    assert all("entities" in record for record in convert.records)
    assert len(convert(path, "--unreviewed", "texts")) == 3
    assert ["entities" in record for record in convert.records][::order] == [False, True, True]


def test_a_records_rejected_and_pending_spans(save, convert):
    records = [GOLD | {"entities": [INES | {"status": s}, OSLO]} for s in ("rejected", "pending")]
    assert convert(save(records)) == [READ]


def test_a_stray_text_is_left_out(save, tmp_path, convert):
    save("Tam won.", "a.txt")
    save([GOLD], "b.jsonl")
    assert convert(tmp_path) == [READ]
    assert "Skipped texts with no annotation" in convert.said
    assert convert(tmp_path, "--unreviewed", "gold") == [("Tam won.", []), READ]


def project(tool, save, tmp_path, marks):
    """A project in which each x is a text with an entity, and each dot one with none."""
    if tool == "doccano":
        labels = [[[10, 14, "LOC"]] * (mark == "x") for mark in marks]
        return save([{"id": n, "text": TEXT, "label": label} for n, label in enumerate(labels)])
    for number, mark in enumerate(marks, 1):
        save(TEXT, f"doc{number}.txt")
        save("T1\tLOC 10 14\tOslo\n" * (mark == "x"), f"doc{number}.ann")
    return tmp_path


@pytest.mark.parametrize("tool", ["doccano", "brat"])
def test_the_untouched_end_of_a_project_is_asked_about(tool, save, tmp_path, convert):
    path = project(tool, save, tmp_path, "xx.xxxxxxx" + "." * 10)
    error = convert(path)
    assert "last 10 of 20" in error and "--unreviewed skip" in error
    assert sorted(convert(path, "--unreviewed", "skip")) == [(TEXT, []), *[READ] * 9]
    assert "untouched end of a project (--unreviewed gold keeps them): 10" in convert.said
    assert len(convert(path, "--unreviewed", "gold")) == 20


@pytest.mark.parametrize("tool", ["doccano", "brat"])
@pytest.mark.parametrize("marks", ["xxxxxxxxx..", "x..x.x...x.x..x...", "...xxxx"])
def test_a_finished_project_has_texts_with_no_entities(tool, marks, save, tmp_path, convert):
    assert len(convert(project(tool, save, tmp_path, marks))) == len(marks)


def test_label_studios_predictions_need_a_review(save, tmp_path, convert, capsys):
    tasks = tmp_path / "tasks.json"
    predicted = save([GOLD | {"entities": [OSLO | {"score": 0.9}]}])
    assert main(["convert", str(predicted), str(tasks), "--to", "label-studio"]) == 0
    assert "--unreviewed gold" in convert(tasks)
    assert convert(tasks, "--unreviewed", "gold") == [READ]
    assert main(["score", str(predicted), str(tasks), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["f1"] == 1


def test_inception_counts_what_was_finished(tmp_path, convert):
    curated = ("Ann left Oslo", [("Ann", "PER"), ("Oslo", "LOC")])
    assert convert(CASES / "inception") == [curated] * 2
    root = shutil.copytree(CASES / "inception", tmp_path / "project")

    def set_states(*states):
        names = "other.txt", "report-17"
        annotated = zip(names, states, strict=True)
        project = {
            "source_documents": [{"name": n, "state": "CURATION_IN_PROGRESS"} for n in names],
            "annotation_documents": [{"name": n, "user": "anna", "state": s} for n, s in annotated],
        }
        (root / "exportedproject.json").write_text(json.dumps(project))

    set_states("FINISHED", "IN_PROGRESS")
    assert convert(root) == [("Ann left Oslo", [("Ann", "ORG")])]
    set_states("IGNORE", "IN_PROGRESS")
    assert "--unreviewed gold" in convert(root)
    assert convert(root, "--unreviewed", "gold") == [curated] * 2


def test_spacy_tells_untagged_words_from_those_outside(tmp_path, convert):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    tags = [None, ["O", "O"], [None, "B-LOC"]]
    docs = [Doc(Vocab(), words=["To", "Oslo"], ents=each) for each in tags]
    DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
    assert [entities for _, entities in convert(tmp_path / "a.spacy")] == [[], [("Oslo", "LOC")]]
    assert [record.get("incomplete") for record in convert.records] == [None, True]


@pytest.mark.parametrize("flags", [[], ["--texts-only"]])
@pytest.mark.parametrize("to", ["record", "label-studio", "prodigy", "doccano", "brat", "spacy"])
def test_converting_texts_makes_no_gold(to, flags, save, tmp_path, convert):
    written = tmp_path / "written"
    texts = save([GOLD if flags else {"text": TEXT}], "a.jsonl")
    assert main(["convert", str(texts), str(written), "--to", to, *flags]) == 0
    assert convert(written) == [(TEXT, [])]
    assert "entities" not in convert.records[0]


@pytest.mark.parametrize("record", [{"text": TEXT}, GOLD | {"incomplete": True}])
def test_columns_cannot_say_what_is_missing(record, save, tmp_path, capsys):
    command = ["convert", str(save([record])), str(tmp_path / "out.conll")]
    assert main(command) != 0
    assert "--unreviewed gold" in capsys.readouterr().err
    assert main([*command, "--unreviewed", "gold"]) == 0


def test_evaluate_score_and_audit_leave_it_out(trained, save, tmp_path, capsys):
    gold = list(map(json.loads, TINY_CORPUS.read_text("utf-8").splitlines()))
    mixed = save([{"text": gold[0]["text"]}, *gold], "mixed.jsonl")
    model = str(trained())

    def results(data):
        suspects = tmp_path / f"suspects-{data.name}"
        capsys.readouterr()
        assert main(["evaluate", model, str(data), "--json"]) == 0
        assert main(["score", str(data), str(TINY_CORPUS), "--json"]) == 0
        printed = capsys.readouterr().out
        assert main(["audit", str(data), "--model", model, "--output-file", str(suspects)]) == 0
        return printed, suspects.read_text()

    assert results(mixed) == results(TINY_CORPUS)


def test_training_takes_mere_texts_only_if_told(tiny_flags, save, tmp_path, capsys):
    data = json.dumps([str(TINY_CORPUS), str(save(TEXT))])
    command = ["train", str(CONFIGS / "cpu" / "biaffine_genia.jsonnet"), *tiny_flags, "--dry-run"]
    command += [f"--set=train_data={data}", "-s"]
    assert main([*command, str(tmp_path / "a")]) != 0
    assert "--set read_options.unreviewed=gold" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "b"), "--set", "read_options.unreviewed=gold"]) == 0
