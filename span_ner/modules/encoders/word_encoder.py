"""A batch of passages -> word vectors, a sentence to a row. Every architecture starts here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from allennlp.common import Lazy
from allennlp.data import TextFieldTensors
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from torch import Tensor, nn

from span_ner.dataset_readers.fields import PassageBatch
from span_ner.errors import UserError
from span_ner.modules.cpu_kernels import use_cpu_kernels
from span_ner.modules.embedders.packing import PacksTransformers
from span_ner.modules.embedders.passage_embedders import PassageEmbedder
from span_ner.modules.encoders.highway_lstm import HighwayBiLstm
from span_ner.modules.precision import rnn_would_use_fp16
from span_ner.modules.span_grid import span_mask
from span_ner.processing.batching import MAX_GRID_CELLS, SentenceGroup, sentence_groups
from span_ner.processing.supervision import Gold

GPU_GRID_CELLS = 8 * MAX_GRID_CELLS  # in prediction, where no activations are kept


@dataclass
class Sentences:
    """A group of sentences, one a row, as a model's head reads them."""

    vectors: Tensor  # (sentences, words, dim)
    mask: Tensor  # (sentences, words)
    group: SentenceGroup
    proposer_vectors: Tensor | None = None  # from a proposer with an encoder of its own
    proposed: Tensor | None = None  # (sentences, words, words), if that proposer remembers them
    spans: Tensor = None  # type: ignore[assignment]  # (sentences, words, words): the real cells
    gold: Sequence[Gold] = ()  # of each row's passage, where there is a loss to compute
    coverage: Tensor | None = None  # (sentences, labels), if that is a partial annotation

    def __post_init__(self) -> None:
        if self.spans is None:
            self.spans = span_mask(self.mask)


class WordEncoder(nn.Module, PacksTransformers):
    """Joins the transformer's vectors with those of words and characters.

    It then reads each sentence with the `contextualizer`, whose input width is filled in.
    """

    def __init__(
        self,
        passage_embedder: PassageEmbedder | None = None,
        word_embedder: TextFieldEmbedder | None = None,
        contextualizer: Lazy[Seq2SeqEncoder] | None = None,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.passage_embedder = passage_embedder
        self.word_embedder = word_embedder
        embedders = [e for e in (passage_embedder, word_embedder) if e is not None]
        if not embedders:
            raise UserError("The model has no input: keep the transformer, vectors or characters.")
        self.output_dim = sum(embedder.get_output_dim() for embedder in embedders)
        self.dropout = nn.Dropout(dropout)
        self.contextualizer = None
        if contextualizer is not None:
            width = self.output_dim
            self.contextualizer = contextualizer.construct(input_dim=width, input_size=width)
            self.output_dim = self.contextualizer.get_output_dim()
        self._is_recurrent = any(isinstance(m, nn.RNNBase | HighwayBiLstm) for m in self.modules())
        use_cpu_kernels(self)

    def get_output_dim(self) -> int:
        return self.output_dim

    def forward(
        self, batch: PassageBatch, words: TextFieldTensors | None, tight: bool = False
    ) -> Iterator[Sentences]:
        """Encode a batch, in groups of sentences. `tight`: padding is costly to the head."""
        embedded = self.embed(batch, words)
        reader = self.contextualizer
        pads = reader is not None and not (
            isinstance(reader, HighwayBiLstm) and reader.skips_padding
        )
        tight = embedded.is_cpu and (tight or pads)
        cells = GPU_GRID_CELLS if embedded.is_cuda and not self.training else MAX_GRID_CELLS
        for group in sentence_groups(batch["passages"], cells, tight):
            yield self.read(embedded, group)

    def read(self, embedded: Tensor, group: SentenceGroup) -> Sentences:
        word_indices = torch.from_numpy(group.word_indices).to(embedded.device)
        mask = torch.from_numpy(group.mask).to(embedded.device)
        return Sentences(self.contextualize(embedded, word_indices, mask), mask, group)

    def embed(self, batch: PassageBatch, words: TextFieldTensors | None) -> Tensor:
        """The joined word vectors: (passages * words, dim)."""
        parts = []
        if self.passage_embedder is not None:
            parts.append(self.passage_embedder(batch))
        if self.word_embedder is not None:
            parts.append(self.word_embedder(words))
        return self.dropout(torch.cat(parts, dim=-1)).flatten(0, 1)

    def contextualize(self, embedded: Tensor, word_indices: Tensor, mask: Tensor) -> Tensor:
        """Gather the words into sentences and read those: (sentences, words, output_dim)."""
        vectors = nn.functional.embedding(word_indices, embedded)
        if self.contextualizer is None:
            return vectors
        vectors = vectors * mask.unsqueeze(-1)
        if self._is_recurrent and rnn_would_use_fp16(vectors.device):
            with torch.autocast(vectors.device.type, enabled=False):
                return self.contextualizer(vectors.float(), mask)
        return self.contextualizer(vectors, mask)
