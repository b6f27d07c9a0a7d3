import json

import pytest

from span_ner.commands.main import main
from tests.paths import CONFIGS, TINY_CORPUS


@pytest.fixture
def changed_corpus(tmp_path):
    """Writes the tiny corpus with each record's entities changed, and with more keys."""

    def write(change, **keys):
        records = map(json.loads, TINY_CORPUS.read_text("utf-8").splitlines())
        lines = (json.dumps(r | {"entities": change(r["entities"]), **keys}) for r in records)
        (tmp_path / "gold.jsonl").write_text("\n".join(lines))
        return str(tmp_path / "gold.jsonl")

    return write


@pytest.fixture
def evaluate(trained, capsys):
    def evaluate(gold):
        model = str(trained())
        capsys.readouterr()
        assert main(["evaluate", model, gold, "--json"]) == 0
        out, err = capsys.readouterr()
        return json.loads(out)["f1"], err

    return evaluate


def in_lower_case(entities):
    return [entity | {"label": entity["label"].lower()} for entity in entities]


def test_gold_labels_in_another_case_are_the_models(changed_corpus, evaluate):
    f1, err = evaluate(changed_corpus(in_lower_case))
    assert f1 == 1 and "per as PER" in err


def test_gold_labels_that_the_model_lacks_are_named(changed_corpus, evaluate):
    f1, err = evaluate(changed_corpus(lambda all: [e | {"label": e["label"] + "S"} for e in all]))
    assert f1 == 0 and "no label GPES, ORGS, PERS" in err and "PERS=PER" in err


def test_evaluate_and_training_agree_on_incomplete_gold_in_another_case(
    changed_corpus, evaluate, trained, tiny_flags, tmp_path
):
    assert evaluate(changed_corpus(lambda all: all[:1]))[0] < 0.9
    gold = changed_corpus(lambda all: in_lower_case(all[:1]), incomplete=True)
    assert evaluate(gold)[0] == 1
    settings = [f"continue_from={trained()}", f"dev_data={gold}", "learning_rate=1e-9"]
    settings += ["encoder_learning_rate=1e-9"]
    flags = [
        *tiny_flags,
        *(f"--set={setting}" for setting in settings),
        "-s",
        str(tmp_path / "run"),
    ]
    assert main(["train", str(CONFIGS / "cpu/biaffine_genia.jsonnet"), *flags]) == 0
    assert json.loads((tmp_path / "run/metrics.json").read_text())["best_validation_f1"] == 1
