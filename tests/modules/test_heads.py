"""The optional parts of the biaffine head, each against a plain reference."""

from collections import Counter
from itertools import product

import pytest
import torch
from allennlp.common import Lazy
from torch.nn.functional import gelu
from torch.testing import assert_close

from span_ner.modules.losses.span_loss import SpanLoss
from span_ner.modules.span_grid import span_mask
from span_ner.modules.span_scorers.biaffine import BiaffineScorer
from span_ner.modules.span_scorers.grid_layers import GridLayers

MASK = torch.tensor([[True] * 5, [True] * 3 + [False] * 2])
SPANS = span_mask(MASK)
CELLS = [(r, i, j) for r, n in enumerate([5, 3]) for i in range(n) for j in range(i, n)]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_a_width_embedding_joins_each_spans_features():
    layers = GridLayers(num_classes=3, channels=4, widths=3)
    features = torch.randn(2, 5, 5, 4)
    logits = layers(features, MASK)
    for row, i, j in CELLS:
        joined = features[row, i, j] + layers.width_embedding.weight[min(j - i, 2)]
        assert_close(logits[row, i, j], layers.classifier(gelu(joined)))


def test_the_convolution_reads_neighbouring_spans_and_nothing_else():
    layers = GridLayers(num_classes=3, channels=4, blocks=2)
    features = torch.randn(2, 5, 5, 4)
    wanted = {cell: features[cell] for cell in CELLS}
    for convolution, norm in zip(layers.convolutions, layers.norms, strict=True):
        before = dict(wanted)
        for row, i, j in CELLS:
            mixed = convolution.bias + sum(
                convolution.weight[:, :, a + 1, b + 1] @ before[row, i + a, j + b]
                for a, b in product([-1, 0, 1], repeat=2)
                if (row, i + a, j + b) in before
            )
            wanted[row, i, j] = before[row, i, j] + gelu(norm(mixed))
    logits = layers(features, MASK)
    for cell in CELLS:
        assert_close(logits[cell], layers.classifier(gelu(wanted[cell])))


def test_the_grid_layers_read_the_biaffine_features():
    scorer = BiaffineScorer(4, 3, grid=Lazy(GridLayers, channels=7, blocks=1))
    features = BiaffineScorer(4, 7)
    features.weight = torch.nn.init.normal_(scorer.weight)
    words = torch.randn(2, 5, 4)
    assert_close(scorer(words, MASK), scorer.grid(features(words, MASK), MASK))


def test_a_sigmoid_asks_of_each_label_alone():
    logits = torch.randn(2, 5, 5, 3)
    targets = [(0, 1, 3, 1), (0, 1, 3, 2), (1, 0, 0, 1)]
    wanted = 0
    for cell, index in product(CELLS, [1, 2]):
        yes = (logits[cell][index] - logits[cell][0]).sigmoid()
        wanted -= (yes if (*cell, index) in targets else 1 - yes).log()
    assert_close(SpanLoss(sigmoid=True)(logits, SPANS, torch.tensor(targets)), wanted)


def test_smoothing_takes_nothing_from_one_label_for_another():
    targets = torch.tensor([[0, 1, 3, 1], [0, 1, 3, 2]])
    wanted = SpanLoss(0.2, sigmoid=True).distribution(SPANS, targets, 3)
    assert wanted[0, 1, 3, 1:].tolist() == pytest.approx([0.8, 0.8])
    assert wanted[0, 1, 4, 1:].tolist() == pytest.approx([0.05, 0.05])


def counted_cells(loss, targets):
    """The cells that the loss has a gradient for, and whether it is their cross-entropy."""
    logits = torch.randn(2, 5, 5, 3, requires_grad=True)
    value = loss(logits, SPANS, torch.tensor(targets))
    value.backward()
    cells = set(map(tuple, logits.grad.any(dim=-1).nonzero().tolist()))
    classes = {target[:3]: target[3] for target in targets}
    plain = -sum(logits[cell].log_softmax(0)[classes.get(cell, 0)] for cell in cells)
    return cells, torch.isclose(value, plain)


def test_negative_sampling_keeps_the_entities_and_draws_evenly_from_the_rest():
    targets = [(0, 1, 3, 2), (0, 0, 0, 1)]
    drawn = Counter()
    for _ in range(200):
        cells, is_plain = counted_cells(SpanLoss(negatives=2), targets)
        assert is_plain and cells >= {(0, 1, 3), (0, 0, 0)}
        # Two entities and four others; and two for the sentence that has no entity.
        assert Counter(row for row, _, _ in cells) == {0: 6, 1: 2}
        drawn.update(cells - {(0, 1, 3), (0, 0, 0)})
    assert len(drawn) == len(CELLS) - 2 and 35 < min(drawn.values()) <= max(drawn.values()) < 95


def test_negative_sampling_spares_validation_short_sentences_and_smoothed_spans():
    targets = [(0, 1, 3, 2)]
    for loss in (SpanLoss(negatives=1).eval(), SpanLoss(negatives=99)):
        assert counted_cells(loss, targets)[0] == set(CELLS)
    cells, _ = counted_cells(SpanLoss(0.2, negatives=1), targets)
    assert len(cells) == 7 and cells > {(0, 1, 3), (0, 0, 3), (0, 2, 3), (0, 1, 2), (0, 1, 4)}
