"""Yu et al.'s LSTM cell, whose forget gate is one minus its input gate."""

import warnings

import torch
from torch import Tensor, nn

# cuDNN asks for an LSTM's weights in one block, which those made at each call cannot be.
warnings.filterwarnings("ignore", "RNN module weights are not part of single", module=__name__)


class TiedLstm(nn.Module):
    """One layer, read forwards and batch first, with the weights of `lstm` less its forget gate's.

    It runs on torch's fused kernel, whose forget gate gets the input gate's weights with their
    signs changed, as 1 - s(x) = s(-x).
    """

    def __init__(self, lstm: nn.Module) -> None:
        super().__init__()
        for name, weights in lstm.named_parameters():
            i, _, g, o = weights.detach().chunk(4)
            self.register_parameter(f"tied_{name}", nn.Parameter(torch.cat([i, g, o])))

    def forward(
        self, inputs: Tensor, states: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        gates = (weights.chunk(3) for weights in self.parameters())
        untied = [torch.cat([i, -i, g, o]) for i, g, o in gates]
        # With biases, one layer, no dropout, one direction, batch first
        hidden, h, c = torch.lstm(inputs, states, untied, True, 1, 0.0, self.training, False, True)
        return hidden, (h, c)
