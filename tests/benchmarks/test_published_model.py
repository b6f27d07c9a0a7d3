import json
import runpy
import sys

import pytest

from span_ner.commands.main import main
from tests.paths import ROOT, SAMPLE, TINY_CORPUS


def test_each_step_adds_its_figures(classifier, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    script = runpy.run_path(str(ROOT / "benchmarks/published_model.py"))["main"]
    # A new process would take seconds to import torch.
    script.__globals__["allennlp"] = lambda *words, **_: main(list(map(str, words)))
    (tmp_path / "results.json").write_text('{"other": {"f1": 0.5}}')
    flags = [f"--model={classifier()}", f"--data={TINY_CORPUS}", "--json=results.json"]
    flags += [f"--texts={SAMPLE / 'train.jsonl'}", "--articles", "4", "2", "3"]
    flags += [f"--set=encoder={tiny_encoder()}", "--set=encoder_layers=1"]
    flags += ["--set=min_epoch_steps=0"]
    for step, status in (("speed", 2), ("accuracy", 0), ("student", 0)):
        monkeypatch.setattr(sys, "argv", ["published_model.py", step, *flags])
        assert script() == status

    written = json.loads((tmp_path / "results.json").read_text())
    assert written["other"] == {"f1": 0.5}
    figures = written["published_model"]
    assert figures["raw_f1"] == pytest.approx(2 * 8 / (8 + 13))  # it finds the outermost
    assert 0 <= figures["student_agreement"] < 0.9  # of a few steps
    work = tmp_path / "runs/published_model"
    names = ("unlabelled", "dev", "test")
    lines = [(work / f"{name}.jsonl").read_text("utf-8").splitlines() for name in names]
    assert len({json.loads(line)["text"] for own in lines for line in own}) == 4 + 2 + 3
