"""The texts of JSON records from any tool. Their annotation passes through like any other key."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from span_ner.document import INCOMPLETE, Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import Record, expect, read_values
from span_ner.formats.shared.notes import Notes, quote_keys
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.record import from_record

TEXT_KEYS = ("text", "sentence", "tokens", "sentences")
# The formats whose texts are under those keys, or where `with_text` looks next.
JSON_FORMATS = {
    *("record", "yu", "dygiepp", "spert", "w2ner", "oneie"),
    *("huggingface", "doccano", "label-studio", "prodigy"),
}
_LINE_OF_ELEMENT = re.compile(r", line \d+(?=, record \d+$)")


def read_json_texts(
    path: Path, options: ReadOptions, notes: Notes
) -> Iterator[tuple[str, Document]]:
    """A document for each record, after its place. A null text is an empty one."""
    for place, value in read_values(path, options.encoding, notes):
        place = _LINE_OF_ELEMENT.sub("", place)
        with notes.checking(place):
            record = with_text(expect(value, dict, "a record"), options)
            if options.for_redaction and lists_entities(value.get("entities")):
                record["entities"] = value["entities"]
            yield place, from_record(record, notes if options.for_redaction else None, place)


def with_text(record: Record, options: ReadOptions) -> Record:
    """The record with no entities, and its text or words under a key of the document record."""
    dropped = ["entities", "annotated_labels"] + [INCOMPLETE] * ("annotated_labels" in record)
    record = {key: record[key] for key in record if key not in dropped}
    data = record.get("data")  # where Label Studio and old releases of doccano keep the text
    holder = {**data, **record} if isinstance(data, dict) else record
    key = options.text_field or "tokens"
    if _are_sentences(record.get(key)) and record.keys().isdisjoint({*TEXT_KEYS} - {key}):
        return {name: record[name] for name in record if name != key} | {"sentences": record[key]}
    if options.text_field:
        keys = [options.text_field] if options.text_field in holder else []
    elif any(not _is_null(record.get(key)) for key in TEXT_KEYS):
        return record
    else:
        keys = [key for key in ("text", "sentence") if key in holder]
        if isinstance(data, dict):
            strings = [key for key in data if isinstance(data[key], str)]
            keys += strings if len(strings) == 1 else []
        keys += ["data"] * isinstance(data, str) + ["words"] * isinstance(record.get("words"), list)
    if not keys:
        raise UserError(
            f'the record has no "{options.text_field or "text"}"; its keys are '
            f"{quote_keys(list(record), 200)}. Name the key of its text with --text-field."
        )
    text = next((holder[key] for key in keys if not _is_null(holder[key])), "")
    if isinstance(text, list):
        return {key: record[key] for key in record if key != "text"} | {"tokens": text}
    return record | {"text": text}


def lists_entities(entities: object) -> bool:
    """Whether a record's "entities" is annotation. A tweet's, for one, is not."""
    return isinstance(entities, list) and any(isinstance(each, dict | list) for each in entities)


def _are_sentences(value: object) -> bool:
    """Lists of words, as against pairs of a word and its tag."""
    if not isinstance(value, list) or not all(isinstance(words, list) for words in value):
        return False
    return len({len(words) for words in value}) > 1


def _is_null(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))  # as pandas has it
