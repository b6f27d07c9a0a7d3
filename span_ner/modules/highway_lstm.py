"""Yu et al.'s BiLSTM, with highway gates around every layer after the first."""

import torch
from allennlp.modules import InputVariationalDropout, Seq2SeqEncoder
from torch import Tensor, nn


@Seq2SeqEncoder.register("highway_bilstm")
class HighwayBiLstm(Seq2SeqEncoder):
    """A layer gives g * h + (1 - g) * x, where h = dropout(BiLSTM(x)) and g = sigmoid(W h).

    The authors' cell ties its forget gate to its input gate and has recurrent dropout.
    `nn.LSTM` has neither, and is fused. Each direction is its own LSTM over right-padded input,
    since packed sequences lose the fused kernel on a CPU.
    """

    def __init__(
        self, input_dim: int, hidden_dim: int = 200, num_layers: int = 3, dropout: float = 0.4
    ) -> None:
        super().__init__()
        self.input_dim = input_dim
        self.output_dim = 2 * hidden_dim
        inputs = [input_dim] + [self.output_dim] * (num_layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(d, hidden_dim, batch_first=True) for d in inputs)
        self.backwards = nn.ModuleList(nn.LSTM(d, hidden_dim, batch_first=True) for d in inputs)
        self.gates = nn.ModuleList(nn.Linear(d, d) for d in inputs[1:])
        self.dropout = InputVariationalDropout(dropout)

    def get_input_dim(self) -> int:
        return self.input_dim

    def get_output_dim(self) -> int:
        return self.output_dim

    def is_bidirectional(self) -> bool:
        return True

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        rows = torch.arange(mask.size(0), device=mask.device).unsqueeze(1)
        positions = torch.arange(mask.size(1), device=mask.device)
        # (sentences, words): reverses the words, and leaves the padding where it is
        mirror = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - positions, positions)
        for layer, (forward, backward) in enumerate(
            zip(self.forwards, self.backwards, strict=True)
        ):
            directions = [forward(inputs)[0], backward(inputs[rows, mirror])[0][rows, mirror]]
            hidden = self.dropout(torch.cat(directions, dim=-1))
            if layer:
                gate = self.gates[layer - 1](hidden).sigmoid()
                hidden = gate * hidden + (1 - gate) * inputs
            inputs = hidden
        return inputs * mask.unsqueeze(-1)
