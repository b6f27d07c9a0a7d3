"""The losses of each group of sentences -> the loss of a batch."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

# Name -> a sum, and the count that the batch's total is divided by (0 for a plain sum).
Losses = dict[str, tuple[Tensor, Tensor | int]]


def total_loss(groups: Iterable[Losses]) -> Tensor:
    """Average each named loss over the whole batch, however it was grouped, and add those up."""
    sums: dict[str, Any] = defaultdict(int)
    counts: dict[str, Any] = defaultdict(int)
    for losses in groups:
        for name, (total, count) in losses.items():
            sums[name] += total
            counts[name] += count
    return torch.as_tensor(sum(sums[name] / (n + (n == 0)) for name, n in counts.items()))
