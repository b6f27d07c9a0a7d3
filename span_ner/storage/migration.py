"""The one migration: a config that an earlier format version stored -> today's.

Version 1 kept what training had decided beside the config, in files and in the vocabulary.
Since version 2 it stands in the config.
"""

import json
from pathlib import Path

from span_ner.errors import UserError
from span_ner.storage.assets import format_version, has_manifest
from span_ner.storage.stock_transformers import Config, passage_readers, section


def stored_config(folder: Path) -> Config:
    """The config of a run or an unpacked archive, in today's form."""
    config = json.loads((folder / "config.json").read_bytes())
    migrate(config, folder)
    return config


def migrate(config: Config, folder: str | Path) -> None:
    """Change the config of the model in `folder`, in place. What it says already is kept."""
    if has_manifest(folder) and format_version(folder) == 1:
        _from_version_1(config, Path(folder))


def _from_version_1(config: Config, folder: Path) -> None:
    for reader in passage_readers(config):
        if reader.get("word_rules") is None:
            reader["word_rules"] = _decision(folder, "word_rules", 1)
        if reader.get("piece_spans") == "auto":
            reader["piece_spans"] = bool(_decision(folder, "piece_spans", 0))

    seen = folder / "vocabulary" / "structure_tags.txt"  # the first release wrote none
    model = section(config, "model")
    model.setdefault("trained_flat", seen.is_file() and seen.read_bytes().split() == [b"flat"])
    if model.get("clash") == "auto":
        model["clash"] = "flat" if model["trained_flat"] else "nested"


def _decision(folder: Path, name: str, default: int) -> int:
    path = folder / "assets" / f"{name}.json"
    try:
        return int(json.loads(path.read_bytes())[name]) if path.exists() else default
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"The model is damaged: its assets/{path.name} cannot be read.") from error
