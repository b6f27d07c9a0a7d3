"""Word pieces of a batch of passages -> a vector for each word."""

import hashlib
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from allennlp.common import Registrable
from allennlp.modules.scalar_mix import ScalarMix
from torch import Tensor, nn

from span_ner.common.files import cache_folder
from span_ner.dataset_readers.fields import PassageBatch
from span_ner.errors import UserError
from span_ner.modules.embedders.frozen_weights import FrozenWeights
from span_ner.modules.embedders.int8_layers import ROUNDING, Int8Layers, can_use_int8
from span_ner.modules.embedders.pretrained import load_transformer, mask_piece, train_highest
from span_ner.modules.embedders.vector_cache import VectorCache
from span_ner.processing.pieces import NUM_SHAPES, SHAPES_WITH_CAPITALS


class PassageEmbedder(nn.Module, Registrable):
    """Turns the word pieces of a batch of passages into a vector for each word."""

    def get_output_dim(self) -> int:
        raise NotImplementedError

    def forward(self, batch: PassageBatch) -> Tensor:
        """Embed each word: (passages, words, output_dim)."""
        raise NotImplementedError


class TransformerEmbedder(PassageEmbedder):
    """Embeds words with a pretrained transformer.

    `pooling` is `first` (a word's first piece) or `first_last` (that beside its last piece).
    `depth` keeps only so many of its layers, the lowest. `load_pretrained` is no key of the
    config: a stored model is built with it false, as its own weights follow.
    """

    def __init__(
        self,
        serialization_dir: str,
        model_name: str,
        pooling: str,
        attention_dropout: float | None = None,
        depth: int | None = None,
        load_pretrained: bool = True,
    ) -> None:
        super().__init__()
        if pooling not in ("first", "first_last"):
            raise UserError(f"pooling is {pooling!r}; choose first or first_last.")
        self.transformer = load_transformer(
            model_name, serialization_dir, attention_dropout, depth, load_pretrained
        )
        self.pooled_pieces = [f"{which}_pieces" for which in pooling.split("_")]

    def get_output_dim(self) -> int:
        return self.transformer.config.hidden_size * len(self.pooled_pieces)

    def pool(self, hidden: Tensor, batch: PassageBatch) -> Tensor:
        """(passages, pieces, hidden) -> (passages, words, output_dim)."""
        rows = torch.arange(hidden.size(0), device=hidden.device).unsqueeze(1)
        pieces = [batch["first_pieces"]]
        if "last_pieces" in self.pooled_pieces:
            pieces.append(batch["last_pieces"])
        return torch.cat([hidden[rows, each] for each in pieces], dim=-1).float()


@PassageEmbedder.register("fine_tuned")
class FineTunedEmbedder(TransformerEmbedder):
    """The last layer of a transformer that trains with the rest.

    word_shapes: add an embedding of each word's letter case to the input; it starts at zero.
    train_piece_embeddings: half of a small encoder's weights are this table, and leaving it
        alone saves their update at every step.
    trained_layers: only so many layers train, the highest, and not the embeddings under them.
        Without word_shapes, a frozen layer costs a third of one that trains.
    attention_dropout: in place of the transformer's own. On a CPU it costs a sixth of a step.
    name_dropout: in training, the chance that a piece of a word with a capital is masked, so that
        the model learns to tell a name's label from its context.
    """

    def __init__(
        self,
        serialization_dir: str,
        model_name: str,
        pooling: str = "first",
        word_shapes: bool = False,
        train_piece_embeddings: bool = True,
        gradient_checkpointing: bool = False,
        attention_dropout: float | None = None,
        depth: int | None = None,
        name_dropout: float = 0.0,
        trained_layers: int | None = None,
        load_pretrained: bool = True,
    ) -> None:
        super().__init__(
            serialization_dir, model_name, pooling, attention_dropout, depth, load_pretrained
        )
        if not 0 <= name_dropout < 1:
            raise UserError(f"name_dropout is {name_dropout}; choose from 0 to below 1.")
        self.name_dropout = name_dropout
        self.mask_id = mask_piece(model_name, serialization_dir) if name_dropout else 0
        table = self.transformer.get_input_embeddings()
        table.requires_grad_(train_piece_embeddings)
        if trained_layers is not None:
            train_highest(self.transformer, trained_layers)
        self.attention = self.transformer.config._attn_implementation
        self.shape_embedding = None
        if word_shapes:
            self.shape_embedding = nn.Embedding(NUM_SHAPES, table.weight.size(1))
            nn.init.zeros_(self.shape_embedding.weight)
        if gradient_checkpointing:
            # The first name is that of later releases of transformers, which deprecate the second.
            enable = getattr(self.transformer, "activation_checkpointing_enable", None)
            (enable or self.transformer.gradient_checkpointing_enable)({"use_reentrant": False})

    def forward(self, batch: PassageBatch) -> Tensor:
        # On a CPU, fused attention is the faster only forwards and in fp32.
        is_plain = self.training or torch.is_autocast_enabled("cpu")
        attention = "eager" if is_plain and batch["piece_ids"].is_cpu else self.attention
        self.transformer.config._attn_implementation = attention
        ids = self._mask_names(batch) if self.training and self.name_dropout else batch["piece_ids"]
        inputs = self.transformer.get_input_embeddings()(ids)
        if self.shape_embedding is not None:
            inputs = inputs + self.shape_embedding(batch["piece_shapes"])
        output = self.transformer(inputs_embeds=inputs, attention_mask=batch["piece_mask"])
        return self.pool(output.last_hidden_state, batch)

    def _mask_names(self, batch: PassageBatch) -> Tensor:
        """(passages, pieces): the ids. A masked piece keeps its shape."""
        shapes = batch["piece_shapes"]
        is_name = torch.isin(shapes, shapes.new_tensor(SHAPES_WITH_CAPITALS))
        is_drawn = torch.rand(shapes.shape, device=shapes.device) < self.name_dropout
        return batch["piece_ids"].masked_fill(is_name & is_drawn, self.mask_id)


@PassageEmbedder.register("frozen")
class FrozenEmbedder(TransformerEmbedder):
    """The last `layers` of a fixed transformer, mixed by learned softmax weights and one scale.

    With `cache`, a training run keeps each passage's layers on disk, in fp16. A loaded model
    never does, so tagging leaves nothing behind. With `cpu_int8`, a CPU that has AVX2 fills that
    cache in int8. A loaded model computes in fp32 all the same.
    """

    def __init__(
        self,
        serialization_dir: str,
        model_name: str,
        layers: int = 4,
        pooling: str = "first",
        cache: bool = True,
        cpu_int8: bool = False,
        depth: int | None = None,
        load_pretrained: bool = True,
    ) -> None:
        super().__init__(serialization_dir, model_name, pooling, None, depth, load_pretrained)
        self.transformer.requires_grad_(False).eval()
        self.layers = min(layers, self.transformer.config.num_hidden_layers)
        self.mix = ScalarMix(self.layers)
        self.frozen_weights = FrozenWeights(self, serialization_dir, load_pretrained)
        self.has_cache = cache and load_pretrained
        self.cpu_int8 = cpu_int8 and self.has_cache and can_use_int8()
        self._int8_layers: Int8Layers | None = None

    @cached_property
    def cache(self) -> VectorCache | None:
        """Opened at the first batch, as an initializer or an earlier model may set the weights."""
        if not self.has_cache:
            return None
        return VectorCache(cache_folder() / "passages" / f"{self._fingerprint()}.f16")

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.transformer.eval()  # no dropout in fixed features
        return self

    def forward(self, batch: PassageBatch) -> Tensor:
        with torch.no_grad():
            layers = self._encode(batch) if self.cache is None else self._recall(batch, self.cache)
        if not self.training:
            return self.mix(layers.unbind(dim=2))
        # The mix is linear, so this is the same, in one pass over the layers.
        with torch.autocast(layers.device.type, enabled=False):
            weights = self.mix(torch.eye(self.layers, device=layers.device).unbind())
            return (weights @ layers.movedim(2, 0).flatten(1)).view_as(layers[:, :, 0])

    def _encode(self, batch: PassageBatch) -> Tensor:
        """(passages, words, layers, output_dim)"""
        hidden_states = self.transformer(
            input_ids=batch["piece_ids"],
            attention_mask=batch["piece_mask"],
            output_hidden_states=True,
        ).hidden_states
        return torch.stack([self.pool(h, batch) for h in hidden_states[-self.layers :]], dim=2)

    def _encode_in_int8(self, batch: PassageBatch) -> Tensor:
        self._int8_layers = self._int8_layers or Int8Layers(self.transformer)
        with self._int8_layers.active(), torch.autocast("cpu", enabled=False):
            return self._encode(batch)

    def _recall(self, batch: PassageBatch, cache: VectorCache) -> Tensor:
        passages = batch["passages"]
        shape = (self.layers, self.get_output_dim())
        layers = np.zeros((*batch["word_mask"].shape, *shape), np.float16)
        device = batch["piece_ids"].device
        kind = device.type
        precision: object = torch.is_autocast_enabled(kind) and torch.get_autocast_dtype(kind)
        encode = self._encode
        if self.cpu_int8 and kind == "cpu":
            encode, precision = self._encode_in_int8, ROUNDING
        missing = {}
        for row, passage in enumerate(passages):
            pieces = passage.pieces
            content = repr((pieces.ids, pieces.first, pieces.last, precision))
            key = hashlib.blake2b(content.encode(), digest_size=16).digest()
            if (stored := cache.get(key)) is None:
                missing[row] = key
            else:
                layers[row, : len(passage.words)] = stored.reshape(-1, *shape)
        if missing:
            rows = list(missing)
            unseen: Any = {name: v[rows] for name, v in batch.items() if isinstance(v, Tensor)}
            layers[rows] = encoded = encode(unseen).clamp(-65_504, 65_504).half().cpu().numpy()
            for vectors, (row, key) in zip(encoded, missing.items(), strict=True):
                cache.put(key, vectors[: len(passages[row].words)])
        # They reach a GPU in fp16. A layer is then contiguous, for the mix.
        by_layer = torch.from_numpy(layers).to(device).movedim(2, 0)
        return by_layer.to(torch.float32, memory_format=torch.contiguous_format).movedim(0, 2)

    def _fingerprint(self) -> str:
        """A digest of all that the cached vectors depend on, but for the passage."""
        config = self.transformer.config.to_json_string()
        settings = (config, self.layers, self.pooled_pieces)
        digest = hashlib.sha256(repr(settings).encode())
        for weights in self.transformer.state_dict().values():
            digest.update(weights.cpu().contiguous().numpy().data)
        return digest.hexdigest()[:32]
