"""Reads texts to be tagged. A text file is its text, whatever that looks like."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.cleaning import clean
from span_ner.formats.detection.detectors import detect_options
from span_ner.formats.detection.formats import Unrecognised, recognise
from span_ner.formats.detection.texts import SAVE_AS, recognise_texts
from span_ner.formats.detection.unread import UnreadAnnotation
from span_ner.formats.documents import plain_text
from span_ner.formats.files.text import NotText, is_pipe, suffix_of
from span_ner.formats.folders import without_packaging
from span_ner.formats.format import FORMATS, READERS, DataFile, Folder
from span_ner.formats.reading import BROKEN, InputReader
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import GOLD
from span_ner.formats.standard.json_texts import JSON_FORMATS, read_json_texts

# A file of such a name holds texts. In a folder, it is an error if they cannot be read.
_HOLDS_TEXTS = (
    *plain_text.SUFFIXES,
    ".jsonl",
    ".jsonlines",
    ".ndjson",
    ".csv",
    ".tsv",
    ".xlsx",
    ".parquet",
)


def read_texts(
    path: str | Path,
    format: str | None = None,
    options: ReadOptions | None = None,
    notes: Notes | None = None,
) -> Iterator[Document]:
    """The documents at a path, with no entities. The arguments are as in `read_documents`."""
    options = replace(options or ReadOptions(), texts_only=True)
    return TextReader(format).documents(path, options, notes)


class TextReader(InputReader):
    """Goes by a file's name where that says enough.

    Annotation is neither read nor checked, unless the texts are `for_redaction`.
    """

    streamed = ("text", "record")

    def _recognise(self, path: Path, options: ReadOptions) -> str:
        return recognise_texts(path, options)

    def _format_in_folder(self, path: Path, folder: Folder) -> str | None:
        try:
            if self.format in (None, "text"):
                return recognise_texts(path, folder.options)
            return recognise(path, folder.options)  # a .txt file may be in the named format
        except (UserError, PermissionError) as error:
            if self.format and not isinstance(error, NotText):
                return self.format
            holds_texts = not self.format and suffix_of(path) in (*_HOLDS_TEXTS, *SAVE_AS)
            if holds_texts or not isinstance(error, NotText | Unrecognised):
                if folder.notes.on_bad is None and isinstance(error, UserError):
                    raise UserError(f"{error} --skip-bad leaves out each bad file.") from None
                return BROKEN
        folder.notes.ignore("files in no known format", str(path))
        return None

    def _review(self, files: list[DataFile], folder: Folder) -> list[DataFile]:
        formats = [FORMATS[name] for name in sorted({f.format for f in files} & FORMATS.keys())]
        if any(format.is_corpus for format in formats):
            return without_packaging(files, folder)
        return files

    def _documents(self, file: DataFile, notes: Notes) -> Iterator[tuple[str, Document]]:
        if not file.options.for_redaction:
            yield from self._texts(file, notes)
            return
        placed: Iterator[tuple[str, Document]]
        options = replace(file.options, texts_only=False, unreviewed=GOLD)
        if format := self._annotated_format(file, options):
            options = detect_options(file.path, format, options, notes)
            numbered = enumerate(READERS[format](file.path, options, notes), 1)
            placed = ((f"{file.path}, document {n}", document) for n, document in numbered)
        else:
            placed = self._texts(file, notes)
        yield from ((place, clean(document, options, notes, place)) for place, document in placed)

    def _annotated_format(self, file: DataFile, options: ReadOptions) -> str | None:
        """The format whose reader gives the file's entities. Records give theirs as texts do."""
        format = file.format
        if format == "record" and not self.format and not is_pipe(file.path):
            with suppress(Unrecognised, UnreadAnnotation):
                format = recognise(file.path, options)
        return format if format != "record" and FORMATS[format].has_entities else None

    def _texts(self, file: DataFile, notes: Notes) -> Iterator[tuple[str, Document]]:
        if file.format in JSON_FORMATS:
            yield from read_json_texts(file.path, file.options, notes)
            return
        is_annotated = FORMATS[file.format].has_entities
        notes = _about_texts(notes) if is_annotated else notes
        options = replace(file.options, texts_only=True)  # so a reader may pass over the entities
        options = detect_options(file.path, file.format, options, notes)
        for number, document in enumerate(READERS[file.format](file.path, options, notes), 1):
            if is_annotated:
                document = replace(document, entities=[], annotated_labels=None)
            yield f"{file.path}, document {number}", document


def _about_texts(notes: Notes) -> Notes:
    """Notes that pass on a lost text, and nothing about annotation."""
    return Notes(on_bad=lambda error: None if error.what == "entity" else notes.report(error))
