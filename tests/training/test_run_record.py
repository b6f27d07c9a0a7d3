import json
import subprocess
import tarfile

import pytest
import torch

from span_ner.training.callbacks.progress import Progress
from span_ner.training.run_record import source_commit, write_run_record


def test_a_run_records_its_start_outside_the_archive(trained):
    record = json.loads((trained() / "run.json").read_text())
    assert record["hardware"].endswith(f"threads: {torch.get_num_threads()}")
    assert json.loads((trained() / "metrics.json").read_text())["training_cpu_hours"] > 0
    with tarfile.open(trained() / "model.tar.gz") as archive:
        assert "run.json" not in archive.getnames()


def test_a_recovery_keeps_the_first_command(tmp_path, monkeypatch):
    for arguments in (["allennlp", "train", "a b"], ["allennlp", "train", "a b", "--recover"]):
        monkeypatch.setattr("sys.argv", arguments)
        write_run_record(tmp_path, torch.device("cpu"))
    assert json.loads((tmp_path / "run.json").read_text())["command"].endswith("train 'a b'")


def test_the_hours_go_on_after_a_recovery(tmp_path):
    progress = Progress(str(tmp_path))
    progress.load_state_dict({"words": 1, "seconds": 1.0, "training_hours": 5})
    assert progress.state_dict()["training_hours"] == pytest.approx(5, abs=0.5)
    assert progress.state_dict()["training_cpu_hours"] < 0.5


def test_the_cpu_hours_are_those_of_all_workers(tmp_path, monkeypatch):
    monkeypatch.setattr("time.process_time", lambda: 0)
    progress = Progress(str(tmp_path))
    monkeypatch.setattr("span_ner.training.callbacks.progress.dist_reduce_sum", lambda own: 3 * own)
    for epoch in range(2):
        monkeypatch.setattr("time.process_time", lambda hours=epoch + 1: 3600 * hours)
        progress.on_epoch(None, {}, epoch)
    assert progress.state_dict()["training_cpu_hours"] == 6


def test_the_commit_says_if_the_checkout_has_changes(tmp_path):
    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    git("init", "--quiet")
    assert source_commit(tmp_path) is None
    (tmp_path / "code.py").write_text("one")
    git("add", ".")
    git("commit", "--quiet", "--message=First")
    git("tag", "--annotate", "v1", "--message=v1")
    assert source_commit(tmp_path) == git("rev-parse", "HEAD")
    (tmp_path / "code.py").write_text("another")
    assert source_commit(tmp_path) == git("rev-parse", "HEAD") + "-dirty"
