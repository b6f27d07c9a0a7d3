"""Files to Documents and back. docs/formats.md lists the formats."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.formats import conll, plain_text, record, yu
from span_ner.formats.json_files import read_records
from span_ner.formats.notes import Notes
from span_ner.formats.options import ReadOptions, add_option_arguments, read_options
from span_ner.formats.text import read_text

__all__ = ["Notes", "ReadOptions", "add_read_arguments", "read_documents", "read_options"]

READERS = {"record": record.read, "conll": conll.read, "yu": yu.read, "text": plain_text.read}


def read_documents(
    path: str | Path,
    format: str | None = None,
    options: ReadOptions | None = None,
    notes: Notes | None = None,
) -> Iterator[Document]:
    """The documents of a file or a folder, lazily. Without `notes`, what was skipped is logged."""
    path, options, own_notes = Path(path), options or ReadOptions(), notes or Notes()
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        name = format or "conll"
        if not format and read_text(file, options.encoding, 100).lstrip().startswith("{"):
            name = "yu" if "ners" in next(read_records(file, options.encoding))[1] else "record"
        yield from READERS[name](file, options, own_notes)
    if notes is None:
        own_notes.log()


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading data")
    group.add_argument("--from", dest="format", choices=list(READERS), metavar="FORMAT")
    add_option_arguments(group)
