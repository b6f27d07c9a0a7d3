"""Settles `piece_spans: 'auto'`."""

import copy
import logging

from allennlp.common import Params
from allennlp.data import DatasetReader

from span_ner.errors import UserError
from span_ner.processing.passages import PassageBuilder
from span_ner.processing.piece_spans import needs_piece_spans
from span_ner.storage.stock_transformers import Config, passage_readers
from span_ner.training.settling.training_data import TrainingData

logger = logging.getLogger(__name__)


def settle_piece_spans(config: Config, data: TrainingData) -> None:
    """On if a teacher has them, or if enough training entities start or end inside a word."""
    readers = [reader for reader in passage_readers(config) if reader.get("piece_spans") == "auto"]
    if not readers:
        return
    needed = any(teacher.backend.builder.settings.piece_spans for teacher in data.teachers)
    if not needed and needs_piece_spans(_builder(readers[0]), data.documents):
        logger.info("Entities start or end inside words, so piece_spans is turned on.")
        needed = True
    for reader in readers:
        reader["piece_spans"] = needed


def _builder(reader: Config) -> PassageBuilder:
    params = Params(copy.deepcopy(reader) | {"token_indexers": {}})
    try:
        return DatasetReader.from_params(params).builder
    except UserError:
        raise
    except (TypeError, ValueError) as error:
        raise UserError(
            f"The config cannot be built: {error}\nCheck the values that you changed."
        ) from error
