"""The one way in: from a file, a folder, an archive or a pipe to its documents."""

import logging
import shutil
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.cleaning import clean, warn_of_like_labels, warn_of_unknown_labels
from span_ner.formats.detection.detectors import detect_options
from span_ner.formats.detection.formats import ARCHIVE, Unrecognised, recognise
from span_ner.formats.detection.sample import Sample
from span_ner.formats.detection.unread import sign_in_fields
from span_ner.formats.files.archives import is_archive, unpack
from span_ner.formats.files.copies import as_named, temporary_copy
from span_ner.formats.files.parquet import is_parquet
from span_ner.formats.files.text import CHUNK_BYTES, is_pipe, open_bytes, resumed
from span_ner.formats.folders import BROKEN, DataFile, plan
from span_ner.formats.format import FORMATS, READERS
from span_ner.formats.shared.notes import BadInput, Notes, printable
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.words import sentences_by_line
from span_ner.formats.texts import JSON_FORMATS, read_json_texts

logger = logging.getLogger(__name__)

PIPE = "pipe"
_PIPE_HEAD_BYTES = 1 << 16


class Reading(NamedTuple):
    """A document, and where it was found."""

    file: DataFile
    place: str
    document: Document


def read_documents(
    path: str | Path,
    format: str | None = None,
    options: ReadOptions | None = None,
    notes: Notes | None = None,
) -> Iterator[Document]:
    """The documents of a file, a folder, an archive or a pipe, lazily.

    `notes` counts what was left out or changed; without it, that is logged. Bad input is raised,
    unless `notes.on_bad` takes it or `options.skip_bad` has it logged.
    """
    own_notes = Notes() if notes is None else notes
    for _, document in read_with_files(path, format, options or ReadOptions(), own_notes):
        yield document
    if notes is None:
        own_notes.log()


def read_with_files(
    path: str | Path, format: str | None, options: ReadOptions, notes: Notes, packed: bool = False
) -> Iterator[tuple[DataFile, Document]]:
    """Each document, after the file that it came from. `packed` is true inside an archive."""
    if options.skip_bad and notes.on_bad is None:
        notes.on_bad = partial(_skip, notes)
    files = find_files(Path(path), format, options, notes)
    labels: set[str] = set()
    has_entities: dict[Path, bool] = {}  # of each file that may hold mere texts
    for file, place, document in read_files(files, format, notes, packed, not Path(path).is_dir()):
        if not options.texts_only:
            labels.update(entity.label for entity in document.entities)
            if file.format in ("text", "record"):
                name = Path(as_named(str(file.path)))
                has_entities[name] = has_entities.get(name) or bool(document.entities)
            document = clean(document, options, notes, place)
        yield file, document
    if labels:
        warn_of_unknown_labels(options, labels, path)
        warn_of_like_labels(labels, options, path)
        for name in (name for name, found in has_entities.items() if not found):
            notes.change("files with no annotation, read as texts with no entities", str(name))


def find_files(
    path: Path,
    format: str | None,
    options: ReadOptions,
    notes: Notes,
    leave_out: Collection[Path] = (),
) -> list[DataFile]:
    """The files that a path names, each with its format. `leave_out` has resolved paths."""
    if format is not None and format not in READERS:
        raise UserError(f"{format!r} is not a format. Choose one of: {', '.join(READERS)}.")
    if path.is_dir():
        return plan(path, format, options, notes, leave_out)
    if is_pipe(path):
        return [DataFile(path, PIPE, options)]
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the name.")
    try:
        with open_bytes(path) as stream:
            format = ARCHIVE if is_archive(path, stream.read(512)) else format
        format = format or recognise(path, options)
    except Unrecognised:
        if not options.lines or Sample(path, options).is_json:
            raise
        format = "text"
    except UserError as error:
        raise BadInput(str(error), "file") from None
    if options.split and format not in ("genia", ARCHIVE):
        raise UserError(f"{path} is one file, with no {options.split} part. Leave out --part.")
    return [DataFile(path, format, options)]


def read_files(
    files: Iterable[DataFile],
    format: str | None,
    notes: Notes,
    packed: bool = False,
    is_alone: bool = False,
) -> Iterator[Reading]:
    """Every command's documents come from here.

    format: the one that the user named, for what is in archives and pipes.
    is_alone: whether a file's fault is raised whatever `notes.on_bad`, as nothing else is left.
    """
    for file in files:
        has_started = False
        try:
            for reading in _read_file(file, format, notes, packed):
                has_started = True
                yield reading
        except (UserError, PermissionError, FileNotFoundError) as error:  # not a full disk
            if notes.on_bad is None and isinstance(error, BadInput) and error.what != "file":
                raise UserError(f"{error} --skip-bad leaves out each bad {error.what}.") from None
            if notes.on_bad is None or is_alone:
                raise
            cause = f"{file.path} cannot be read ({getattr(error, 'strerror', '')})."
            message = str(error) if isinstance(error, UserError) else cause
            notes.report(BadInput(message, "file ending" if has_started else "file"))


def _read_file(file: DataFile, format: str | None, notes: Notes, packed: bool) -> Iterator[Reading]:
    if file.format == BROKEN:  # trying again raises its fault
        [file] = find_files(file.path, format, file.options, notes)
    if file.format == PIPE:
        yield from _read_pipe(file, format, notes)
    elif file.format == ARCHIVE:
        if packed:
            raise UserError(f"{file.path} is an archive inside an archive. Unpack the outer one.")
        with temporary_copy(file.path) as copy:
            unpack(file.path, copy)
            members = find_files(copy, format, file.options, notes)
            members = [replace(member, split=member.split or file.split) for member in members]
            yield from read_files(members, format, notes, packed=True)
    else:
        for place, document in _documents(file, notes):
            if file.options.tokenized and document.sentences is None:
                document.sentences = sentences_by_line(document.text)
            document.line_breaks = file.options.line_breaks or document.line_breaks
            if isinstance(document.id, str):
                document.id = as_named(document.id)
            is_line = file.format == "text" and file.options.lines
            yield Reading(file, document.id if is_line else as_named(place), document)


def _documents(file: DataFile, notes: Notes) -> Iterator[tuple[str, Document]]:
    if file.options.texts_only and file.format in JSON_FORMATS:
        yield from read_json_texts(file.path, file.options, notes)
        return
    drops_entities = file.options.texts_only and FORMATS[file.format].has_entities
    if drops_entities:
        notes = _about_texts(notes)
    options = detect_options(file.path, file.format, file.options, notes)
    for number, document in enumerate(READERS[file.format](file.path, options, notes), 1):
        place = f"{file.path}, document {number}"
        if drops_entities:
            document = replace(document, entities=[], annotated_labels=None)
        elif file.format == "record" and not document.entities and sign_in_fields(document.extra):
            notes.ignore("keys that look like annotation, in records with no entities", place)
        yield place, document


def _about_texts(notes: Notes) -> Notes:
    """Notes that pass on a lost text, and nothing about annotation."""
    return Notes(on_bad=lambda error: None if error.what == "entity" else notes.report(error))


def _read_pipe(file: DataFile, format: str | None, notes: Notes) -> Iterator[Reading]:
    """Lines to be tagged are read as they come. Anything else is read from a copy."""
    with open_bytes(file.path) as pipe, temporary_copy(file.path) as copy:
        head = pipe.read(_PIPE_HEAD_BYTES) + pipe.readline(CHUNK_BYTES)
        copy.write_bytes(head)
        if found := _format_of_lines(copy, format, file.options):
            with resumed(file.path, head, pipe):
                yield from _read_file(replace(file, format=found), format, notes, packed=False)
            return
        with copy.open("ab") as target:
            shutil.copyfileobj(pipe, target)
        files = find_files(copy, format, file.options, notes)
        yield from read_files(files, format, notes, is_alone=True)


def _format_of_lines(head: Path, format: str | None, options: ReadOptions) -> str | None:
    """The format that the start of a pipe shows, if its reader opens the input only once."""
    if not options.texts_only or is_parquet(head):
        return None
    try:
        [file] = find_files(head, format, options, Notes())
    except UserError:
        return None
    return file.format if file.format in ("text", "record") else None


def _skip(notes: Notes, error: BadInput) -> None:
    """List and count a piece of bad input."""
    plural = "entities" if error.what == "entity" else f"{error.what}s"
    notes.skip(f"bad {plural}", str(error).partition(": ")[0])
    logger.warning("Left out a bad %s: %s", error.what, printable(str(error)))
