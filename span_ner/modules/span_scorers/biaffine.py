"""Yu et al. 2020, section 3."""

import torch
from allennlp.common import Lazy
from allennlp.modules import InputVariationalDropout
from allennlp.nn import Activation
from torch import Tensor, nn

from span_ner.errors import UserError
from span_ner.modules.biaffine import biaffine
from span_ner.modules.span_grid import NO_ENTITY, bucketed_widths
from span_ner.modules.span_scorers.grid_layers import GridLayers
from span_ner.modules.span_scorers.span_scorer import SpanScorer


@SpanScorer.register("biaffine")
class BiaffineScorer(SpanScorer):
    """Scores a span with a biaffine map of its first and last words.

    The `biaffine` layer reads h_s and h_e, which are the start and end layers; with `hidden_dim`
    null they are the words themselves. Its weight starts at zero.
    `width_buckets` adds a bias for each width and class; wider spans share the last one.
    With `prior`, that bias starts each label at odds of prior / width^2 against "no entity", so
    that the first steps need not learn how rare entities are (Lin et al. 2017).
    With `grid`, the biaffine layer gives a span's features, which those layers turn into logits.
    """

    def __init__(
        self,
        input_dim: int,
        num_classes: int,
        hidden_dim: int | None = None,
        activation: Activation | None = None,
        dropout: float = 0.0,
        width_buckets: int = 0,
        grid: Lazy[GridLayers] | None = None,
        prior: float | None = None,
    ) -> None:
        super().__init__()
        if prior is not None and not (0 < prior <= 1 and width_buckets):
            raise UserError("prior must be above 0 and at most 1, and needs width_buckets.")
        self.start_layer = nn.Linear(input_dim, hidden_dim) if hidden_dim else nn.Identity()
        self.end_layer = nn.Linear(input_dim, hidden_dim) if hidden_dim else nn.Identity()
        self.activation = activation if activation and hidden_dim else nn.Identity()
        self.dropout = InputVariationalDropout(dropout)
        side = (hidden_dim or input_dim) + 1
        self.grid = None if grid is None else grid.construct(num_classes=num_classes)
        outputs = num_classes if self.grid is None else self.grid.channels
        self.weight = nn.Parameter(torch.zeros(side, outputs, side))
        self.width_bias = _width_bias(width_buckets, num_classes, prior) if width_buckets else None

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        # (sentences, words, hidden_dim)
        starts = self.activation(self.start_layer(words))
        ends = self.activation(self.end_layer(words))
        if self.training:  # AllenNLP's would otherwise multiply by ones
            starts, ends = self.dropout(starts), self.dropout(ends)
        # (sentences, first word, last word, classes)
        logits = biaffine(starts, self.weight, ends)
        if self.grid is not None:
            logits = self.grid(logits.contiguous(), mask)
        if self.width_bias is not None:
            buckets = bucketed_widths(mask, len(self.width_bias))
            logits = logits + nn.functional.embedding(buckets, self.width_bias)
        return logits


def _width_bias(buckets: int, num_classes: int, prior: float | None) -> nn.Parameter:
    bias = torch.zeros(buckets, num_classes)
    if prior is not None:
        widths = torch.arange(1, buckets + 1).unsqueeze(1)
        bias[:, NO_ENTITY + 1 :] = (prior / widths**2).log()
    return nn.Parameter(bias)
