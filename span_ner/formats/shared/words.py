"""From words and spans of words to a Document, for every format that counts in words."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from span_ner.document import Document, Sentence
from span_ner.errors import UserError
from span_ner.formats.files.json_files import expect, expect_label
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.tags import Span

_LINE = re.compile(r"[^\r\n]+")
_WORD = re.compile(r"\S+")


class DocumentBuilder:
    """Collects the sentences of a document, checking each as it comes."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._sentences: list[Sequence[str]] = []
        self._spans: list[tuple[int, int, int, str]] = []

    def add(self, words: Sequence[str], spans: Sequence[Span], place: str) -> None:
        """Add a sentence. An entity that is outside it is rejected."""
        spans = [span for span in spans if self._is_inside(span, len(words), place)]
        if "" in words:
            words, spans = self._without_empty_words(words, spans, place)
        self._notes.ignore("repeats of an entity", place, len(spans) - len(set(spans)))
        self._spans.extend((len(self._sentences), *span) for span in spans)
        self._sentences.append(words)

    def is_full(self, documents: str | int | None, is_marked: bool) -> bool:
        """Whether the option `documents` ends the document here. A file's own marks come first."""
        if documents == "sentence":
            return True
        size = documents if isinstance(documents, int) else 1
        return not is_marked and documents != "file" and len(self._sentences) >= size

    def finish(self, id: Any = None, extra: dict[str, Any] | None = None) -> Document:
        """The document of the sentences so far."""
        document = Document.from_words(self._sentences, self._spans, id, extra)
        self._sentences, self._spans = [], []
        return document

    def finish_if_any(self, id: Any = None) -> Iterator[Document]:
        if self._sentences:
            yield self.finish(id)

    def _is_inside(self, span: Span, length: int, place: str) -> bool:
        start, end, label = span
        if 0 <= start < end <= length:
            return True
        cause = (
            f"the {quote(label)} entity from word {start} to word {end - 1} is empty or outside "
            f"its sentence of {length} words, counted from 0. Correct it, or say with --ends "
            "whether ends are inclusive or exclusive."
        )
        self._notes.reject(place, cause, "entity")
        return False

    def _without_empty_words(
        self, words: Sequence[str], spans: Sequence[Span], place: str
    ) -> tuple[list[str], list[Span]]:
        before = [0, *accumulate(bool(word) for word in words)]
        kept = [(before[s], before[e], label) for s, e, label in spans if before[s] < before[e]]
        self._notes.ignore("empty words", place, len(words) - before[-1])
        self._notes.skip("entities that cover only empty words", place, len(spans) - len(kept))
        return [word for word in words if word], kept


def checked_spans(
    items: Iterable[Any], span_of: Callable[[Any], Span], notes: Notes, place: str
) -> list[Span]:
    """The span of each item. An item for which `span_of` raises is rejected."""
    spans = []
    for item in items:
        try:
            spans.append(span_of(item))
        except UserError as error:
            notes.reject(place, error, "entity")
    return spans


def word_span(start: Any, end: Any, label: Any, ends: str) -> Span:
    """A checked span with an exclusive end."""
    start, end = expect(start, int, "an entity's start"), expect(end, int, "an entity's end")
    return start, end + (ends == "inclusive"), expect_label(label)


def span_from_triple(item: Any, ends: str) -> Span:
    if not isinstance(item, list) or len(item) < 3:
        raise UserError(f"an entity is {quote(item)}. It must be [start, end, label].")
    return word_span(item[0], item[1], item[2], ends)


def sentences_by_line(text: str) -> list[Sentence]:
    """The words of a text that is already tokenized, with a sentence on each line."""
    lines = (_WORD.finditer(text, *line.span()) for line in _LINE.finditer(text))
    sentences = (Sentence([word.span() for word in words]) for words in lines)
    return [sentence for sentence in sentences if sentence.words]
