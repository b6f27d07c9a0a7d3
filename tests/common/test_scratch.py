import os
import shutil
import signal
import subprocess
import sys
import tempfile

import pytest

from span_ner.common.outputs import atomic_folder, atomic_write, guard_outputs
from span_ner.common.scratch import scratch_folder

KILLED = """
import os, sys
from pathlib import Path
from span_ner.common.outputs import atomic_write
from span_ner.common.scratch import scratch_folder, set_aside
with scratch_folder() as folder, atomic_write("out.txt") as stream, set_aside(Path("model")):
    (folder / "unpacked").write_text("private")
    os.kill(os.getpid(), 9)
"""


@pytest.fixture(autouse=True)
def in_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_what_a_kill_left_is_cleared_and_what_it_set_aside_returns(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").write_text("the only copy")
    (tmp_path / ".out.txt.mine.tmp").write_text("the user's")
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert len(os.listdir()) == 4 and not os.path.exists("model")
    with guard_outputs(["out.txt", "model"], []), scratch_folder():
        pass
    assert sorted(os.listdir()) == [".out.txt.mine.tmp", "model"]
    assert (tmp_path / "model" / "weights").read_text() == "the only copy"


def test_a_folder_in_use_is_left_alone():
    with scratch_folder() as first, scratch_folder() as second:
        assert first.is_dir() and first != second
    assert not os.listdir()


def test_a_folder_is_replaced_only_by_a_whole_one(tmp_path):
    (tmp_path / "model").mkdir(0o750)
    (tmp_path / "model" / "old").touch()
    with pytest.raises(FileNotFoundError), atomic_folder("model", replace=True) as draft:
        shutil.rmtree(draft)
    assert os.listdir("model") == ["old"]
    with atomic_folder("model", replace=True) as draft:
        (draft / "new").touch()
    assert os.listdir("model") == ["new"] and os.listdir() == ["model"]
    assert os.stat("model").st_mode & 0o777 == 0o750


def test_no_one_else_can_read_a_draft_and_its_name_may_be_long(tmp_path):
    with atomic_write("é" * 127) as stream:
        stream.write("text")
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o700]
    assert (tmp_path / ("é" * 127)).read_text() == "text"
