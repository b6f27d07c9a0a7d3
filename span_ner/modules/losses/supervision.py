"""A `SpanLoss` under each kind of supervision: gold, partial annotation, and distillation."""

from collections.abc import Sequence

import torch
from torch import Tensor

from span_ner.modules.encoders.word_encoder import Sentences
from span_ner.modules.losses.partial_annotation import marked_classes, marked_sigmoids
from span_ner.modules.losses.span_loss import SoftTargetCells, SpanLoss


def supervised_loss(
    loss: SpanLoss, logits: Tensor, sentences: Sentences, targets: Tensor, labels: Sequence[str]
) -> Tensor:
    """The loss of (sentences, words, words, classes), by all that the sentences' gold says."""
    if sentences.coverage is not None:
        marked = marked_sigmoids if loss.sigmoid else marked_classes
        logits = marked(logits, sentences.coverage[:, None, None])
    if any(gold.soft_targets for gold in sentences.gold):
        soft = _soft_target_cells(sentences, targets, labels)
        return loss.with_soft_targets(logits, sentences.spans, targets, soft)
    return loss(logits, sentences.spans, targets)


def _soft_target_cells(
    sentences: Sentences, targets: Tensor, labels: Sequence[str]
) -> SoftTargetCells:
    golds, device = sentences.gold, targets.device
    classes = {label: index + 1 for index, label in enumerate(labels)}
    weights = [golds[row].gold_weight(labels[c - 1]) for row, _, _, c in targets.tolist()]
    cells, probabilities = [], []
    for row, ((_, segment), gold) in enumerate(zip(sentences.group.rows, golds, strict=True)):
        spans = gold.soft_targets.spans.get(segment.start, ()) if gold.soft_targets else ()
        for start, end, label, probability in spans:
            if label in classes:
                cells.append((row, start - segment.start, end - 1 - segment.start, classes[label]))
                probabilities.append(probability)
    return SoftTargetCells(
        torch.tensor(weights, device=device),
        torch.tensor(cells, dtype=torch.long, device=device).reshape(-1, 4),
        torch.tensor(probabilities, device=device),
    )
