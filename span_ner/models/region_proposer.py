"""Li 2021, Named Entity Recognition in the Style of Object Detection: the first stage."""

from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator
from torch import Tensor

from span_ner.metrics.proposal_scores import ProposalScores
from span_ner.models.span_model import Candidates, Losses, SpanModel
from span_ner.modules.encoders.word_encoder import Sentences
from span_ner.modules.regions.proposal_heads import ProposalHeads
from span_ner.modules.span_grid import chosen_cells
from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage
from span_ner.processing.supervision import REGION, Gold

EdgeLogits = tuple[Tensor, Tensor]  # of starts and of ends, each (sentences, words, 2)


@Model.register("region_proposer")
class RegionProposer(SpanModel):
    """Proposes regions with no type: it predicts the one label `(region)`."""

    def __init__(
        self,
        vocab: Vocabulary,
        heads: Lazy[ProposalHeads],
        initializer: InitializerApplicator | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.heads = heads.construct(input_dim=self.encoder.get_output_dim())
        self.max_width = self.heads.max_width
        self.labels = [REGION]
        self.proposal_scores = ProposalScores()
        if initializer is not None:
            initializer(self)

    def class_of(self, label: str) -> int:
        return 1

    def score(self, sentences: Sentences, targets: Tensor | None) -> EdgeLogits:
        return self.heads(sentences.vectors, sentences.mask)

    def compute_loss(self, scores: EdgeLogits, sentences: Sentences, targets: Tensor) -> Losses:
        return self.heads.losses(scores, sentences.mask, targets, sentences.coverage)

    def decode(
        self, scores: EdgeLogits, sentences: Sentences, threshold: float | Tensor
    ) -> Candidates:
        proposed, grid = self.heads.propose(scores, sentences.mask)
        cells = chosen_cells(proposed & (grid >= threshold))
        probabilities = grid[cells[:, 0], cells[:, 1], cells[:, 2]][1:]
        spans = torch.cat([cells, torch.ones_like(cells[:, :1])], dim=1)[1:]
        return Candidates(spans, probabilities, probabilities.clone())

    def measure(
        self, passage: Passage, gold: Gold, spans: list[ScoredSpan], proposals: list[ScoredSpan]
    ) -> None:
        self.proposal_scores([passage.characters(s.start, s.end) for s in spans], gold.entities)
        untyped = [(start, end, REGION) for start, end, _ in gold.entities]
        self.named_metrics.add_passage(passage, self.entities(passage, spans), untyped)

    def own_metrics(self, reset: bool) -> dict[str, float]:
        return self.proposal_scores.get_metric(reset)
