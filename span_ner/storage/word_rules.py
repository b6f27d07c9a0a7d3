"""How a model cuts text into words, kept with its run so that it never changes."""

import json
from pathlib import Path

from span_ner.common.outputs import atomic_write
from span_ner.errors import UserError
from span_ner.processing.words import NEWEST_WORD_RULES
from span_ner.storage.assets import is_restoring

WORD_RULES = "assets/word_rules.json"
PIECE_SPANS = "assets/piece_spans.json"  # only if the training data decided it


def stored_word_rules(serialization_dir: str | None) -> int:
    """The newest version in a new run, and the first in a model from before there were others.

    Call it before the encoder's files are fetched: they tell a run that has begun from a new one.
    """
    if serialization_dir is None:
        return NEWEST_WORD_RULES
    if not is_restoring() and not Path(serialization_dir, "assets", "encoder").is_dir():
        _write(Path(serialization_dir, WORD_RULES), NEWEST_WORD_RULES)
    return _read(Path(serialization_dir, WORD_RULES)) or 1


def stored_piece_spans(serialization_dir: str | None) -> bool | None:
    """What `piece_spans: 'auto'` came to, or None if no training data has been read yet."""
    decided = _read(Path(serialization_dir, PIECE_SPANS)) if serialization_dir else None
    return None if decided is None and not is_restoring() else bool(decided)


def store_piece_spans(serialization_dir: str | None, piece_spans: bool) -> None:
    if serialization_dir:
        _write(Path(serialization_dir, PIECE_SPANS), piece_spans)


def _write(path: Path, value: int) -> None:
    with atomic_write(path) as file:
        json.dump({path.stem: value}, file)


def _read(path: Path) -> int | None:
    try:
        return int(json.loads(path.read_bytes())[path.stem]) if path.exists() else None
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"The model is damaged: its assets/{path.name} cannot be read.") from error
