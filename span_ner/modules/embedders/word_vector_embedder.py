"""Frozen fastText vectors, looked up by the word itself and not through the vocabulary."""

from pathlib import Path

import numpy as np
import torch
from allennlp.common.saving import link_or_copy
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.modules import TokenEmbedder
from torch import Tensor

from span_ner.storage.assets import asset
from span_ner.storage.word_vectors import WordVectors, cached_vectors, open_vectors, vectors_asset


def load_vectors(source: str, max_words: int | None, serialization_dir: str) -> WordVectors:
    """The whole table goes into the run's assets, so that new words are found at prediction."""

    def fill(folder: Path) -> None:
        for file in cached_vectors(source, max_words):
            link_or_copy(file, folder / file.name)

    return open_vectors(asset(serialization_dir, vectors_asset(source, max_words), fill))


@TokenIndexer.register("word_vectors")
class WordVectorIndexer(TokenIndexer):
    """Gives each word's row in the table: case-sensitive, and 0 for an unknown word."""

    def __init__(self, serialization_dir: str, path: str, max_words: int | None = None) -> None:
        super().__init__()
        self.rows = load_vectors(path, max_words, serialization_dir).rows

    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        """The table is its own vocabulary."""

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, list]:
        return {"rows": [self.rows.get(token.text or "", 0) for token in tokens]}

    def get_empty_token_list(self) -> dict[str, list]:
        return {"rows": []}


@TokenEmbedder.register("word_vectors")
class WordVectorEmbedder(TokenEmbedder):
    """The table stays on disk, out of the checkpoints and off the GPU."""

    def __init__(self, serialization_dir: str, path: str, max_words: int | None = None) -> None:
        super().__init__()
        self.table = load_vectors(path, max_words, serialization_dir).table

    def get_output_dim(self) -> int:
        return self.table.shape[1]

    def forward(self, rows: Tensor) -> Tensor:
        vectors = np.asarray(self.table[rows.cpu().numpy()], dtype=np.float32)
        return torch.from_numpy(vectors).to(rows.device)
