"""Li's heads look at the word before a region and the word after it, also at a sentence's edge."""

import torch
from torch import Tensor, nn


class SentenceEdge(nn.Module):
    """Stands in for the word past one end of a sentence: a linear map of the word at that end.

    A passage has no special piece between its sentences, and a constant vector would give
    every sentence the same answer.
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.linear = nn.Linear(dim, dim)

    def before(self, words: Tensor) -> Tensor:
        """(sentences, words, dim): the word before each word."""
        return torch.cat([self.linear(words[:, :1]).to(words.dtype), words[:, :-1]], dim=1)

    def after(self, words: Tensor, mask: Tensor) -> Tensor:
        """(sentences, words, dim): the word after each word."""
        last = mask.sum(dim=1, keepdim=True) - 1
        rows = torch.arange(words.size(0), device=words.device).unsqueeze(1)
        is_last = torch.arange(words.size(1), device=words.device) == last
        following = torch.cat([words[:, 1:], words[:, :1]], dim=1)
        return torch.where(is_last.unsqueeze(-1), self.linear(words[rows, last]), following)
