"""Each layer against a plain reference."""

from itertools import product

import pytest
import torch
from allennlp.common import Lazy, Params
from allennlp.modules import ConditionalRandomField
from allennlp.modules.span_extractors import SpanExtractor
from torch.testing import assert_close

from span_ner.models.sequence_tagger import path_log_probabilities
from span_ner.modules.cpu_kernels import use_cpu_kernels
from span_ner.modules.embedders.character_cnn import CharacterCnn, _as_product
from span_ner.modules.encoders.highway_lstm import HighwayBiLstm
from span_ner.modules.losses.span_loss import SpanLoss
from span_ner.modules.span_grid import span_mask
from span_ner.modules.span_scorers import extractor
from span_ner.modules.span_scorers.biaffine import BiaffineScorer

MASK = torch.tensor([[True] * 5, [True] * 3 + [False] * 2])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_biaffine_scorer_is_the_papers_formula():
    scorer = BiaffineScorer(4, 3, hidden_dim=6, width_buckets=2)
    assert not scorer.weight.any()
    for parameter in (scorer.weight, scorer.width_bias):
        torch.nn.init.normal_(parameter)
    words = torch.randn(2, 5, 4)
    logits = scorer(words, MASK)
    for row, i, j in span_mask(MASK).nonzero().tolist():
        start, end = scorer.start_layer(words[row, i]), scorer.end_layer(words[row, j])
        for c in range(3):
            table = scorer.weight[:, c]
            linear = torch.cat([table[:-1, -1], table[-1, :-1]]) @ torch.cat([start, end])
            wanted = start @ table[:-1, :-1] @ end + linear + table[-1, -1]
            assert_close(logits[row, i, j, c], wanted + scorer.width_bias[min(j - i, 1), c])


@pytest.mark.parametrize(
    "name", ["endpoint", "self_attentive", "max_pooling", "bidirectional_endpoint"]
)
def test_the_extractor_scorer_ignores_padding_and_chunking(name, monkeypatch):
    scorer = extractor.ExtractorScorer(4, 3, Lazy(SpanExtractor, Params({"type": name})), 6)
    words = torch.randn(2, 5, 4)
    alone = scorer(words[1:, :3], MASK[1:, :3])
    monkeypatch.setattr(extractor, "MAX_GATHERED_WORDS", 1)
    together = scorer(words, MASK)
    assert_close(together[1:, :3, :3], alone)
    together.sum().backward()
    assert scorer.projection[0].weight.grad.any()


def test_the_highway_bilstm_matches_its_equation_and_ignores_padding():
    lstm = HighwayBiLstm(4, hidden_dim=3, num_layers=2).eval()
    words = torch.randn(2, 5, 4)

    def layer(index, x):
        backward = lstm.backwards[index](x.flip(1))[0].flip(1)
        return torch.cat([lstm.forwards[index](x)[0], backward], dim=-1)

    first = layer(0, words[1:, :3])
    second = layer(1, first)
    gate = lstm.gates[0](second).sigmoid()
    assert_close(lstm(words, MASK)[1:, :3], gate * second + (1 - gate) * first)


def test_the_character_cnn_sees_short_words_and_ignores_padding():
    cnn = CharacterCnn(8)
    characters = torch.randn(2, 9, 8)
    mask = torch.arange(9) < torch.tensor([[9], [1]])
    short = cnn(characters, mask)[1]
    assert short.shape == (150,) and short[100:].any()
    assert_close(cnn(characters[1:, :1], mask[1:, :1])[0], short)


def test_the_character_cnn_and_its_gradients_are_the_same_in_training():
    cnn, characters = CharacterCnn(8), torch.randn(5, 9, 8, requires_grad=True)
    mask = torch.arange(9) < torch.tensor([[9], [1], [4], [0], [5]])
    outputs = [cnn.train(mode)(characters, mask) for mode in (True, False)]
    assert_close(*outputs)
    inputs, slopes = [characters, *cnn.parameters()], torch.randn(5, 150)
    assert_close(*(torch.autograd.grad(output, inputs, slopes) for output in outputs))


@pytest.mark.parametrize("width", [1, 3])
def test_the_product_that_a_gpu_uses_is_the_convolution(width):
    convolution, characters = torch.nn.Conv1d(8, 6, width), torch.randn(5, 8, 9)
    assert_close(_as_product(convolution, characters), convolution(characters))


def test_the_loss_is_summed_over_every_span():
    logits = torch.randn(2, 5, 5, 3)
    targets = torch.tensor([[0, 1, 3, 2], [1, 0, 0, 1]])
    classes = {tuple(target[:3]): target[3] for target in targets.tolist()}
    cells = [(r, i, j) for r, n in enumerate([5, 3]) for i in range(n) for j in range(i, n)]
    wanted = -sum(logits[cell].log_softmax(0)[classes.get(cell, 0)] for cell in cells)
    assert_close(SpanLoss()(logits, span_mask(MASK), targets), wanted)


@pytest.mark.parametrize("distance", [1, 2])
def test_boundary_smoothing_matches_a_plain_loop(distance):
    targets = [(0, 1, 3, 2), (1, 0, 0, 1), (1, 2, 2, 2)]
    wanted = torch.zeros(2, 5, 5, 3)
    for row, first, last, index in targets:
        wanted[row, first, last, index] += 1
        for i, j in product(range(int(MASK[row].sum())), repeat=2):
            d = abs(i - first) + abs(j - last)
            if i <= j and 0 < d <= distance:
                wanted[row, i, j, index] += 0.2 / distance / (4 * d)
                wanted[row, first, last, index] -= 0.2 / distance / (4 * d)
    wanted[..., 0] = 1 - wanted.sum(dim=-1)
    loss = SpanLoss(0.2, distance)
    assert_close(loss.distribution(span_mask(MASK), torch.tensor(targets), 3), wanted)


def test_a_crf_entitys_score_is_its_marginal_probability():
    crf = ConditionalRandomField(3)
    logits, path = torch.randn(2, 5, 3), torch.randint(3, (2, 5))
    opening, going_on = path_log_probabilities(crf, logits, MASK, path)
    matching = [t for t in product(range(3), repeat=3) if list(t[1:]) == path[1, 1:3].tolist()]
    wanted = sum(crf(logits[1:, :3], torch.tensor([tags])).exp() for tags in matching)
    assert_close((opening[1, 1] + going_on[1, 2]).exp(), wanted)


def test_the_cpu_kernels_compute_what_torchs_do():
    layers = torch.nn.Sequential(torch.nn.Linear(7, 5), torch.nn.Dropout(0.25)).eval()
    inputs = torch.randn(3, 4, 7).transpose(0, 1)
    wanted = layers(inputs)
    use_cpu_kernels(layers)
    with torch.no_grad():
        assert_close(layers(inputs), wanted)
    dropped = layers[1].train()(torch.ones(40_001))
    assert dropped.unique().tolist() == pytest.approx([0, 4 / 3])
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)


def test_a_prior_sets_the_first_odds_by_width():
    logits = BiaffineScorer(4, 3, width_buckets=8, prior=0.04)(torch.randn(2, 5, 4), MASK)
    odds = (logits[0, 0, :2, 1:] - logits[0, 0, :2, :1]).exp()
    assert_close(odds, torch.tensor([[0.04, 0.04], [0.01, 0.01]]))
