import json
import pickle
import shutil
import subprocess
import sys

import onnx
import pytest

import span_ner
from span_ner.commands.main import main
from tests.conftest import FAMILIES
from tests.paths import ROOT, SAMPLE, TINY_CORPUS

TEXT = "The Bank of China opened. Its staff left for Lisbon."
NAMES = ["The Bank of China", "Its", "Lisbon"]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_passes_the_checks_in_fp32_and_int8(classifier, family, tmp_path):
    flags = ["--int8", f"--check-data={TINY_CORPUS}"]
    assert main(["export", str(classifier(family)), str(tmp_path / "fast"), *flags]) == 0
    graph = onnx.load(tmp_path / "fast/encoder.onnx").graph
    assert "MatMulIntegerToFloat" in {node.op_type for node in graph.node}
    tagger = span_ner.load(tmp_path / "fast")
    assert [entity.text for entity in tagger.tag(TEXT).entities] == NAMES
    texts = [TEXT, "No.", "Its staff left for Kenya.", "Its pilot flew to China.", "left " * 200]
    assert list(tagger.pipe(texts, 0.02)) == [tagger.tag(text, 0.02) for text in texts]


def test_the_export_stands_alone(classifier, tmp_path, capsys):
    source, folder = shutil.copytree(classifier("roberta"), tmp_path / "tags"), tmp_path / "fast"
    assert main(["export", str(source), str(folder)]) == 0
    text = json.loads((SAMPLE / "dev.jsonl").read_text("utf-8").splitlines()[0])["text"]
    for threshold in (None, 0.05):
        wanted, found = (
            {e.key: e.score for e in span_ner.load(model).tag(text, threshold).entities}
            for model in (source, folder)
        )
        assert wanted and found == pytest.approx(wanted, abs=3e-4)
    card = (folder / "README.md").read_text("utf-8")
    assert "The token classifier tags," in card and str(tmp_path) not in card
    capsys.readouterr()
    assert main(["evaluate", str(folder), str(TINY_CORPUS), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["precision"] == 1

    pickled = pickle.dumps(span_ner.load(folder))
    shutil.rmtree(source)
    shutil.rmtree(folder)
    code = (
        "import pickle, sys; sys.modules.update(torch=None, transformers=None, allennlp=None)\n"
        "tagged = pickle.load(sys.stdin.buffer).tag(sys.argv[1])\n"
        "print(*(entity.text for entity in tagged.entities), sep='|')"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, TEXT], input=pickled, cwd=ROOT)
    assert printed.decode().strip().split("|") == NAMES
