"""Training into the folder of an earlier run."""

import json
import shutil
from pathlib import Path

import pytest

import span_ner
from span_ner.commands.main import main
from span_ner.training.callbacks.progress import Progress
from tests.paths import CONFIGS, TINY_CORPUS

RUN = Path("runs/biaffine_genia")


@pytest.fixture
def train(trained, tiny_flags, tmp_path, monkeypatch):
    """The default folder holds a finished run already."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained(), RUN)

    def run(*flags, stop=False):
        def interrupt(self, trainer, metrics, epoch, **kwargs):
            if stop and epoch == 1:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(Progress, "on_epoch", interrupt)
            return main(["train", str(CONFIGS / "cpu/biaffine_genia.jsonnet"), *tiny_flags, *flags])

    return run


def contents(folder, hidden=True):
    files = [path for path in folder.rglob("*") if path.is_file()]
    files = [path for path in files if hidden or ".replacement" not in path.parts]
    return {str(path.relative_to(folder)): hash(path.read_bytes()) for path in files}


@pytest.mark.parametrize(
    "flags",
    [[f"--set=continue_from={RUN}"], [f"--set=teacher={RUN}/model.tar.gz", "--force"]],
    ids=["continue_from", "teacher"],
)
def test_a_run_that_the_new_one_reads_from_is_kept_whole(train, flags):
    before = contents(RUN)
    assert train(*flags) == 0
    assert contents(RUN / "earlier/1") == before
    assert contents(RUN)["model.tar.gz"] != before["model.tar.gz"]
    assert span_ner.load(RUN).labels == span_ner.load(RUN / "earlier/1").labels
    assert "# biaffine" in (RUN / "README.md").read_text() and not (RUN / ".replacement").exists()


def test_force_deletes_only_what_a_run_wrote(train):
    shutil.copy(TINY_CORPUS, RUN / "data.jsonl")
    own = ["out-of-domain.log", "notes.tmp", "log/notes.txt", "assets/plot.png", "README.md"]
    for name in own:
        (RUN / name).write_text("Mine.")
    (RUN / "model.tar.gz").chmod(0o600)
    assert train("--force", f"--set=train_data={RUN}/data.jsonl") == 0
    assert (RUN / "data.jsonl").read_bytes() == TINY_CORPUS.read_bytes()
    assert [(RUN / name).read_text() for name in own[:2]] == ["Mine."] * 2
    assert contents(RUN / "earlier/1") == dict.fromkeys(own[2:], hash(b"Mine."))
    assert (RUN / "model.tar.gz").stat().st_mode & 0o777 == 0o600


def test_the_earlier_run_outlasts_a_failed_and_a_stopped_replacement(train, capfd):
    before = contents(RUN)
    assert train("--force", "--set=scorer.hiden_dim=3") == 1
    assert train("--recover") == 0 and "finished already" in capfd.readouterr().err
    assert train("--force", "--set=epochs=2", stop=True) == 130
    assert contents(RUN, hidden=False) == before
    assert train("--set=epochs=2") == 1 and "unfinished run" in capfd.readouterr().err
    assert train("--set=epochs=2", "--recover") == 0
    assert "epoch 1/2" not in capfd.readouterr().err
    assert json.loads((RUN / "metrics.json").read_text())["epoch"] == 1
    assert not (RUN / "earlier").exists() and not (RUN / ".replacement").exists()


def test_a_dry_run_changes_nothing_and_says_that_it_passed(train, capfd):
    before = contents(Path())
    assert train("--dry-run", "--force") == train("--dry-run", "-s", "other") == 0
    assert capfd.readouterr().out.count("The dry run passed") == 2
    assert contents(Path()) == before and not Path("other").exists()
