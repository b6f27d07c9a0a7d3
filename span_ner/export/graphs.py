"""A model as two modules of tensors in and tensors out, which call the model's own layers."""

from typing import Any

import torch
from allennlp.modules.token_embedders import TokenCharactersEncoder
from torch import nn

from span_ner.models.span_model import SpanModel
from span_ner.modules.encoders.word_encoder import Sentences

Tensors = dict[str, Any]


def token_embedders(model: SpanModel) -> dict[str, nn.Module]:
    """The token embedders by their indexer's name, in the order that their vectors join in."""
    embedder = model.encoder.word_embedder
    return {} if embedder is None else dict(sorted(embedder._token_embedders.items()))


def word_input_name(position: int) -> str:
    return f"words_{position}"


class EncoderGraph(nn.Module):
    """`piece_arrays` with no padded piece, and the word inputs -> (passages * words, dim) each."""

    def __init__(self, model: SpanModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Tensors) -> Tensors:
        batch = inputs | {"piece_mask": None}
        outputs = {}
        for name, encoder in self.model.word_encoders().items():
            parts = [] if encoder.passage_embedder is None else [encoder.passage_embedder(batch)]
            embedders = token_embedders(self.model) if encoder is self.model.encoder else {}
            for position, embedder in enumerate(embedders.values()):
                words = inputs[word_input_name(position)]  # word vectors come looked up
                is_characters = isinstance(embedder, TokenCharactersEncoder)
                parts.append(embedder(words) if is_characters else words)
            outputs[name] = torch.cat(parts, dim=-1).flatten(0, 1)
        return outputs


class HeadGraph(nn.Module):
    """The encoder's outputs, a `SentenceGroup`'s arrays and a threshold -> `Candidates`' fields."""

    def __init__(self, model: SpanModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Tensors) -> Tensors:
        mask = inputs["mask"]
        vectors: Tensors = {
            name: encoder.contextualize(inputs[name], inputs["word_indices"], mask)
            for name, encoder in self.model.word_encoders().items()
        }
        sentences = Sentences(mask=mask, group=None, **vectors)  # type: ignore[arg-type]
        scores = self.model.score(sentences, None)
        return self.model.decode(scores, sentences, inputs["threshold"])._asdict()
