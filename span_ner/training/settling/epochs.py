"""Settles `epochs: 'auto'` from the amount of training data."""

import logging

from span_ner.errors import UserError
from span_ner.storage.stock_transformers import Config, encoder_name, passage_readers, section
from span_ner.training.settling.encoder import count_pieces
from span_ner.training.settling.training_data import TrainingData

logger = logging.getLogger(__name__)


def settle_epochs(config: Config, data: TrainingData) -> None:
    trainer = section(config, "trainer")
    if trainer.get("num_epochs") != "auto":
        return
    listed = section(config, "choices")
    own = {each["name"]: each.get("epochs") for each in listed.get("encoders", ())}
    choices = own.get(encoder_name(config)) or listed.get("epochs")
    if not choices:
        raise UserError("Only the custom recipes choose their epochs. Give a number for auto.")
    name = passage_readers(config)[0]["encoder"]
    pieces = count_pieces(name, [document.text for document in data.documents])
    reached = [choice for choice in choices if choice[0] <= pieces]
    _, trainer["num_epochs"] = max(reached or [min(choices)])
    logger.info(f"Training takes {trainer['num_epochs']} epochs, for about {pieces:,} word pieces.")
