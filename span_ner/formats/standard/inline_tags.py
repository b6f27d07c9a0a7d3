"""A sentence a line, with its tag after each word: `Oslo|NNP|B-LOC` or `Oslo/LOCATION`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.text import read_lines
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.column_lines import is_document_mark, split_at_blanks
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import prefixed, spans_from_tags
from span_ner.formats.shared.words import DocumentBuilder

_UNBROKEN = re.compile(r"([|/](?:O|[BIES]-[^\s|/]+))\xa0")  # a no-break space after a tag


@dataclass(frozen=True)
class InlineLayout:
    """fields: of each word, the word and its tag among them. style: as in `ColumnLayout`."""

    separator: str = "|"
    fields: int = 2
    style: str = "prefixed"
    marks_documents: bool = False


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    layout: InlineLayout = options.layout
    separator, fields, style = layout.separator, layout.fields, layout.style
    builder = DocumentBuilder(notes)
    for number, line in enumerate(read_lines(path, options.encoding, notes), 1):
        if is_document_mark(line):
            yield from builder.finish_if_any()
        elif line.strip():
            with notes.checking(place := f"{path}, line {number}", "sentence"):
                line = _UNBROKEN.sub(r"\1 ", line)
                items = [_item(text, separator, fields) for text in split_at_blanks(line)]
                tags = [item[-1] if style == "prefixed" else prefixed(item[-1]) for item in items]
                builder.add([item[0] for item in items], spans_from_tags(tags), place)
            if builder.is_full(options.documents, layout.marks_documents):
                yield from builder.finish_if_any()
    yield from builder.finish_if_any()


def _item(text: str, separator: str, fields: int) -> list[str]:
    """A word's fields. The word may have the separator in it."""
    item = text.rsplit(separator, fields - 1)
    if len(item) < fields or not item[-1]:
        example = separator.join(["Oslo", *["X"] * (fields - 2), "B-LOC"])
        raise UserError(f"{quote(text)} lacks a tag. Write every word like {example}.")
    return item


register_format(Format("inline-tags", read, is_corpus=True))
