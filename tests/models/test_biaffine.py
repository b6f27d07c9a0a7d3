"""The decoding rules, with their pruning, against a plain loop over every span."""

from itertools import product

import pytest
import torch

from span_ner.models.biaffine import best_classes, likely_labels
from span_ner.modules.pruning import prune
from span_ner.modules.span_grid import span_mask
from span_ner.processing.thresholds import NO_THRESHOLD

SPANS = span_mask(torch.arange(6) < torch.tensor([[6], [3]]))
CELLS = [tuple(cell) for cell in SPANS.nonzero().tolist()]
THRESHOLDS = [NO_THRESHOLD, 0.0, 0.2, 0.6, 1.0]


def random_logits(seed, bias=0.0):
    logits = torch.randn(2, 6, 6, 4, generator=torch.Generator().manual_seed(seed))
    logits[..., 0] += bias
    return logits


def assert_finds(rule, logits, threshold, wanted):
    """`wanted` maps (row, first, last, class) to (score, rank)."""
    for least in (threshold, torch.tensor(threshold)):
        found = rule(*prune(logits, SPANS, least), least)
        assert list(map(tuple, found.spans.tolist())) == list(wanted)
        assert found.scores.tolist() == pytest.approx([s for s, _ in wanted.values()], abs=1e-6)
        assert found.ranks.tolist() == pytest.approx([r for _, r in wanted.values()], abs=1e-6)


@pytest.mark.parametrize("bias", [0, 2, 20])
@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_each_span_takes_its_best_class_and_is_ranked_by_logit(threshold, bias):
    logits, wanted = random_logits(0, bias), {}
    for cell in CELLS:
        best = int(logits[cell][1:].argmax()) + 1
        score = float(logits[cell].softmax(0)[best])
        if logits[cell].argmax() == best if threshold == NO_THRESHOLD else score >= threshold:
            wanted[*cell, best] = score, float(logits[cell][best])
    assert_finds(best_classes, logits, threshold, wanted)


@pytest.mark.parametrize("bias", [0, 2, 20])
@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_every_label_whose_sigmoid_passes_is_found(threshold, bias):
    logits, wanted = random_logits(1, bias), {}
    for cell, index in product(CELLS, [1, 2, 3]):
        margin = logits[cell][index] - logits[cell][0]
        if margin.sigmoid() >= (0.5 if threshold == NO_THRESHOLD else threshold):
            wanted[*cell, index] = float(margin.sigmoid()), float(margin)
    assert_finds(likely_labels, logits, threshold, wanted)


def test_pruning_leaves_one_real_span_where_none_can_pass():
    logits = random_logits(2, bias=20)
    logits[1, 5, 5, 1] = 99  # padding
    spans, _ = prune(logits, SPANS, NO_THRESHOLD)
    assert len(spans) == 1 and tuple(spans[0].tolist()) in CELLS
