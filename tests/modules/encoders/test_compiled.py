import os
import platform
import shutil
import sys

import pytest
import torch

import span_ner
from span_ner.commands.main import main
from span_ner.errors import UserError
from span_ner.modules.encoders.compiled import recurrence
from span_ner.modules.encoders.highway_lstm import HighwayBiLstm
from tests.paths import CONFIGS

LIBRARY, VERSION = platform.libc_ver()
needs_gcc = pytest.mark.skipif(
    not (shutil.which("gcc") and platform.machine() == "x86_64" and LIBRARY == "glibc")
    or tuple(map(int, VERSION.split("."))) < (2, 35),
    reason="needs gcc, glibc 2.35 and x86-64",
)


def outputs_and_gradients(hidden_dim, lengths, device, compiled):
    torch.manual_seed(0)
    options = {"learned_states": True, "tied_gates": True, "compiled": compiled}
    lstm = HighwayBiLstm(6, hidden_dim, 2, recurrent_dropout=0.4, **options).to(device)
    torch.nn.init.normal_(lstm.states)
    inputs = torch.randn(len(lengths), max(lengths), 6, device=device, requires_grad=True)
    mask = torch.arange(max(lengths)) < torch.tensor(lengths).unsqueeze(1)
    outputs = lstm(inputs, mask.to(device))
    loss = (outputs * torch.randn_like(outputs)).sum()
    return [outputs, *torch.autograd.grad(loss, [inputs, *lstm.parameters()])]


@pytest.fixture
def leave_gcc_behind(monkeypatch, tmp_path):
    """Forgets what was built, and gives the empty folder that is then the whole PATH."""

    def leave():
        recurrence._loops.cache_clear()
        monkeypatch.delitem(sys.modules, f"{recurrence.__package__}._c_loops", raising=False)
        (tmp_path / "bin").mkdir()
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        return tmp_path / "bin"

    return leave


@needs_gcc
@pytest.mark.parametrize("lengths", [[1], [3, 20, 1, 9, 9, 14, 6]])
@pytest.mark.parametrize("hidden_dim", [1, 13, 24, 200])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_compiled_loops_compute_what_the_plain_ones_do(device, hidden_dim, lengths):
    found, wanted = (outputs_and_gradients(hidden_dim, lengths, device, c) for c in (True, False))
    torch.testing.assert_close(found, wanted, rtol=1e-4, atol=1e-5)


@needs_gcc
def test_only_training_needs_a_compiler(tiny_flags, leave_gcc_behind, tmp_path, capfd):
    config, small = str(CONFIGS / "biaffine_ace.jsonnet"), "--set=contextualizer.hidden_dim=8"
    train = ["train", config, *tiny_flags, small, "--set=compiled_lstm=true", "-s"]
    assert main([*train, str(tmp_path / "run")]) == 0
    wanted = span_ner.load(tmp_path / "run", threshold=0.01).tag("Kenya won.").entities

    leave_gcc_behind()
    tagger = span_ner.load(tmp_path / "run" / "model.tar.gz", threshold=0.01)
    assert tagger.tag("Kenya won.").entities == wanted != []
    capfd.readouterr()
    assert main([*train, str(tmp_path / "again")]) == 1
    said = capfd.readouterr().err
    assert "no gcc on the PATH" in said and "compiled_lstm=false" in said


@pytest.mark.skipif(os.name != "posix", reason="its gcc is a shell script")
def test_a_failed_build_gives_the_compilers_message(leave_gcc_behind):
    gcc = leave_gcc_behind() / "gcc"
    gcc.write_text("#!/bin/sh\necho 'ld: cannot find -lmvec' >&2\nexit 1\n")
    gcc.chmod(0o755)
    with pytest.raises(UserError, match=r"(?s)glibc 2\.35.*cannot find -lmvec"):
        outputs_and_gradients(8, [3], "cpu", compiled=True)


def test_four_gates_are_refused():
    with pytest.raises(UserError, match="tied_gates"):
        HighwayBiLstm(6, compiled=True)
