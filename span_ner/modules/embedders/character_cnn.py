"""Yu et al.'s character CNN."""

from collections.abc import Sequence
from typing import Any

import torch
from allennlp.modules import Seq2VecEncoder
from torch import Tensor, nn


@Seq2VecEncoder.register("character_cnn")
class CharacterCnn(Seq2VecEncoder):
    """Convolutions, ReLU, and the maximum over the word.

    AllenNLP's `cnn` gives zeros for a word shorter than a filter. Here such a word is padded
    to one window, and padding beyond that never counts, so the batch does not matter.
    """

    def __init__(
        self, embedding_dim: int, num_filters: int = 50, widths: list[int] | None = None
    ) -> None:
        super().__init__()
        self.embedding_dim = embedding_dim
        self.widths: Sequence[int] = widths or (3, 4, 5)
        self.num_filters = num_filters
        self.filters = nn.ModuleList(nn.Conv1d(embedding_dim, num_filters, w) for w in self.widths)

    def get_input_dim(self) -> int:
        return self.embedding_dim

    def get_output_dim(self) -> int:
        return self.num_filters * len(self.widths)

    def forward(self, characters: Tensor, mask: Tensor) -> Tensor:
        lengths = mask.sum(dim=1, keepdim=True)
        characters = characters * mask.unsqueeze(-1)
        if self.training and characters.is_cpu:
            with torch.autocast("cpu", enabled=False):
                pooled = [_without_padding(each, characters, lengths) for each in self.filters]
            return torch.cat(pooled, dim=1)
        characters = characters.transpose(1, 2)  # (words, embedding_dim, characters)
        features = []
        for width, convolution in zip(self.widths, self.filters, strict=True):
            # (words, filters, windows): a window starts at each character
            padded = nn.functional.pad(characters, (0, width - 1))
            windows = _as_product(convolution, padded) if padded.is_cuda else convolution(padded)
            starts = torch.arange(windows.size(2), device=mask.device)
            inside = starts <= (lengths - width).clamp(min=0)
            features.append((windows.relu() * inside.unsqueeze(1)).max(dim=2).values)
        return torch.cat(features, dim=1)


def _as_product(convolution: Any, padded: Tensor) -> Tensor:
    """The convolution without cuDNN, which plans again for each new shape of batch."""
    # (words, windows, embedding_dim * width)
    windows = padded.unfold(2, convolution.kernel_size[0], 1).transpose(1, 2).flatten(2)
    return nn.functional.linear(windows, convolution.weight.flatten(1), convolution.bias).mT


def _without_padding(convolution: Any, characters: Tensor, lengths: Tensor) -> Tensor:
    """(words, filters), from only the windows that count. Most of a batch is padding."""
    (width,) = convolution.kernel_size
    inside = torch.arange(characters.size(1)) <= (lengths - width).clamp(min=0)
    words, starts = inside.nonzero().unsqueeze(2).unbind(dim=1)  # each (windows, 1)
    padded = nn.functional.pad(characters, (0, 0, 0, width - 1))
    places = words * padded.size(1) + starts + torch.arange(width)
    # (windows, width * embedding_dim)
    windows = padded.flatten(0, 1).index_select(0, places.flatten()).view(len(places), -1)
    weight = convolution.weight.transpose(1, 2).flatten(1)
    features = nn.functional.linear(windows, weight, convolution.bias)
    floor = features.new_zeros(len(characters), features.size(1))  # in place of the ReLU
    return floor.scatter_reduce(0, words.expand_as(features), features, "amax")
