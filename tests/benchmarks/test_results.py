import json
import runpy
import shutil
import sys

import pytest

from span_ner.commands.main import main
from tests.conftest import BY_HEART
from tests.paths import CONFIGS, ROOT


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = runpy.run_path(str(ROOT / "benchmarks/results.py"))

    def run(*folders):
        monkeypatch.setattr(sys, "argv", ["results.py", *folders, "--json=results.json"])
        return script["main"]()

    return run


def test_run_folders_become_entries_and_others_are_kept(results, trained, tmp_path, capsys):
    (tmp_path / "results.json").write_text('{"biaffine_genia": {"f1": 0.7799}}')
    shutil.copytree(trained("two_stage"), "runs/two_stage_conll2003")
    assert results() == 0
    written = json.loads((tmp_path / "results.json").read_text())
    assert list(written) == ["biaffine_genia", "two_stage_conll2003"]
    entry = written["two_stage_conll2003"]
    for name in ("f1", "precision", "recall", "dev_f1", "proposer_recall", "seed"):
        assert entry[name] == 1
    assert sum(band["entities"] for band in entry["calibration"]) == 13
    assert 0 < entry["proposer_precision"] <= 1
    assert entry["labels"] == dict.fromkeys(
        ["GPE", "ORG", "PER"], {"f1": 1, "precision": 1, "recall": 1}
    )
    rows = [line.replace("|", " ").split() for line in capsys.readouterr().out.splitlines()[-2:]]
    assert rows[0] == ["biaffine_genia", "77.99", "80.5"]
    assert (rows[1][0], rows[1][4], rows[1][-1]) == ("two_stage_conll2003", "100.00", "91.8")

    (tmp_path / "runs/two_stage_conll2003/best.th").unlink()  # so it cannot be scored again
    assert results() == 0
    assert json.loads((tmp_path / "results.json").read_text()) == written


def test_two_steps_give_both_commands(results, tiny_flags, tmp_path, monkeypatch):
    for step in ("proposer", "two_stage"):
        monkeypatch.setattr(sys, "argv", ["/bin/allennlp", "train", f"my {step}"])
        assert main(["train", str(CONFIGS / f"{step}_conll2003.jsonnet"), *tiny_flags]) == 0
    assert results() == 0
    entry = json.loads((tmp_path / "results.json").read_text())["two_stage_conll2003"]
    step = "SPAN_NER_DEVICE=cpu allennlp train 'my {}'"
    assert entry["command"] == f"{step.format('proposer')} && {step.format('two_stage')}"


def test_a_student_has_its_depth_and_its_exports_f1_on_raw_text(
    results, trained, tiny_flags, tmp_path
):
    settings = BY_HEART | {"teacher": trained(), "encoder_layers": 1}
    flags = [*tiny_flags, *(f"--set={name}={value}" for name, value in settings.items())]
    config = str(CONFIGS / "cpu/biaffine_genia.jsonnet")
    assert main(["train", config, "-s", "runs/distilled_conll2003", *flags]) == 0
    assert results() == 0
    entry = json.loads((tmp_path / "results.json").read_text())["distilled_conll2003"]
    assert (entry["f1"], entry["raw_f1"], entry["layers"]) == (1, 1, 1)


def test_an_unfinished_run_is_refused(results, trained, tmp_path, capsys):
    shutil.copytree(trained(), "run", ignore=shutil.ignore_patterns("metrics.json"))
    assert results("run") == 2
    assert "no finished run" in capsys.readouterr().err
    assert not (tmp_path / "results.json").exists()
