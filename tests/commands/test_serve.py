import importlib.util
import signal
import subprocess
import sys

import httpx
import pytest

from span_ner.commands.main import main
from span_ner.commands.serve import listen

pytest.importorskip("fastapi")


def test_serves_on_loopback_with_the_model_flags_until_interrupted(trained):
    command = [sys.executable, "-m", "span_ner", "serve", trained(), "--port", "0", "--flat"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores SIGINT, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            url = next(line for line in run.stderr if line.startswith("Serving on")).split()[-1]
            assert url.startswith("http://127.0.0.1:")
            record = {"text": "The Bank of China opened. Its staff left for Lisbon."}
            answer = httpx.post(f"{url}/predict", json=record, timeout=60, trust_env=False).json()
            versions = httpx.get(f"{url}/label-studio/versions", timeout=60, trust_env=False).json()
            run.send_signal(signal.SIGINT)
            output, errors = run.communicate(timeout=60)
        finally:
            run.kill()
    assert [e["text"] for e in answer["entities"]] == ["The Bank of China", "Its", "Lisbon"]
    assert versions["versions"][0].startswith("span_ner-")
    assert (run.returncode, output, errors) == (130, "", "Interrupted.\n")


def test_a_port_in_use_is_named_before_the_model_loads(capsys):
    with listen("127.0.0.1", 0) as taken:
        assert main(["serve", "missing", "--port", str(taken.getsockname()[1])]) == 1
    assert "already in use. Choose another --port" in capsys.readouterr().err


def test_without_fastapi_it_names_the_extra(monkeypatch, capsys):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: name != "fastapi" and find(name, *rest)
    )
    assert main(["serve", "missing"]) == 1
    assert "pip install '.[serve]'" in capsys.readouterr().err
