"""Reads a file's records as documents, as their layout says."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.formats.files.json_files import (
    Record,
    check_depth,
    expect_label,
    note_links,
    other_keys,
)
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared import review
from span_ner.formats.shared.annotators import Annotation, Chooser
from span_ner.formats.shared.characters import Mark, agrees, entities_from_marks
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.passed_keys import with_passed_keys
from span_ner.formats.shared.tags import UNTYPED_LABEL, load_label_names, name_of_tag, parse_tag
from span_ner.formats.shared.unplaced import place_entities
from span_ner.formats.shared.verdicts import PENDING, doubt_about, pending_field, rejecting_field
from span_ner.formats.standard.spans.items import (
    HAS_GAP,
    Item,
    items_under,
    own_text,
    row_item,
    whole_number,
    zipped,
)
from span_ner.formats.standard.spans.layout import OffsetFields, SpanLayout
from span_ner.formats.standard.spans.records import Placed, grouped
from span_ner.formats.standard.spans.texts import Text, text_of, value_of
from span_ner.processing.word_edges import is_on_words

_EMPTY = (None, "", "NA", "N/A", "nan", "NaN", "None", "null", "NULL", "-")


class EntityReader:
    """Makes a document of each record, or of each group of rows that share a text."""

    def __init__(self, options: ReadOptions, notes: Notes) -> None:
        self._layout: SpanLayout = options.layout
        self._options, self._notes = options, notes
        # A mark has an exclusive end, and one that counted words has code points.
        counts_words = self._layout.offsets and self._layout.offsets.units == "words"
        offsets = "code-points" if counts_words else options.offsets
        self._counting = replace(options, ends=None, offsets=offsets)
        self._quotes_values = names.plain(self._layout.quoted or "") == "value"
        self._chooser = Chooser(options.annotator, notes)
        self._label_names = load_label_names(options.label_names) if options.label_names else None

    def read(self, records: Iterable[Placed], path: Path) -> Iterator[Document]:
        if self._layout.is_grouped:
            groups = grouped(self._with_texts(records), self._group_key)
        else:
            groups = ([placed] for placed in records)
        for rows in groups:
            if document := self._document(rows):
                yield document
        self._chooser.check_found(path)

    def _with_texts(self, rows: Iterable[Placed]) -> Iterator[Placed]:
        """In a spreadsheet, a text is often written only in the first of its rows."""
        above: Record = {}
        for place, row in rows:
            is_blank = value_of(row, self._layout.text) in (None, "")
            is_same = above and row.get(self._layout.id) in (None, "", above.get(self._layout.id))
            if is_blank and is_same and not self._layout.key and self._items(row, place):
                self._notes.change("rows with no text, given the one above", place)
                row |= {
                    key: above[key] for key in (self._layout.text, self._layout.id) if key in above
                }
            above = row
            yield place, row

    def _group_key(self, row: Record) -> str:
        text = value_of(row, self._layout.text)
        if isinstance(text, str):  # a pasted copy may have other spaces
            text = text.replace("\N{NO-BREAK SPACE}", " ").rstrip()
        key = ascii([row.get(self._layout.id), text])
        return hashlib.sha256(key.encode()).hexdigest()

    def _document(self, rows: list[Placed]) -> Document | None:
        place, record = rows[0]
        document = None
        with self._notes.checking(place):
            text = text_of(record, self._layout.text)
            if text is None:
                raise UserError(f"there is no text in {self._layout.text!r}. Give it one.")
            check_depth(record.get(self._layout.id))
            items = [(at, row, self._items(row, at)) for at, row in rows]
            document = with_passed_keys(text.string, [], self._id_of(record), self._extra(rows))
        if document is None or text is None:
            return None
        if not (text.string or self._layout.key or any(found for _, _, found in items)):
            self._notes.ignore("rows with no text and no entity", place)
            return None
        entities = [] if self._options.texts_only else self._entities(items, text, place)
        if entities is None:
            return None
        counts_words = self._layout.offsets and self._layout.offsets.units == "words"
        sentences = text.sentences() if text.given is not None or counts_words else None
        doubt = None if self._options.texts_only else self._doubt(items)
        return replace(document, entities=entities, sentences=sentences, unreviewed=doubt)

    def _doubt(self, rows: list[tuple[str, Record, list[Item]]]) -> str | None:
        """Why a document's entities are no gold, if they are not."""
        layout, record = self._layout, rows[0][1]
        items = [item for _, _, found in rows for item in found]
        if any(pending_field(item.fields) for item in items):
            return PENDING
        if not layout.key:
            return layout.unreviewed if items or layout.label in record else review.NO_ENTITIES
        needs_key = not (layout.is_keyed and len(layout.paths[0]) == 1)  # as against one a label
        if needs_key and not items and all(record.get(path[0]) is None for path in layout.paths):
            return review.NO_ENTITIES
        return layout.unreviewed or doubt_about(record)

    def _id_of(self, record: Record) -> Any:
        return None if record.get(self._layout.id) == "" else record.get(self._layout.id)

    def _extra(self, rows: list[Placed]) -> Record:
        """The keys that are no part of the annotation, and the same in all the rows."""
        layout, record = self._layout, zipped(rows[0][1])
        used = [
            layout.text,
            self._layout.id,
            layout.annotator,
            *("".join(path[:1]) for path in layout.paths),
        ]
        if not layout.key:
            offsets = [layout.offsets.start, layout.offsets.end] if layout.offsets else []
            used += [
                (name or "").removesuffix(".1") for name in (layout.label, layout.quoted, *offsets)
            ]
        links = [key for key in record if key in names.LINKS and isinstance(record[key], list)]
        extra = other_keys(record, *filter(None, used), *links, *layout.predicted)
        return {
            key: value
            for key, value in extra.items()
            if all(row.get(key) == value for _, row in rows)
        }

    def _items(self, record: Record, place: str) -> list[Item]:
        """A record's entities. What lies beside them in another form is reported."""
        layout = self._layout
        if self._options.texts_only:
            return []
        if not layout.key:
            item = row_item(record)
            name = layout.offsets.start if layout.offsets else layout.quoted
            return [item] * any(
                item.fields.get(key or "") not in _EMPTY for key in (name, layout.label)
            )
        note_links(record, self._notes, place)
        for key in filter(record.get, layout.predicted):
            self._notes.skip(f"records' entities in {key!r}, which --spans-field reads", place)
        for key in record.keys() - layout.known_keys:
            if record[key] and (key in names.ENTITIES or (layout.is_keyed and key.isupper())):
                self._notes.skip(f"values of {key!r}, which the first records do not have", place)
        return [item for path in layout.paths for item in self._items_at(record, path, place)]

    def _items_at(self, record: Record, path: tuple[str, ...], place: str) -> Iterator[Item]:
        value = record.get(path[0])
        if not isinstance(value, dict | list):
            if value not in _EMPTY:
                raise UserError(f"{path[0]!r} is {quote(value)}. It must be a list of entities.")
            return
        fields = self._layout.offsets
        needed = {fields.start, fields.end, self._layout.label} if fields else {None}
        strays = []
        for item in items_under(record, path[0]):
            if item.path == path or (needed <= item.own and item.path[-1] not in names.SEGMENTS):
                yield item
            elif item.path[: len(path)] != path and path[: len(item.path)] != item.path:
                strays += [item] * (
                    sum(whole_number(item.fields[name]) is not None for name in item.own) > 1
                )
        if strays:
            where = ".".join(strays[0].path)
            self._notes.skip(f"spans in {where!r}, unlike the entities", place, len(strays))

    def _entities(
        self, rows: list[tuple[str, Record, list[Item]]], text: Text, place: str
    ) -> list[Entity] | None:
        """None if the chosen annotator left the text out."""
        layout, notes = self._layout, self._notes
        by_annotator: dict[str, list[Mark]] = {}
        for at, row, items in rows:
            if layout.annotator in row:
                by_annotator.setdefault(str(row[layout.annotator]), [])
            for _, siblings in groupby(items, lambda item: (item.path, item.holder or id(item))):
                for parts in self._joined(list(siblings), row, text):
                    name = (parts[0].fields if layout.annotator in parts[0].fields else row).get(
                        layout.annotator or "", ""
                    )
                    with notes.checking(at, "entity"):
                        by_annotator.setdefault(str(name), []).extend(
                            self._marks(parts, row, text, at)
                        )
        annotations = [Annotation([name], marks) for name, marks in by_annotator.items()]
        chosen = self._chooser.choose(annotations, place) if annotations else Annotation([], [])
        if chosen is None:
            return None
        marks = chosen.marks
        if layout.offsets is None:
            return place_entities(
                text.string, [(m.quoted or "", m.label) for m in marks], notes, place
            )
        entities = entities_from_marks(text.string, marks, self._counting, notes, place)
        for entity in [] if layout.quoted else entities:  # nothing else would show a wrong offset
            if not is_on_words(text.string, entity.start, entity.end):
                example = f"{quote(text.string[entity.start : entity.end])} in {place}"
                notes.change("entities that start or end inside a word, kept so", example)
        return entities

    def _joined(self, siblings: list[Item], record: Record, text: Text) -> list[list[Item]]:
        """Spans listed under one copy of a text are its occurrences, or else its parts."""
        fields, quoted = self._layout.offsets, self._layout.quoted
        if fields and len(siblings) > 1 and quoted and quoted not in siblings[0].own:
            spans = [fields.span(item, record, text) or (0, 0) for item in siblings]
            if agrees(own_text(siblings[0], quoted), " ".join(text.string[a:b] for a, b in spans)):
                return [siblings]
        return [[item] for item in siblings]

    def _marks(self, parts: list[Item], record: Record, text: Text, place: str) -> list[Mark]:
        """A mark for each of an entity's labels."""
        item, fields = parts[0], self._layout.offsets
        if flag := rejecting_field(
            item.fields, (self._layout.text, self._layout.quoted, self._layout.label)
        ):
            self._notes.ignore(f"spans that {flag!r} says are no entities", place)
            return []
        quoted, labels = own_text(item, self._layout.quoted), self._labels(item, place)
        if fields is None:
            if quoted is None:
                raise UserError(f"an entity has no text in {self._layout.quoted!r}. Give it one.")
            return [Mark(0, 0, label, quoted) for label in labels]
        if item.fields.get(fields.start[:-1] + HAS_GAP):
            if not self._options.for_redaction:
                self._notes.skip("discontinuous entities", place)
                return []
            quoted = None  # it is hidden from its first word to its last
        spans = tuple(_offsets(fields, part, record, text) for part in parts)
        start, end = min(spans)[0], max(spans)[1]
        if self._quotes_values and is_on_words(text.string, start, end):
            quoted = None  # it may be a synonym's normal form
        floats = [(name, value) for name, value in item.fields.items() if type(value) is float]
        score = next((p for name, p in floats if name in names.SCORE and 0 <= p <= 1), None)
        fragments = spans if len(spans) > 1 else ()
        return [Mark(start, end, label, quoted, score, place, fragments) for label in labels]

    def _labels(self, item: Item, place: str) -> list[str]:
        layout = self._layout
        if layout.label is None:
            if not layout.is_keyed:
                self._notes.change(f"entities with no label, read as {UNTYPED_LABEL}", place)
            return [item.path[0] if layout.is_keyed else UNTYPED_LABEL]
        value = item.fields.get(layout.label)
        number = whole_number(value)
        if number is not None and (self._label_names or not isinstance(value, str)):
            return [name_of_tag(number, self._label_names)]
        labels = [
            expect_label(each).strip() for each in (value if isinstance(value, tuple) else [value])
        ]
        if "O" in labels:
            self._notes.ignore("spans labelled O", place)
        if any(label[:2] in ("B-", "I-") and parse_tag(label) for label in labels):
            self._notes.change("spans with a tag such as B-PER as their label, kept apart", place)
        return [label for label in labels if label != "O"]


def _offsets(fields: OffsetFields, item: Item, record: Record, text: Text) -> tuple[int, int]:
    """Characters are checked later, when it is known how the tool counted them."""
    numbers = fields.numbers(item, record)
    if numbers is None:
        start, end = (quote(item.fields.get(name)) for name in (fields.start, fields.end))
        raise UserError(
            f"an entity has {start} in {fields.start!r} and {end} in {fields.end!r}. "
            "Each must be a whole number."
        )
    span = numbers if fields.units == "characters" else fields.span(item, record, text)
    if span is None:
        raise UserError(
            f"the entity from word {numbers[0]} to word {numbers[1] - 1} is empty or outside its "
            f"text of {len(text.words)} words, counted from 0. Correct it, or see --ends."
        )
    return span
