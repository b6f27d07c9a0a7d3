"""A plain text file: one document, with its path as the id, or a document a line."""

from collections.abc import Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.text import read_lines, read_text
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

SUFFIXES = (".txt", ".text", ".md", ".rst")


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    if options.text_field or options.delimiter or options.tag_columns or options.word_column:
        notes.warn(
            f"{path} is read as plain text, which has no keys or columns. "
            "--from spreadsheet reads a table, --from record JSON, and --from conll a word a row."
        )
    if not options.lines:
        yield Document(read_text(path, options.encoding), id=str(path))
        return
    for number, line in enumerate(read_lines(path, options.encoding, notes), 1):
        if line.strip():
            yield Document(line, id=f"{path}:{number}")


def has_no_suffix(sample: Sample) -> bool:
    """As a pipe has none, nor a file that ends in its number."""
    return not sample.suffix or sample.suffix[1:].isdigit()


def _recognise(sample: Sample) -> bool:
    return (sample.suffix in SUFFIXES or has_no_suffix(sample)) and not sample.is_json


register_format(Format("text", read, recognise=_recognise, rank=Rank.LAST, has_entities=False))
