"""XML of any schema, with its entities as elements: around their words, or with offsets.

text_field: the element of a document. With offsets: the element or attribute that has the text.
spans_field: the elements that are entities, with commas between.
label_field: the attribute of their label, or ELEMENT.ATTRIBUTE,.... Else it is the element's name.
start_field, end_field: the attributes of the offsets. One alone has both, as "0-9" or "0~9".
"""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.formats.files.text import read_text
from span_ner.formats.files.xml_files import LINE, read_elements
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.characters import Mark, entities_from_marks
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import REJECTED
from span_ner.formats.shared.verdicts import rejecting_field

RANGES = re.compile(r"\d{1,12}[-~]\d{1,12}([;,]\d{1,12}[-~]\d{1,12})*")
QUOTED_KEYS = ("text", "term", "target", "str", "mention")
_ROOT = re.compile(r"<!--.*?-->|<([^\W\d][\w:.-]*)", re.DOTALL)
_ID_KEYS = ("id", "xml:id", "docid", "doc_id", "docno")
_LINE_BREAKS = ("br", "lb")


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    for root in read_root(path, options.encoding):
        if options.start_field:
            yield from _stand_off_documents(root, path, options, notes)
        else:
            yield from _inline_documents(root, None, path, options, notes)


def read_root(path: Path, encoding: str | None) -> Iterator[Element]:
    """The file's one root. It is emptied when the iteration ends."""
    names = (match[1] for match in _ROOT.finditer(read_text(path, encoding, 1 << 16)))
    return read_elements(path, next(filter(None, names), ""), encoding)


def has_own_text(element: Element) -> bool:
    return any(part and part.strip() for part in (element.text, *(c.tail for c in element)))


def text_under(element: Element, name: str) -> str | None:
    """The text in an element's attribute or child of this name."""
    child = next((child for child in element if child.tag == name), None)
    return element.get(name) if child is None else "".join(child.itertext())


def stand_off_mark(element: Element, options: ReadOptions, place: str = "") -> Mark:
    written = element.get(str(options.start_field), "").strip()
    if options.end_field:
        written += "-" + element.get(options.end_field, "").strip()
    if not RANGES.fullmatch(written):
        raise UserError(f"<{element.tag}> has the offsets {quote(written)}. They must be numbers.")
    parts = sorted((int(a), int(b)) for a, b in re.findall(r"(\d+)[-~](\d+)", written))
    quoted = next(filter(None, map(element.get, QUOTED_KEYS)), None)
    fragments = tuple(parts) if len(parts) > 1 else ()
    return Mark(parts[0][0], parts[-1][1], _label(element, options), quoted, None, place, fragments)


def _stand_off_documents(
    element: Element, path: Path, options: ReadOptions, notes: Notes
) -> Iterator[Document]:
    """The innermost elements that have a text, and are no entities, are the documents."""
    name = str(options.text_field)

    def is_mark(each: Element) -> bool:
        return _is_named(each, options) and options.start_field in each.attrib

    if is_mark(element):
        cause = f"<{element.tag}> has no {quote(name)} around or beside it. Check --text-field."
        notes.reject(_place(path, element), cause, "entity")
    elif (text := text_under(element, name)) is None or any(
        child.tag != name and not is_mark(child) and text_under(child, name) is not None
        for child in element
    ):
        for child in element:
            yield from _stand_off_documents(child, path, options, notes)
    else:
        marks = []
        for each in element.iter():
            place = _place(path, each)
            if is_mark(each) and rejecting_field(each.attrib):
                notes.skip(REJECTED, place)
            elif is_mark(each):
                with notes.checking(place, "entity"):
                    marks.append(stand_off_mark(each, options, place))
            elif options.start_field in each.attrib:
                notes.skip(f"offsets in <{each.tag}> (--spans-field reads them)", place)
        entities = entities_from_marks(text, marks, options, notes, _place(path, element))
        yield Document(text, entities, id=_id(element))


def _inline_documents(
    element: Element, outer_id: str | None, path: Path, options: ReadOptions, notes: Notes
) -> Iterator[Document]:
    id = _id(element) or outer_id
    if element.tag == options.text_field:
        text = _InlineText(path, options, notes)
        text.add_block(element)
        yield Document("".join(text.parts), text.entities, id=id)
        return
    if _is_named(element, options):
        notes.skip(f"entities outside <{options.text_field}>", _place(path, element))
    elif has_own_text(element):
        notes.ignore(f"elements with text outside <{options.text_field}>", _place(path, element))
    for child in element:
        yield from _inline_documents(child, id, path, options, notes)


class _InlineText:
    """Running text stays as it is. Elements that only hold other elements give a line each."""

    def __init__(self, path: Path, options: ReadOptions, notes: Notes) -> None:
        self._path, self._options, self._notes = path, options, notes
        self._length = 0
        self.parts: list[str] = []
        self.entities: list[Entity] = []

    def add_block(self, element: Element) -> None:
        marks = (_is_named(each, self._options) for each in (element, *element))
        if not (has_own_text(element) or any(marks)):
            for child in element:
                self.add_block(child)
            return
        spans: list[tuple[int, int, Element]] = []
        text = self._running_text(element, 0, spans)
        line = text.strip()
        if line and self.parts:
            self._add("\n")
        shift = self._length - (len(text) - len(text.lstrip()))
        for start, end, mark in spans:
            words = text[start:end]
            start, end = end - len(words.lstrip()), start + len(words.rstrip())
            place = _place(self._path, mark)
            if rejecting_field(mark.attrib):
                self._notes.skip(REJECTED, place)
            elif start >= end:
                self._notes.skip("entities that cover no word", place)
            else:
                with self._notes.checking(place, "entity"):
                    label = _label(mark, self._options)
                    self.entities.append(Entity(start + shift, end + shift, label))
        if line:
            self._add(line)

    def _add(self, text: str) -> None:
        self.parts.append(text)
        self._length += len(text)

    def _running_text(
        self, element: Element, start: int, spans: list[tuple[int, int, Element]]
    ) -> str:
        breaks_line = element.tag in _LINE_BREAKS and element.get("break") != "no"
        text = "\n" if breaks_line else element.text or ""
        for child in element:
            if not _is_named(child, self._options) and child.tag not in _LINE_BREAKS:
                reason = f"<{child.tag}> in the text (--spans-field makes it an entity)"
                self._notes.ignore(reason, _place(self._path, child))
            text += self._running_text(child, start + len(text), spans) + (child.tail or "")
        if _is_named(element, self._options):
            spans.append((start, start + len(text), element))
        return text


def _is_named(element: Element, options: ReadOptions) -> bool:
    return element.tag in str(options.spans_field).split(",")


def _label(element: Element, options: ReadOptions) -> str:
    for name in (options.label_field or "").split(","):
        owner, _, key = name.rpartition(".")
        if key and owner in ("", element.tag):
            if not element.get(key, "").strip():
                raise UserError(f"<{element.tag}> has no {quote(key)}, which is its label.")
            return element.attrib[key]
    return element.tag


def _id(element: Element) -> str | None:
    return next((value for key, value in element.items() if key.lower() in _ID_KEYS), None)


def _place(path: Path, element: Element) -> str:
    return f"{path}, line {element.get(LINE)}"


register_format(Format("xml", read, is_corpus=True))
