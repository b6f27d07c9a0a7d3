"""The way through an annotation tool and back loses nothing."""

import json

import pytest

from span_ner.commands.main import main

COLUMNS = "Ines B-PER\nleft O\nthe O\nU.S.-based B-ORG\nfirm's O\n. O\nboard O\n\nIt O\nrained O\n"
WORDS = {
    "id": "a/1",
    "text": "Dr.Lee won't go.\nOslo",
    "entities": [{"start": 3, "end": 6, "label": "PER", "text": "Lee"}],
    "annotated_labels": ["PER"],
    "source": "mail",
    "sentences": [["Dr.", "Lee", "wo", "n't"], ["go", ".", "Oslo"]],
}


def through(tool, source, folder):
    assert main(["convert", str(source), str(folder / "tasks"), "--to", tool]) == 0
    return folder / "tasks"


@pytest.mark.parametrize("tool", ["label-studio", "doccano", "prodigy", "brat"])
@pytest.mark.parametrize("content", [COLUMNS, [WORDS]], ids=["columns", "record"])
def test_a_corpus_comes_back_as_it_was(tool, content, save, tmp_path, convert):
    convert(source := save(content))
    records = convert.records
    convert(through(tool, source, tmp_path))
    assert convert.records == records and "Skipped" not in convert.said


def test_one_correction_in_label_studio_keeps_the_other_tasks(save, tmp_path, convert):
    source = save(COLUMNS.replace("rained O", "rained O\n\nTam B-PER\nwon O"))
    before = convert(source, "--documents", "sentence")
    tasks = json.loads(through("label-studio", convert.output, tmp_path).read_text())
    assert [task["annotations"][0]["ground_truth"] for task in tasks] == [False] * 3
    tasks[0]["annotations"][0]["result"].pop()
    assert convert(save(tasks)) == [(before[0][0], [("Ines", "PER")]), *before[1:]]


def test_one_correction_in_prodigy_keeps_the_other_tasks(save, tmp_path, convert):
    before = convert(save(COLUMNS), "--documents", "sentence")
    lines = through("prodigy", convert.output, tmp_path).read_text().splitlines()
    tasks = [json.loads(line) | {"_input_hash": number} for number, line in enumerate(lines)]
    correction = tasks[0] | {"spans": tasks[0]["spans"][:1], "_annotator_id": "ds-kim"}
    assert convert(save([*tasks, correction])) == [(before[0][0], [("Ines", "PER")]), before[1]]


@pytest.mark.parametrize("key", ["text", "body"])
@pytest.mark.parametrize("command", ["tag", "predict"])
def test_pre_annotating_tasks_keeps_them(command, key, trained, save, tmp_path):
    region = {"type": "labels", "from_name": "ner", "to_name": "doc", "value": {"labels": ["X"]}}
    given = [
        {"id": 7, "data": {key: "The Bank of China opened.", "id": 3}, "meta": {"by": "Ann"}},
        {"data": {key: "It rained."}, "predictions": [{"model_version": "old", "result": []}]},
    ]
    given[0]["annotations"] = [{"result": [region]}]
    source, output = save(json.dumps(given), "tasks.json"), tmp_path / "out.json"
    flags = ["--output-file", str(output), "--to", "label-studio"]
    assert main([command, str(trained()), str(source), *flags]) == 0
    tasks = json.loads(output.read_text())
    result = tasks[0].pop("predictions")[0]["result"]
    assert (result[0]["from_name"], result[0]["to_name"]) == ("ner", "doc")
    assert tasks[1]["predictions"].pop()["model_version"] == "span_ner"
    assert tasks[0] == given[0] and tasks[1].items() >= given[1].items()
    assert f'name="doc" value="${key}"' in (tmp_path / "out.labeling-config.xml").read_text()
