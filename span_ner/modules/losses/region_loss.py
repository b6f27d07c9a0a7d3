"""Li 2021, sections 2.2 and 4.2: the regions that the second stage trains on, and its loss."""

import torch
from allennlp.common import Registrable
from torch import Tensor
from torch.nn.functional import cross_entropy

from span_ner.modules.regions.region_classifier import RegionLogits
from span_ner.modules.span_grid import NO_ENTITY, boundary_labels, class_grid, span_mask


class RegionLoss(Registrable):
    """Li's loss; and the base of the two-stage model's other losses.

    L = boundary_weight (L_start + L_end) + entityness_weight L_entityness + L_type

    L_type counts only true entities, and like the rest is divided by the number of all regions.
    With `overlap_weight`, it also counts, at that weight, a region whose intersection over union
    with an entity is at least `min_overlap`.

    Training regions are the proposals; `random_negatives` regions a sentence, of up to
    `negative_width` words, that are neither proposed nor gold; and, with `train_on_gold`,
    the entities that were not proposed.
    """

    default_implementation = "cross_entropy"

    def __init__(
        self,
        boundary_weight: float = 0.5,
        entityness_weight: float = 1.0,
        overlap_weight: float = 0.0,
        min_overlap: float = 0.5,
        random_negatives: int = 1,
        negative_width: int = 6,
        train_on_gold: bool = True,
    ) -> None:
        self.boundary_weight = boundary_weight
        self.entityness_weight = entityness_weight
        self.overlap_weight = overlap_weight
        self.min_overlap = min_overlap
        self.random_negatives = random_negatives
        self.negative_width = negative_width
        self.train_on_gold = train_on_gold

    def training_regions(self, proposed: Tensor, mask: Tensor, targets: Tensor) -> Tensor:
        """Add the gold and the random regions to the proposed: (sentences, words, words)."""
        gold = class_grid(mask, targets) != NO_ENTITY
        free = (span_mask(mask, self.negative_width) & ~proposed & ~gold).flatten(1)
        draws = torch.rand(free.shape, device=free.device) + free
        sampled = draws.topk(min(self.random_negatives, free.size(1)), dim=1).indices
        negatives = (torch.zeros_like(free).scatter(1, sampled, True) & free).reshape(
            proposed.shape
        )
        return proposed | negatives | (gold & self.train_on_gold)

    def __call__(
        self, logits: RegionLogits, regions: Tensor, mask: Tensor, targets: Tensor
    ) -> Tensor:
        """The sum over `regions`, which is (regions, 3): row, first word, last word."""
        rows, firsts, lasts = regions.unbind(dim=1)
        classes = class_grid(mask, targets)[rows, firsts, lasts]
        is_entity = classes != NO_ENTITY
        total = self.entityness_weight * _summed(logits.entityness, is_entity)
        if logits.boundaries:
            is_first, is_last = boundary_labels(mask, targets)
            start, end = logits.boundaries
            boundaries = _summed(start, is_first[rows, firsts]) + _summed(end, is_last[rows, lasts])
            total = total + self.boundary_weight * boundaries

        weights = is_entity.float()
        if self.overlap_weight and len(targets):
            overlap, nearest = _overlaps(regions, targets).max(dim=1)
            near = ~is_entity & (overlap >= self.min_overlap)
            classes = torch.where(near, targets[nearest, 3], classes)
            weights = weights + self.overlap_weight * near
        types = cross_entropy(logits.types, (classes - 1).clamp(min=0), reduction="none")
        return total + (weights * types).sum()


RegionLoss.register("cross_entropy")(RegionLoss)


def _summed(logits: Tensor, wanted: Tensor) -> Tensor:
    return cross_entropy(logits, wanted.long(), reduction="sum")


def _overlaps(regions: Tensor, targets: Tensor) -> Tensor:
    """(regions, entities): intersection over union; 0 or less for disjoint spans."""
    rows, firsts, lasts = regions.unsqueeze(-1).unbind(dim=1)
    shared = torch.minimum(lasts, targets[:, 2]) - torch.maximum(firsts, targets[:, 1]) + 1
    joint = torch.maximum(lasts, targets[:, 2]) - torch.minimum(firsts, targets[:, 1]) + 1
    return shared / joint * (rows == targets[:, 0])
