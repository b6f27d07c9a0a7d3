"""BioC, as JSON or XML: passages, and annotations with an offset in the document and a length."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import (
    Record,
    expect,
    expect_label,
    field,
    list_field,
    note_links,
    read_records,
)
from span_ner.formats.files.xml_files import LINE, read_elements
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.characters import Mark, entities_from_marks
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

_COLLECTION_KEYS = ("documents", "PubTator3")
_PARTS = ("passage", "sentence", "annotation", "location", "relation")
_JSON_KEYS = [re.compile(rf'"{key}"\s*:') for key in ("passages", "infons", "offset")]
_XML_PASSAGE = re.compile(r"<passage>.*?<offset>", re.DOTALL)


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    for place, record in _records(path, options, notes):
        with notes.checking(place):
            yield _document(record, options, notes, place)


def _records(path: Path, options: ReadOptions, notes: Notes) -> Iterator[tuple[str, Record]]:
    if not Sample(path, options).is_json:
        for element in read_elements(path, "document", options.encoding):
            yield f"{path}, line {element.get(LINE)}", _as_json(element)
        return
    for place, record in read_records(path, options.encoding, notes):
        key = next((key for key in _COLLECTION_KEYS if key in record), None)
        with notes.checking(place):
            for number, each in enumerate(list_field(record, key, dict) if key else [record], 1):
                yield f"{place}, document {number}" if key else place, each


def _as_json(element: Element) -> Record:
    values = dict(element.attrib) | {child.tag: child.text or "" for child in element}
    record: Record = {key: values[key] for key in ("id", "text") if key in values}
    for key in values.keys() & {"offset", "length"}:
        record[key] = int(values[key]) if values[key].strip().isdecimal() else values[key]
    record["infons"] = {infon.get("key"): infon.text for infon in element.findall("infon")}
    return record | {f"{part}s": list(map(_as_json, element.findall(part))) for part in _PARTS}


def _document(record: Record, options: ReadOptions, notes: Notes, place: str) -> Document:
    """A passage a line. Each counts its own offsets, which are bytes in some files."""
    passages = [expect(each, dict, "a passage") for each in field(record, "passages", list)]
    sentences = [list_field(passage, "sentences", dict) for passage in passages]
    pairs = zip(passages, sentences, strict=True)
    parts = [part for whole, own in pairs for part in ([whole] if whole.get("text") else own)]
    parts.sort(key=lambda part: field(part, "offset", int))
    starts = [field(part, "offset", int) for part in parts]
    marks: list[list[Mark]] = [[] for _ in parts]
    for holder in [record, *passages, *(each for own in sentences for each in own)]:
        note_links(holder, notes, place)
        for annotation in list_field(holder, "annotations", dict):
            with notes.checking(place, "entity"):
                if spans := _spans(annotation):
                    index = bisect_right(starts, spans[0][0]) - 1
                    if index < 0:
                        raise UserError(f"the annotation at {spans[0][0]} is in no passage.")
                    marks[index].append(_mark(annotation, spans, starts[index], options))
                else:
                    notes.ignore("annotations of a whole document", place)
    text, entities = "", []
    for part, own in zip(parts, marks, strict=True):
        line, text = field(part, "text", str), text + "\n" * bool(text)
        at = f"{place}, passage at {part['offset']}"
        for entity in entities_from_marks(line, own, options, notes, at):
            entities.append(
                replace(entity, start=entity.start + len(text), end=entity.end + len(text))
            )
        text += line
    return Document(text, entities, id=record.get("id"))


def _spans(annotation: Record) -> list[tuple[int, int]]:
    locations = list_field(annotation, "locations", dict)
    pairs = ((field(each, "offset", int), field(each, "length", int)) for each in locations)
    return sorted((offset, offset + length) for offset, length in pairs if length)


def _mark(
    annotation: Record, spans: list[tuple[int, int]], origin: int, options: ReadOptions
) -> Mark:
    infons = field(annotation, "infons", dict)
    key = options.label_field or "type"
    if key not in infons:
        raise UserError(f'an annotation has no infon "{key}". Name its label with --label-field.')
    parts = tuple((start - origin, end - origin) for start, end in spans)
    quoted = expect(annotation.get("text") or "", str, "an annotation's text")
    label, fragments = expect_label(infons[key]), parts if len(parts) > 1 else ()
    return Mark(parts[0][0], parts[-1][1], label, quoted, fragments=fragments)


def _recognise(sample: Sample) -> bool:
    if sample.is_json:
        return all(key.search(sample.text) for key in _JSON_KEYS)
    return sample.text.lstrip().startswith("<") and bool(_XML_PASSAGE.search(sample.text))


register_format(Format("bioc", read, recognise=_recognise, is_corpus=True))
