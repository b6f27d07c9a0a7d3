"""The loss over the span grid."""

from typing import NamedTuple

import torch
from allennlp.common import Registrable
from torch import Tensor, nn

from span_ner.errors import UserError
from span_ner.modules.span_grid import NO_ENTITY, logit_margins


class SoftTargetCells(NamedTuple):
    """What a teacher changes in the targets of a group of sentences."""

    weights: Tensor  # (entities,): what is left of each gold entity's target
    spans: Tensor  # (spans, 4): row, first word, last word, class
    probabilities: Tensor  # (spans,)


class SpanLoss(nn.Module, Registrable):
    """Cross-entropy, summed over spans; and the base of the biaffine model's other losses.

    Boundary smoothing (Zhu and Li 2022): a gold span keeps 1 - `smoothing`. For each distance d
    up to D = `smoothing_distance`, smoothing / D is shared among the 4d spans whose start and end
    shifts add up to d. What falls on impossible spans returns to the gold span.

    With `sigmoid`, each label is a yes-or-no question, so a span may have several.
    With `negatives`, training counts only so many random non-entities for each entity of a
    sentence, or for the sentence if it has none. Spans that smoothing reaches always count.
    """

    default_implementation = "cross_entropy"

    def __init__(
        self,
        smoothing: float = 0.0,
        smoothing_distance: int = 1,
        sigmoid: bool = False,
        negatives: int | None = None,
    ) -> None:
        super().__init__()
        if negatives is not None and negatives < 1:
            raise UserError("negatives must be 1 or more, or null to train on every span.")
        self.sigmoid = sigmoid
        self.negatives = negatives
        if not 0 <= smoothing < 1 or smoothing_distance < 1:
            raise UserError("smoothing must be from 0 to below 1, and its distance 1 or more.")
        reach = range(-smoothing_distance, smoothing_distance + 1) if smoothing else range(0)
        shifts = [(i, j) for i in reach for j in reach if 0 < abs(i) + abs(j) <= smoothing_distance]
        masses = [smoothing / smoothing_distance / (4 * (abs(i) + abs(j))) for i, j in shifts]
        self.shifts = nn.Buffer(torch.tensor(shifts).long().reshape(-1, 2), persistent=False)
        self.masses = nn.Buffer(torch.tensor(masses).float(), persistent=False)

    def forward(self, logits: Tensor, spans: Tensor, targets: Tensor) -> Tensor:
        """The sum over the cells that `spans` marks.

        `logits` is (sentences, first word, last word, classes), and `targets` is (entities, 4):
        row, first word, last word, class.
        """
        return self._summed(
            logits, spans, targets, self.distribution(spans, targets, logits.size(-1))
        )

    def with_soft_targets(
        self, logits: Tensor, spans: Tensor, targets: Tensor, soft: SoftTargetCells
    ) -> Tensor:
        """As `forward`, towards a teacher's probabilities too. Those are not smoothed."""
        wanted = self._smoothed(spans, targets, logits.size(-1), soft.weights.unsqueeze(1))
        wanted.index_put_(soft.spans.unbind(dim=1), soft.probabilities, accumulate=True)
        return self._summed(logits, spans, targets, self._completed(wanted))

    def _summed(self, logits: Tensor, spans: Tensor, targets: Tensor, wanted: Tensor) -> Tensor:
        if self.training and self.negatives is not None:
            spans = _sampled(spans, wanted, targets, self.negatives)
        return self.compare(logits[spans].float(), wanted[spans])

    def compare(self, logits: Tensor, wanted: Tensor) -> Tensor:
        """The summed loss of logits against probabilities, each (spans, classes)."""
        if self.sigmoid:
            return nn.functional.binary_cross_entropy_with_logits(
                logit_margins(logits), wanted[:, NO_ENTITY + 1 :], reduction="sum"
            )
        return nn.functional.cross_entropy(logits, wanted, reduction="sum")

    def distribution(self, spans: Tensor, targets: Tensor, num_classes: int) -> Tensor:
        """The probabilities to train towards: (sentences, words, words, classes)."""
        return self._completed(self._smoothed(spans, targets, num_classes, 1.0))

    def _smoothed(
        self, spans: Tensor, targets: Tensor, num_classes: int, weights: Tensor | float
    ) -> Tensor:
        rows, firsts, lasts, classes = targets.unsqueeze(-1).unbind(dim=1)  # each (entities, 1)
        # (entities, shifts)
        near_firsts, near_lasts = firsts + self.shifts[:, 0], lasts + self.shifts[:, 1]
        inside = (near_firsts >= 0) & (near_firsts <= near_lasts) & (near_lasts < spans.size(1))
        near_firsts, near_lasts = near_firsts * inside, near_lasts * inside
        masses = self.masses * (inside & spans[rows, near_firsts, near_lasts])

        wanted = self.masses.new_zeros(*spans.shape, num_classes)
        wanted.index_put_(
            (rows, near_firsts, near_lasts, classes), masses * weights, accumulate=True
        )
        kept = 1 - masses.sum(dim=1, keepdim=True)
        wanted.index_put_((rows, firsts, lasts, classes), kept * weights, accumulate=True)
        return wanted

    def _completed(self, wanted: Tensor) -> Tensor:
        """Give "no entity" the rest of each span's probability."""
        total = wanted.sum(dim=-1)
        wanted[..., NO_ENTITY] = (1 - total).clamp(min=0)
        return wanted.clamp(max=1) if self.sigmoid else wanted / total.clamp(min=1).unsqueeze(-1)


SpanLoss.register("cross_entropy")(SpanLoss)


def _sampled(spans: Tensor, wanted: Tensor, targets: Tensor, negatives: int) -> Tensor:
    """(sentences, words, words): the spans with an entity as a target, and a draw of others."""
    positive = wanted[..., NO_ENTITY + 1 :].amax(dim=-1) > 0
    entities = targets[:, 0].bincount(minlength=len(spans)).clamp(min=1)
    draws = torch.rand(spans.shape, device=spans.device).masked_fill(positive | ~spans, 2)
    places = draws.flatten(1).argsort(dim=1).argsort(dim=1).reshape(spans.shape)
    return spans & (positive | (places < negatives * entities[:, None, None]))
