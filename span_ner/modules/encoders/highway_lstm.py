"""Yu et al.'s BiLSTM, with highway gates around every layer after the first."""

import torch
from allennlp.modules import InputVariationalDropout, Seq2SeqEncoder
from torch import Tensor, nn

from span_ner.errors import UserError
from span_ner.modules.encoders.stepwise_lstm import PackedWords, stepwise_bilstm
from span_ner.modules.encoders.tied_lstm import TiedLstm


@Seq2SeqEncoder.register("highway_bilstm")
class HighwayBiLstm(Seq2SeqEncoder):
    """Stacked BiLSTM layers with highway gates.

    A layer gives g * h + (1 - g) * x, where h = dropout(BiLSTM(x)) and g = sigmoid(W h).

    variational_dropout: `dropout` has one mask for all positions. The authors draw one for each.
    recurrent_dropout: on the state that a step reads, with one mask for all positions.
    orthonormal: each gate's weights, on the input and the state together, start orthonormal,
        and its bias at zero.
    learned_states: the state before the first word is a parameter, not zero.
    tied_gates: the forget gate is one minus the input gate, which saves a quarter of the weights.
    compiled: train with the loops of `recurrent_dropout` compiled, in C or Triton. It needs
        `tied_gates`, and gcc to train but not to predict.

    Each direction is its own LSTM over right-padded input, since packed sequences lose the fused
    kernel on a CPU.
    """

    def __init__(
        self,
        input_dim: int,
        hidden_dim: int = 200,
        num_layers: int = 3,
        dropout: float = 0.4,
        variational_dropout: bool = True,
        recurrent_dropout: float = 0.0,
        orthonormal: bool = False,
        learned_states: bool = False,
        tied_gates: bool = False,
        compiled: bool = False,
    ) -> None:
        super().__init__()
        if not 0 <= recurrent_dropout < 1:
            raise UserError(f"recurrent_dropout is {recurrent_dropout}; choose from 0 to below 1.")
        if compiled and not tied_gates:
            raise UserError("compiled_lstm needs tied_gates. Set both to true, or both to false.")
        self.compiled = compiled
        self.input_dim = input_dim
        self.output_dim = 2 * hidden_dim
        inputs = [input_dim] + [self.output_dim] * (num_layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(d, hidden_dim, batch_first=True) for d in inputs)
        self.backwards = nn.ModuleList(nn.LSTM(d, hidden_dim, batch_first=True) for d in inputs)
        self.gates = nn.ModuleList(nn.Linear(d, d) for d in inputs[1:])
        self.dropout = (InputVariationalDropout if variational_dropout else nn.Dropout)(dropout)
        self.recurrent_dropout = recurrent_dropout
        # (layers, h and c, directions, hidden)
        states = torch.zeros(num_layers, 2, 2, hidden_dim)
        self.learned_states = learned_states
        self.states = (
            nn.Parameter(states) if learned_states else nn.Buffer(states, persistent=False)
        )
        if orthonormal:
            for lstm in (*self.forwards, *self.backwards):
                _start_orthonormal(lstm)
        if tied_gates:
            self.forwards = nn.ModuleList(map(TiedLstm, self.forwards))
            self.backwards = nn.ModuleList(map(TiedLstm, self.backwards))

    def get_input_dim(self) -> int:
        return self.input_dim

    def get_output_dim(self) -> int:
        return self.output_dim

    def is_bidirectional(self) -> bool:
        return True

    @property
    def skips_padding(self) -> bool:
        """Whether it now goes a step at a time, over the words alone."""
        return self.training and self.recurrent_dropout > 0

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        if self.skips_padding:
            return self._stepwise(inputs, mask)
        rows = torch.arange(mask.size(0), device=mask.device).unsqueeze(1)
        positions = torch.arange(mask.size(1), device=mask.device)
        # (sentences, words): reverses the words, and leaves the padding where it is
        mirror = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - positions, positions)
        for layer in range(len(self.forwards)):
            forwards = self._fused(layer, 0, inputs)
            backwards = self._fused(layer, 1, inputs[rows, mirror])[rows, mirror]
            hidden = self.dropout(torch.cat([forwards, backwards], dim=-1))
            inputs = self._highway(layer, inputs, hidden)
        return inputs * mask.unsqueeze(-1)

    def _fused(self, layer: int, direction: int, inputs: Tensor) -> Tensor:
        lstm = (self.forwards, self.backwards)[direction][layer]
        if isinstance(lstm, nn.LSTM) and not self.learned_states:
            return lstm(inputs)[0]
        # Each (1, sentences, hidden)
        h, c = (
            s.expand(1, inputs.size(0), -1).contiguous() for s in self.states[layer, :, direction]
        )
        return lstm(inputs, (h, c))[0]

    def _stepwise(self, inputs: Tensor, mask: Tensor) -> Tensor:
        words = PackedWords(mask)
        inputs = words.pack(inputs)  # (words, dim)
        for layer, lstms in enumerate(zip(self.forwards, self.backwards, strict=True)):
            hidden = stepwise_bilstm(
                lstms, inputs, words, self.states[layer], self.recurrent_dropout, self.compiled
            )
            if isinstance(self.dropout, InputVariationalDropout):
                hidden = words.pack(self.dropout(words.unpack(hidden)))
            else:
                hidden = self.dropout(hidden)
            inputs = self._highway(layer, inputs, hidden)
        return words.unpack(inputs)

    def _highway(self, layer: int, inputs: Tensor, hidden: Tensor) -> Tensor:
        if not layer:
            return hidden
        gate = self.gates[layer - 1](hidden).sigmoid()
        return gate * hidden + (1 - gate) * inputs


@torch.no_grad()
def _start_orthonormal(lstm: nn.Module) -> None:
    on_input, on_state, *biases = lstm.parameters()
    input_dim, hidden_dim = on_input.size(1), on_state.size(1)
    shape = hidden_dim, input_dim + hidden_dim
    weight = torch.cat([nn.init.orthogonal_(torch.empty(shape)) for _gate in range(4)])
    on_input.copy_(weight[:, :input_dim])
    on_state.copy_(weight[:, input_dim:])
    for bias in biases:
        bias.zero_()
