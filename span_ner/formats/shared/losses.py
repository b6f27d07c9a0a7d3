"""For writers: fitting a Document to a format, and counting what the format cannot hold."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from span_ner.document import Document, Entity, Offsets
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.tags import Span
from span_ner.processing.segmentation import sentences_of

_SURROGATE = re.compile("[\ud800-\udfff]")


def describe(document: Document, entity: Entity | None = None) -> str:
    """Name a document, or an entity in it, for a notice."""
    name = quote(document.text, 40) if document.id is None else f"document {quote(document.id)}"
    return name if entity is None else f"{quote(entity.text, 40)} in {name}"


def note_lost(
    document: Document,
    notes: Notes,
    id: bool = False,
    extra: bool = False,
    scores: bool = False,
    words: bool = False,
) -> None:
    """Count what a format has no place for, as the flags say. Annotated labels are `extra`."""
    lost = {
        "lists of annotated labels": extra and document.annotated_labels is not None,
        "ids": id and document.id is not None,
        "other keys of a record": extra and bool(document.extra),
        "scores": scores and sum(entity.score is not None for entity in document.entities),
        "word and sentence boundaries of a document": words and bool(document.sentences),
    }
    for name, count in lost.items():
        if count:
            notes.skip(f"{name}, which the format cannot hold", describe(document), count)


def in_utf8(document: Document, notes: Notes) -> Document:
    """Half of a surrogate pair, which only JSON can write, becomes U+FFFD."""
    labels = "".join(entity.label for entity in document.entities)
    if not _SURROGATE.search(document.text + labels):
        return document
    notes.change("texts with half a surrogate pair, written as U+FFFD", describe(document))
    entities = [replace(e, label=_SURROGATE.sub("\ufffd", e.label)) for e in document.entities]
    return replace(document, text=_SURROGATE.sub("\ufffd", document.text), entities=entities)


def plain_label(label: str, forbidden: str, notes: Notes) -> str:
    """Write _ for each match of `forbidden` in a label."""
    plain = re.sub(forbidden, "_", label)
    if plain != label:
        notes.change("labels with a character that the format forbids, written as _", quote(label))
    return plain


def words_and_spans(
    document: Document, notes: Notes
) -> tuple[list[Offsets], list[int], list[Span]]:
    """Words cut wherever an entity starts or ends, the count of words up to the end of each
    sentence, and the entities as spans of those words."""
    cuts = sorted({offset for entity in document.entities for offset in (entity.start, entity.end)})
    sentences: list[list[Offsets]] = []
    for sentence in sentences_of(document):
        words = sentence.words
        inner = cuts[bisect_right(cuts, sentence.start) : bisect_left(cuts, sentence.end)]
        if inner and not {offset for word in words for offset in word}.issuperset(inner):
            words = []
            for start, end in sentence.words:
                inside = cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]
                words.extend(pairwise([start, *inside, end]))
                if inside:
                    example = f"{quote(document.text[start:end])} in {describe(document)}"
                    notes.change("words cut in two where an entity starts or ends", example)
        sentences.append(words)
    words = [word for sentence_words in sentences for word in sentence_words]
    starts, ends = [start for start, _ in words], [end for _, end in words]
    spans = []
    for entity in document.entities:
        first, last = bisect_right(ends, entity.start), bisect_left(starts, entity.end)
        if first >= last:
            notes.skip("entities that cover no word", describe(document, entity))
            continue
        if (starts[first], ends[last - 1]) != (entity.start, entity.end):
            notes.change("entities trimmed to their words", describe(document, entity))
        spans.append((first, last, entity.label))
    return words, list(accumulate(map(len, sentences))), list(dict.fromkeys(spans))


def is_copy_of_text(value: Any, document: Document) -> bool:
    """Whether `value` is the document's text or a list of its words, as `tokens` may be."""
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return "".join("".join(value).split()) == "".join(document.text.split())
    return isinstance(value, str) and value == document.text
