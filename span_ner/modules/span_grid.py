"""The grid of spans: cell (i, j) of a sentence is the span from word i to word j, inclusive."""

import torch
from torch import Tensor

NO_ENTITY = 0  # the class of a span that is no entity; label k of the vocabulary is class k + 1


def span_widths(mask: Tensor) -> Tensor:
    """(words, words): the number of words in each span; 0 or less where it ends before it starts."""
    positions = torch.arange(mask.size(1), device=mask.device)
    return positions.unsqueeze(0) - positions.unsqueeze(1) + 1


def span_mask(mask: Tensor, max_width: int | None = None) -> Tensor:
    """(sentences, words) -> (sentences, words, words): the cells that are spans."""
    widths = span_widths(mask)
    allowed = widths > 0 if max_width is None else (widths > 0) & (widths <= max_width)
    return allowed & mask.unsqueeze(1)
