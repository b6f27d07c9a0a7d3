"""The pages that start from a published model, run as they are written, on tiny models."""

import csv
import json
from pathlib import Path

import pytest

import span_ner
from span_ner.formats import Notes, read_documents, write_documents
from tests.docs.examples import blocks, commands, page, run
from tests.paths import SAMPLE, TINY_CORPUS

PUBLISHED = "dslim/bert-base-NER"


@pytest.fixture(autouse=True)
def readers_files(classifier, tiny_encoder, tmp_path, monkeypatch):
    """A folder of mail. A path that exists wins over the name on Hugging Face."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPAN_NER_ENCODER", str(tiny_encoder()))
    Path(PUBLISHED).parent.mkdir()
    Path(PUBLISHED).symlink_to(classifier())
    Path("documents").mkdir()
    documents = [*read_documents(TINY_CORPUS), *read_documents(SAMPLE / "dev.jsonl")]
    for number, document in enumerate(documents):
        Path(f"documents/{number}.eml").write_text(f"Subject: News\n\n{document.text}", "utf-8")
    write_documents(documents, "corrected.json", "label-studio", Notes())


def test_no_labels_yet():
    pytest.importorskip("onnxruntime")
    for arguments in commands(page("docs/no-labels.md")):
        is_student = arguments[1].endswith("distilled.jsonnet")
        run(arguments + ["--set=encoder_layers=1", "--set=min_epoch_steps=20"] * is_student)

    with open("names.csv", encoding="utf-8-sig") as file:
        assert ("Kenya", "GPE") in {(row["text"], row["label"]) for row in csv.DictReader(file)}
    assert span_ner.load("fast").labels == span_ner.load(PUBLISHED).labels
    assert len(list(read_documents("tagged.jsonl"))) == len(list(Path("documents").iterdir()))
    assert any(
        task["predictions"][0]["result"] for task in json.loads(Path("tasks.json").read_bytes())
    )
    assert "VEH" in span_ner.load("runs/custom").labels  # which only the corrections have


def test_notebooks():
    code = "\n".join(blocks(page("docs/notebooks.md"), "python"))
    names = {}
    exec(code.replace("epochs=3", "epochs=1, min_epoch_steps=0, cpu_bf16=False"), names)

    assert span_ner.load("runs/custom-1").labels == ["PER"]
    assert names["scores"]["counts"]["gold"] == 1
    assert [7, "Kenya", "GPE"] in names["entities"][["id", "text", "label"]].values.tolist()
    assert names["copy"].tag("A pilot flew to Kenya.") == names["tagger"].tag(
        "A pilot flew to Kenya."
    )


def test_the_readme_tags_files(capsys):
    """Its commands that train are those of the tutorial."""
    for arguments in commands(page("README.md")):
        if PUBLISHED in arguments:
            run(arguments)
    assert (
        "Kenya,GPE" in Path("names.csv").read_text("utf-8-sig") and Path("entities.xlsx").exists()
    )
    capsys.readouterr()
    exec("\n".join(blocks(page("README.md"), "python")), {})
    assert "(0, 19, 'PER')" in capsys.readouterr().out
