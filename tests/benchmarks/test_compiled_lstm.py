import platform
import shutil
from importlib import import_module

import pytest
import torch

from span_ner.errors import UserError
from span_ner.modules.encoders import stepwise_lstm
from span_ner.modules.encoders.highway_lstm import HighwayBiLstm
from span_ner.modules.encoders.recurrence import Recurrence

LIBRARY, VERSION = platform.libc_ver()
pytestmark = pytest.mark.skipif(
    not (shutil.which("gcc") and platform.machine() == "x86_64" and LIBRARY == "glibc")
    or tuple(map(int, VERSION.split("."))) < (2, 35),
    reason="needs gcc, glibc 2.35 and x86-64",
)


@pytest.fixture(scope="module")
def compiled():
    import_module("benchmarks.compiled_lstm")
    installed, stepwise_lstm.Recurrence = stepwise_lstm.Recurrence, Recurrence
    assert installed is not Recurrence
    return installed


def outputs_and_gradients(hidden_dim, lengths, device="cpu", tied_gates=True):
    torch.manual_seed(0)
    lstm = HighwayBiLstm(
        6, hidden_dim, 2, recurrent_dropout=0.4, learned_states=True, tied_gates=tied_gates
    ).to(device)
    torch.nn.init.normal_(lstm.states)
    inputs = torch.randn(len(lengths), max(lengths), 6, device=device, requires_grad=True)
    mask = torch.arange(max(lengths)) < torch.tensor(lengths).unsqueeze(1)
    outputs = lstm(inputs, mask.to(device))
    loss = (outputs * torch.randn_like(outputs)).sum()
    return [outputs, *torch.autograd.grad(loss, [inputs, *lstm.parameters()])]


@pytest.mark.parametrize("lengths", [[1], [3, 20, 1, 9, 9, 14, 6]])
@pytest.mark.parametrize("hidden_dim", [1, 13, 24, 200])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_it_computes_what_the_package_does(compiled, monkeypatch, device, hidden_dim, lengths):
    expected = outputs_and_gradients(hidden_dim, lengths, device)
    monkeypatch.setattr(stepwise_lstm, "Recurrence", compiled)
    found = outputs_and_gradients(hidden_dim, lengths, device)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)


def test_four_gates_are_refused(compiled, monkeypatch):
    monkeypatch.setattr(stepwise_lstm, "Recurrence", compiled)
    with pytest.raises(UserError, match="tied_gates"):
        outputs_and_gradients(8, [3], tied_gates=False)
