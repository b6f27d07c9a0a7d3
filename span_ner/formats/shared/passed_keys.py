"""What a document carries through an annotation tool, so that it comes back whole."""

import re
from typing import Any

from span_ner.document import Document, Entity, Sentence
from span_ner.errors import UserError
from span_ner.formats.files.json_files import Record, other_keys
from span_ner.formats.shared.words import sentences_by_line

_ANNOTATED = "annotated_labels"
_WORDS = "given_words"  # a string, which every tool keeps: _TOKENIZED, or as "0-3 4-8|9-12"
_TOKENIZED = "tokenized"
_OFFSETS = re.compile(r"\d+-\d+([ |]\d+-\d+)*")


def passed_keys(document: Document, *used: str) -> Record:
    """The other keys, less those that the tool uses; the annotated labels; the given words."""
    keys = other_keys(document.extra, *used)
    if document.annotated_labels is not None:
        keys[_ANNOTATED] = document.annotated_labels
    if document.sentences:
        keys[_WORDS] = _TOKENIZED
        if document.sentences != sentences_by_line(document.text):
            lines = (" ".join(f"{a}-{b}" for a, b in line.words) for line in document.sentences)
            keys[_WORDS] = "|".join(lines)
    return keys


def with_passed_keys(text: str, entities: list[Entity], id: Any, passed: Record) -> Document:
    """Make a document from what `passed_keys` gave a tool. doccano fills in what a row lacks."""
    labels = passed.get(_ANNOTATED)
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        labels = None
    extra = {key: value for key, value in passed.items() if key not in (_ANNOTATED, _WORDS)}
    return Document(text, entities, _sentences(passed.get(_WORDS), text), id, extra, labels)


def _sentences(given: Any, text: str) -> list[Sentence] | None:
    if given == _TOKENIZED:
        return sentences_by_line(text)
    if not isinstance(given, str) or not _OFFSETS.fullmatch(given):
        return None
    edges = [int(number) for number in re.findall(r"\d+", given)]
    if edges != sorted(edges) or edges[-1] > len(text):
        raise UserError(f'"{_WORDS}" does not fit the text. If the text was edited, remove it.')
    lines = (re.findall(r"(\d+)-(\d+)", line) for line in given.split("|"))
    return [Sentence([(int(start), int(end)) for start, end in line]) for line in lines]
