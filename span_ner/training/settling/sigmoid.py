"""Settles `sigmoid: 'auto'`."""

import logging

from span_ner.storage.stock_transformers import Config, passage_readers, section
from span_ner.training.settling.training_data import TrainingData

logger = logging.getLogger(__name__)

MIN_SHARE = 0.005  # of all entities; fewer second labels are slips, and a softmax scores better


def settle_sigmoid(config: Config, data: TrainingData) -> None:
    """On if enough spans have several labels, or if the earlier model has it."""
    loss = section(config, "model", "loss")
    if loss.get("sigmoid") != "auto":
        return
    entities = seconds = 0
    for document in data.documents:
        keys = {entity.key for entity in document.entities}
        entities += len(keys)
        seconds += len(keys) - len({key[:2] for key in keys})
    needed = seconds > MIN_SHARE * entities
    if needed:
        logger.info(f"{seconds:,} entities share their span with another, so sigmoid is turned on.")
    if data.earlier:
        needed |= bool(section(data.earlier.config, "model", "loss").get("sigmoid"))
    if needed:
        loss["sigmoid"] = True
    else:
        del loss["sigmoid"]  # a loss of the user's own need not take it
    for reader in passage_readers(config):
        if reader.get("multi_label") == "auto":
            reader["multi_label"] = needed
