"""A plain text file: one document, with its path as the id, or a document a line."""

import logging
from collections.abc import Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.copies import as_named
from span_ner.formats.files.text import read_lines, read_text
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

logger = logging.getLogger(__name__)

_SUFFIXES = ("", ".txt", ".text", ".md", ".rst")


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    if options.text_field:
        message = "%s is read as plain text, which has no %r. --from spreadsheet reads a table."
        logger.warning(message, as_named(str(path)), options.text_field)
    if not options.lines:
        yield Document(read_text(path, options.encoding), id=str(path))
        return
    for number, line in enumerate(read_lines(path, options.encoding, notes), 1):
        if line.strip():
            yield Document(line, id=f"{path}:{number}")


def _recognise(sample: Sample) -> bool:
    return (sample.suffix in _SUFFIXES or sample.suffix[1:].isdigit()) and not sample.is_json


register_format(Format("text", read, recognise=_recognise, rank=Rank.LAST, has_entities=False))
