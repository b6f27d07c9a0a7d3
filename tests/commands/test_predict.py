import json

import pytest
from allennlp.predictors import Predictor

from span_ner.commands.main import main
from tests.paths import TINY_CORPUS

TEXT = json.loads(TINY_CORPUS.read_text().splitlines()[0])["text"]


@pytest.fixture
def predict(trained, tmp_path, capsys):
    def run(content, *flags, name="input.jsonl"):
        model = str(trained() / "model.tar.gz")
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        capsys.readouterr()
        status = main(["predict", model, str(tmp_path / name), *map(str, flags)])
        out, err = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()] if status == 0 else err

    return run


def test_a_record_comes_out_for_each_that_goes_in(predict):
    records = [
        {"id": 1, "text": TEXT, "source": {"a": [1]}},
        {"sentence": ""},
        {"tokens": ["New York", "opened"]},
        {"sentences": [["a", "b"], ["c"]], "entities": "stale"},
    ]
    out = predict("\n".join(map(json.dumps, records)), "--batch-size", 2)
    assert [record["text"] for record in out] == [TEXT, "", "New York opened", "a b\nc"]
    assert (out[0]["id"], out[0]["source"]) == (1, {"a": [1]})
    assert [e["text"] for e in out[0]["entities"][:2]] == ["The Bank of China", "China"]
    assert predict("\n".join(map(json.dumps, out))) == out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_line_of_plain_text_is_a_text(predict, encoding):
    out = predict(f"{TEXT}\r\n \r\n{{café}}".encode(encoding), "--flat", name="input.txt")
    assert [record["text"] for record in out] == [TEXT, "{café}"]
    assert [e["text"] for e in out[0]["entities"]] == ["The Bank of China", "Its", "Lisbon"]


def test_a_bad_line_is_named_and_spoils_no_earlier_output(predict, tmp_path):
    output = tmp_path / "out.jsonl"
    assert predict('{"text": "a"}', "--output-file", output, "--silent") == []
    before = output.read_text()
    assert "input.jsonl, line 2" in predict('{"text": "b"}\n{"txt": 1}', "--output-file", output)
    assert output.read_text() == before and json.loads(before)["text"] == "a"


def test_allennlps_own_predictor_and_flags_work(trained, tmp_path):
    archive = str(trained() / "model.tar.gz")
    assert len(Predictor.from_path(archive).predict(TEXT)["entities"]) == 4
    flags = ["--predictor", "span_ner", "--predictor-args", '{"flat": true}', "--silent"]
    output = tmp_path / "out.jsonl"
    assert main(["predict", archive, str(TINY_CORPUS), "--output-file", str(output), *flags]) == 0
    assert len(json.loads(output.read_text().splitlines()[0])["entities"]) == 3


@pytest.mark.parametrize(("name", "recall"), [("biaffine", 1), ("tagger", 8 / 13)])
def test_evaluate_agrees_with_training_and_with_score(trained, name, recall, tmp_path, capsys):
    folder = trained(name)
    scores, predictions, page = (str(tmp_path / file) for file in ("s.json", "p.jsonl", "r.html"))
    flags = ["--output-file", scores, "--predictions-output-file", predictions, "--html", page]
    assert main(["evaluate", str(folder), str(TINY_CORPUS), *flags]) == 0
    result = json.loads((tmp_path / "s.json").read_text())
    assert result["recall"] == pytest.approx(recall)
    assert sum(result["unreachable"].values()) == round(13 * (1 - recall))
    training = json.loads((folder / "metrics.json").read_text())
    assert result["f1"] == pytest.approx(training["best_validation_f1"])
    capsys.readouterr()
    assert main(["score", str(TINY_CORPUS), predictions, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["labels"] == result["labels"]
    assert "Lisbon" in (tmp_path / "r.html").read_text()
