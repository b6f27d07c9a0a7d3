"""Recovery from each state that a kill can leave, however short the moment in which it does."""

import json
import os
import re
import shutil
import tarfile
from contextlib import contextmanager

import pytest

import span_ner
from span_ner.commands.main import main
from span_ner.training.callbacks.progress import Progress
from tests.paths import CONFIGS

CONFIG = str(CONFIGS / "cpu/biaffine_genia.jsonnet")
EPOCHS = 2


@pytest.fixture
def train(tiny_flags):
    def run(folder, *flags):
        # Without dev data, each epoch's weights replace those of the one before.
        settings = [f"--set=epochs={EPOCHS}", "--set=train_on_dev=true"]
        return main(["train", CONFIG, "-s", str(folder), *tiny_flags, *settings, *flags])

    return run


@contextmanager
def kill_points(folder):
    """Yields a list that gains a copy of `folder` whenever the names in it have changed."""
    copies, seen, copying = [], set(), False

    def copy():
        nonlocal copying
        names = frozenset(re.sub(r"\.\w{8}\.tmp$", ".tmp", path.name) for path in folder.glob("*"))
        if names and names not in seen and not copying:
            copying = True
            seen.add(names)
            copies.append(shutil.copytree(folder, folder.with_name(f"killed{len(copies)}")))
            copying = False

    def watched(change):
        def call(*args, **kwargs):
            copy()
            result = change(*args, **kwargs)
            copy()
            return result

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("mkdir", "rmdir", "link", "unlink", "remove", "rename", "replace"):
            patch.setattr(os, name, watched(getattr(os, name)))
        yield copies


def assert_each_recovers(folders, train):
    for folder in folders:
        left = sorted(os.listdir(folder))
        assert train(folder, "--recover") == 0, left
        assert json.loads((folder / "metrics.json").read_bytes())["epoch"] + 1 == EPOCHS, left
        with tarfile.open(folder / "model.tar.gz") as archive:
            weights = archive.extractfile("weights.th").read()
        is_current = weights == (folder / "best.th").read_bytes()  # too long for pytest to compare
        assert is_current, left


def test_a_run_recovers_from_a_kill_at_any_point(train, tmp_path):
    with kill_points(tmp_path / "run") as killed:
        assert train(tmp_path / "run") == 0
    assert not (killed[0] / "config.json").exists() and (killed[-1] / "model.tar.gz").exists()
    assert_each_recovers(killed, train)


def test_a_kill_while_a_run_takes_anothers_place_loses_neither(train, tmp_path):
    run = tmp_path / "run"
    assert train(run) == 0
    earlier = (run / "model.tar.gz").read_bytes()
    flags = [f"--set=continue_from={run}", "--set=seed=2"]
    with kill_points(run) as killed:
        assert train(run, *flags) == 0
    later = (run / "model.tar.gz").read_bytes()
    assert {(folder / "model.tar.gz").read_bytes() for folder in killed} == {earlier, later}
    swapping = [folder for folder in killed if not (folder / "config.json").exists()]
    assert len(swapping) > 10
    assert span_ner.load(swapping[len(swapping) // 2]).labels
    for folder in killed[killed.index(swapping[0]) :]:
        assert train(folder, *flags, "--recover") == 0
        assert sorted(os.listdir(folder)) == sorted(os.listdir(run))
        models = [folder / "model.tar.gz", folder / "earlier/1/model.tar.gz"]
        is_whole = [model.read_bytes() for model in models] == [later, earlier]
        assert is_whole


def test_the_archive_of_an_interrupt_never_passes_for_the_finished_one(train, tmp_path):
    def interrupt(self, trainer, metrics, epoch, **kwargs):
        if epoch == 1:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Progress, "on_epoch", interrupt)
        assert train(tmp_path / "run") == 130
    assert (tmp_path / "run/model.tar.gz").exists()
    with kill_points(tmp_path / "run") as killed:
        assert train(tmp_path / "run", "--recover") == 0
    ending = [folder for folder in killed if (folder / "metrics.json").exists()]
    assert ending
    assert_each_recovers(ending, train)


@pytest.mark.parametrize(
    "names",
    [
        ["notes.tmp"],
        [".config.json.swp"],
        [".config.json.0123abcd.tmp", "notes.txt"],
        [".config.json.0123abcd.tmp", "config.json"],
        [".meta.json.0123abcd.tmp", "config.json", "notes.txt"],
    ],
)
def test_files_of_the_user_are_not_taken_for_what_a_kill_left(names, train, tmp_path, capfd):
    for name in names:
        (tmp_path / name).write_text("{}")
    assert train(tmp_path, "--recover") == 1 and "not a run's" in capfd.readouterr().err
    assert sorted(os.listdir(tmp_path)) == names
