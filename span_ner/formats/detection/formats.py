"""Tells a file's format from its content, by asking each format's recogniser."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.detection.detectors import DETECTORS
from span_ner.formats.detection.fixed_keys import is_prediction
from span_ner.formats.detection.flags import flags
from span_ner.formats.detection.sample import Sample
from span_ner.formats.detection.text_keys import lacks_text, text_keys
from span_ner.formats.detection.unread import (
    UnreadAnnotation,
    is_standoff,
    sign_in_fields,
    sign_in_text,
)
from span_ner.formats.files.archives import is_archive
from span_ner.formats.files.json_files import Record, read_records
from span_ner.formats.format import FORMATS, Format, Rank
from span_ner.formats.shared.notes import BadInput, Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.json_texts import TEXT_KEYS

ARCHIVE = "archive"
SAMPLE_RECORDS = 10_000  # a file may open with many texts that have no entities
_SAMPLE_TEXTS = 100


class Unrecognised(UserError):
    """A file that is none of the formats. In a folder, it is passed over."""


def recognise(path: Path, options: ReadOptions) -> str:
    """The name of the file's format, or ARCHIVE."""
    sample = Sample(path, options)
    if is_archive(path, sample.head):
        return ARCHIVE
    formats = sorted(FORMATS.values(), key=lambda format: (format.rank, format.name))
    certain = [format for format in formats if format.rank == Rank.CERTAIN]
    if name := _ask(certain, sample):
        return name
    name = _ask(formats[len(certain) :], sample)
    if name is None and sample.is_json:
        return _json_format(sample, formats)
    if name is None or not FORMATS[name].has_entities:
        _refuse_unread_annotation(sample, name)
    if name is None:
        raise Unrecognised(
            f"{path} is in none of the formats that docs/formats.md lists. "
            "Name one with --from; --from text reads it as a plain text."
        )
    return name


def _ask(formats: list[Format], sample: Sample) -> str | None:
    for format in formats:
        detector = DETECTORS.get(format.name)
        recognise = format.recognise or (detector and detector.recognise)
        if recognise and recognise(sample):
            return format.name
    return None


def _refuse_unread_annotation(sample: Sample, name: str | None) -> None:
    if name == "spreadsheet" and sample.table is not None:
        table = sample.table
        signs = (sign_in_fields(row) for row in table.rows)
        sign = next(filter(None, signs), None)
        offsets = [table.find_column(column) for column in ("start", "end")]
        if all(offsets) and any(str(row[str(offsets[0])]).isdecimal() for row in table.rows):
            sign = sign or "it has the columns start and end"
        sign = sign or sign_in_text("\n".join(str(cell) for r in table.rows for cell in r.values()))
        if sign:
            raise UnreadAnnotation(sample.path, sign)
    elif name in (None, "text") and is_standoff(sample.text):
        raise UnreadAnnotation(
            sample.path, "offsets and labels, with no column of their texts", "--from text"
        )
    elif name in (None, "text") and (sign := sign_in_text(sample.text)):
        raise UnreadAnnotation(sample.path, sign, "--from text")


def _json_format(sample: Sample, formats: list[Format]) -> str:
    """The format of the first record that shows one."""
    path, options = sample.path, sample.options
    if re.match(r'\s*\[\s*"', sample.text) and not sign_in_text(sample.text):
        raise Unrecognised(
            f"{path} is a list of strings. Tag names go in --label-names; "
            "texts, with or without marks such as [Oslo](LOC), are read with --from markup."
        )
    first, unread = None, None
    for place, record in islice(_sound_records(sample), SAMPLE_RECORDS):
        first = record if first is None else first
        if is_prediction(record):
            continue
        for format in formats:
            if format.recognise_record and format.recognise_record(record, options):
                return format.name
        if unread is None and (sign := _sign_in_record(record)):
            unread = UnreadAnnotation(place, sign, _as_texts(record, options))
    if unread:
        raise unread
    if first is None or options.text_field:
        return "record"
    if isinstance(first.get("data"), str) and "text" not in first:
        return "doccano"
    if not first.keys() & {*TEXT_KEYS, "entities"}:
        raise Unrecognised(lacks_text(path, first, options))
    return "record"


def _as_texts(record: Record, options: ReadOptions) -> str | None:
    """The options that read the text of such records, if any do."""
    keys = text_keys(record)
    if options.text_field in keys or (not options.text_field and set(keys) & set(TEXT_KEYS)):
        return "--texts-only"
    return f"--texts-only {flags(text_field=keys[0])}" if keys else None


def _sign_in_record(record: Record) -> str | None:
    texts = " ".join(value[:10_000] for value in record.values() if isinstance(value, str))
    others = {key: value for key, value in record.items() if key != "entities"}
    return sign_in_fields(others) or sign_in_text(texts)


def _sound_records(sample: Sample) -> Iterator[tuple[str, Record]]:
    """Bad records are left for the reader to report, unless the file starts with nothing else."""
    faults: list[UserError] = []
    found = False

    def on_bad(error: BadInput) -> None:
        faults.append(error)
        if len(faults) > _SAMPLE_TEXTS:
            raise UserError(str(faults[0]))

    try:
        for item in read_records(sample.path, sample.options.encoding, Notes(on_bad)):
            found = True
            yield item
    except UserError as error:
        faults.append(error)
    if faults and not found:
        raise UserError(str(faults[0]))
