"""AllenNLP's own functions, called from Python on our recipes."""

import os
import subprocess
import sys

import span_ner
from tests.paths import CONFIGS

PROGRAM = """
import sys
from allennlp.common import Params
assert Params.from_file(sys.argv[1])["model"]["type"] == "biaffine"

from allennlp.commands.train import train_model_from_file
train_model_from_file("mine.jsonnet", "run")
"""


def test_a_recipe_is_read_and_trained_in_a_fresh_python(tiny_encoder, tmp_path):
    fields = "{corpus:: 'sample', epochs:: 1, min_epoch_steps:: 0, device:: 'cpu'}"
    (tmp_path / "mine.jsonnet").write_text(f"(import 'cpu/custom.jsonnet') + {fields}")
    unset = {"SPAN_NER_DEVICE", "SPAN_NER_DATA", "SPAN_NER_VECTORS"}
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment["SPAN_NER_ENCODER"] = str(tiny_encoder())
    command = [sys.executable, "-c", PROGRAM, CONFIGS / "cpu/custom.jsonnet"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert "PER" in span_ner.load(tmp_path / "run/model.tar.gz").labels
