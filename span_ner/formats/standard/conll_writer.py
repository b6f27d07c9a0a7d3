"""Writes CoNLL columns: a word, then a BIO tag for each layer of nesting, between tabs."""

import re
import tempfile
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import IO

from span_ner.document import Document
from span_ner.formats.shared.losses import (
    describe,
    in_utf8,
    note_lost,
    plain_label,
    words_and_spans,
)
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.tags import tags_from_spans

_MARK = "-DOCSTART-"
_NOT_IN_WORD = re.compile(r"[ \t\r\n\ufeff\0]|^-(?=DOCSTART-)|^\"(?=-DOCSTART-)", re.IGNORECASE)
_NOT_IN_LABEL = r'[\s|"]|[;,+/](?=[BIELSU]-\w)'  # the second would read as two tags
_UNUSUAL = re.compile(r"[\t\r\ufeff\0]|-DOCSTART-", re.IGNORECASE)


def write(documents: Iterable[Document], stream: IO[str], notes: Notes) -> None:
    # The number of columns is known only at the end, so the lines wait in a temporary file.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as waiting:
        layers, needs_marks = 1, False
        for document in documents:
            note_lost(document, notes, id=True, extra=True, scores=True)
            sentences = list(_sentences(in_utf8(document, notes), notes))
            if not sentences:
                notes.skip("documents with no words", describe(document))
                continue
            needs_marks = needs_marks or len(sentences) > 1
            waiting.write(f"{_MARK}\n")
            for columns in sentences:
                layers = max(layers, len(columns) - 1)
                waiting.write("\n".join(map("\t".join, zip(*columns, strict=True))) + "\n\n")
        waiting.seek(0)
        mark = _MARK + "\tO" * layers + "\n\n" if needs_marks else ""
        for line in waiting:
            tabs = line.count("\t")
            if tabs == layers or line == "\n":
                stream.write(line)
            else:
                stream.write(line[:-1] + "\tO" * (layers - tabs) + "\n" if tabs else mark)


def _sentences(document: Document, notes: Notes) -> Iterator[list[list[str]]]:
    """The columns of each sentence."""
    offsets, sentence_ends, spans = words_and_spans(document, notes)
    words = [document.text[start:end] for start, end in offsets]
    joined = "".join(words)
    if " " in joined or "\n" in joined or _UNUSUAL.search(joined) or "" in words:
        words = [_plain_word(word, notes) for word in words]
    if " ".join(words) != document.text.replace("\n", " "):
        notes.change("texts whose spacing is lost", describe(document))
    crossed: set[int] = set()
    for start, end, _ in spans:
        inside = sentence_ends[
            bisect_right(sentence_ends, start) : bisect_right(sentence_ends, end - 1)
        ]
        crossed.update(inside)
    if crossed:
        reason = "sentences joined because an entity spans them"
        notes.change(reason, describe(document), len(crossed))
    labelled = {
        (start, end, plain_label(label, _NOT_IN_LABEL, notes)) for start, end, label in spans
    }
    layers = tags_from_spans(labelled, len(words))
    start = 0
    for end in sentence_ends:
        if end not in crossed:
            yield [words[start:end], *(layer[start:end] for layer in layers)]
            start = end


def _plain_word(word: str, notes: Notes) -> str:
    plain = _NOT_IN_WORD.sub("_", word) or "_"
    if plain != word:
        notes.change("words that a column cannot hold, written with _", quote(word))
    return plain
