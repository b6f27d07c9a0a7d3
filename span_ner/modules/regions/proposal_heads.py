"""Li 2021, section 2.1: the region proposal network."""

import torch
from allennlp.common import FromParams
from torch import Tensor, nn

from span_ner.errors import UserError
from span_ner.modules.losses.partial_annotation import marked_edges
from span_ner.modules.losses.totals import Losses
from span_ner.modules.regions.sentence_edges import SentenceEdge
from span_ner.modules.span_grid import boundary_labels, span_mask

MAX_REGIONS_PER_WORD = 16  # binds only where the width limit is above it, or absent


class ProposalHeads(nn.Module, FromParams):
    """Two independent two-class heads: does a word start an entity, and does it follow one?

    Every start is paired with every end within `max_width` words (null for no limit).
    `class_weights` are those of "no" and "yes"; a heavier "yes" buys recall.
    """

    def __init__(
        self,
        input_dim: int,
        max_width: int | None = None,
        class_weights: tuple[float, float] = (0.5, 0.5),
    ) -> None:
        super().__init__()
        if (max_width is not None and max_width < 1) or min(class_weights) <= 0:
            raise UserError("max_width must be 1 or more, and both class_weights above 0.")
        self.max_width = max_width
        self.start_head = nn.Linear(input_dim, 2)
        self.end_head = nn.Linear(input_dim, 2)
        self.edge = SentenceEdge(input_dim)
        self.class_weights = nn.Buffer(torch.tensor(class_weights), persistent=False)

    def forward(self, words: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each (sentences, words, 2): that a word is an entity's first, and that it is its last."""
        follows = self.end_head(words)
        ends = torch.cat([follows[:, 1:], follows[:, :1]], dim=1)  # the label is on the next word
        is_last = torch.arange(mask.size(1), device=mask.device) == mask.sum(1, keepdim=True) - 1
        past_end = self.end_head(self.edge.past_end(words, mask)).unsqueeze(1)
        ends = torch.where(is_last.unsqueeze(-1), past_end, ends)
        return self.start_head(words).float(), ends.float()

    def losses(
        self,
        logits: tuple[Tensor, Tensor],
        mask: Tensor,
        targets: Tensor,
        coverage: Tensor | None = None,
    ) -> Losses:
        """Weighted cross-entropy: each head's sum, and the sum of its weights.

        `coverage` is (sentences, labels), for partial annotation.
        """
        losses: Losses = {}
        names = ("proposal_start", "proposal_end")
        for name, head, labels in zip(names, logits, boundary_labels(mask, targets), strict=True):
            if coverage is not None:
                head = marked_edges(head, coverage.unsqueeze(1))
            wanted = labels[mask].long()
            total = nn.functional.cross_entropy(
                head[mask], wanted, self.class_weights, reduction="sum"
            )
            losses[name] = total, self.class_weights[wanted].sum()
        return losses

    def propose(self, logits: tuple[Tensor, Tensor], mask: Tensor) -> tuple[Tensor, Tensor]:
        """Pair starts with ends. Each (sentences, words, words): proposed, and P(start) P(end)."""
        starts, ends = (head.detach().softmax(dim=-1)[..., 1] for head in logits)
        proposed = (starts > 0.5).unsqueeze(2) & (ends > 0.5).unsqueeze(1)
        proposed = proposed & span_mask(mask, self.max_width)
        scores = starts.unsqueeze(2) * ends.unsqueeze(1)
        if self.max_width is None or self.max_width > MAX_REGIONS_PER_WORD:
            proposed = proposed & _likeliest(scores * proposed, mask)
        return proposed, scores


def _likeliest(scores: Tensor, mask: Tensor) -> Tensor:
    """Bounds the regions of a proposer that proposes everything."""
    places = scores.flatten(1).argsort(dim=1, descending=True, stable=True).argsort(dim=1)
    return (places < MAX_REGIONS_PER_WORD * mask.sum(dim=1, keepdim=True)).reshape(scores.shape)
