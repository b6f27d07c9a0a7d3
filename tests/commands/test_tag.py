import errno
import gzip
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from span_ner.bulk.output import ResumableOutput
from span_ner.commands.main import main
from tests.bulk_fixtures import workplace  # noqa: F401
from tests.paths import TINY_CORPUS

pytestmark = pytest.mark.usefixtures("workplace")


@pytest.fixture
def tag(trained):
    def run(*flags, output="out.jsonl", model=None):
        model = str(model or trained())
        return main(["tag", model, *map(str, flags), "--output-file", output, *SMALL_CHUNKS])

    trained()
    return run


SMALL_CHUNKS = ["--chunk-characters", "200"]


def records(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def interrupt(tag, monkeypatch, error, flags=("corpus.jsonl",), **settings):
    """Fail in the third chunk, when its records are written and its progress is not."""
    save = ResumableOutput._save

    def failing(self, progress):
        if progress.documents > 12:
            raise error
        save(self, progress)

    with monkeypatch.context() as patch:
        patch.setattr(ResumableOutput, "_save", failing)
        return tag(*flags, **settings)


def test_finds_the_entities_and_leaves_only_the_output(tag):
    assert tag(TINY_CORPUS) == 0
    found, gold = records(), records(TINY_CORPUS)
    for record in found:
        for entity in record["entities"]:
            del entity["score"]
    assert found == gold
    assert [path.name for path in Path().glob("out*")] == ["out.jsonl"]


def test_a_text_file_is_one_document_unless_lines(tag):
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("A pilot flew to Kenya.\n\nIt rained all day.\n")
    assert tag("texts") == 0
    assert [record["id"] for record in records()] == ["texts/a.txt"]
    assert tag("texts", "--lines", "--force") == 0
    assert [(record["id"], record["text"]) for record in records()] == [
        ("texts/a.txt:1", "A pilot flew to Kenya."),
        ("texts/a.txt:3", "It rained all day."),
    ]


def test_no_text_keeps_entities_other_keys_and_a_way_back(tag):
    Path("in.jsonl").write_text('{"tokens": ["A", "pilot", "flew", "to", "Kenya", "."], "k": 1}\n')
    assert tag("in.jsonl", "--no-text") == 0
    [record] = records()
    assert "Kenya" in [entity["text"] for entity in record.pop("entities")]
    assert record == {"id": "in.jsonl:1", "k": 1}


def test_a_lone_surrogate_comes_back(tag):
    Path("in.jsonl").write_text('{"text": "a \\ud800 b"}\n')
    assert tag("in.jsonl") == 0
    assert records()[0]["text"] == "a \ud800 b"


def test_a_bad_record_is_reported_and_the_rest_are_tagged(tag, capsys):
    assert tag("corpus.jsonl") == 1
    assert [record["id"] for record in records()] == list(range(40))
    assert "corpus.jsonl, line 4: not valid JSON" in capsys.readouterr().err
    assert Path("out.jsonl.errors").read_text().startswith("corpus.jsonl, line 4:")
    assert tag(TINY_CORPUS, "--force") == 0
    assert not Path("out.jsonl.errors").exists()


def test_a_finished_output_is_not_overwritten_unasked(tag, capsys):
    Path("out.jsonl").write_text("mine")
    assert tag(TINY_CORPUS) == 1
    assert "--force" in capsys.readouterr().err
    assert Path("out.jsonl").read_text() == "mine"
    assert not Path("out.jsonl.partial").exists()


def test_an_output_inside_the_input_folder_is_not_an_input(tag, monkeypatch):
    Path("data").mkdir()
    shutil.move("corpus.jsonl", "data")
    interrupt(tag, monkeypatch, KeyboardInterrupt, ["data"], output="data/out.jsonl")
    assert tag("data", output="data/out.jsonl") == 1  # for its bad line
    assert len(records("data/out.jsonl")) == 40


def test_goes_on_after_kill_9(tag, trained):
    command = [sys.executable, "-m", "span_ner", "tag", trained(), "corpus.jsonl", *SMALL_CHUNKS]
    command += ["--output-file", "out.jsonl", "--include-package", "killer"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert not Path("out.jsonl").exists()
    with open("out.jsonl.partial/records", "a") as partial:
        partial.write('{"id": "half a rec')
    second = subprocess.run(command, capture_output=True, text=True)
    assert "Going on after 2" in second.stderr
    assert second.returncode == 1  # for the bad line that the first run met
    tag("corpus.jsonl", output="whole.jsonl")
    assert Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()
    assert Path("out.jsonl.errors").read_bytes() == Path("whole.jsonl.errors").read_bytes()


@pytest.mark.parametrize(
    "error, status, message, output",
    [
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), 1, "The disk is full", "out.jsonl"),
        (KeyboardInterrupt, 130, "Interrupted", "out.jsonl.gz"),
    ],
)
def test_a_stopped_job_says_how_to_go_on(tag, monkeypatch, capsys, error, status, message, output):
    assert interrupt(tag, monkeypatch, error, output=output) == status
    said = capsys.readouterr().err
    assert message in said and "Run the same command" in said
    tag("corpus.jsonl", output=output)
    assert "Going on after" in capsys.readouterr().err
    tag("corpus.jsonl", output="whole.jsonl")
    with (gzip.open if output.endswith(".gz") else open)(output, "rb") as written:
        assert written.read() == Path("whole.jsonl").read_bytes()


@pytest.mark.parametrize("changed", ["the model", "the options", "the inputs"])
def test_refuses_to_resume_another_job(tag, trained, monkeypatch, capsys, changed):
    model = shutil.copytree(trained(), "model")
    interrupt(tag, monkeypatch, KeyboardInterrupt, model=model)
    saved = Path("out.jsonl.partial/records").read_bytes()
    flags = ["--flat"] if changed == "the options" else []
    if path := {"the model": "model/config.json", "the inputs": "corpus.jsonl"}.get(changed):
        with open(path, "a") as stream:
            stream.write("\n")
    assert tag("corpus.jsonl", *flags, model=model) == 1
    assert f"cannot be resumed: {changed} changed" in capsys.readouterr().err
    assert Path("out.jsonl.partial/records").read_bytes() == saved
    tag("corpus.jsonl", *flags, "--force", model=model)
    assert [record["id"] for record in records()] == list(range(40))


@pytest.mark.parametrize(
    "flags, output, message",
    [
        (["missing.txt"], "out.jsonl", "missing.txt does not exist"),
        (["corpus.jsonl", "--force"], "corpus.jsonl", "is an input"),
        (["corpus.jsonl"], ".", "is a folder"),
        (["-"], "out.jsonl", "allennlp predict"),
        (["killer.py"], "out.jsonl", "--from text"),
    ],
)
def test_mistakes_are_named(tag, capsys, flags, output, message):
    assert tag(*flags, output=output) == 1
    assert message in capsys.readouterr().err
    assert not list(Path().glob("out*"))


def test_without_ray_it_names_the_extra(tag, monkeypatch, capsys):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *rest: None if name == "ray" else find(name, *rest),
    )
    assert tag("corpus.jsonl", "--ray") == 1
    assert "pip install '.[ray]'" in capsys.readouterr().err
