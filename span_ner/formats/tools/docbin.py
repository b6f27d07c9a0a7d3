"""spaCy's DocBin. spaCy is imported only here, and only when a file is read or written."""

import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

from span_ner.document import INCOMPLETE, Document, Entity, outermost
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.text import CHUNK_BYTES, check_expansion, open_bytes
from span_ner.formats.format import Format, Rank, Writer, register_format
from span_ner.formats.shared.losses import describe, in_utf8, note_lost
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import NO_ANNOTATION
from span_ner.processing.segmentation import sentences_of

SPAN_GROUP = "sc"  # where spaCy's span categorizer looks
_USER_KEY = "span_ner"
_ANNOTATED = "annotated_labels"


def is_docbin(head: bytes) -> bool:
    try:
        return b"version" in zlib.decompressobj().decompress(head, 16)
    except zlib.error:
        return False


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    with open_bytes(path) as stream:
        packed = stream.read()
    try:
        _check_size(path, packed)
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab

        docs = DocBin(store_user_data=True).from_bytes(packed).get_docs(Vocab())
        for number, doc in enumerate(docs, 1):
            yield _document(doc, options, notes, f"{path}, document {number}")
    except (UserError, ImportError):
        raise
    except Exception as error:  # spaCy and msgpack raise many kinds for damaged data
        raise UserError(f"{path} is not a whole spaCy DocBin ({error}). Save it again.") from None


def _check_size(path: Path, packed: bytes) -> None:
    unpacker, size, rest = zlib.decompressobj(), 0, packed
    while not unpacker.eof and (chunk := unpacker.decompress(rest, 16 * CHUNK_BYTES)):
        size, rest = size + len(chunk), unpacker.unconsumed_tail
        check_expansion(path, len(packed), size)
    if not unpacker.eof:
        raise ValueError("it is cut short")


def _document(doc: Any, options: ReadOptions, notes: Notes, place: str) -> Document:
    groups = {"ents": doc.ents, **doc.spans}
    wanted = [options.tags_field] if options.tags_field else ["ents", SPAN_GROUP]
    entities = []
    for name, spans in groups.items():
        if name not in wanted:
            notes.skip(f"spans in the group {name!r}, which --tags-field reads", place, len(spans))
            continue
        kept = [span for span in spans if span.label_ and span.text]
        notes.skip("spans with no label or no text", place, len(spans) - len(kept))
        entities += [Entity(span.start_char, span.end_char, span.label_) for span in kept]
    stored = json.loads(doc.user_data.get(_USER_KEY, "{}"))
    extra, labels = dict(stored.get("extra", {})), stored.get(_ANNOTATED)
    document = Document(doc.text, entities, None, stored.get("id"), extra, labels)
    if not set(wanted) & set(doc.spans):  # spaCy tells a word with no tag from one outside
        if wanted[0] != "ents" or not doc.has_annotation("ENT_IOB"):
            document.unreviewed = NO_ANNOTATION
        elif not doc.has_annotation("ENT_IOB", require_complete=True):
            notes.change("texts with untagged words, marked as incomplete", place)
            document.extra[INCOMPLETE] = True
    return document


def write(documents: Iterable[Document], stream: IO[bytes], notes: Notes) -> None:
    """Every entity goes into the span group "sc", and the outermost ones into `ents` too."""
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    docs, vocabulary = DocBin(store_user_data=True), Vocab()
    for document in documents:
        note_lost(document, notes, scores=True, words=True)
        document = in_utf8(document, notes)
        starts, words, spaces = _tokens(document)
        doc = Doc(vocabulary, words=words, spaces=spaces)
        first = {start: index for index, start in enumerate(starts)}
        last = {start + len(words[index]): index + 1 for start, index in first.items()}
        spans = {e: Span(doc, first[e.start], last[e.end], e.label) for e in document.entities}
        if spans or not document.unreviewed:
            doc.spans[SPAN_GROUP] = list(spans.values())
            doc.ents = [spans[entity] for entity in outermost(document.entities)]
        if len(doc.ents) < len(spans):
            reason = f'inner entities, kept in spans["{SPAN_GROUP}"] but not in ents'
            notes.change(reason, describe(document), len(spans) - len(doc.ents))
        stored = {"id": document.id, "extra": document.extra, _ANNOTATED: document.annotated_labels}
        doc.user_data[_USER_KEY] = json.dumps(stored)
        docs.add(doc)
    stream.write(docs.to_bytes())


def _tokens(document: Document) -> tuple[list[int], list[str], list[bool]]:
    """Tokens that spell the whole text, cut at the edges of words and of entities."""
    entity_starts = {entity.start for entity in document.entities}
    entity_ends = {entity.end for entity in document.entities}
    cuts = {offset for s in sentences_of(document) for word in s.words for offset in word}
    starts: list[int] = []
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in pairwise(
        sorted(cuts | entity_starts | entity_ends | {0, len(document.text)})
    ):
        piece = document.text[start:end]
        is_edge = start in entity_starts or end in entity_ends
        if piece == " " and words and not spaces[-1] and not is_edge:
            spaces[-1] = True
        else:
            starts.append(start)
            words.append(piece)
            spaces.append(False)
    return starts, words, spaces


def _recognise(sample: Sample) -> bool:
    return is_docbin(sample.head) or sample.suffix == ".spacy"


_WRITER = Writer(write, ".spacy", "binary", default_for=(".spacy",))
register_format(Format("spacy", read, _WRITER, _recognise, rank=Rank.CERTAIN))
