"""A text as a list of its parts, of which some have a label, as in Snips and Dialogflow."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from span_ner.document import Document, Entity
from span_ner.formats.files.json_files import Record, expect, expect_label, read_values
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

_LABEL_KEYS = ("entity", "label", "entityType", "meta", "alias", "slot_name")


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    for place, value in read_values(path, options.encoding, notes):
        for number, parts in enumerate(lists_of_parts(value), 1):
            with notes.checking(f"{place}, text {number}"):
                yield _document(parts, options)


def _document(parts: list[Record], options: ReadOptions) -> Document:
    entities, end = [], 0
    for part in parts:
        start, end = end, end + len(expect(part.get("text"), str, "a part's text"))
        if label := label_of(part, options):
            entities.append(Entity(start, end, expect_label(label)))
    return Document("".join(part["text"] for part in parts), entities)


def label_of(part: Record, options: ReadOptions) -> Any:
    keys = [options.label_field] if options.label_field else _LABEL_KEYS
    return next(filter(None, map(part.get, keys)), None)


def lists_of_parts(value: Any) -> Iterator[list[Record]]:
    """At any depth, in the file's order."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list) and all(map(_is_flat, value)) and any(map(has_text, value)):
            yield value
        elif isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)


def _is_flat(value: Any) -> bool:
    """As against a record, which has entities, and an entity, which has offsets."""
    return isinstance(value, dict) and not any(type(v) in (int, list, dict) for v in value.values())


def has_text(part: Record) -> bool:
    return isinstance(part.get("text"), str)


register_format(Format("parts", read))
