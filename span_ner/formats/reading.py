"""What texts and corpora share: the way from a path to its files, in folders and archives too."""

import logging
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import folders
from span_ner.formats.detection.formats import ARCHIVE, Unrecognised
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.archives import is_archive, unpack
from span_ner.formats.files.copies import temporary_copy
from span_ner.formats.files.parquet import is_parquet
from span_ner.formats.files.text import CHUNK_BYTES, is_pipe, open_bytes, resumed, suffix_of
from span_ner.formats.format import READERS, DataFile, Folder
from span_ner.formats.shared.notes import BadInput, Notes, printable, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.words import sentences_by_line

logger = logging.getLogger(__name__)

# In place of a file's format:
PIPE = "pipe"
BROKEN = ""  # it has a fault, which is reported when its turn comes

_PIPE_HEAD_BYTES = 1 << 16


class PlacedDocument(NamedTuple):
    """A document, and where it was found, by the names that the user knows."""

    file: DataFile
    place: str
    document: Document

    def with_id(self) -> Document:
        """Where an output needs an id, a document that has none is known by its place."""
        if self.document.id is None:
            self.document.id = self.place
        return self.document


class InputReader(ABC):
    """Finds the files that a path names, and reads them. `format` is the user's choice."""

    streamed: Collection[str] = ()  # the formats that are read from a pipe before it ends

    def __init__(self, format: str | None = None) -> None:
        if format is not None and format not in READERS:
            raise UserError(f"{format!r} is not a format. Choose one of: {', '.join(READERS)}.")
        self.format = format

    @abstractmethod
    def _recognise(self, path: Path, options: ReadOptions) -> str:
        """The format of a file, or ARCHIVE."""

    @abstractmethod
    def _format_in_folder(self, path: Path, folder: Folder) -> str | None:
        """The same, or BROKEN. A file that is passed over is counted, and gives None."""

    @abstractmethod
    def _review(self, files: list[DataFile], folder: Folder) -> list[DataFile]:
        """Which of a folder's files to read, now that their formats are known."""

    @abstractmethod
    def _documents(self, file: DataFile, notes: Notes) -> Iterator[tuple[str, Document]]:
        """Each document of one file, after its place."""

    def read(self, path: Path, options: ReadOptions, notes: Notes) -> Iterator[PlacedDocument]:
        if options.skip_bad and notes.on_bad is None:
            notes.on_bad = partial(_skip, notes)
        yield from self._read_all(path, self.find_files(path, options, notes), options, notes)

    def _read_all(
        self, path: Path, files: list[DataFile], options: ReadOptions, notes: Notes
    ) -> Iterator[PlacedDocument]:
        return self.read_files(files, notes, is_alone=not path.is_dir())

    def documents(
        self, path: str | Path, options: ReadOptions | None, notes: Notes | None
    ) -> Iterator[Document]:
        """As `read`, less the places. Without `notes`, what they would count is logged."""
        own_notes = Notes() if notes is None else notes
        for placed in self.read(Path(path), options or ReadOptions(), own_notes):
            yield placed.document
        if notes is None:
            own_notes.log()

    def find_files(
        self, path: Path, options: ReadOptions, notes: Notes, leave_out: Collection[Path] = ()
    ) -> list[DataFile]:
        """The files that a path names, each with its format. `leave_out` has resolved paths."""
        if path.is_dir():
            paths = folders.walk(path, leave_out)
            return self._files_of_folder(Folder(path, paths, self.format, options, notes))
        if is_pipe(path):
            return [DataFile(path, PIPE, options)]
        if not path.exists():
            raise UserError(f"{path} does not exist. Check the name.")
        format = self._format_of_file(path, options)
        if options.split and format not in ("genia", ARCHIVE):
            raise UserError(f"{path} is one file, with no {options.split} part. Leave out --part.")
        return [DataFile(path, format, options)]

    def read_files(
        self, files: Iterable[DataFile], notes: Notes, is_alone: bool = False
    ) -> Iterator[PlacedDocument]:
        """`is_alone` raises a file's fault whatever `notes.on_bad`, as nothing else is left."""
        for file in files:
            has_started = False
            try:
                for placed in self._read_file(file, notes):
                    has_started = True
                    yield placed
            except (UserError, PermissionError, FileNotFoundError) as error:  # not a full disk
                if notes.on_bad is None and isinstance(error, BadInput) and error.what != "file":
                    advice = f"--skip-bad leaves out each bad {error.what}."
                    raise UserError(f"{error} {advice}") from None
                if notes.on_bad is None or is_alone:
                    raise
                cause = f"{file.path} cannot be read ({getattr(error, 'strerror', '')})."
                message = str(error) if isinstance(error, UserError) else cause
                notes.report(BadInput(message, "file ending" if has_started else "file"))

    def _format_of_file(self, path: Path, options: ReadOptions) -> str:
        try:
            with open_bytes(path) as stream:
                if is_archive(path, stream.read(512)):
                    return ARCHIVE
            return self.format or self._recognise(path, options)
        except Unrecognised:
            if not options.lines or Sample(path, options).is_json:
                raise
            return "text"
        except UserError as error:
            raise BadInput(str(error), "file") from None

    def _files_of_folder(self, folder: Folder) -> list[DataFile]:
        claimed, others = folders.claim(folder)
        files = []
        for path in others:
            found = self._format_in_folder(path, folder)
            if found is None:
                continue
            if self._is_other_format(path, found):
                folder.notes.ignore(f"files that are not {self.format}", str(path))
            else:
                format = found if found == ARCHIVE else self.format or found
                files.append(DataFile(path, format, folder.options))
        folders.set_splits(files, folder.root)
        files = self._review(sorted(claimed + files, key=lambda file: file.path), folder)
        if not files:
            lines = [f"{folder.root} has no file in a format that docs/formats.md lists."]
            lines += [
                *folder.notes.lines(),
                "--from text reads every text file, whatever its name.",
            ]
            raise UserError("\n".join(lines))
        split = folder.options.split
        return files if split is None else folders.keep_split(files, split, folder.root)

    def _is_other_format(self, path: Path, found: str) -> bool:
        """Documents may lie beside the files of a named format, and annotation beside texts."""
        if self.format in (None, found):
            return False
        if self.format == "text":
            return found in ("docx", "pdf") or suffix_of(path) == ".ann"
        return found in ("text", "brat", "docx", "pdf")

    def _read_file(self, file: DataFile, notes: Notes) -> Iterator[PlacedDocument]:
        if file.copy_of:
            with notes.about_copy(file.path, file.copy_of) as inner:
                yield from self._read_file(replace(file, copy_of=None), inner)
        elif file.format == BROKEN:  # trying again raises its fault
            format = self._format_of_file(file.path, file.options)
            yield from self._read_file(replace(file, format=format), notes)
        elif file.format == PIPE:
            yield from self._read_pipe(file, notes)
        elif file.format == ARCHIVE:
            yield from self._read_archive(file, notes)
        else:
            notes.for_redaction = file.options.for_redaction
            named = replace(file, path=Path(notes.named(str(file.path))))
            for place, document in self._documents(file, notes):
                if file.options.tokenized and document.sentences is None:
                    document.sentences = sentences_by_line(document.text)
                document.line_breaks = file.options.line_breaks or document.line_breaks
                if isinstance(document.id, str):
                    document.id = notes.named(document.id)
                place = _as_id(notes.record or place)
                is_line = file.format == "text" and file.options.lines
                yield PlacedDocument(
                    named, document.id if is_line else notes.named(place), document
                )

    def _read_archive(self, file: DataFile, notes: Notes) -> Iterator[PlacedDocument]:
        if file.is_packed:
            raise UserError(f"{file.path} is an archive inside an archive. Unpack the outer one.")
        with temporary_copy(file.path, notes) as (copy, inner):
            for name in unpack(file.path, copy):
                notes.ignore("links in an archive", f"{quote(name)} in {file.path}")
            members = [
                replace(member, split=member.split or file.split, is_packed=True)
                for member in self.find_files(copy, file.options, inner)
            ]
            yield from self.read_files(members, inner)

    def _read_pipe(self, file: DataFile, notes: Notes) -> Iterator[PlacedDocument]:
        """What is not `streamed` is read from a copy."""
        with open_bytes(file.path) as pipe, temporary_copy(file.path, notes) as (copy, inner):
            head = pipe.read(_PIPE_HEAD_BYTES) + pipe.readline(CHUNK_BYTES)
            copy.write_bytes(head)
            if format := self._streamed_format(copy, file.options):
                with resumed(file.path, head, pipe):
                    yield from self._read_file(replace(file, format=format), notes)
                return
            with copy.open("ab") as target:
                shutil.copyfileobj(pipe, target)
            files = self.find_files(copy, file.options, inner)
            yield from self.read_files(files, inner, is_alone=True)

    def _streamed_format(self, head: Path, options: ReadOptions) -> str | None:
        if not self.streamed or is_parquet(head):
            return None
        try:
            [file] = self.find_files(head, options, Notes())
        except UserError:
            return None
        return file.format if file.format in self.streamed else None


def _as_id(place: str) -> str:
    """FILE:LINE, or for an item of a JSON array, its number."""
    return re.sub(r", line \d+(?=, record \d+$)", "", re.sub(r", line (\d+)$", r":\1", place))


def _skip(notes: Notes, error: BadInput) -> None:
    """List and count a piece of bad input."""
    plural = "entities" if error.what == "entity" else f"{error.what}s"
    notes.skip(f"bad {plural}", str(error).partition(": ")[0])
    logger.warning("Left out a bad %s: %s", error.what, printable(str(error)))
