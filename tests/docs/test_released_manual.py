"""A program that follows the manual of 0da840c keeps working, or the changelog has its upgrade.

See also test_tutorial.py, test_few_labels.py, ../test_plugins.py and ../commands/test_compare.py,
which run the examples that train.
"""

import argparse
import ast
import importlib
import inspect
import io
import os
import pkgutil
import re
import shlex
import shutil
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

import span_ner.plugin  # noqa: F401
from span_ner.commands.main import COMMANDS, main
from span_ner.formats import FORMATS, Notes, read_documents, write_documents
from span_ner.training.configs import ConfigSource, find_ablation
from tests.docs.examples import RELEASED, blocks, commands, page, run
from tests.paths import CONFIGS, ROOT, TINY_CORPUS

MANUAL = "\n".join(RELEASED.values())
MODEL = ROOT / "fixtures/stored/version_1/biaffine.tar.gz"
TASK_PAGES = [name for name in RELEASED if re.search("README|tagg|outp|curat|scor|data", name)]
REMOVED = ("SpanModel.analyse", "SpanModel.target_shares", "SpanLoss.taught")


def shown_commands(*names):
    return list({shlex.join(c): c for c in commands(MANUAL) if c[0] in names}.values())


def first_column(name, heading):
    """The names in code in the first column of the tables from a heading on."""
    cells = re.findall(r"^\| (.*?) \|", RELEASED[name].partition(heading)[2], re.MULTILINE)
    return {word for cell in cells for word in re.findall(r"`([\w-]+)`", cell)}


@cache
def parser_of(command):
    parser = argparse.ArgumentParser()
    importlib.import_module(f"span_ner.commands.{command.replace('-', '_')}").add_arguments(parser)
    parser.add_argument("--include-package", action="append")
    return parser


def test_what_was_removed_has_an_upgrade_step():
    assert [name for name in REMOVED if f"`{name}`" not in page("CHANGELOG.md")] == []


def test_import_paths_lead_somewhere():
    paths = set(re.findall(r"`(span_ner(?:\.\w+)+)", MANUAL))
    for module, names in re.findall(r"^from (span_ner\S*) import (.*)", MANUAL, re.MULTILINE):
        paths |= {f"{module}.{name}" for name in names.split(", ")}
    assert len(paths) > 60 and all(map(pkgutil.resolve_name, sorted(paths)))


def test_functions_take_the_arguments_that_they_took():
    """By name, and by position too."""
    entries = re.findall(r"`([\w.]+)`\n\n```python\n(\w+\(.*?)\n```", RELEASED["docs/api.md"], re.S)
    owner, changed = None, []
    for name, signature in entries:
        if name in REMOVED:
            continue
        if name.startswith("span_ner."):
            function = owner = pkgutil.resolve_name(name)
        else:
            function = getattr(owner, name.partition(".")[2])
        old = [argument.arg for argument in ast.parse(f"def {signature}: ...").body[0].args.args]
        new = (
            [key for key in inspect.signature(function).parameters if key != "self"] if old else []
        )
        changed += [name] * (new[: len(old)] != old)
    assert len(entries) > 80 and changed == []


def test_registered_parts_keep_their_names():
    def parts(reference):
        sections = reference.partition("## Registered parts")[2].split("\n### ")
        return {(s.split()[0], name) for s in sections for name in re.findall(r"#### `(.*)`", s)}

    assert set() < parts(RELEASED["docs/api.md"]) <= parts(page("docs/api.md"))


def test_formats_keep_their_names():
    table = RELEASED["docs/formats.md"].partition("Any JSON format")[0]
    rows = re.findall(r"^\| `(\w[\w-]*)` \| (✓?)", table, re.MULTILINE)
    assert len(rows) > 20
    assert [
        n for n, writes in rows if not FORMATS[n].read or writes and not FORMATS[n].writer
    ] == []


def test_some_command_takes_each_flag():
    flags = {flag for name in COMMANDS for flag in parser_of(name)._option_string_actions}
    others = {"--only", "--no-deps", "--predictor"}  # a benchmark's, pip's and AllenNLP's
    assert set(re.findall(r"`(--[\w-]+)", MANUAL)) - flags == others


def test_every_command_parses():
    shown = shown_commands(*COMMANDS)
    assert len(shown) > 100 and all(parser_of(name).parse_args(rest) for name, *rest in shown)


def test_recipes_fields_and_mixins_keep_their_names():
    recipes = set(re.findall(r"training_config/([\w/]+\.jsonnet)", MANUAL))
    assert len(recipes) > 15 and [name for name in recipes if not (CONFIGS / name).is_file()] == []

    yu, li = CONFIGS / "biaffine_genia.jsonnet", CONFIGS / "two_stage_genia.jsonnet"
    fields = first_column("docs/configs.md", "## Fields of every template")
    fields |= set(re.findall(r"--(?:set|sweep) ['\"]?([a-z]\w*)", MANUAL)) - {"revised"}  # German's
    assert len(fields) > 80 and fields - ConfigSource(yu).hidden - ConfigSource(li).hidden == set()

    mixins = first_column("docs/compare.md", "## The ablations")
    mixins |= set(re.findall(r"--with ([a-z_]+)", MANUAL))
    assert len(mixins) > 20 and all(find_ablation(name, yu) for name in mixins)


def test_the_config_written_by_hand_trains(tiny_encoder, tmp_path):
    [config] = blocks(RELEASED["docs/training.md"], "jsonnet")
    config = config.replace("sentence-transformers/all-MiniLM-L6-v2", str(tiny_encoder()))
    (tmp_path / "mine.jsonnet").write_text(config.replace("sample/train", "sample/test"))
    assert main(["train", str(tmp_path / "mine.jsonnet"), "-s", str(tmp_path / "run")]) == 0
    assert "PER" in span_ner.load(tmp_path / "run").labels


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    """What the examples take their reader to have."""
    folder, documents = tmp_path_factory.mktemp("files"), list(read_documents(TINY_CORPUS))
    names = {
        "record": """records.jsonl annotated.jsonl predicted.jsonl predictions.jsonl new.jsonl
            old.jsonl my-test.jsonl data/test.jsonl more.jsonl.gz GOLD PREDICTED OTHER""",
        "conll": "test.conll annotations.conll",
        "label-studio": "export.json",
    }
    for format, files in names.items():
        for name in files.split():
            write_documents(documents, folder / name, format, Notes())
    for name in ("articles", "mail", "new-texts"):
        (folder / name).mkdir()
        (folder / name / "a.txt").write_text("Its crew flew from Kenya to the Bank of Lisbon.")
    shutil.make_archive(folder / "letters", "zip", folder / "mail")
    (folder / "tagged.txt").write_text("Kenya B-GPE B-GPE\nwon O O\n")
    pd.DataFrame({"Message": [documents[0].text]}).to_excel(folder / "tickets.xlsx")
    for name in ("MODEL", "fast", "runs/custom", "runs/other", "runs/biaffine_genia"):
        (folder / name).mkdir(parents=True)
        (folder / name / "model.tar.gz").symlink_to(MODEL)
    return folder


@pytest.fixture
def workplace(readers_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_files, tmp_path / "work", symlinks=True))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"The Bank of China opened.")))


def needs_no_training(arguments):
    is_quick = arguments[0] in ("predict", "tag", "select", "score", "evaluate", "convert")
    needs_more = re.search(r"--ray|--split|--include|corpus:|biaffine_ace", shlex.join(arguments))
    return (is_quick and not needs_more) or "--model" in arguments


@pytest.mark.parametrize(
    "arguments",
    [
        arguments
        for name in TASK_PAGES
        for arguments in filter(needs_no_training, commands(RELEASED[name]))
    ],
    ids=shlex.join,
)
def test_a_command_runs(arguments, workplace, capsys):
    outputs = [b for a, b in pairwise(arguments) if a in ("--output-file", "--html")]
    outputs += arguments[2:3] * (arguments[0] == "convert")
    for output in outputs:
        Path(output).unlink(missing_ok=True)
    run([word.replace("PER,LOC", "PER,GPE") for word in arguments])  # the model's labels
    assert all(map(os.path.getsize, outputs)) and (outputs or capsys.readouterr().out)


@pytest.mark.parametrize(
    ("name", "makes"),
    [
        ("README.md", lambda names: names["document"].text == "It rained."),
        ("docs/tagging.md", lambda names: "sc" in names["doc"].spans),
        ("docs/outputs.md", lambda names: {"id", "label"} < set(names["entities"].columns)),
        ("docs/data.md", lambda names: "B-ORG" in Path("export.conll").read_text()),
        ("docs/scoring.md", lambda names: names["scores"].micro.f1 == 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_python_runs(name, makes, workplace):
    texts = ["A pilot flew to Kenya.", "It rained."]
    names = {"span_ner": span_ner, "tagger": span_ner.load(MODEL), "texts": texts}
    names["frame"] = pd.DataFrame({"message": texts})
    exec("\n".join(blocks(RELEASED[name], "python")), names)
    assert makes(names)


@pytest.mark.parametrize(
    ("name", "language"),
    [("extending", "python"), ("compare", "sh"), ("tutorial", "sh"), ("tutorial", "python")],
)
def test_the_examples_that_other_tests_run_are_still_shown(name, language):
    old, new = RELEASED[f"docs/{name}.md"], page(f"docs/{name}.md")
    assert set() < set(blocks(old, language)) <= set(blocks(new, language))
