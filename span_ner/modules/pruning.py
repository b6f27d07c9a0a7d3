"""Narrows the span grid to the few spans that can pass a threshold. It changes no result.

Nearly every span is plainly no entity, and a softmax over them all would take most of a head's
time. A type with the probability p has a logit margin of at least log(p / (1 - p)) over "no
entity", and margins cost little.
"""

import math

import torch
from torch import Tensor

from span_ner.modules.span_grid import NO_ENTITY


def prune(logits: Tensor, spans: Tensor, threshold: float | Tensor) -> tuple[Tensor, Tensor]:
    """The spans left, as (spans, 3): row, first word, last word; and their (spans, classes) logits.

    `logits` is (sentences, words, words, classes), and `spans` marks its real cells. The span with
    the widest margin is always left, as ONNX cannot reshape an empty tensor.
    """
    # (sentences, words, words)
    margins = logits[..., NO_ENTITY + 1 :].amax(dim=-1) - logits[..., NO_ENTITY]
    margins = margins.masked_fill(~spans, -math.inf)
    least = torch.minimum(_least_margin(threshold, logits.device), margins.max())
    cells = ((margins >= least) & spans).nonzero()
    return cells, logits[cells[:, 0], cells[:, 1], cells[:, 2]]


def _least_margin(threshold: float | Tensor, device: torch.device) -> Tensor:
    if not isinstance(threshold, Tensor):
        threshold = torch.tensor(float(threshold), device=device)
    loosened = threshold.clamp(min=0) * 0.999  # for rounding, and to keep 1 finite
    margin = (loosened / (1 - loosened)).log()
    return torch.where(threshold < 0, torch.zeros_like(margin), margin)  # see NO_THRESHOLD
