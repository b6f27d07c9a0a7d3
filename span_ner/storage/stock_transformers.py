"""Finds AllenNLP's own transformer indexers and embedders in a config, and names their assets."""

import hashlib
import json
from typing import Any

MISMATCHED = "pretrained_transformer_mismatched"
_OPTION_KEYS = ("tokenizer_kwargs", "transformer_kwargs")
_SAFETY_OPTIONS = ("trust_remote_code", "weights_only")
# The keys that the asset and the stored weights stand in for.
PACKED_KEYS = (
    "model_name",
    *_OPTION_KEYS,
    "override_weights_file",
    "override_weights_strip_prefix",
    "reinit_modules",
)

Config = dict[str, Any]


def stock_indexers(reader: Config) -> list[Config]:
    """Those in the config of a `span_ner` reader."""
    return _mismatched(reader.get("token_indexers"))


def stock_embedders(encoder: Config) -> list[Config]:
    """Those in the config of a model's `encoder`."""
    return _mismatched(section(encoder, "word_embedder").get("token_embedders"))


def stock_transformers(config: Config) -> list[Config]:
    """All the indexers and embedders of an experiment that are packed with its model."""
    indexers = [each for reader in passage_readers(config) for each in stock_indexers(reader)]
    return indexers + stock_embedders(section(config, "model", "encoder"))


def passage_readers(config: Config) -> list[Config]:
    """The configs of an experiment's `span_ner` readers, also inside AllenNLP's wrapping ones."""
    keys = ("dataset_reader", "validation_dataset_reader")
    return [reader for key in keys for reader in _unwrapped(config.get(key))]


def is_passage_reader(reader: Config) -> bool:
    """Ours, or a subclass of it that takes its place in a template."""
    return reader.get("type") == "span_ner" or "passage_pieces" in reader


def encoder_name(config: Config) -> str | None:
    """The transformer that an experiment names, in its reader or in an indexer."""
    names = [reader.get("encoder") for reader in passage_readers(config)]
    names += [component.get("model_name") for component in stock_transformers(config)]
    return next(filter(None, names), None)


def is_packable(component: Config) -> bool:
    """Whether a tokenizer and a config can stand in for its transformer: not if that has code."""
    has_code = any(section(component, key).get("trust_remote_code") for key in _OPTION_KEYS)
    return isinstance(component.get("model_name"), str) and not has_code


def asset_name(component: Config) -> str:
    """The same in training and on loading, where AllenNLP overwrites the `_SAFETY_OPTIONS`."""
    options = [
        {
            name: value
            for name, value in section(component, key).items()
            if name not in _SAFETY_OPTIONS
        }
        for key in _OPTION_KEYS
    ]
    source = json.dumps([component["model_name"], *options], sort_keys=True)
    return f"transformer-{hashlib.sha256(source.encode()).hexdigest()[:8]}"


def section(config: Any, *keys: str) -> Config:
    """The part of a config under these keys, or an empty one."""
    for key in keys:
        config = config.get(key) if isinstance(config, dict) else None
    return config if isinstance(config, dict) else {}


def _mismatched(components: Any) -> list[Config]:
    return [c for c in section(components).values() if section(c).get("type") == MISMATCHED]


def _unwrapped(reader: Any) -> list[Config]:
    if not isinstance(reader, dict):
        return []
    if is_passage_reader(reader):
        return [reader]
    inner = [reader.get("base_reader"), *section(reader, "readers").values()]
    return [found for each in inner for found in _unwrapped(each)]
