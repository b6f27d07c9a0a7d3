"""Grows a model's span to the whole of the name that it is part of.

A model often finds only "Castillo" of "Pilar del Castillo". A span grows by the text alone, so more
spans never hide less.
"""

import re
from collections.abc import Iterable, Iterator

from span_ner.redaction.lexicon import TITLES, Language
from span_ner.redaction.spans import Span
from span_ner.redaction.usage import Words

MAX_GROWTH = 4  # capitalised words, on each side
_MAX_PARTICLES = 2
_PARTICLES = frozenset(
    {
        *("de", "del", "la", "las", "los", "da", "das", "do", "dos", "di", "della", "du", "le"),
        *("van", "von", "der", "den", "ten", "ter", "al", "el", "bin", "ibn"),
    }
)
_GAP = re.compile(r"[ \u00a0'’-]")


def grown(spans: Iterable[Span], words: Words, language: Language) -> Iterator[Span]:
    """Each span with the capitalised words beside it on its line, and the particles between."""
    for span in spans:
        first, last = words.around(span.start, span.end)
        if first <= last:
            start = words.start(_edge(words, first, -1, language))
            end = words.end(_edge(words, last, 1, language))
            if start < words.start(first) or end > words.end(last):
                yield span._replace(start=min(start, span.start), end=max(end, span.end))


def _edge(words: Words, edge: int, step: int, language: Language) -> int:
    """The furthest word of the name in one direction."""
    if not words.written(edge).istitle():
        return edge
    index, taken = edge + step, 0
    while 0 <= index < len(words.folded) and taken < MAX_GROWTH:
        if not _GAP.fullmatch(words.gap_before(max(index, index - step))):
            break
        word, written = words.folded[index], words.written(index)
        if written.istitle() and word not in TITLES and word not in language.function:
            if word in language.ordinary and words.opens_sentence(index):
                break
            edge, taken = index, taken + 1
        elif word not in _PARTICLES or abs(index - edge) > _MAX_PARTICLES:
            break
        index += step
    return edge
