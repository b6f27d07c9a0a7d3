"""A text as a list of its parts, of which some have a label, as in Snips and Dialogflow."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import Record, expect, expect_label, read_values
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

_LABEL_KEYS = ("entity", "label", "entityType", "meta", "alias", "slot_name")
_SPACED_TEXT = re.compile(r'"text"\s*:\s*"(?: |[^"\n]{0,500} ")')
_SAMPLE_VALUES = 200


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    for place, value in read_values(path, options.encoding, notes):
        for number, parts in enumerate(_lists_of_parts(value), 1):
            with notes.checking(f"{place}, text {number}"):
                yield _document(parts, options)


def _document(parts: list[Record], options: ReadOptions) -> Document:
    entities, end = [], 0
    for part in parts:
        start, end = end, end + len(expect(part.get("text"), str, "a part's text"))
        if label := _label(part, options):
            entities.append(Entity(start, end, expect_label(label)))
    return Document("".join(part["text"] for part in parts), entities)


def _label(part: Record, options: ReadOptions) -> Any:
    keys = [options.label_field] if options.label_field else _LABEL_KEYS
    return next(filter(None, map(part.get, keys)), None)


def _lists_of_parts(value: Any) -> Iterator[list[Record]]:
    """At any depth, in the file's order."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list) and all(map(_is_flat, value)) and any(map(_has_text, value)):
            yield value
        elif isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)


def _is_flat(value: Any) -> bool:
    """As against a record, which has entities, and an entity, which has offsets."""
    return isinstance(value, dict) and not any(type(v) in (int, list, dict) for v in value.values())


def _has_text(part: Record) -> bool:
    return isinstance(part.get("text"), str)


def _is_one_text(parts: list[Record], options: ReadOptions) -> bool:
    """Whether a part with no label has the space that sets it off from one with a label."""
    return any(
        a["text"].endswith(" ") if _label(b, options) else b["text"].startswith(" ")
        for a, b in pairwise(parts)
        if _has_text(a) and _has_text(b) and bool(_label(a, options)) != bool(_label(b, options))
    )


def _recognise(sample: Sample) -> bool:
    if not sample.is_json or not _SPACED_TEXT.search(sample.text):
        return False
    with suppress(UserError):
        values = islice(read_values(sample.path, sample.options.encoding), _SAMPLE_VALUES)
        lists = (parts for _, value in values for parts in _lists_of_parts(value))
        return any(_is_one_text(parts, sample.options) for parts in lists)
    return False


register_format(Format("parts", read, recognise=_recognise))
