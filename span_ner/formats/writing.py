"""Documents to a file or a folder, which appears only once it is whole."""

import argparse
import gzip
import importlib
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from span_ner.common.outputs import atomic_folder, atomic_write
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.table_writers import TABLE_SUFFIXES, table_writer
from span_ner.formats.format import WRITERS, format_for_output
from span_ner.formats.redacting import RedactionFlags, add_redaction_arguments
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.tools.label_studio import config_path
from span_ner.redaction.redactor import Redactor

_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".xlsm", ".ods", ".numbers")


def write_documents(
    documents: Iterable[Document], path: str | Path, format: str, notes: Notes
) -> None:
    """Write documents in a format, and count in `notes` what it cannot hold.

    "-" is standard output, and a name that ends in .gz is compressed.
    """
    Output(format).write(documents, path, notes)


@dataclass(frozen=True)
class Output:
    """A format to write, with its options.

    redactor: what `redaction` describes, once its files are read.
    is_redacted: the documents were redacted as they were tagged.
    """

    format: str
    redaction: RedactionFlags = RedactionFlags()
    redactor: Redactor | None = None
    is_redacted: bool = False

    @property
    def redacts(self) -> bool:
        return self.format == "redacted"

    @classmethod
    def for_file(cls, path: str | Path) -> "Output":
        """The format that the name's suffix asks for."""
        _check_table_name(Path(path))
        return cls(format_for_output(Path(path)))

    def targets(self, path: str | Path) -> list[Path]:
        """All that writing to `path` makes. A folder that is in use is refused."""
        path = Path(path)
        if _target_kind(path, self.format) == "folder":
            _check_new_folder(path)
        elif path.is_dir():
            raise UserError(f"{path} is a folder. Name a file to write.")
        has_config = self.format == "label-studio" and str(path) != "-"
        return [path, config_path(path)] if has_config else [path]

    def needs_ids(self, path: str | Path) -> bool:
        """Nothing else ties a table's row to its document."""
        return _target_kind(Path(path), self.format) == "table"

    def write(self, documents: Iterable[Document], path: str | Path, notes: Notes) -> None:
        with self.open(path, notes) as write:
            write(documents)

    @contextmanager
    def open(
        self, path: str | Path, notes: Notes
    ) -> Iterator[Callable[[Iterable[Document]], None]]:
        """Give a function to call once with the documents. The file appears as the block ends."""
        options: dict[str, Any] = {}
        if self.redacts:
            options["redactor"] = self.redactor or self.redaction.redactor(ReadOptions())
            options["is_done"] = self.is_redacted
        if self.format == "label-studio":  # its labelling config is a second file
            options["beside"] = Path(path)
        with open_target(Path(path), self.format) as target:
            yield lambda documents: WRITERS[self.format].write(documents, target, notes, **options)


def add_write_arguments(parser: argparse.ArgumentParser, redacts: bool = True) -> None:
    """Add `--to` and the flags of redaction, which `choose_output` reads."""
    group = parser.add_argument_group("writing")
    group.add_argument(
        "--to",
        choices=WRITERS,
        metavar="FORMAT",
        help=f"one of {', '.join(WRITERS)} (default: what the output's suffix says, such as "
        "table for .csv, .tsv, .xlsx and .parquet, or else record)",
    )
    if redacts:
        add_redaction_arguments(parser)


def choose_output(args: argparse.Namespace, path: str | Path) -> Output:
    """The output that the flags and the file's name ask for, checked before any work is done."""
    path = Path(path)
    format = args.to or format_for_output(path)
    if args.to is None or "table" in WRITERS[format].target:
        _check_table_name(path)
    missing = None if format == "redacted" else "--to redacted"
    return Output(format, RedactionFlags.from_arguments(args, missing))


def _check_table_name(path: Path) -> None:
    """Refuse a name whose kind of table cannot be written."""
    suffix = _suffix(path)
    if suffix in _OTHER_SPREADSHEETS:
        raise UserError(f"{path}: {suffix} files cannot be written. End the name in .xlsx or .csv.")
    if suffix in (".xlsx", ".parquet") and path.suffix == ".gz":
        raise UserError(f"{path}: a {suffix} file is compressed already. Leave out .gz.")
    if suffix == ".parquet":
        importlib.import_module("pyarrow")  # span-ner-runtime may lack it: fail before tagging


def _target_kind(path: Path, format: str) -> str:
    """What the format is written to. For "text or table", the file's suffix decides."""
    kind = WRITERS[format].target
    if kind == "text or table":
        return "table" if _suffix(path) in TABLE_SUFFIXES else "text"
    return kind


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_target(path: Path, format: str) -> Iterator[Any]:
    """Open what the format's `write` takes: a stream, a folder, or a function for a table."""
    kind = _target_kind(path, format)
    if kind == "table":
        _check_table_name(path)
    if kind == "folder":
        _check_new_folder(path)
        with atomic_folder(path) as folder:
            yield folder
        return
    with ExitStack() as stack:
        stream: Any
        if str(path) == "-":
            sys.stdout.flush()
            stream = sys.stdout.buffer
        else:
            stream = stack.enter_context(atomic_write(path, binary=True))
        if path.suffix == ".gz":
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        if kind == "text":
            # A lone surrogate becomes `\udXXX`, which JSON reads back as the same code point.
            stream = io.TextIOWrapper(stream, "utf-8", "backslashreplace", newline="")
            stack.callback(stream.detach)
        yield table_writer(stream, _suffix(path)) if kind == "table" else stream


def _check_new_folder(path: Path) -> None:
    """People correct a folder's files in place, so none is ever replaced."""
    if str(path) == "-" or (path.exists() and (not path.is_dir() or any(path.iterdir()))):
        raise UserError(f"{path} must be a new or empty folder, so that no annotation is lost.")
