"""Entities in JSON, Parquet, CSV or Excel under any keys, which `options.layout` names."""

from collections.abc import Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.formats.detection.sample import Sample
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.entities import EntityReader
from span_ner.formats.standard.spans.layout import TagLayout
from span_ner.formats.standard.spans.records import Placed, records_at, values_of
from span_ner.formats.standard.spans.tagged import read_tagged


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    layout = options.layout
    records = _objects(records_at(values_of(Sample(path, options), notes), layout.route), notes)
    if isinstance(layout, TagLayout):
        return read_tagged(records, options, notes)
    return EntityReader(options, notes).read(records, path)


def _objects(records: Iterator[Placed], notes: Notes) -> Iterator[Placed]:
    for place, record in records:
        if isinstance(record, dict):
            yield place, record
        else:
            notes.reject(place, f"found {quote(record)}. A record has a text and its entities.")


register_format(Format("spans", read))
