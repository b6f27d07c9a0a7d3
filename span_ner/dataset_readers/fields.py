"""Fields that carry a passage and its annotation to the model."""

from typing import TypedDict

import torch
from allennlp.data.fields import MetadataField
from torch import Tensor

from span_ner.processing.batching import piece_arrays
from span_ner.processing.passages import Passage

LABELS = "entity_labels"


class PassageBatch(TypedDict):
    """A batch of passages, as a model gets it."""

    passages: list[Passage]
    # (passages, pieces)
    piece_ids: Tensor
    piece_shapes: Tensor  # the letter case of each piece's word
    piece_mask: Tensor
    # (passages, words)
    first_pieces: Tensor
    last_pieces: Tensor
    word_mask: Tensor


class PassageField(MetadataField):
    """Holds a `Passage`, and batches to a `PassageBatch`."""

    __slots__ = ()

    def __len__(self) -> int:
        return len(self.metadata.pieces.ids)

    def batch_tensors(self, tensor_list: list[Passage]) -> PassageBatch:  # type: ignore[override]
        tensors = {name: torch.from_numpy(a) for name, a in piece_arrays(tensor_list).items()}
        return {**tensors, "passages": tensor_list}  # type: ignore[typeddict-item]


class GoldField(MetadataField):
    """Batches to a list of `Gold`. Labels stay strings, so one unseen in training is missed."""

    __slots__ = ()

    def __len__(self) -> int:
        return len(self.metadata.entities)

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for _, _, label in self.metadata.entities:
            counter[LABELS][label] += 1
        if soft := self.metadata.soft_targets:
            for label in soft.weights:
                counter[LABELS][label] += 1
