"""Only reviewed annotation is gold.

A reader leaves out what its file marks as rejected. It marks what nobody reviewed with the
reason, in `Document.unreviewed`, and `reviewed` decides what becomes of that.
"""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.shared.losses import describe
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

GOLD, TEXTS = "gold", "texts"  # as the option `unreviewed`
AS_GOLD = "--unreviewed gold (in training, --set read_options.unreviewed=gold)"

NO_ANNOTATION = "texts with no annotation"
NO_ENTITIES = "records with no key for their entities"
REJECTED = "rejected spans"

_SPOOL_BYTES = 1 << 22

_File = TypeVar("_File")


def reviewed(
    placed: Iterable[tuple[_File, str, Document]], options: ReadOptions, notes: Notes
) -> Iterator[tuple[_File, str, Document]]:
    """The reviewed documents, each after its file and its place.

    Where nothing is annotated at all, they are mere texts, and pass with their marks.
    """
    has_gold = False
    files: list[_File] = []  # of the documents that wait
    with SpooledTemporaryFile(_SPOOL_BYTES) as waiting:  # for the first gold, if there is any
        for file, place, document in placed:
            if document.unreviewed and options.unreviewed == GOLD:
                document.unreviewed = None
            if document.unreviewed and options.unreviewed == TEXTS:
                notes.skip(f"entities of {document.unreviewed}", place, len(document.entities))
                yield file, place, replace(document, entities=[])
            elif not document.unreviewed:
                for earlier, text in () if has_gold else _load(waiting):
                    leave_out(text.unreviewed, earlier, notes)
                has_gold = True
                yield file, place, document
            elif has_gold:
                leave_out(document.unreviewed, place, notes)
            else:
                files.append(file)
                pickle.dump((place, document), waiting)
        if has_gold:
            return
        for place, document in _load(waiting):
            if document.entities:
                raise nothing_reviewed(place, document.unreviewed)
        for file, (place, document) in zip(files, _load(waiting), strict=True):
            yield file, place, document


def with_suggestions(options: ReadOptions | None) -> ReadOptions:
    """The options for reading what need not be gold, such as a model's predictions."""
    return replace(options or ReadOptions(), unreviewed=GOLD)


def gold_only(documents: Iterable[Document], place: object) -> Iterator[Document]:
    """Refuse mere texts, which training and scoring would take to have no entities."""
    for document in documents:
        if document.unreviewed:
            raise UserError(
                f"{place} holds no entity in its {document.unreviewed}. To tag text, use allennlp "
                f"predict. If the texts are known to have no entities, say so with {AS_GOLD}."
            )
        yield document


def annotated_only(
    documents: Iterable[Document], place: object, options: ReadOptions, notes: Notes
) -> Iterator[Document]:
    """For redaction with no model, which would pass on a text that nobody has looked at."""
    for number, document in enumerate(documents, 1):
        if document.entities or not document.unreviewed:
            yield document
        elif options.unreviewed == "skip":
            leave_out(document.unreviewed, f"{place}, document {number}", notes)
        else:
            raise UserError(
                f"{place}, document {number}: there is no annotation, so its names would stay "
                "readable. Let a model find them, with allennlp tag MODEL --to redacted. "
                "--unreviewed skip leaves such texts out, and --unreviewed gold says that they "
                "have no names."
            )


def finished_only(
    documents: Iterable[Document], format: str, options: ReadOptions, notes: Notes
) -> Iterator[Document]:
    """For a format that tags every word, and so cannot say that annotation is missing."""
    for document in documents:
        reason = document.unreviewed or (document.is_incomplete and "incomplete texts")
        if not reason or options.unreviewed == GOLD:
            yield document
        elif options.unreviewed == "skip":
            leave_out(reason, describe(document), notes)
        else:
            raise UserError(
                f"{format} would show {reason} as fully annotated (first: {describe(document)}). "
                "Write records, which keep the difference. --unreviewed skip leaves such texts "
                "out, and --unreviewed gold writes them all the same."
            )


def with_verdicts(documents: Iterable[Document]) -> Iterator[tuple[Document, bool]]:
    """For a tool's writer: each document, and whether it is finished gold or a suggestion.

    A model's entities have scores. A document with no entities is taken to be like its neighbour.
    """
    waiting: list[Document] = []
    is_gold = None
    for document in documents:
        if document.entities or document.unreviewed:
            is_scored = any(entity.score is not None for entity in document.entities)
            is_gold = not (is_scored or document.unreviewed)
        waiting.append(document)
        if is_gold is not None:
            yield from ((d, is_gold and not d.is_incomplete) for d in waiting)
            waiting.clear()
    yield from ((document, False) for document in waiting)


def leave_out(reason: str, place: str, notes: Notes, count: int = 1) -> None:
    notes.skip(f"{reason} (--unreviewed gold keeps them)", place, count)


def nothing_reviewed(place: object, reason: str) -> UserError:
    return UserError(
        f"{place}: nothing here was reviewed; there are only {reason}. Finish them and export "
        f"again, or take them as they are with {AS_GOLD}."
    )


def _load(file: IO[bytes]) -> Iterator[Any]:
    size = file.seek(0, 2)
    file.seek(0)
    while file.tell() < size:
        yield pickle.load(file)
