"""Reads annotated data. Only here is a file searched for columns and marks."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.cleaning import clean, warn_of_like_labels, warn_of_unknown_labels
from span_ner.formats.detection.detectors import detect_options
from span_ner.formats.detection.formats import Unrecognised, recognise
from span_ner.formats.detection.unread import UnreadAnnotation, sign_in_fields
from span_ner.formats.files.text import NotText
from span_ner.formats.folders import is_about_the_data, without_packaging
from span_ner.formats.format import FORMATS, READERS, DataFile, Folder
from span_ner.formats.reading import BROKEN, InputReader, PlacedDocument
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import GOLD, NO_ANNOTATION, reviewed


def read_corpus(
    path: str | Path,
    format: str | None = None,
    options: ReadOptions | None = None,
    notes: Notes | None = None,
) -> Iterator[Document]:
    """The documents at a path, with their entities. The arguments are as in `read_documents`."""
    return CorpusReader(format).documents(path, options, notes)


class CorpusReader(InputReader):
    """Recognises a file by its content, and mends its entities as the options say."""

    def _read_all(
        self, path: Path, files: list[DataFile], options: ReadOptions, notes: Notes
    ) -> Iterator[PlacedDocument]:
        found: Iterable[tuple[DataFile, str, Document]]
        found = super()._read_all(path, files, options, notes)
        may_have_gold = not (options.for_redaction or all(map(_has_mere_texts, files)))
        if options.unreviewed == GOLD or may_have_gold:
            found = reviewed(found, options, notes)
        labels: set[str] = set()
        for file, place, document in found:
            labels.update(entity.label for entity in document.entities)
            yield PlacedDocument(file, place, clean(document, options, notes, place))
        if labels:
            warn_of_unknown_labels(options, labels, path)
            warn_of_like_labels(labels, options, path)

    def _recognise(self, path: Path, options: ReadOptions) -> str:
        return recognise(path, options)

    def _format_in_folder(self, path: Path, folder: Folder) -> str | None:
        found = None
        try:
            if self.format == "text" or not is_about_the_data(path):
                found = recognise(path, folder.options)
        except NotText:
            pass
        except (UserError, PermissionError) as error:
            if self.format or isinstance(error, Unrecognised):
                found = self.format
            elif isinstance(error, UnreadAnnotation):
                reason = "files with annotation in no known format (name one to see why)"
                folder.notes.skip(reason, str(path))
                return None
            elif folder.notes.on_bad is None:
                raise
            else:
                return BROKEN
        if found is None:
            folder.notes.ignore("files in no known format", str(path))
        return found

    def _review(self, files: list[DataFile], folder: Folder) -> list[DataFile]:
        formats = [FORMATS[name] for name in sorted({f.format for f in files} & FORMATS.keys())]
        if not any(format.has_entities for format in formats):
            return files
        files = without_packaging(files, folder)
        # A table or a page there may be of anything, so it is not opened. Texts go to `reviewed`.
        strays = [file for file in files if _has_mere_texts(file) and file.format != "text"]
        for file in strays:
            reason = "files with no annotation beside annotated ones (name one to read it)"
            folder.notes.skip(reason, str(file.path))
        files = [file for file in files if file.format == "text" or not _has_mere_texts(file)]
        for format in formats:
            files = format.review_files(files, folder) if format.review_files else files
        return files

    def _documents(self, file: DataFile, notes: Notes) -> Iterator[tuple[str, Document]]:
        options = detect_options(file.path, file.format, file.options, notes)
        for number, document in enumerate(READERS[file.format](file.path, options, notes), 1):
            place = f"{file.path}, document {number}"
            if file.format == "record" and not document.entities and sign_in_fields(document.extra):
                notes.ignore("keys that look like annotation, in records with no entities", place)
            if _has_mere_texts(file):
                document.unreviewed = NO_ANNOTATION
            yield place, document


def _has_mere_texts(file: DataFile) -> bool:
    return file.format in FORMATS and not FORMATS[file.format].has_entities
