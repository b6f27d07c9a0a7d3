"""Finds a model's files, in an archive or a run folder, and checks that its config is only data."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from span_ner.common.scratch import scratch_folder
from span_ner.errors import ForeignModelError, UserError
from span_ner.formats.files.archives import unpack
from span_ner.storage.assets import asset_path, earlier_folders, format_version
from span_ner.storage.classifiers import is_transformers_model, shown_name
from span_ner.storage.stock_transformers import (
    PACKED_KEYS,
    asset_name,
    is_packable,
    stock_transformers,
)

# AllenNLP's components that load, download or write whatever their config names.
_OUTWARD_TYPES = re.compile(r"spacy|elmo|pretrained|from_archive|bert_pooler|^t5|^allennlp\.")
_OUTWARD_KEYS = {
    "load_pretrained",
    "_pretrained",
    "cache_directory",
    "weights_file_path",
    "transformer_kwargs",
}
# Names and paths that the run's assets stand in for.
_FREE_TEXT = {"encoder", "model_name", "path", "archive", "command", "kept_labels"}
_BUILT_ON_LOADING = ("model", "dataset_reader", "validation_dataset_reader")
_DROPPED_ON_LOADING = ("initializer", "pretrained_file")  # by AllenNLP, from the model


@contextmanager
def opened(path: Path) -> Iterator[Path]:
    """A folder with the model's files, of a format version that can be read."""
    if not path.is_dir():
        with scratch_folder() as extracted:
            _unpack(path, extracted)
            yield _checked(extracted)
    elif not (path / "config.json").is_file() and (path / "model.tar.gz").is_file():
        with opened(path / "model.tar.gz") as folder:
            yield folder
    else:
        yield _checked(path)


def _unpack(path: Path, folder: Path) -> None:
    try:
        unpack(path, folder, strict=True)
    except UserError as error:
        raise UserError(f"{error} It is not a whole model archive, as a model.tar.gz is.") from None


def _checked(folder: Path, is_proposer: bool = False) -> Path:
    if not (folder / "config.json").is_file():
        raise UserError("It is not a model: it has no config.json.")
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except (ValueError, RecursionError) as error:
        raise UserError(f"The model is damaged: its config.json is not JSON ({error}).") from error
    if is_transformers_model(folder):
        raise UserError(
            f"{shown_name(folder)} is a transformers model, and not a run of span_ner. To learn "
            "from it, name it as the teacher, or as the encoder."
        )
    if not isinstance(config, dict) or not isinstance(config.get("model"), dict | str):
        raise UserError("It is not a model: its config.json describes none.")
    if not (folder / "assets").exists() and '"span_ner"' not in json.dumps(config):
        raise ForeignModelError("This is an AllenNLP model, but not one of span_ner's.")
    format_version(folder)
    if not os.environ.get("SPAN_NER_TRUST_MODEL"):
        if not is_proposer:  # its config is built as it stands
            _drop_unused(config["model"])
        _drop_packed(config, folder)
        for key in _BUILT_ON_LOADING:
            _refuse_outward(key, config.get(key))
    if (folder / "assets/proposer").is_dir():
        _checked(folder / "assets/proposer", is_proposer=True)
    for earlier in earlier_folders(folder):
        _checked(earlier)
    return folder


def _drop_unused(model: Any) -> None:
    if isinstance(model, dict):
        for key in _DROPPED_ON_LOADING:
            model.pop(key, None)
        for inner in model.values():
            _drop_unused(inner)


def _drop_packed(config: dict[str, Any], folder: Path) -> None:
    """AllenNLP's transformer indexer and embedder fetch nothing if their asset is there."""
    for component in stock_transformers(config):
        if is_packable(component) and asset_path(folder, asset_name(component)).is_dir():
            for key in ("type", *PACKED_KEYS):
                component.pop(key, None)


def _refuse_outward(key: str, value: Any) -> None:
    """Refuse a component that loads from elsewhere.

    In AllenNLP a component may be a bare string, so every string is a possible `type`.
    """
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            _refuse_outward(inner_key, inner)
    elif isinstance(value, list):
        for inner in value:
            _refuse_outward(key, inner)
    is_name = isinstance(value, str) and key not in _FREE_TEXT
    if key in _OUTWARD_KEYS or (is_name and _OUTWARD_TYPES.search(str(value))):
        raise UserError(
            f"Its config has {key}: {json.dumps(value)[:60]}, which would reach outside the model. "
            "If you trust its maker, set SPAN_NER_TRUST_MODEL=1."
        )
    if key == "type" and "." in str(value) and str(value).rpartition(".")[0] not in sys.modules:
        raise UserError(
            f"Its config names the class {value}, and a model may not import anything. "
            "If you trust that package, name it with --include-package."
        )
