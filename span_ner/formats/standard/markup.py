"""Entities marked inside their text, as `[Oslo](LOC)` or `<LOC>Oslo</LOC>`: a text a line.

A JSON record may hold a marked copy of its text.
"""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import Record, expect, other_keys, read_values
from span_ner.formats.files.text import read_lines
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions

_SAMPLE_LINES = 200
_LIST_OF_STRINGS = re.compile(r'\s*\[\s*"[^\n]*"\s*[,\]]')
_LINK = re.compile(r"\[([^\[\]]+)\]\(([^\W\d][\w-]*)\)")
_SLOT = re.compile(r"\[([^\W\d][\w-]*) : ([^\[\]]+)\]")  # as in MASSIVE and SLURP
_ELEMENT = re.compile(
    r"""<(?:ENAMEX|TIMEX|NUMEX)\s+TYPE=["'](?P<type>[^"'<>]+)["'][^<>]*>"""
    r"|<START:(?P<start>[^\s<>]+)> ?|(?P<end> ?<END>|</(?P<closed>[A-Z][A-Z_]+)>)"
    r"|<(?P<name>[A-Z][A-Z_]+)>"
)
_STRUCTURE = re.compile(r"\s*(- |\* |#|<(?i:\?xml|!doctype|html|doc|text|title|body|p)\b)")


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    sample = Sample(path, options)
    if keys := _keys_of_copies(sample):
        for place, record in read_values(path, options.encoding, notes):
            with notes.checking(place):
                yield _parse_record(expect(record, dict, "a record"), *keys)
        return
    for place, line in _texts(sample, notes):
        with notes.checking(place):
            yield _parse(expect(line, str, "a text"))


def _keys_of_copies(sample: Sample) -> tuple[str, str] | None:
    """The keys of a marked text and of the same text unmarked, in records with no entities."""
    if not sample.is_json or not any(mark.search(sample.text) for mark in (_LINK, _SLOT, _ELEMENT)):
        return None
    with suppress(UserError):
        for _, record in islice(read_values(sample.path, sample.options.encoding), _SAMPLE_LINES):
            if not isinstance(record, dict) or "entities" in record:
                return None
            keys = {value: key for key, value in record.items() if isinstance(value, str)}
            for value, key in keys.items():
                with suppress(ValueError):
                    if (document := _parse(value)).entities and document.text in keys:
                        return key, keys[document.text]
    return None


def _parse_record(record: Record, marked: str, plain: str) -> Document:
    document = _parse(expect(record.get(marked), str, f"the text in {marked!r}"))
    return replace(document, id=record.get("id"), extra=other_keys(record, marked, plain))


def _texts(sample: Sample, notes: Notes) -> Iterator[tuple[str, object]]:
    path, encoding = sample.path, sample.options.encoding
    if _LIST_OF_STRINGS.match(sample.text):
        return read_values(path, encoding, notes)
    lines = enumerate(read_lines(path, encoding, notes), 1)
    return ((f"{path}, line {number}", line) for number, line in lines if line.strip())


def _parse(line: str) -> Document:
    if _ELEMENT.search(line):
        return _parse_elements(line)
    parts = _LINK.split(_SLOT.sub(r"[\2](\1)", line))  # text, entity, label, text, ...
    text, entities = parts[0], []
    for name, label, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        entities.append(Entity(len(text), len(text) + len(name), label))
        text += name + after
    if rest := re.search(r"\][({].{0,40}", text):
        raise UserError(f"{quote(rest[0])} ends no entity. Write each as [Oslo](LOC).")
    return Document(text, entities)


def _parse_elements(line: str) -> Document:
    """Elements may nest."""
    text, entities, position = "", [], 0
    unclosed: list[tuple[int, re.Match[str]]] = []
    for mark in _ELEMENT.finditer(line):
        text += _unescaped(line[position : mark.start()])
        position = mark.end()
        if not mark["end"]:
            unclosed.append((len(text), mark))
            continue
        if not unclosed or not unclosed[-1][1][0].startswith(f"<{mark['closed'] or 'START'}"):
            raise UserError(f"{quote(mark[0].strip())} closes no entity. Correct the marks.")
        start, opening = unclosed.pop()
        label = opening["type"] or opening["start"] or opening["name"]
        entities.append(Entity(start, len(text), label))
    if unclosed:
        raise UserError(f"{quote(unclosed[-1][1][0].strip())} is not closed on its line. Close it.")
    return Document(text + _unescaped(line[position:]), entities)


def _unescaped(text: str) -> str:
    return re.sub(r"&#?\w+;", lambda match: html.unescape(match[0]), text)


def _is_marked_up(lines: Iterable[object]) -> bool:
    """Whether a fair share of lines have marks amid other words, in no list or document's frame."""
    texts = [line for line in lines if isinstance(line, str)]
    if any(map(_STRUCTURE.match, texts)):
        return False
    marked = 0
    for line in texts:
        with suppress(ValueError):
            document = _parse(line)
            marked += any(entity.text != document.text.strip() for entity in document.entities)
    return marked > 1 and marked * 4 >= len(texts)


def _recognise(sample: Sample) -> bool:
    if sample.options.texts_only or sample.suffix in (".md", ".rst", ".csv", ".tsv", ".tab"):
        return False
    if _keys_of_copies(sample):
        return True
    if not _LIST_OF_STRINGS.match(sample.text):
        lines = islice(filter(str.strip, sample.lines), _SAMPLE_LINES)
        return not sample.is_json and "\t" not in sample.text and _is_marked_up(lines)
    with suppress(UserError):
        return _is_marked_up(line for _, line in islice(_texts(sample, Notes()), _SAMPLE_LINES))
    return False


register_format(Format("markup", read, recognise=_recognise))
