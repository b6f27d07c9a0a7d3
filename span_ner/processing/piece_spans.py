"""Whether a corpus needs spans that start and end at word pieces."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace

from span_ner.document import Document
from span_ner.processing.alignment import INSIDE_WORD, align_entities
from span_ner.processing.passages import PassageBuilder

MIN_GAIN = 0.005  # of all entities; fewer are not worth the larger grid of spans


def with_piece_spans(builder: PassageBuilder, piece_spans: bool = True) -> PassageBuilder:
    return type(builder)(copy(builder.encoder), replace(builder.settings, piece_spans=piece_spans))


def needs_piece_spans(builder: PassageBuilder, documents: Iterable[Document]) -> bool:
    """Whether they bring enough entities within reach that start or end inside a word."""
    by_words, by_pieces = with_piece_spans(builder, False), with_piece_spans(builder)
    total = gained = 0
    for document in documents:
        total += len(document.entities)
        if inside := _count_inside(by_words, document):
            gained += inside - _count_inside(by_pieces, document)
    return gained > MIN_GAIN * total


def _count_inside(builder: PassageBuilder, document: Document) -> int:
    aligned = align_entities(document.entities, builder.units(document))
    return sum(item.problem == INSIDE_WORD for item in aligned)
