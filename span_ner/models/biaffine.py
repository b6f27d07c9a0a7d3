"""Yu, Bohnet and Poesio 2020: Named Entity Recognition as Dependency Parsing."""

from collections.abc import Iterator
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator
from torch import Tensor

from span_ner.dataset_readers.fields import PassageBatch
from span_ner.models.analysis import Candidates, Losses, chosen_cells
from span_ner.models.span_model import SpanModel
from span_ner.modules.cpu_kernels import use_cpu_kernels
from span_ner.modules.encoders.word_encoder import Sentences
from span_ner.modules.losses.partial_annotation import marked_classes, marked_sigmoids
from span_ner.modules.losses.span_loss import SoftTargetCells, SpanLoss
from span_ner.modules.span_grid import NO_ENTITY, logit_margins
from span_ner.modules.span_scorers import SpanScorer
from span_ner.modules.span_scorers.grid_layers import GridLayers
from span_ner.processing.thresholds import NO_THRESHOLD


@Model.register("biaffine")
class Biaffine(SpanModel):
    """Classifies every span of a sentence, of any width, as an entity type or as no entity."""

    default_threshold = NO_THRESHOLD
    learns_soft_targets = True

    def __init__(
        self,
        vocab: Vocabulary,
        scorer: Lazy[SpanScorer],
        loss: SpanLoss | None = None,
        initializer: InitializerApplicator | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.scorer = scorer.construct(
            input_dim=self.encoder.get_output_dim(), num_classes=len(self.labels) + 1
        )
        use_cpu_kernels(self.scorer)
        self._has_grid_layers = any(isinstance(m, GridLayers) for m in self.scorer.modules())
        self.loss = loss or SpanLoss()
        self.multi_label = self.loss.sigmoid
        if initializer is not None:
            initializer(self)

    def encode(self, batch: PassageBatch, words: TextFieldTensors | None) -> Iterator[Sentences]:
        return self.encoder(batch, words, tight=self._has_grid_layers)

    def score(self, sentences: Sentences, targets: Tensor | None) -> Tensor:
        """The logits: (sentences, first word, last word, classes)."""
        return self.scorer(sentences.vectors, sentences.mask)

    def compute_loss(self, scores: Tensor, sentences: Sentences, targets: Tensor) -> Losses:
        if sentences.coverage is not None:
            marked = marked_sigmoids if self.multi_label else marked_classes
            scores = marked(scores, sentences.coverage[:, None, None])
        if any(gold.soft_targets for gold in sentences.gold):
            teaching = self._teaching(sentences, targets)
            return {
                "spans": (
                    self.loss.with_soft_targets(scores, sentences.spans, targets, teaching),
                    0,
                )
            }
        return {"spans": (self.loss(scores, sentences.spans, targets), 0)}

    def decode(self, scores: Tensor, sentences: Sentences, threshold: float | Tensor) -> Candidates:
        find = likely_classes if self.is_teacher else best_classes
        find = likely_labels if self.multi_label else find
        return find(scores.float(), sentences.spans, threshold)

    def _teaching(self, sentences: Sentences, targets: Tensor) -> SoftTargetCells:
        golds, device = sentences.gold, targets.device
        weights = [golds[row].gold_weight(self.labels[c - 1]) for row, _, _, c in targets.tolist()]
        cells, probabilities = [], []
        for row, ((_, segment), gold) in enumerate(zip(sentences.group.rows, golds, strict=True)):
            spans = gold.soft_targets.spans.get(segment.start, ()) if gold.soft_targets else ()
            for start, end, label, probability in spans:
                if index := self.class_of(label):
                    cells.append((row, start - segment.start, end - 1 - segment.start, index))
                    probabilities.append(probability)
        return SoftTargetCells(
            torch.tensor(weights, device=device),
            torch.tensor(cells, dtype=torch.long, device=device).reshape(-1, 4),
            torch.tensor(probabilities, device=device),
        )


def best_classes(logits: Tensor, spans: Tensor, threshold: float | Tensor | None) -> Candidates:
    """Spans whose best type beats "no entity", or else reaches `threshold`, ranked by logit."""
    least = _as_tensor(threshold)
    cells = _possible_cells(logits, spans, least)
    # (candidates, classes)
    logits = logits[cells[:, 0], cells[:, 1], cells[:, 2]]
    ranks, types = logits[:, NO_ENTITY + 1 :].max(dim=1)
    scores = (ranks - logits.logsumexp(dim=1)).exp()
    found = torch.cat([cells, types.unsqueeze(1) + 1], dim=1)
    keep = (scores >= least) & (torch.arange(cells.size(0), device=cells.device) > 0)
    return Candidates(found[keep], scores[keep], ranks[keep])


def likely_classes(logits: Tensor, spans: Tensor, threshold: float | Tensor | None) -> Candidates:
    """Every type of every span whose probability reaches `threshold`, as a student needs them."""
    # (sentences, words, words, labels)
    scores = logits.softmax(dim=-1)[..., NO_ENTITY + 1 :]
    likely = (scores >= _as_tensor(threshold)) & spans.unsqueeze(-1)
    found = likely.nonzero()
    found[:, 3] += 1
    return Candidates(found, scores[likely], scores[likely])


def likely_labels(logits: Tensor, spans: Tensor, threshold: float | Tensor | None) -> Candidates:
    """Every label of every span whose sigmoid is over a half, or else reaches `threshold`."""
    least = _as_tensor(threshold)
    cells = _possible_cells(logits, spans, least)
    # (candidates, labels)
    leads = logit_margins(logits[cells[:, 0], cells[:, 1], cells[:, 2]])
    order = torch.arange(cells.size(0) * leads.size(1), device=cells.device)
    rows, types = order // leads.size(1), order % leads.size(1)
    found = torch.cat([cells[rows], types.unsqueeze(1) + 1], dim=1)
    ranks = leads.flatten()
    scores = ranks.sigmoid()
    keep = (scores >= least) & (ranks > _least_lead(least)) & (rows > 0)
    return Candidates(found[keep], scores[keep], ranks[keep])


def _possible_cells(logits: Tensor, spans: Tensor, threshold: Tensor) -> Tensor:
    """The few `chosen_cells` that can reach the threshold, found with no softmax over the grid."""
    leads = logits[..., NO_ENTITY + 1 :].amax(dim=-1) - logits[..., NO_ENTITY]
    return chosen_cells((leads > _least_lead(threshold)) & spans)


def _least_lead(threshold: Tensor) -> Tensor:
    """How far a type must lead "no entity": by log(p / (1 - p)) to have the probability p."""
    loosened = threshold.clamp(min=0) * 0.999  # for rounding, and to keep 1 finite
    lead = (loosened / (1 - loosened)).log()
    return torch.where(threshold < 0, torch.zeros_like(lead), lead)


def _as_tensor(threshold: float | Tensor | None) -> Tensor:
    if isinstance(threshold, Tensor):
        return threshold
    return torch.tensor(NO_THRESHOLD if threshold is None else float(threshold))
