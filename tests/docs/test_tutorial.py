"""The commands of docs/tutorial.md, run as that page gives them, on a tiny encoder."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.docs.examples import page, run

pytest.importorskip("fastapi")
pytest.importorskip("onnxruntime")


def serve(arguments, stack):
    """Start the server on a free port, and give its address."""
    command = [sys.executable, "-m", "span_ner", *arguments, "--port", "0"]
    server = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    stack.callback(server.kill)
    return next(line for line in server.stderr if line.startswith("Serving on")).split()[-1]


def test_the_tutorial_goes_from_a_file_to_a_served_model(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPAN_NER_ENCODER", str(tiny_encoder()))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    names, address = {}, None
    with ExitStack() as stack:
        for language, block in re.findall(
            r"```(\w+)\n(.*?)```", page("docs/tutorial.md"), re.DOTALL
        ):
            if language == "python":
                exec(block, names)
                continue
            for line in block.splitlines():
                program, *arguments = shlex.split(line)
                if program == "cd":
                    os.chdir(*arguments)
                elif program != "allennlp":
                    line = line.replace("http://127.0.0.1:8000", address or "")
                    printed = subprocess.check_output(line, shell=True, timeout=120)
                elif arguments[0] == "serve":
                    address = serve(arguments, stack)
                else:
                    run(arguments)

    answer = json.loads(printed)
    assert answer["text"] == "The mayor of Lisbon left." and "entities" in answer
    assert {"PER", "GPE", "VEH"} <= set(names["tagger"].labels)
    assert Path("entities.csv").read_text("utf-8-sig").startswith("id,start,end,label,text,score")
    assert "<html" in Path("report.html").read_text("utf-8")
