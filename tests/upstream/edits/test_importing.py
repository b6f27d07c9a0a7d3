import os
import subprocess
import sys

from allennlp.data import DatasetReader

from tests.paths import CONFIGS

# The names of AllenNLP's and our subpackages, of libraries, and of modules that are tried for.
BYSTANDERS = """training data models metrics modules common commands predictors tagging callbacks
nn tokenizers tqdm random datasets wandb peft allennlp_server""".split()  # noqa: SIM905
PROGRAM = """
import sys
from span_ner.commands.main import main
assert main(["train", "-s", "run", *sys.argv[1:]]) == 0
assert main(["predict", "run/model.tar.gz", "text.txt"]) == 0
"""


def test_training_and_loading_execute_no_file_of_the_working_folder(tiny_flags, tmp_path):
    for name in BYSTANDERS:
        (tmp_path / f"{name}.py").write_text(f"open('{name}.ran', 'w').close()")
    (tmp_path / "text.txt").write_text("A pilot flew to Kenya.")
    # With -P the path is that of the `allennlp` script, which leaves out the working folder.
    command = [sys.executable, "-P", "-c", PROGRAM, CONFIGS / "cpu/biaffine_genia.jsonnet"]
    status = subprocess.run([*command, *tiny_flags], cwd=tmp_path).returncode
    assert (list(tmp_path.glob("*.ran")), status) == ([], 0)


def test_a_dotted_type_is_found_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "dotted_reader.py").write_text("class Reader: pass")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    assert DatasetReader.by_name("dotted_reader.Reader").__name__ == "Reader"
    assert sys.path[-1] == os.getcwd()
