"""Li 2021, Named Entity Recognition in the Style of Object Detection: the second stage."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from allennlp.common import Lazy
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator
from torch import Tensor, nn

from span_ner.dataset_readers.fields import PassageBatch
from span_ner.metrics.proposal_scores import ProposalScores
from span_ner.models.proposers import Proposer, TrainedProposer
from span_ner.models.span_model import Candidates, Losses, SpanModel
from span_ner.modules.cpu_kernels import use_cpu_kernels
from span_ner.modules.encoders.word_encoder import Sentences, WordEncoder
from span_ner.modules.losses.partial_annotation import marked_edges, marked_regions
from span_ner.modules.losses.region_loss import RegionLoss
from span_ner.modules.regions.region_classifier import RegionClassifier, RegionLogits
from span_ner.modules.span_grid import chosen_cells
from span_ner.processing.batching import RowSpan
from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage
from span_ner.processing.supervision import REGION, Gold


class RegionScores(NamedTuple):
    """What the two stages make of a group of sentences."""

    regions: Tensor  # (regions, 3): row, first word, last word
    logits: RegionLogits
    proposer_losses: Losses  # of a proposer that trains with the second stage


@Model.register("two_stage")
class TwoStage(SpanModel):
    """Judges each proposed region: is it an entity, and of which type?

    A sentence is encoded once, however many regions it has. An entity's score is its entityness.
    """

    default_threshold = 0.5

    def __init__(
        self,
        vocab: Vocabulary,
        proposer: Lazy[Proposer],
        classifier: Lazy[RegionClassifier],
        loss: RegionLoss | None = None,
        initializer: InitializerApplicator | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        width = self.encoder.get_output_dim()
        self.proposer = proposer.construct(input_dim=width)
        self.classifier = classifier.construct(input_dim=width, num_types=len(self.labels))
        use_cpu_kernels(self)
        self.loss = loss or RegionLoss()
        self.max_width = self.proposer.max_width
        self.proposal_scores = ProposalScores()
        if initializer is not None:
            # A trained proposer keeps its weights.
            parts = dict(self.named_children())
            if isinstance(self.proposer, TrainedProposer):
                del parts["proposer"]
            initializer(nn.ModuleDict(parts))

    def encode(self, batch: PassageBatch, words: TextFieldTensors | None) -> Iterator[Sentences]:
        return self.proposer.prepare(self.encoder(batch, words), batch, words)

    def word_encoders(self) -> dict[str, WordEncoder]:
        return super().word_encoders() | self.proposer.word_encoders()

    def score(self, sentences: Sentences, targets: Tensor | None) -> RegionScores:
        # (sentences, words, words)
        chosen, proposer_losses = self.proposer(sentences, targets)
        if self.training and targets is not None:
            chosen = self.loss.training_regions(chosen, sentences.mask, targets)
        regions = chosen_cells(chosen)
        entityness, types, boundaries = self.classifier(sentences.vectors, sentences.mask, regions)
        logits = RegionLogits(entityness[1:], types[1:], tuple(side[1:] for side in boundaries))
        return RegionScores(regions[1:], logits, proposer_losses)

    def compute_loss(self, scores: RegionScores, sentences: Sentences, targets: Tensor) -> Losses:
        logits = scores.logits
        if sentences.coverage is not None:
            coverage = sentences.coverage[scores.regions[:, 0]]  # (regions, labels)
            edges = tuple(marked_edges(side, coverage) for side in logits.boundaries)
            logits = RegionLogits(*marked_regions(logits.entityness, logits.types, coverage), edges)
        total = self.loss(logits, scores.regions, sentences.mask, targets)
        return scores.proposer_losses | {"regions": (total, len(scores.regions))}

    def decode(
        self, scores: RegionScores, sentences: Sentences, threshold: float | Tensor
    ) -> Candidates:
        """Regions whose entityness reaches the threshold, each with its likeliest type."""
        entityness, types, _ = scores.logits
        # Ranks are logit margins, which still differ where probabilities have rounded to 1.
        ranks = entityness[:, 1] - entityness[:, 0]
        probabilities = ranks.sigmoid()
        keep = probabilities >= threshold
        spans = torch.cat([scores.regions, types.argmax(dim=1, keepdim=True) + 1], dim=1)
        return Candidates(spans[keep], probabilities[keep], ranks[keep])

    def proposals(self, scores: RegionScores) -> list[RowSpan]:
        return [(row, i, j, REGION, 1.0, 1.0) for row, i, j in scores.regions.tolist()]

    def measure(
        self, passage: Passage, gold: Gold, spans: list[ScoredSpan], proposals: list[ScoredSpan]
    ) -> None:
        super().measure(passage, gold, spans, proposals)
        self.proposal_scores([passage.characters(s.start, s.end) for s in proposals], gold.entities)

    def own_metrics(self, reset: bool) -> dict[str, float]:
        return super().own_metrics(reset) | self.proposal_scores.get_metric(reset)
