"""Checks of a config that are cheap, and that AllenNLP would make late or never."""

import json
import logging
from typing import Any

import torch

from span_ner.errors import UserError
from span_ner.modules.devices import torch_device
from span_ner.storage.stock_transformers import passage_readers, section, stock_transformers

logger = logging.getLogger(__name__)


def check_config(config: dict[str, Any]) -> None:
    check_devices(config)
    check_parts(config)
    if passage_readers(config) and config.get("distributed"):
        _check_sharing(config)


def check_parts(config: dict[str, Any]) -> None:
    """The readers, the loaders and the model must fit each other."""
    is_taught = section(config, "data_loader").get("type") == "taught"
    if is_taught and not config.get("validation_data_loader"):
        raise UserError("Give a validation_data_loader, or the dev data would be taught too.")
    if readers := passage_readers(config):
        _check_indexers(config, readers)
        _check_encoders(config, readers)


def check_devices(config: dict[str, Any]) -> None:
    trainer = section(config, "trainer")
    named = [
        trainer.get("cuda_device"),
        *section(config, "distributed").get("cuda_devices", []),
        *(section(callback).get("device") for callback in trainer.get("callbacks") or []),
    ]
    for device in [each for each in named if each is not None] or ["auto"]:
        torch_device(device)


def drop_gpu_settings(config: dict[str, Any]) -> None:
    """Remove what is for a GPU, if training will use none. A template cannot know that."""
    trainer = section(config, "trainer")
    if not torch.cuda.is_available() or trainer.get("cuda_device") == -1:
        trainer.pop("use_amp", None)
        section(config, "data_loader", "batch_sampler").pop("gpu_batch_pieces", None)


def _check_encoders(config: dict[str, Any], readers: list[dict[str, Any]]) -> None:
    names = [reader.get("encoder") for reader in readers]
    embedder = section(config, "model", "encoder", "passage_embedder")
    if embedder.get("type") in ("fine_tuned", "frozen") and "model_name" in embedder:
        names.append(embedder["model_name"])
    if any(name != names[-1] for name in names):
        raise UserError(
            "The model reads the word pieces that the dataset reader makes, so every reader's "
            "encoder must be the model's model_name. "
            f"Only some of them are {json.dumps(names[-1])}."
        )


def _check_indexers(config: dict[str, Any], readers: list[dict[str, Any]]) -> None:
    encoder = section(config, "model", "encoder")
    embedders = section(encoder, "word_embedder", "token_embedders")
    for indexers in (section(reader, "token_indexers") for reader in readers):
        if embedders and set(indexers) != set(embedders):
            raise UserError(
                f"The reader's token_indexers are {sorted(indexers)}, and the model's "
                f"token_embedders are {sorted(embedders)}. Each needs one of the same name."
            )
        for name, indexer in indexers.items():
            if section(indexer).get("type") == "pretrained_transformer":
                raise UserError(
                    f"The indexer {name!r} expects word pieces, and the reader gives it words. "
                    "Use pretrained_transformer_mismatched, as indexer and as embedder."
                )
    lengths: dict[str, int | None] = {}
    for component in stock_transformers(config):
        name, length = str(component.get("model_name")), component.get("max_length")
        if lengths.setdefault(name, length) != length:
            raise UserError(f"The indexer and the embedder of {name} need the same max_length.")


def _check_sharing(config: dict[str, Any]) -> None:
    """Distributed workers must share the data once: by the reader or by the sampler."""
    reader = config["dataset_reader"].get("type")
    by_sampler = section(config, "data_loader", "batch_sampler").get("type") == "passages"
    by_reader = reader in ("interleaving", "sharded")
    if by_sampler and by_reader:
        raise UserError(
            f"The {reader} reader and the passages sampler would each give a worker only its "
            "share, and data would be lost. Give data_loader a batch_size in place of the sampler."
        )
    if not by_sampler and not by_reader:
        logger.warning(
            "Every worker will go through all of the data in each epoch. To share it out, give "
            "data_loader the batch_sampler {type: 'passages', batch_pieces: 2048}."
        )
