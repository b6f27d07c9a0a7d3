"""Puts ONNX Runtime's fused attention into a traced transformer."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from span_ner.modules.embedders.passage_embedders import FineTunedEmbedder, TransformerEmbedder

ATTENTION = "span_ner_export"
# Their attention is known to be no more than `_attention` computes. Other families are traced
# as transformers writes them.
FUSED_FAMILIES = ("bert", "camembert", "electra", "modernbert", "roberta", "xlm-roberta")


class _MultiHeadAttention(torch.autograd.Function):
    """Three of (passages, heads, pieces, dim) -> (passages, pieces, heads * dim)."""

    @staticmethod
    def forward(
        context: Any, heads: int, width: int, scale: float, bias: Tensor | None, *inputs: Tensor
    ) -> Tensor:
        query, key, value = inputs
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, bias, scale=scale)
        return mixed.transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, heads: int, width: int, scale: float, bias: Any, *inputs: Any) -> Any:
        # These undo the transformer's split into heads, and ONNX Runtime cancels the pairs.
        shape = graph.op("Constant", value_t=torch.tensor([0, 0, -1]))
        arguments = [
            graph.op("Reshape", graph.op("Transpose", split, perm_i=[0, 2, 1, 3]), shape)
            for split in inputs
        ]
        if bias is not None:
            absent = graph.op("prim::Constant").setType(torch.OptionalType.ofTensor())
            arguments += [absent, absent, bias]
        mixed = graph.op(
            "com.microsoft::MultiHeadAttention", *arguments, num_heads_i=heads, scale_f=scale
        )
        return mixed.setType(inputs[0].type().with_sizes([None, None, width]))


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    scaling: float,
    sliding_window: int | None = None,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    bias = None
    if sliding_window is not None:  # ModernBERT's local layers
        positions = torch.arange(query.size(2))
        far = (positions.unsqueeze(0) - positions.unsqueeze(1)).abs() >= sliding_window
        bias = (far.float() * -1e9)[None, None]  # (1, 1, pieces, pieces)
    heads, width = module.config.num_attention_heads, module.config.hidden_size
    return _MultiHeadAttention.apply(heads, width, scaling, bias, query, key, value), None


@contextmanager
def traceable_attention(model: nn.Module) -> Iterator[None]:
    """Give the transformers an attention that can be traced. They must then get no mask."""
    with ExitStack() as stack:
        for embedder in model.modules():
            if isinstance(embedder, TransformerEmbedder):
                name = stack.enter_context(traceable_transformer(embedder.transformer))
                if isinstance(embedder, FineTunedEmbedder):
                    stack.callback(setattr, embedder, "attention", embedder.attention)
                    embedder.attention = name
        yield


@contextmanager
def traceable_transformer(transformer: Any) -> Iterator[str]:
    """The same for one model of transformers. Gives the name of the attention."""
    AttentionInterface.register(ATTENTION, _attention)
    config = transformer.config
    fused = config.model_type in FUSED_FAMILIES and not getattr(config, "is_decoder", False)
    before = config._attn_implementation
    config._attn_implementation = name = ATTENTION if fused else "eager"
    try:
        yield name
    finally:
        config._attn_implementation = before
