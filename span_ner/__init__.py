"""Flat and nested named entity recognition on AllenNLP."""

import importlib
from typing import TYPE_CHECKING, Any

from span_ner.common.telemetry import disable_telemetry
from span_ner.document import Document, Entity, Sentence
from span_ner.errors import UserError

if TYPE_CHECKING:
    from span_ner.evaluating import evaluate
    from span_ner.formats.standard.table import to_dataframe
    from span_ner.loading import load
    from span_ner.redaction.redactor import Redactor, redact
    from span_ner.tagger import Tagger
    from span_ner.training.from_python import train

__all__ = [
    "Document",
    "Entity",
    "Redactor",
    "Sentence",
    "Tagger",
    "UserError",
    "evaluate",
    "load",
    "redact",
    "to_dataframe",
    "train",
]

_IMPORTED_ON_USE = {
    "evaluate": "evaluating",
    "load": "loading",
    "train": "training.from_python",
    "Tagger": "tagger",
    "redact": "redaction.redactor",
    "Redactor": "redaction.redactor",
    "to_dataframe": "formats.standard.table",
}

disable_telemetry()  # here, so that it holds in every process that runs this package: Ray's too


def __getattr__(name: str) -> Any:
    """Import a name on first use, so that commands without a model start quickly."""
    if name in _IMPORTED_ON_USE:
        return getattr(importlib.import_module(f"span_ner.{_IMPORTED_ON_USE[name]}"), name)
    raise AttributeError(f"module 'span_ner' has no attribute {name!r}")
