"""What holds for every command that writes."""

import csv
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import span_ner
from span_ner.commands.main import main
from tests.paths import CONFIGS, ROOT, TINY_CORPUS

MODEL = ROOT / "fixtures" / "stored" / "version_1_0da840c" / "exported_int8"
MODEL_FILES = ["model/export.json", "model/head.onnx", "model/tokenizer.json"]
BRAT = ["brat/a.ann", "brat/a.txt"]

# A command with its output as {}, and the files that it reads.
COMMANDS = [
    ("convert gold.jsonl {} --force --terms PER=terms.txt", ["gold.jsonl", "terms.txt"]),
    ("convert brat/a.ann {} --force", BRAT),
    ("convert brat {} --force --to label-studio", BRAT),
    ("convert tags.jsonl {} --force --label-names names.txt", ["tags.jsonl", "names.txt"]),
    ("predict model texts --output-file {}", ["texts/a.txt", "linked.txt", *MODEL_FILES]),
    ("predict model brat/a.ann --from brat --output-file {} --silent", BRAT),
    ("predict model gold.jsonl --terms PER=terms.txt --output-file {}", ["terms.txt"]),
    ("tag model texts --force --output-file {}", ["texts/a.txt", "linked.txt", *MODEL_FILES]),
    ("tag model brat/a.ann --terms PER=terms.txt -f --output-file {}", [*BRAT, "terms.txt"]),
    ("evaluate model gold.jsonl --predictions-output-file {}", ["gold.jsonl", *MODEL_FILES]),
    ("evaluate model brat/a.ann --output-file {}", BRAT),
    ("evaluate model gold.jsonl,brat --html page.html,{}", ["gold.jsonl", *BRAT]),
    ("select model texts --words 99 --exclude brat -f --output-file {}", ["texts/a.txt", *BRAT]),
    ("audit gold.jsonl --model model -f --output-file {}", ["gold.jsonl", *MODEL_FILES]),
    ("audit brat/a.ann --model model -f --output-file list.jsonl --html {}", BRAT),
    ("score gold.jsonl predicted.jsonl --html {}", ["gold.jsonl", "predicted.jsonl"]),
]
REFUSING = [
    "convert gold.jsonl out.jsonl",
    "select model texts --words 99 --output-file out.jsonl",
    "audit gold.jsonl --model model --output-file out.jsonl",
    "tag model texts --output-file out.jsonl",
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(MODEL, "model")
    for name in ("gold.jsonl", "predicted.jsonl"):
        shutil.copy(TINY_CORPUS, name)
    for name, text in {
        "brat/a.txt": "Anna left.",
        "brat/a.ann": "T1\tPER 0 4\tAnna\n",
        "texts/a.txt": "Anna went to Oslo.",
        "linked.txt": "Bo stayed at home.",
        "terms.txt": "Anna\n",
        "names.txt": "O\nB-PER\n",
        "tags.jsonl": '{"tokens": ["Anna", "left"], "ner_tags": [1, 0]}\n',
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("texts/b.txt").symlink_to("../linked.txt")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def other_name(path, generator):
    """The same file, by its own name or by a way round."""
    alias = Path(f"alias{generator.getrandbits(32)}")
    match generator.randrange(5):
        case 0:
            alias.symlink_to(path)
        case 1 if Path(path).is_file():
            alias.hardlink_to(path)
        case 2:
            alias.symlink_to(Path(path).parent)
            return alias / Path(path).name
        case 3:
            return Path.cwd() / "texts" / ".." / path
        case _:
            return path
    return alias


@pytest.mark.parametrize(("command", "inputs"), COMMANDS, ids=[line for line, _ in COMMANDS])
def test_no_command_changes_an_input(command, inputs, capsys):
    generator = random.Random(command)
    for path in inputs * 3:
        output = other_name(path, generator)
        before = contents()
        assert main(command.format(output).split()) == 1, output
        assert "input" in capsys.readouterr().err
        assert contents() == before, output
    assert main(command.format("new.json").split()) == 0  # so nothing else was at fault
    assert before.items() < contents().items()


@pytest.mark.parametrize(
    ("command", "inputs"),
    [
        ("train my.jsonnet --set train_data=brat -f -s {}", ["brat", "data", "my.jsonnet"]),
        ("compare my.jsonnet --output-file {}", ["data/train.jsonl", "my.jsonnet"]),
        ("compare my.jsonnet --set train_data=brat --output-file {}", [*BRAT, "data/dev.jsonl"]),
        ("export run {} --force", ["run", "run/assets", "run/model.tar.gz"]),
    ],
)
def test_no_run_or_export_changes_an_input(command, inputs, trained, tiny_encoder, capsys):
    shutil.copytree(trained(), "run")
    Path("data").mkdir()
    for split in ("train", "dev", "test"):
        shutil.copy(TINY_CORPUS, f"data/{split}.jsonl")
    fields = f"encoder:: '{tiny_encoder()}', epochs:: 1, min_epoch_steps:: 0, drop_held_out:: false"
    Path("my.jsonnet").write_text(f"(import '{CONFIGS}/cpu/custom.jsonnet') + {{ {fields} }}")
    generator = random.Random(command)
    for path in inputs * 2:
        output = other_name(path, generator)
        before = contents()
        assert main(command.format(output).split()) == 1, output
        assert "Name a" in capsys.readouterr().err
        assert contents() == before, output


@pytest.mark.parametrize(
    ("command", "side_output"),
    [
        ("audit {} --model model --output-file out.jsonl", "out.html"),
        ("convert {} out.json --to label-studio", "out.labeling-config.xml"),
        ("tag model {} --output-file out.jsonl", "out.jsonl.errors"),
    ],
)
def test_a_file_that_nobody_named_is_guarded_too(command, side_output, capsys):
    shutil.copy("gold.jsonl", side_output)
    before = contents()
    assert main([*command.format(side_output).split(), "--from=record", "--force"]) == 1
    assert f"{side_output} is an input" in capsys.readouterr().err
    assert main(command.format("gold.jsonl").split()) == 1
    assert f"{side_output} exists" in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize("command", REFUSING)
def test_an_output_is_replaced_only_by_force_and_keeps_its_mode(command, capsys):
    output = Path("out.jsonl")
    output.write_text("corrected by hand")
    output.chmod(0o600)
    assert main(command.split()) == 1
    assert "--force" in capsys.readouterr().err and output.read_text() == "corrected by hand"
    assert main([*command.split(), "--force"]) == 0
    assert output.read_text() != "corrected by hand" and output.stat().st_mode & 0o777 == 0o600
    assert not list(Path().glob(".*"))


def test_evaluate_replaces_its_results_also_beside_the_model():
    command = ["evaluate", "model", "gold.jsonl", "--output-file", "model/scores.json"]
    assert main(command) == main(command) == 0
    scores = json.loads(Path("model/scores.json").read_bytes())
    assert scores == json.loads(json.dumps(span_ner.evaluate(span_ner.load("model"), "gold.jsonl")))


def test_two_outputs_cannot_share_a_name(capsys):
    assert main(["evaluate", "model", "gold.jsonl", "--output-file=a", "--html=./a"]) == 1
    assert "written twice" in capsys.readouterr().err and not Path("a").exists()
    assert (
        main(["evaluate", "model", "gold.jsonl", "--output-file=/dev/null", "--html=/dev/null"])
        == 0
    )


def test_every_command_knows_a_record_with_no_id_by_its_line():
    record = {"text": "Anna went to Oslo.", "entities": [{"start": 5, "end": 9, "label": "PER"}]}
    Path("in.jsonl").write_text(f"\n\n{json.dumps(record)}\n")
    for command in (
        "convert in.jsonl out.csv -f",
        "tag model in.jsonl --threshold 0 --output-file out.csv -f",
        "predict model in.jsonl --threshold 0 --output-file out.csv",
        "select model in.jsonl --threshold 0 --words 9 --output-file out.csv -f",
    ):
        assert main(command.split()) == 0
        with open("out.csv", encoding="utf-8-sig") as rows:
            assert {row["id"] for row in csv.DictReader(rows)} == {"in.jsonl:3"}, command
    assert main(["audit", "in.jsonl", "--model=model", "--output-file=list.jsonl"]) == 0
    assert json.loads(Path("list.jsonl").read_text().splitlines()[0])["id"] == "in.jsonl:3"


def test_sigterm_leaves_no_draft_and_no_copy_of_a_pipe():
    Path("tmp").mkdir()
    before = sorted(Path().rglob("*"))
    command = [sys.executable, "-m", "span_ner", "convert", "-", "out.jsonl"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=os.environ | {"TMPDIR": "tmp"}
    ) as run:
        run.stdin.write(b'{"text": "private"}\n' * 100_000)  # more than a pipe holds
        run.stdin.flush()
        assert os.listdir("tmp") and list(Path().glob(".out.jsonl.*"))
        run.terminate()
        assert run.wait() == 128 + signal.SIGTERM
    assert sorted(Path().rglob("*")) == before


def test_a_stopped_job_of_another_version_is_not_mixed_in(capsys):
    """The progress file is as the first release wrote it."""
    Path("out.jsonl.partial").mkdir()
    Path("out.jsonl.partial/records").write_text('{"text": "old"}\n')
    Path("out.jsonl.partial/errors").touch()
    progress = {
        "fingerprints": dict.fromkeys(["the model", "the options", "the inputs"], "0" * 64),
        "position": [1, 0, 0],
        **{"record_bytes": 16, "error_bytes": 0, "documents": 1, "entities": 0, "problems": 0},
        "finished": False,
    }
    Path("out.jsonl.partial/progress.json").write_text(json.dumps(progress))
    command = ["tag", "model", "texts", "--output-file=out.jsonl"]
    assert main(command) == 1
    assert "another version of span_ner" in capsys.readouterr().err
    assert main([*command, "--force"]) == 0
    ids = [json.loads(line)["id"] for line in Path("out.jsonl").read_text().splitlines()]
    assert ids == ["texts/a.txt", "texts/b.txt"]
