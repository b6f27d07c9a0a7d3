"""Entities in JSON, Parquet, CSV or Excel under any keys. `shapes` finds out which."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import Record, first_item, read_values
from span_ner.formats.files.tables import read_table
from span_ner.formats.format import FORMATS, READERS, Format, register_format
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.notes import BadInput, Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.word_edges import is_on_words
from span_ner.formats.standard.spans.entities import EntityReader
from span_ner.formats.standard.spans.inference import MAX_EXAMPLES, find_shape
from span_ner.formats.standard.spans.offsets import ENOUGH
from span_ner.formats.standard.spans.records import Placed, Route, records_at, routes
from span_ner.formats.standard.spans.shape import Shape
from span_ner.formats.standard.spans.tagged import TaggedShape, find_tagged_shape, read_tagged

_OPENS_PAIRS = re.compile(r'\s*\[(\s*\[)*\s*["{]')
_COMMON_KEYS = ("record", "doccano", "prodigy")  # formats whose keys many other files have too
_SAMPLE_RECORDS = 10_000  # a file may open with many texts that have no entities
_FIELD_OPTIONS = (
    "text_field",
    "spans_field",
    "start_field",
    "end_field",
    "label_field",
    "tags_field",
)
_OWN_OPTIONS = ("spans_field", "start_field", "end_field", "label_field", "units")


@dataclass
class _Layout:
    """The way to a file's records, the shape of their entities, and the records that showed it."""

    route: Route
    shape: Shape | TaggedShape
    sample: list[Record]


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    sample = Sample(path, options)
    options = _with_headings(sample)
    layout = _find_layout(_first_values(sample), options)
    if layout is None:
        raise UserError(
            f"{path} has nothing that looks like entities. Name their place with --spans-field, "
            "or with --start-field, --end-field and --label-field."
        )
    shape = layout.shape
    if shape.problem and not options.texts_only:
        raise UserError(f"{path}: {shape.problem}.")
    under = f"records in {'.'.join(layout.route)!r}; " if layout.route else ""
    if not options.texts_only:
        notes.change(f"files to documents by their shape ({under}{shape.describe()})", str(path))
    records = _objects(records_at(_values(sample, notes), layout.route), notes)
    if isinstance(shape, TaggedShape):
        yield from read_tagged(records, shape, options, notes)
    else:
        yield from EntityReader(shape, layout.sample, options, notes).read(records, path)


def _values(sample: Sample, notes: Notes) -> Iterator[Placed]:
    if sample.table is None:
        return read_values(sample.path, sample.options.encoding, notes)
    return read_table(sample.path, sample.options, notes, sample.table)


def _objects(records: Iterator[Placed], notes: Notes) -> Iterator[Placed]:
    for place, record in records:
        if isinstance(record, dict):
            yield place, record
        else:
            notes.reject(place, f"found {quote(record)}. A record has a text and its entities.")


def _with_headings(sample: Sample) -> ReadOptions:
    """The options, with each column that they name spelled as the table spells it."""
    options, table = sample.options, sample.table
    headings: dict[str, Any] = {
        name: table.find_column(value) or value
        for name in _FIELD_OPTIONS
        if table and (value := getattr(options, name))
    }
    return replace(options, **headings)


def _first_values(sample: Sample) -> list[Placed]:
    """The values before the first that cannot be read, which the reader reports in its turn."""
    values: list[Placed] = []
    filled = 0
    with suppress(UserError):
        for placed in islice(_values(sample, Notes(on_bad=lambda _: None)), _SAMPLE_RECORDS):
            values.append(placed)
            filled += _has_entities(placed[1])
            if filled == MAX_EXAMPLES:
                break
    return values


def _has_entities(value: object) -> bool:
    """A quick guess, to know when enough of a file has been seen."""
    if not isinstance(value, dict):
        return False
    roles = (names.ENTITIES, names.MARKUP, names.START)
    return any(
        item not in (None, "", "[]", [], {}) and any(key in role for role in roles)
        for key, item in value.items()
    )


def _find_layout(values: list[Placed], options: ReadOptions) -> _Layout | None:
    """The shortest route to records that can be read, or else the first that has a problem.

    Proven offsets come before entities with none, which may be only a list of the file's labels.
    """
    layouts: list[_Layout] = []
    for route in routes(values[0][1]) if values else []:
        placed = islice(records_at(values, route), _SAMPLE_RECORDS)
        records = [record for _, record in placed if isinstance(record, dict)]
        spans = None if options.tags_field else find_shape(records, options)
        is_placed = spans is not None and spans.fits and spans.reading and spans.label
        shape = spans if is_placed else find_tagged_shape(records, options) or spans
        if shape is None:
            continue
        is_first = _fits(shape) and not any(_fits(layout.shape) for layout in layouts)
        layouts.append(_Layout(route, shape, records))
        if isinstance(shape, Shape):
            if shape.is_sure or (is_first and shape.reading):
                return layouts[-1]
        elif is_first:
            return layouts[-1]
    return min(layouts, key=lambda layout: not _fits(layout.shape), default=None)


def _fits(shape: Shape | TaggedShape) -> bool:
    return shape.fits if isinstance(shape, Shape) else bool(shape.words)


def _recognise(sample: Sample) -> bool:
    """Whether the file has entities that no format with fixed keys would read rightly."""
    if sample.table is None and not sample.is_json and not _OPENS_PAIRS.match(sample.text):
        return False
    options = _with_headings(sample)
    if any(getattr(options, name) for name in _OWN_OPTIONS):
        return True
    values = _first_values(sample)
    records = [value for _, value in values if isinstance(value, dict) and sample.table is None]
    if any(map(_is_unmistakable, records)):
        return False
    owner = _owner(records, options)
    if owner is None:  # a prediction passes the keys of its input through, whatever they are
        values = [placed for placed in values if not _is_prediction(placed[1])]
    layout = _find_layout(values, options)
    if layout is None or owner is None:
        return layout is not None
    return _fits(layout.shape) and _is_misread(owner, layout, sample, len(values))


def _is_unmistakable(record: Record) -> bool:
    """Whether a record is a task of Label Studio or Prodigy, with answers that need their rules."""
    is_task = isinstance(record.get("data"), dict) and any(
        isinstance(item, dict) and "result" in item
        for item in (
            first_item(record, key) for key in ("annotations", "completions", "predictions")
        )
    )
    return is_task or "_input_hash" in record


def _is_prediction(value: object) -> bool:
    return isinstance(value, dict) and value.get("entities") == [] and "text" in value


def _owner(records: list[Record], options: ReadOptions) -> Format | None:
    formats = sorted(FORMATS.values(), key=lambda format: (format.rank, format.name))
    for record in records:
        for format in [] if _is_prediction(record) else formats:
            if format.recognise_record and format.recognise_record(record, options):
                return format
    return None


def _is_misread(owner: Format, layout: _Layout, sample: Sample, count: int) -> bool:
    """Whether the format that claims the file misses or refuses its entities, or cuts its words."""
    bad: list[BadInput] = []
    notes, options, shape = Notes(on_bad=bad.append), sample.options, layout.shape
    try:
        documents = list(islice(READERS[owner.name](sample.path, options, notes), count))
    except UserError:  # it has a question of its own
        return bool(layout.route)
    on_words = [is_on_words(each.text, e.start, e.end) for each in documents for e in each.entities]
    if bad and owner.name not in _COMMON_KEYS:  # its own question is better than a weak guess
        evidence = shape.evidence if isinstance(shape, Shape) and shape.is_sure else None
        return evidence is not None and len(evidence.found) >= ENOUGH and len(bad) > len(on_words)
    if not on_words and not notes.skipped:
        return True
    if owner.name not in _COMMON_KEYS:
        return not on_words and isinstance(shape, Shape) and shape.is_sure
    if len(bad) > len(on_words):
        return True
    if not isinstance(shape, Shape) or not shape.is_sure or options.ends or options.offsets:
        return False
    is_proved = bool(shape.quoted) or sum(on_words) * 2 < len(on_words)
    return is_proved and shape.reading is not None and not shape.reading.is_plain


register_format(Format("spans", read, recognise=_recognise))
