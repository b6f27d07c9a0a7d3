"""The example of docs/extending.md, run as that page says."""

import json
import shutil
import subprocess
import sys

from span_ner.commands.main import main
from tests.paths import CONFIGS, ROOT, TINY_CORPUS

EXAMPLE = ROOT / "fixtures/plugin_example/my_scorers.py"


def test_the_page_shows_the_tested_example():
    assert EXAMPLE.read_text() in (ROOT / "docs/extending.md").read_text()


def test_a_scorer_from_another_package_trains_and_predicts(
    tiny_flags, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, tmp_path)
    flags = ["--set=scorer={type: 'additive', hidden_dim: 32}", "--set=min_epoch_steps=120"]
    flags += ["--set=learning_rate=0.02", "--set=encoder_learning_rate=0.003", "-s", "run"]
    config = str(CONFIGS / "cpu/biaffine_genia.jsonnet")
    training = [sys.executable, "-m", "span_ner", "train", config, *tiny_flags, *flags]
    subprocess.run([*training, "--include-package", "my_scorers"], check=True)

    predicting = ["predict", "run/model.tar.gz", str(TINY_CORPUS)]
    assert main(predicting) == 1
    assert "--include-package" in capsys.readouterr().err
    (tmp_path / ".allennlp_plugins").write_text("my_scorers\n")
    assert main(predicting) == 0
    first = json.loads(capsys.readouterr().out.splitlines()[0])
    assert "China" in [entity["text"] for entity in first["entities"]]
