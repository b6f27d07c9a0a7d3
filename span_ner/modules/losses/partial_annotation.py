"""Logits of what a span is -> logits of what a partial annotation says that it is.

An entity of label c is marked with the probability r_c, and is otherwise left as "no entity":

    P(marked c) = r_c P(c)        P(unmarked) = P(no entity) + sum over c of (1 - r_c) P(c)

So with r_c = 0, for a label that was not annotated, an unmarked span counts only against the
others. Any loss can follow. This is forward correction (Patrini et al. 2017).

`coverage` holds the r_c, as (..., labels), and is broadcast against the logits.
"""

import torch
from torch import Tensor

from span_ner.modules.span_grid import logit_margins

LEAST_COVERAGE = 1e-6  # keeps logarithms finite


def marked_classes(logits: Tensor, coverage: Tensor) -> Tensor:
    """For a softmax over (..., classes), whose first is "no entity"."""
    marked, missed = _logarithms(coverage)
    none, types = logits[..., :1].float(), logits[..., 1:].float()
    unmarked = torch.cat([none, types + missed], dim=-1).logsumexp(dim=-1, keepdim=True)
    return torch.cat([unmarked, types + marked], dim=-1)


def marked_sigmoids(logits: Tensor, coverage: Tensor) -> Tensor:
    """For (..., classes) where each label's logit margin goes through a sigmoid."""
    marked, missed = _logarithms(coverage)
    margins = logit_margins(logits.float())
    margins = margins + marked - torch.nn.functional.softplus(margins + missed)
    return torch.nn.functional.pad(margins, (1, 0))


def marked_edges(logits: Tensor, coverage: Tensor) -> Tensor:
    """For (..., 2): whether a word starts or ends an entity. With no type, the mean r_c holds."""
    return marked_classes(logits, coverage.mean(dim=-1, keepdim=True))


def marked_regions(entityness: Tensor, types: Tensor, coverage: Tensor) -> tuple[Tensor, Tensor]:
    """For a region's entityness, (regions, 2), and its type given that, (regions, labels)."""
    joint = entityness[:, 1:].float() + types.float().log_softmax(dim=1)
    classes = marked_classes(torch.cat([entityness[:, :1].float(), joint], dim=1), coverage)
    types = classes[:, 1:]
    return torch.stack([classes[:, 0], types.logsumexp(dim=1)], dim=1), types


def _logarithms(coverage: Tensor) -> tuple[Tensor, Tensor]:
    return coverage.clamp(min=LEAST_COVERAGE).log(), (1 - coverage).clamp(
        min=LEAST_COVERAGE**2
    ).log()
