"""Files to Documents and back. docs/formats.md lists the formats."""

import argparse
import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.formats import documents, research, standard, tools
from span_ner.formats.corpus import read_corpus
from span_ner.formats.detection.sample import Sample
from span_ner.formats.format import FORMATS, READERS, WRITERS, Format, Rank, Writer, register_format
from span_ner.formats.shared.notes import BadInput, Notes
from span_ner.formats.shared.options import ReadOptions, add_option_arguments, read_options
from span_ner.formats.texts import read_texts
from span_ner.formats.writing import write_documents

__all__ = [
    "FORMATS",
    "READERS",
    "WRITERS",
    "BadInput",
    "Format",
    "Notes",
    "Rank",
    "ReadOptions",
    "Sample",
    "Writer",
    "add_read_arguments",
    "read_corpus",
    "read_documents",
    "read_options",
    "read_texts",
    "register_format",
    "write_documents",
]

# Each file of these folders registers its format.
for _folder in (documents, standard, research, tools):
    for _module in pkgutil.iter_modules(_folder.__path__):
        importlib.import_module(f"{_folder.__name__}.{_module.name}")


def read_documents(
    path: str | Path,
    format: str | None = None,
    options: ReadOptions | None = None,
    notes: Notes | None = None,
) -> Iterator[Document]:
    """The documents of a file, a folder, an archive or a pipe, lazily.

    This is `read_corpus`, or `read_texts` if `options.texts_only` is set.

    `notes` counts what was left out or changed; without it, that is logged. Bad input is raised,
    unless `notes.on_bad` takes it or `options.skip_bad` has it logged.
    """
    read = read_texts if options and options.texts_only else read_corpus
    return read(path, format, options, notes)


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    """`--from`, which becomes `args.format`, and the flags that `read_options` collects."""
    group = parser.add_argument_group("reading data")
    group.add_argument(
        "--from",
        dest="format",
        choices=READERS,
        metavar="FORMAT",
        help=f"one of {', '.join(READERS)} (default: recognised from the content)",
    )
    add_option_arguments(group)
