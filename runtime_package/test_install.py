"""Installs span-ner-runtime in a new environment, and uses it. pip needs the network."""

import ast
import json
import os
import re
import subprocess
import venv
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).resolve().parent.parent
STORED = ROOT / "fixtures/stored/version_1"
MODEL = STORED / "exported"
EXPECTED = json.loads((STORED / "expected.json").read_text("utf-8"))
TEXT, ENTITIES = EXPECTED["text"], [entity[:3] for entity in EXPECTED["entities"]["exported"]]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime")
    venv.create(folder, with_pip=True, symlinks=True)
    install = ["install", "--quiet", "--constraint", ROOT / "constraints.txt"]
    command = [folder / "bin/pip", *install, ROOT / "runtime_package"]
    subprocess.run(command, check=True, env=ENVIRONMENT)
    return folder


@pytest.fixture
def run(installed, tmp_path):
    def call(program, *arguments, stdin=None, status=0):
        command = [installed / "bin" / program, *arguments]
        options = {"cwd": tmp_path, "env": ENVIRONMENT, "capture_output": True, "text": True}
        done = subprocess.run(command, input=stdin, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return call


def entities(record):
    return [[entity["start"], entity["end"], entity["label"]] for entity in record["entities"]]


def test_it_is_small_and_whole(installed, run):
    files = [path for path in installed.rglob("*") if path.is_file() and not path.is_symlink()]
    assert sum(path.stat().st_size for path in files) < 300e6
    run("pip", "check")
    names = {package["name"] for package in json.loads(run("pip", "list", "--format=json").stdout)}
    assert "span-ner-runtime" in names
    assert not names & {"torch", "spacy", "transformers", "span-ner"}


def test_its_version_and_bounds_are_those_of_span_ner():
    def declared(setup):
        nodes = ast.walk(ast.parse(setup.read_text("utf-8")))
        strings = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
        bounds = (text for text in strings if re.fullmatch(r"\S+>=\d\S*|\d+\.\d+\.\d+", text))
        return {re.sub(r"\[\w+\]", "", text) for text in bounds}  # extras may differ

    ours = declared(ROOT / "runtime_package/setup.py")
    assert len(ours) > 10
    assert ours - declared(ROOT / "setup.py") == set()


def test_python_loads_an_exported_model(run):
    code = (
        "import span_ner, sys; print(span_ner.load(sys.argv[1]).tag(sys.argv[2]).entities[0].end)"
    )
    assert int(run("python", "-c", code, MODEL, TEXT).stdout) == ENTITIES[0][1]


def test_an_exported_token_classifier_runs(run):
    folder = ROOT / "fixtures/stored/version_1_classifier"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    record = json.dumps({"text": expected["text"]})
    found = run("allennlp", "predict", folder / "exported_int8", "-", stdin=record).stdout
    assert entities(json.loads(found)) == [e[:3] for e in expected["entities"]["exported_int8"]]


def test_predict_tag_convert_and_score(run, tmp_path):
    record = json.dumps({"text": TEXT})
    assert (
        entities(json.loads(run("allennlp", "predict", MODEL, "-", stdin=record).stdout))
        == ENTITIES
    )

    (tmp_path / "texts.jsonl").write_text(record + "\n")
    run("allennlp", "tag", MODEL, "texts.jsonl", "--output-file", "tagged.jsonl")
    assert entities(json.loads((tmp_path / "tagged.jsonl").read_text("utf-8"))) == ENTITIES

    run("allennlp", "convert", "tagged.jsonl", "copy.jsonl")
    assert "100.00" in run("allennlp", "score", "copy.jsonl", "tagged.jsonl").stdout


def test_serve(installed, tmp_path):
    command = [installed / "bin/allennlp", "serve", MODEL, "--port", "0"]
    options = {"cwd": tmp_path, "env": ENVIRONMENT, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server:
        try:
            url = next(line for line in server.stderr if line.startswith("Serving on")).split()[-1]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                assert entities(client.post("/predict", json={"text": TEXT}).json()) == ENTITIES
                assert "<textarea" in client.get("/").text
        finally:
            server.kill()


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", ROOT / "training_config/cpu/custom.jsonnet"],
        ["compare", ROOT / "training_config/cpu/custom.jsonnet"],
        ["init", "project"],
        ["find-lr"],
        ["export", STORED / "biaffine.tar.gz", "fast"],
        ["predict", STORED / "biaffine.tar.gz", ROOT / "fixtures/demo.txt"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_the_rest_says_what_to_install(run, arguments):
    errors = run("allennlp", *arguments, status=1).stderr
    assert "pip uninstall span-ner-runtime" in errors
    assert "Traceback" not in errors


def test_parquet_names_its_extra(run, tmp_path):
    (tmp_path / "texts.parquet").write_bytes(b"PAR1" + bytes(64) + b"PAR1")
    errors = run("allennlp", "predict", MODEL, "texts.parquet", status=1).stderr
    assert "pip install pyarrow" in errors


def test_version(run):
    assert run("allennlp", "--version").stdout.startswith("span-ner-runtime 0.")
