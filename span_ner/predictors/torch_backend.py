"""Runs a `SpanModel` for a `Tagger`."""

from collections.abc import Sequence
from typing import Any

import torch
from allennlp.data import Batch, Instance
from allennlp.nn.util import move_to_device

from span_ner.dataset_readers.passage_reader import PassageReader
from span_ner.models.span_model import SpanModel
from span_ner.processing.decoders import HasDecoder
from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage
from span_ner.processing.thresholds import Threshold
from span_ner.tagger import POOL_BATCHES

BATCH_PIECES = {"cpu": 2_048, "cuda": 16_384}  # on a GPU, for 16 GiB of memory
FEWEST_GPU_PIECES, MOST_GPU_PIECES = 4_096, 65_536


class TorchBackend(HasDecoder):
    """A `Backend` around a model in memory."""

    pool_batches = POOL_BATCHES
    reads_ahead = False

    def __init__(self, model: SpanModel, reader: PassageReader) -> None:
        self.model = model.eval()
        self.reader = reader
        self.builder = reader.builder
        self.labels = model.labels
        self.decoder = model.decoder
        self.trained_flat = model.trained_flat
        self.max_width = model.max_width
        self.multi_label = model.may_repeat_spans
        self.device = next(model.parameters()).device
        self.batch_pieces = batch_pieces_for(self.device)

    def score(self, passages: Sequence[Passage], threshold: Threshold) -> list[list[ScoredSpan]]:
        return self.run([self.reader.text_to_instance(p) for p in passages], threshold)["spans"]

    def run(self, instances: list[Instance], threshold: Threshold) -> dict[str, Any]:
        """The model's output for a batch. Instances with gold add to its metrics."""
        with torch.inference_mode():
            return self.model(**self.tensors(instances), threshold=threshold)

    def tensors(self, instances: list[Instance]) -> dict[str, Any]:
        """A batch as the model's `forward` takes it, on its device."""
        for instance in instances:
            self.reader.apply_token_indexers(instance)
        batch = Batch(instances)
        batch.index_instances(self.model.vocab)
        return move_to_device(batch.as_tensor_dict(), self.device)


def batch_pieces_for(device: torch.device) -> int:
    """The word pieces to predict on at once. A GPU takes more, the more memory it has."""
    if device.type != "cuda":
        return BATCH_PIECES.get(device.type, FEWEST_GPU_PIECES)
    memory = torch.cuda.get_device_properties(device).total_memory / 2**30
    pieces = round(BATCH_PIECES["cuda"] * memory / 16)
    return min(max(pieces, FEWEST_GPU_PIECES), MOST_GPU_PIECES)
