"""A model as two modules of tensors in and tensors out, which call the model's own layers."""

from typing import Any

import torch
from allennlp.modules.token_embedders import TokenCharactersEncoder
from torch import Tensor, nn

from span_ner.models.span_model import Candidates, SpanModel
from span_ner.modules.encoders.word_encoder import Sentences
from span_ner.processing.thresholds import NO_THRESHOLD

Tensors = dict[str, Any]


def token_embedders(model: SpanModel) -> dict[str, nn.Module]:
    """The token embedders by their indexer's name, in the order that their vectors join in."""
    embedder = model.encoder.word_embedder
    return {} if embedder is None else dict(sorted(embedder._token_embedders.items()))


def word_input_name(position: int) -> str:
    return f"words_{position}"


def all_models(model: SpanModel) -> nn.ModuleList:
    """The model and its earlier ones."""
    return nn.ModuleList(each for each, _ in model.deciding_models())


def own_threshold(model: SpanModel) -> float:
    return model.default_threshold if model.threshold is None else model.threshold


def _vectors_name(position: int, field: str) -> str:
    return f"earlier_{position}_{field}" if position else field


class EncoderGraph(nn.Module):
    """`piece_arrays` with no padded piece, and the word inputs -> (passages * words, dim) each."""

    def __init__(self, model: SpanModel) -> None:
        super().__init__()
        self.models: Any = all_models(model)

    def forward(self, inputs: Tensors) -> Tensors:
        return {
            _vectors_name(position, field): vectors
            for position, model in enumerate(self.models)
            for field, vectors in self._embed(model, inputs).items()
        }

    def _embed(self, model: SpanModel, inputs: Tensors) -> Tensors:
        batch = inputs | {"piece_mask": None}
        outputs = {}
        for name, encoder in model.word_encoders().items():
            parts = [] if encoder.passage_embedder is None else [encoder.passage_embedder(batch)]
            embedders = token_embedders(model) if encoder is model.encoder else {}
            for position, embedder in enumerate(embedders.values()):
                words = inputs[word_input_name(position)]  # word vectors come looked up
                is_characters = isinstance(embedder, TokenCharactersEncoder)
                parts.append(embedder(words) if is_characters else words)
            outputs[name] = torch.cat(parts, dim=-1).flatten(0, 1)
        return outputs


class HeadGraph(nn.Module):
    """The encoder's outputs, a `SentenceGroup`'s arrays and a threshold -> `Candidates`' fields.

    Where there are earlier models, `NO_THRESHOLD` stands for each one's own.
    """

    def __init__(self, model: SpanModel) -> None:
        super().__init__()
        self.models: Any = all_models(model)

    def forward(self, inputs: Tensors) -> Tensors:
        whole, given = self.models[0], inputs["threshold"]
        if not whole.earlier_models:
            return self._decode(0, inputs, given)._asdict()
        found = []
        for position, (model, labels) in enumerate(whole.deciding_models()):
            own = given.new_tensor(own_threshold(model))
            part = self._decode(position, inputs, torch.where(given == NO_THRESHOLD, own, given))
            # Later labels follow the earlier ones, so a class is the same in every model.
            decides = torch.tensor([False, *(label in labels for label in model.labels)])
            found.append([column[decides[part.spans[:, 3]]] for column in part])
        return Candidates(*map(torch.cat, zip(*found, strict=True)))._asdict()

    def _decode(self, position: int, inputs: Tensors, threshold: Tensor) -> Candidates:
        model, mask = self.models[position], inputs["mask"]
        vectors: Tensors = {
            field: encoder.contextualize(
                inputs[_vectors_name(position, field)], inputs["word_indices"], mask
            )
            for field, encoder in model.word_encoders().items()
        }
        sentences = Sentences(mask=mask, group=None, **vectors)  # type: ignore[arg-type]
        return model.decode(model.score(sentences, None), sentences, threshold)
