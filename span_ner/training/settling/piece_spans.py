"""Settles `join_words` and `piece_spans`, where they are `auto`."""

import copy
import logging

from allennlp.common import Params
from allennlp.data import DatasetReader

from span_ner.errors import UserError
from span_ner.processing.passages import PassageBuilder
from span_ner.processing.piece_spans import needs_piece_spans
from span_ner.processing.unspaced import is_split
from span_ner.storage.stock_transformers import Config, passage_readers
from span_ner.training.settling.training_data import TrainingData

logger = logging.getLogger(__name__)


def settle_join_words(config: Config, data: TrainingData) -> None:
    """On if the data splits a script that has no spaces, or if the earlier model has it."""
    readers = [reader for reader in passage_readers(config) if reader.get("join_words") == "auto"]
    if not readers:
        return
    needed = _earlier_has("join_words", data)
    if not needed and is_split(data.documents):
        logger.info("The data splits words that are written unspaced, so join_words is turned on.")
        needed = True
    for reader in readers:
        reader["join_words"] = needed


def settle_piece_spans(config: Config, data: TrainingData) -> None:
    """On if enough entities start or end inside a word, as they do once words are joined.

    Also if a teacher or the earlier model has them.
    """
    readers = [reader for reader in passage_readers(config) if reader.get("piece_spans") == "auto"]
    if not readers:
        return
    needed = any(teacher.backend.builder.settings.piece_spans for teacher in data.teachers)
    needed |= readers[0].get("join_words") is True or _earlier_has("piece_spans", data)
    if not needed and needs_piece_spans(_builder(readers[0]), data.documents):
        logger.info("Entities start or end inside words, so piece_spans is turned on.")
        needed = True
    for reader in readers:
        reader["piece_spans"] = needed


def _earlier_has(setting: str, data: TrainingData) -> bool:
    readers = passage_readers(data.earlier.config) if data.earlier else []
    return any(reader.get(setting) is True for reader in readers)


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
