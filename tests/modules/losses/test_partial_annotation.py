import pytest
import torch

from span_ner.modules.losses.partial_annotation import (
    marked_classes,
    marked_regions,
    marked_sigmoids,
)
from span_ner.modules.losses.span_loss import SoftTargetCells, SpanLoss
from span_ner.modules.span_grid import span_mask

COVERAGE = torch.tensor([1.0, 0.5, 0.0])


def test_what_is_not_marked_goes_to_no_entity():
    logits = torch.tensor([0.1, 0.2, 0.3, 0.4]).log()
    marked = marked_classes(logits, COVERAGE).softmax(dim=0)
    assert marked.tolist() == pytest.approx([0.65, 0.2, 0.15, 0], abs=1e-5)


def test_each_sigmoid_is_scaled_by_its_coverage():
    logits = torch.tensor([0.5, 0.2, 0.6, 0.9]).logit() + 3
    marked = marked_sigmoids(logits, COVERAGE)
    assert (marked[1:] - marked[0]).sigmoid().tolist() == pytest.approx([0.2, 0.3, 0], abs=1e-5)


def test_a_region_is_marked_by_its_types_coverage():
    entityness, types = torch.tensor([[0.2, 0.8]]).log(), torch.tensor([[0.25, 0.5, 0.25]]).log()
    entityness, types = marked_regions(entityness, types, COVERAGE)
    assert entityness.softmax(dim=1)[0].tolist() == pytest.approx([0.6, 0.4], abs=1e-5)
    assert types.softmax(dim=1)[0].tolist() == pytest.approx([0.5, 0.5, 0], abs=1e-5)


def test_gold_and_teacher_are_mixed_in_the_targets():
    spans = span_mask(torch.ones(1, 1, dtype=torch.bool))
    logits = torch.zeros(1, 1, 1, 3, requires_grad=True)
    soft = SoftTargetCells(torch.tensor([0.5]), torch.tensor([[0, 0, 0, 2]]), torch.tensor([0.3]))
    SpanLoss().with_soft_targets(logits, spans, torch.tensor([[0, 0, 0, 1]]), soft).backward()
    assert (1 / 3 - logits.grad.flatten()).tolist() == pytest.approx([0.2, 0.5, 0.3])
