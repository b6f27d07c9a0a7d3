import itertools
import os
from pathlib import Path

import pytest

from span_ner.bulk.chunks import Position, TaggedChunk
from span_ner.bulk.output import ResumableOutput
from span_ner.errors import UserError

MARKS = {"the model": "a"}
CHUNKS = [
    TaggedChunk(Position(n), Position(n + 1), b"%d\n" % n, 1, 0, [f"bad {n}"], []) for n in range(3)
]


class Killed(BaseException):
    pass


def write(path, chunks=CHUNKS):
    with ResumableOutput(path) as output:
        output.start(MARKS)
        for chunk in chunks[output.progress.position.source :]:
            output.append(chunk)
        if chunks is CHUNKS:
            output.finish()


def test_stopping_at_any_step_on_disk_loses_and_doubles_nothing(tmp_path, monkeypatch):
    for fatal_step in itertools.count():
        path, steps = tmp_path / f"{fatal_step}.jsonl", itertools.count()

        def mortal(function, steps=steps, fatal_step=fatal_step):
            def call(*arguments, **settings):
                if next(steps) >= fatal_step:  # and no clean-up runs after it
                    raise Killed
                return function(*arguments, **settings)

            return call

        with monkeypatch.context() as patch:
            for name in ("fsync", "replace"):
                patch.setattr(os, name, mortal(getattr(os, name)))
            patch.setattr(Path, "unlink", mortal(Path.unlink))
            try:
                write(path)
                break
            except Killed:
                pass
        if not path.exists() or Path(f"{path}.partial/progress.json").exists():
            write(path)
        assert path.read_text() == "0\n1\n2\n"
        assert Path(f"{path}.errors").read_text() == "bad 0\nbad 1\nbad 2\n"
    assert fatal_step > 20


@pytest.mark.parametrize("name", ["records", "progress.json"])
def test_damaged_work_is_refused(tmp_path, name):
    write(tmp_path / "out", CHUNKS[:2])
    (tmp_path / "out.partial" / name).write_text("0")
    with pytest.raises(UserError, match="damaged"):
        write(tmp_path / "out")


def test_a_second_writer_is_refused(tmp_path):
    with ResumableOutput(tmp_path / "out"), pytest.raises(UserError, match="Another process"):
        write(tmp_path / "out")


def test_a_chunk_out_of_order_is_never_written(tmp_path):
    with pytest.raises(RuntimeError):
        write(tmp_path / "out", [CHUNKS[0], CHUNKS[2]])
    assert (tmp_path / "out.partial/records").read_text() == "0\n"
