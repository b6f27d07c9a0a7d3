"""A bidirectional LSTM layer with recurrent dropout, which torch's fused kernels lack.

AllenNLP's `AugmentedLstm` has it too, but multiplies by the input weights, and adds up every
weight's gradient, at each step. Here both are done once for all steps, and no padding is read.
"""

import torch
from torch import Tensor, nn

from span_ner.modules.encoders.compiled.recurrence import CompiledRecurrence
from span_ner.modules.encoders.recurrence import Recurrence


class PackedWords:
    """The words of a batch, position by position, with the longest sentence first."""

    def __init__(self, mask: Tensor) -> None:
        self.shape = mask.shape
        lengths, order = mask.sum(dim=1).sort(descending=True, stable=True)
        present = mask[order].T  # (positions, sentences)
        counts = present.sum(dim=1)
        self.sizes: list[int] = [size for size in counts.tolist() if size]
        # (words,)
        self.positions, self.ranks = present.nonzero().unbind(dim=1)
        self.rows = order[self.ranks]
        # The word as far from the other end of the same sentence.
        self.mirror = (counts.cumsum(0) - counts)[lengths[self.ranks] - 1 - self.positions]
        self.mirror += self.ranks

    def pack(self, padded: Tensor) -> Tensor:
        """(sentences, positions, dim) -> (words, dim)"""
        return padded.flatten(0, 1).index_select(0, self.rows * self.shape[1] + self.positions)

    def unpack(self, packed: Tensor) -> Tensor:
        padded = packed.new_zeros(*self.shape, packed.size(1))
        return padded.index_put((self.rows, self.positions), packed)


def stepwise_bilstm(
    lstms: tuple[nn.Module, nn.Module],
    inputs: Tensor,
    words: PackedWords,
    states: Tensor,
    dropout: float,
    compiled: bool = False,
) -> Tensor:
    """Run one BiLSTM layer with recurrent dropout.

    (words, input_dim) -> (words, 2 * hidden), with the weights of one LSTM a direction.

    `states` is (h and c, directions, hidden). Each sentence and direction drops the same units
    of h at every position (Gal and Ghahramani 2016). `compiled` needs tied gates.
    """
    if torch.is_autocast_enabled(device := inputs.device.type):
        inputs = inputs.to(torch.get_autocast_dtype(device))  # once, for both directions
    projected, on_states = [], []
    for lstm in lstms:
        on_input, on_state, input_bias, state_bias = lstm.parameters()
        # (words, gates * hidden)
        projected.append(nn.functional.linear(inputs, on_input, input_bias + state_bias))
        on_states.append(on_state)
    # (sentences, directions, hidden)
    first_h, first_c = states.unsqueeze(1).expand(-1, words.sizes[0], -1, -1)
    keep = nn.functional.dropout(torch.ones_like(first_h), dropout)
    recurrence = CompiledRecurrence if compiled else Recurrence
    return recurrence.apply(
        *projected, *on_states, first_h, first_c, keep, words.sizes, words.mirror
    )
