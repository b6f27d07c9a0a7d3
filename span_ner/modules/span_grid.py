"""The grid of spans: cell (i, j) of a sentence is the span from word i to word j, inclusive."""

import torch
from torch import Tensor

NO_ENTITY = 0  # the class of a span that is no entity; label k of the vocabulary is class k + 1


def span_widths(mask: Tensor) -> Tensor:
    """(words, words): each span's number of words; 0 or less where it ends before it starts."""
    positions = torch.arange(mask.size(1), device=mask.device)
    return positions.unsqueeze(0) - positions.unsqueeze(1) + 1


def bucketed_widths(mask: Tensor, count: int) -> Tensor:
    """(words, words): 0 for a span of one word, and so on; the widest share `count` - 1."""
    return (span_widths(mask) - 1).clamp(0, count - 1)


def span_mask(mask: Tensor, max_width: int | None = None) -> Tensor:
    """(sentences, words) -> (sentences, words, words): the cells that are spans."""
    widths = span_widths(mask)
    allowed = widths > 0 if max_width is None else (widths > 0) & (widths <= max_width)
    return allowed & mask.unsqueeze(1)


def chosen_cells(chosen: Tensor) -> Tensor:
    """(sentences, words, words) -> (1 + chosen cells, 3): row, first word, last word.

    The first is a spare, to be dropped at the end, as ONNX cannot reshape an empty tensor.
    """
    cells = chosen.nonzero()
    return torch.cat([torch.zeros(1, 3, dtype=torch.long, device=cells.device), cells])


def logit_margins(logits: Tensor) -> Tensor:
    """(..., classes) -> (..., labels): each one's logit less that of "no entity"."""
    return logits[..., NO_ENTITY + 1 :] - logits[..., NO_ENTITY : NO_ENTITY + 1]


def class_grid(mask: Tensor, targets: Tensor) -> Tensor:
    """(sentences, words, words): each span's class. `targets` is row, first, last, class."""
    classes = targets.new_full((*mask.shape, mask.size(1)), NO_ENTITY)
    classes[targets[:, 0], targets[:, 1], targets[:, 2]] = targets[:, 3]
    return classes


def boundary_labels(mask: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Each (sentences, words): whether a word is some entity's first, and some entity's last."""
    firsts, lasts = torch.zeros_like(mask), torch.zeros_like(mask)
    firsts[targets[:, 0], targets[:, 1]] = True
    lasts[targets[:, 0], targets[:, 2]] = True
    return firsts, lasts
