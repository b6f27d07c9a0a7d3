import pytest
import torch
from torch.testing import assert_close

from span_ner.modules.encoders import recurrence
from span_ner.modules.encoders.highway_lstm import HighwayBiLstm
from span_ner.modules.encoders.stepwise_lstm import PackedWords, stepwise_bilstm

MASK = torch.arange(6) < torch.tensor([[2], [5], [1], [5]])  # unsorted, and all of them padded


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("as_on_a_gpu", [False, True])
@pytest.mark.parametrize("tied_gates", [False, True])
@pytest.mark.parametrize("learned_states", [False, True])
def test_without_dropout_the_stepwise_lstm_and_its_gradients_are_torchs(
    learned_states, tied_gates, as_on_a_gpu, monkeypatch
):
    if as_on_a_gpu:
        monkeypatch.setattr(recurrence, "_arrays", lambda *tensors: [torch, *tensors])
    lstm = HighwayBiLstm(4, 3, 2, dropout=0, learned_states=learned_states, tied_gates=tied_gates)
    if learned_states:
        torch.nn.init.normal_(lstm.states)
    words, slopes = torch.randn(4, 6, 4, requires_grad=True), torch.randn(4, 6, 6)
    fused, stepwise = lstm(words, MASK), lstm._stepwise(words, MASK)
    assert_close(stepwise, fused)
    inputs = [words, *lstm.parameters()]
    assert_close(*(torch.autograd.grad(output, inputs, slopes) for output in (stepwise, fused)))


@pytest.mark.parametrize("gates", [3, 4])
def test_the_gradients_hold_with_dropped_units(gates):
    shapes = [(5, 2 * gates)] * 2 + [(2 * gates, 2)] * 2 + [(2, 2, 2)] * 2
    inputs = [torch.randn(shape, dtype=torch.double, requires_grad=True) for shape in shapes]
    keep = torch.tensor([2.0, 0, 0, 2, 2, 2, 0, 2], dtype=torch.double).reshape(2, 2, 2)
    words = PackedWords(torch.arange(3) < torch.tensor([[2], [3]]))
    fixed = keep, words.sizes, words.mirror
    assert torch.autograd.gradcheck(lambda *t: recurrence.Recurrence.apply(*t, *fixed), inputs)


def test_in_bf16_the_gradients_are_near_those_in_fp32():
    lstm, words = HighwayBiLstm(4, 8, dropout=0, tied_gates=True), torch.randn(4, 6, 4)
    gradients = []
    for in_bf16 in (False, True):
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
            total = lstm._stepwise(words, MASK).sum()
        gradients.append(torch.autograd.grad(total, [*lstm.parameters()]))
    assert_close(*gradients, atol=0.05, rtol=0.05)


def test_tied_gates_are_the_authors_cell():
    encoder, word = HighwayBiLstm(4, 3, 1, learned_states=True, tied_gates=True), torch.randn(4)
    h, c = torch.nn.init.normal_(encoder.states)[0, :, 0]
    on_input, on_state, *biases = encoder.forwards[0].parameters()
    i, g, o = (on_input @ word + on_state @ h + sum(biases)).chunk(3)
    wanted = o.sigmoid() * ((1 - i.sigmoid()) * c + i.sigmoid() * g.tanh()).tanh()
    assert_close(encoder.eval()(word.view(1, 1, 4), MASK[:1, :1])[0, 0, :3], wanted)


def test_a_sentence_drops_the_same_units_at_every_position():
    lstms, words = (torch.nn.LSTM(4, 40), torch.nn.LSTM(4, 40)), PackedWords(MASK[1:2])
    stepwise_bilstm(lstms, torch.randn(5, 4), words, torch.ones(2, 2, 40), 0.5).sum().backward()
    for lstm in lstms:
        never_read = ~lstm.weight_hh_l0.grad.any(dim=0)
        assert 10 <= never_read.sum() <= 30


def test_recurrent_dropout_is_for_training_only():
    lstm, words = HighwayBiLstm(4, 8, dropout=0, recurrent_dropout=0.5), torch.randn(4, 6, 4)
    assert not lstm(words, MASK).equal(lstm(words, MASK))
    assert lstm.eval()(words, MASK).equal(lstm(words, MASK))


def test_each_gates_weights_start_orthonormal():
    encoder = HighwayBiLstm(7, 3, num_layers=2, orthonormal=True)
    for lstm in (*encoder.forwards, *encoder.backwards):
        for gate in torch.cat([lstm.weight_ih_l0, lstm.weight_hh_l0], dim=1).chunk(4):
            assert_close(gate @ gate.T, torch.eye(3))
        assert not lstm.bias_ih_l0.any() and not lstm.bias_hh_l0.any()
