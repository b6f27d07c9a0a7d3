"""Decides once, before training, all that a config leaves to the data.

The result is the config that is stored. So no part decides for itself, and distributed workers, a
recovered run and a loaded model all agree. A new decision is one more step in `_STEPS`.
"""

import copy
import json
from pathlib import Path
from typing import Any

from span_ner.common.outputs import atomic_write
from span_ner.corpora.held_out import held_out_names
from span_ner.errors import UserError
from span_ner.processing.words import NEWEST_WORD_RULES
from span_ner.storage.migration import stored_config
from span_ner.storage.stock_transformers import Config, encoder_name, passage_readers, section
from span_ner.training.continuation import earlier_model, keep_earlier_layers
from span_ner.training.settling.encoder import settle_encoder, take_embedder
from span_ner.training.settling.epochs import settle_epochs
from span_ner.training.settling.flatness import settle_flatness
from span_ner.training.settling.kept_labels import settle_kept_labels, take_kept_labels
from span_ner.training.settling.marked_share import settle_marked_share
from span_ner.training.settling.piece_spans import settle_join_words, settle_piece_spans
from span_ner.training.settling.sigmoid import settle_sigmoid
from span_ner.training.settling.training_data import TrainingData

# Each changes the config in place.
_STEPS = (
    settle_encoder,
    settle_epochs,
    settle_kept_labels,
    settle_marked_share,
    settle_sigmoid,
    settle_join_words,
    settle_piece_spans,
    settle_flatness,
)


def settle(config: Config, recovering: Path | None = None) -> Config:
    """The config with a value for each `auto`, and with `word_rules` and `trained_flat`.

    `recovering` is the folder of a run that goes on. Its decisions stand.
    """
    config = copy.deepcopy(config)
    keep_earlier_layers(config)
    if not passage_readers(config):
        return config
    if recovering is None or not (recovering / "config.json").is_file():
        _decide(config)
    else:
        _take_decisions(config, _settled_run(recovering))
    config.pop("choices", None)  # what the `auto`s were chosen from
    return config


def _decide(config: Config) -> None:
    for reader in passage_readers(config):
        if reader.get("word_rules") is None:
            reader["word_rules"] = NEWEST_WORD_RULES
    if (reader := section(config, "dataset_reader")).get("held_out") == "auto":
        if not config.get("validation_dataset_reader"):
            raise UserError("held_out needs a validation_dataset_reader, which leaves nothing out.")
        reader["held_out"] = held_out_names(config)
    data = TrainingData(config)
    for step in _STEPS:
        step(config, data)


def _settled_run(folder: Path) -> Config:
    """Its config. One of an earlier release is rewritten, as AllenNLP compares with the file."""
    stored = stored_config(folder)
    if "trained_flat" not in section(stored, "model"):  # it stopped before it had a model
        _decide(stored)
    if stored != json.loads((folder / "config.json").read_bytes()):
        with atomic_write(folder / "config.json") as file:
            json.dump(stored, file, indent=4)
    return stored


def _take_decisions(config: Config, stored: Config) -> None:
    for reader, earlier in zip(passage_readers(config), passage_readers(stored), strict=False):
        if reader.get("word_rules") is None:
            reader["word_rules"] = earlier["word_rules"]
    if "trained_flat" in section(stored, "model"):
        section(config, "model")["trained_flat"] = stored["model"]["trained_flat"]
    take_kept_labels(config, stored)
    if encoder_name(config) == "auto" and earlier_model(config)[0]:
        take_embedder(config, stored)
    _fill_autos(config, stored)


def _fill_autos(part: Any, stored: Any) -> None:
    if isinstance(part, list) and isinstance(stored, list):
        for inner, earlier in zip(part, stored, strict=False):
            _fill_autos(inner, earlier)
    for key in list(section(part)) if isinstance(stored, dict) else ():
        if part[key] != "auto":
            _fill_autos(part[key], stored.get(key))
        elif key in stored:
            part[key] = stored[key]
        else:  # it was settled as the default
            del part[key]
