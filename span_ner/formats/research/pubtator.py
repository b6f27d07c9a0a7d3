"""PubTator: `ID|t|title`, `ID|a|abstract`, then a mention a line, with character offsets.

Offsets count through the passages, with one character between them. The end is exclusive.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import LINKS
from span_ner.formats.files.text import read_lines
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.characters import Mark, entities_from_marks
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions

_PASSAGE = re.compile(r" *([^|\t]+)\|([A-Za-z]\w*)\|(.*)")
_OPENING = re.compile(r" *[^|\s]+\|(t|title|a|abstract)\|", re.IGNORECASE)
_OFFSET = re.compile(r"[0-9]{1,12}")
_RELATION = re.compile(r"(\d:)?[A-Za-z]{2}")  # CID, Association, 1:CID:2


@dataclass
class _Article:
    id: str
    place: str
    passages: list[str] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    article = None
    for number, line in enumerate(read_lines(path, options.encoding, notes), 1):
        place = f"{path}, line {number}"
        if match := _PASSAGE.fullmatch(line):
            id, kind, passage = match.groups()
            if article is None or id != article.id or kind.lower() == "t":
                if article:
                    yield _document(article, options, notes)
                article = _Article(id, place)
            article.passages.append(passage)
        elif line.strip() and not line.startswith("#"):
            with notes.checking(place, "line"):
                _add_annotation(article, line, notes, place)
    if article:
        yield _document(article, options, notes)


def _add_annotation(article: _Article | None, line: str, notes: Notes, place: str) -> None:
    """Add a mention to its article, or count a relation."""
    id, *fields = (cell.strip(" ") for cell in line.rstrip().split("\t"))
    offsets = [int(cell) for cell in fields[:2] if _OFFSET.fullmatch(cell)]
    is_mention = len(offsets) == 2 and len(fields) >= 4 and fields[3]
    if not is_mention and not (len(fields) >= 2 and _RELATION.match(fields[0])):
        raise UserError(
            f"{quote(line)} is not a line of PubTator. A passage is ID|t|text on one line, and a "
            "mention is ID, start, end, text and type, with tabs between."
        )
    if article is None or id != article.id:
        raise UserError(
            f"the annotation is of article {quote(id)}, whose text is not right above it. "
            f"Put it under the line that starts with {quote(id + '|t|')}."
        )
    if not is_mention:
        notes.ignore(LINKS, place)
        return
    article.marks.append(Mark(offsets[0], offsets[1], fields[3], fields[2], place=place))
    if len(fields) > 5 and "|" in fields[5]:
        notes.ignore("parts of composite mentions, which are read whole", place)


def _document(article: _Article, options: ReadOptions, notes: Notes) -> Document:
    """Blanks after a passage count, unless the mentions show that they were added later."""
    texts = "\n".join(article.passages), "\n".join(map(str.rstrip, article.passages))
    text = max(texts, key=lambda text: sum(_is_at(text, mark) for mark in article.marks))
    marks = [
        replace(m, quoted=text[m.start : m.end]) if _is_at(text, m) else m for m in article.marks
    ]
    text = text.rstrip()
    entities = entities_from_marks(text, marks, options, notes, article.place)
    return Document(text, entities, id=article.id)


def _is_at(text: str, mark: Mark) -> bool:
    """Whether a mention's text is at its offsets. NCBI's corpora quote `"` as a space."""
    found = text[mark.start : mark.end].replace('"', " ").split()
    return bool(found) and found == (mark.quoted or "").replace('"', " ").split()


def _recognise(sample: Sample) -> bool:
    lines = (line for line in sample.lines if line.strip() and not line.startswith("#"))
    return not sample.is_json and any(map(_OPENING.match, islice(lines, 3)))


register_format(Format("pubtator", read, recognise=_recognise, is_corpus=True))
