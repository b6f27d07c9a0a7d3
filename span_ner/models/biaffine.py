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
from span_ner.models.span_model import Candidates, Losses, SpanModel
from span_ner.modules.cpu_kernels import use_cpu_kernels
from span_ner.modules.encoders.word_encoder import Sentences
from span_ner.modules.losses.span_loss import SpanLoss
from span_ner.modules.losses.supervision import supervised_loss
from span_ner.modules.pruning import prune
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
        """The sum over every span."""
        return {"spans": (supervised_loss(self.loss, scores, sentences, targets, self.labels), 0)}

    def decode(self, scores: Tensor, sentences: Sentences, threshold: float | Tensor) -> Candidates:
        """The spans that are entities, with their ranks. The `Decoder` then settles clashes."""
        spans, logits = prune(scores.float(), sentences.spans, threshold)
        return (likely_labels if self.multi_label else best_classes)(spans, logits, threshold)


def best_classes(spans: Tensor, logits: Tensor, threshold: float | Tensor) -> Candidates:
    """Yu et al.'s rule: each span takes its best class, and the entities are ranked by logit.

    With a threshold, the best type needs that probability, and need not beat "no entity".
    `spans` is (spans, 3): row, first word, last word; `logits` is (spans, classes).
    """
    best, types = logits[:, NO_ENTITY + 1 :].max(dim=1, keepdim=True)
    ranks = best[:, 0]
    scores = (ranks - logits.logsumexp(dim=1)).exp()
    is_entity = ranks > logits[:, NO_ENTITY]
    keep = (is_entity | (threshold != NO_THRESHOLD)) & (scores >= threshold)
    return Candidates(torch.cat([spans, types + 1], dim=1)[keep], scores[keep], ranks[keep])


def likely_labels(spans: Tensor, logits: Tensor, threshold: float | Tensor) -> Candidates:
    """With a sigmoid for each label: every one that is over a half, or else reaches `threshold`."""
    ranks = logit_margins(logits)  # (spans, labels)
    scores = ranks.sigmoid()
    keep = ((ranks > 0) | (threshold != NO_THRESHOLD)) & (scores >= threshold)
    rows_and_types = keep.nonzero()
    found = torch.cat([spans[rows_and_types[:, 0]], rows_and_types[:, 1:] + 1], dim=1)
    return Candidates(found, scores[keep], ranks[keep])
