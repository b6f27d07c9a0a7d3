"""Entities marked inside their text, as `[Oslo](LOC)`, `<LOC>Oslo</LOC>` or `[LOC]Oslo[/LOC]`.

A file has a text a line, or is a JSON list of texts. With `tags_field`, it has JSON records with
a marked text under that key, and its plain copy under `text_field`.
"""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import expect, other_keys, read_records, read_values
from span_ner.formats.files.text import read_lines
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions

LIST_OF_STRINGS = re.compile(r'\s*\[\s*"[^\n]*"\s*[,\]]')
_LINK = re.compile(r"\[([^\[\]]+)\]\(([^\W\d][\w-]*)\)")
_SLOT = re.compile(r"\[([^\W\d][\w-]*) : ([^\[\]]+)\]")  # as in MASSIVE and SLURP
_ELEMENT = re.compile(
    r"""<(?:ENAMEX|TIMEX|NUMEX)\s+TYPE=["'](?P<type>[^"'<>]+)["'][^<>]*>"""
    r"|<START:(?P<start>[^\s<>]+)> ?|(?P<end> ?<END>|</(?P<closed>[A-Z][A-Z_]+)>)"
    r"|<(?P<name>[A-Z][A-Z_]+)>"
)
_SQUARE = re.compile(r"\[(/?)([^\W\d][\w-]*)\]")


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    sample = Sample(path, options)
    squares = square_labels(sample.text)
    if not (marked := options.tags_field):
        for place, line in marked_texts(sample, notes):
            with notes.checking(place):
                yield parse(expect(line, str, "a text"), squares)
        return
    for place, record in read_records(path, options.encoding, notes):
        with notes.checking(place):
            document = parse(expect(record.get(marked), str, f"the text in {marked!r}"), squares)
            extra = other_keys(record, marked, options.text_field or marked)
            yield replace(document, id=record.get("id"), extra=extra)


def marked_texts(sample: Sample, notes: Notes) -> Iterator[tuple[str, object]]:
    path, encoding = sample.path, sample.options.encoding
    if LIST_OF_STRINGS.match(sample.text):
        return read_values(path, encoding, notes)
    lines = enumerate(read_lines(path, encoding, notes), 1)
    return ((f"{path}, line {number}", line) for number, line in lines if line.strip())


def square_labels(text: str) -> set[str]:
    """The labels that are closed as [/LOC]. Any other word in square brackets is text."""
    return {label for slash, label in _SQUARE.findall(text) if slash}


def parse(line: str, squares: Collection[str] = ()) -> Document:
    """A text with its marks taken out. `squares` are the `square_labels` of the whole file."""
    labels = {*squares, *square_labels(line)}
    if marks := [mark for mark in _SQUARE.finditer(line) if mark[2] in labels]:
        return _parse_nested(line, marks)
    if marks := list(_ELEMENT.finditer(line)):
        return _parse_nested(line, marks)
    parts = _LINK.split(_SLOT.sub(r"[\2](\1)", line))  # text, entity, label, text, ...
    text, entities = parts[0], []
    for name, label, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        entities.append(Entity(len(text), len(text) + len(name), label))
        text += name + after
    if rest := re.search(r"\][({].{0,40}", text):
        raise UserError(f"{quote(rest[0])} ends no entity. Write each as [Oslo](LOC).")
    return Document(text, entities)


def _parse_nested(line: str, marks: list[re.Match[str]]) -> Document:
    is_square = marks[0].re is _SQUARE
    plain = str if is_square else _unescaped
    text, entities, position = "", [], 0
    unclosed: list[tuple[int, re.Match[str]]] = []
    for mark in marks:
        text += plain(line[position : mark.start()])
        position = mark.end()
        if not mark[1 if is_square else "end"]:
            unclosed.append((len(text), mark))
            continue
        opener = f"[{mark[2]}]" if is_square else f"<{mark['closed'] or 'START'}"
        if not unclosed or not unclosed[-1][1][0].startswith(opener):
            raise UserError(f"{quote(mark[0].strip())} closes no entity. Correct the marks.")
        start, opening = unclosed.pop()
        label = mark[2] if is_square else opening["type"] or opening["start"] or opening["name"]
        entities.append(Entity(start, len(text), label))
    if unclosed:
        raise UserError(f"{quote(unclosed[-1][1][0].strip())} is not closed on its line. Close it.")
    return Document(text + plain(line[position:]), entities)


def _unescaped(text: str) -> str:
    return re.sub(r"&#?\w+;", lambda match: html.unescape(match[0]), text)


register_format(Format("markup", read))
