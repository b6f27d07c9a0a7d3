"""What a format is, and the register of formats."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

from span_ner.document import Document
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import Record
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

Reader = Callable[[Path, ReadOptions, Notes], Iterator[Document]]


class Rank(IntEnum):
    """The order in which recognisers are asked. Within a rank, it is that of the names."""

    CERTAIN = 0  # by a file's name or first bytes; asked before the file is taken as text
    OWN = 1  # the document record, whose other keys may be any format's
    MARKED = 2  # by a line or a key that only this format has
    TEXTS = 3  # a table of texts, in which no format so far has found annotation
    SHAPED = 4  # by a shape that other formats can have too
    LAST = 5


@dataclass(frozen=True)
class Writer:
    """Writes a format: `write(documents, target, notes)`.

    suffix: of the files that `convert --split` names.
    target: what `write` takes: a "text" or "binary" stream, or a "folder".
    default_for: the suffixes of an output file that choose this format.
    """

    write: Callable[[Iterable[Document], Any, Notes], None]
    suffix: str
    target: str = "text"
    default_for: tuple[str, ...] = ()


@dataclass
class DataFile:
    """A file to read, and how.

    copy_of: the pipe that it was saved from.
    is_packed: whether it came out of an archive.
    """

    path: Path
    format: str
    options: ReadOptions
    split: str | None = None
    copy_of: Path | None = None
    is_packed: bool = False


@dataclass(frozen=True)
class Folder:
    """What a format's folder rules see.

    paths: its files and those of its subfolders, in order of name, less what is claimed already.
    format: the one that the user named.
    """

    root: Path
    paths: list[Path]
    format: str | None
    options: ReadOptions
    notes: Notes


@dataclass(frozen=True)
class Claim:
    """The part of a folder that a format knows by its layout.

    companions: its other files, which are neither read on their own nor counted.
    corpus: if given, the folder is read as this alone, and the rest counts as "files beside" it.
    """

    files: list[DataFile]
    companions: Collection[Path] = ()
    corpus: str | None = None


@dataclass(frozen=True)
class Format:
    """A kind of file. Every part but the name may be left out.

    name: for `--from`, `--to` and a config's `format`.
    read: gives a file's documents, lazily, and counts in the notes what it leaves out.
    recognise: says from the start of a file whether it is in this format.
    recognise_record: the same for a JSON or Parquet file, from one record.
    is_corpus: whether its files are always annotated corpora, never texts that wait to be tagged.
    has_entities: false if it holds only texts. Beside annotated files, its files are left out.
    claim_files: a folder rule, asked before any file is recognised, unless another format is named.
    review_files: a folder rule for a corpus that has files of this format. It takes all the files
        that would be read, and gives those to read.
    settings_suffixes: how the names of the tool's own settings end. A folder's are passed over.
    """

    name: str
    read: Reader | None = None
    writer: Writer | None = None
    recognise: Callable[[Sample], bool] | None = None
    recognise_record: Callable[[Record, ReadOptions], bool] | None = None
    rank: Rank = Rank.MARKED
    is_corpus: bool = False
    has_entities: bool = True
    claim_files: Callable[[Folder], Claim | None] | None = None
    review_files: Callable[[list[DataFile], Folder], list[DataFile]] | None = None
    settings_suffixes: tuple[str, ...] = ()


FORMATS: dict[str, Format] = {}
READERS: dict[str, Reader] = {}
WRITERS: dict[str, Writer] = {}


def register_format(format: Format) -> Format:
    """Make a format known to every command, config and function that reads or writes."""
    if format.name in FORMATS:
        raise ValueError(f"There is a format named {format.name!r} already. Choose another name.")
    FORMATS[format.name] = format
    if format.read:
        READERS[format.name] = format.read
    if format.writer:
        WRITERS[format.name] = format.writer
    return format


def format_for_output(path: Path) -> str:
    """The format that an output file's suffix asks for, or else the document record."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return next((name for name in WRITERS if suffix in WRITERS[name].default_for), "record")
