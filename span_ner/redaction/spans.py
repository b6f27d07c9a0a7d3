"""Stretches of text to hide, and their union."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

_PERSON = re.compile(
    r"(?i)^(per|pers|ps|nom|naam|name|hcw|pt)$|^(per|pers|name|nombre)[-_. ]|person|people|patient"
    r"|doctor|staff|client|customer|employee|author|apellido|(first|last|sur|given|middle|full).?name"
)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_MARGIN = " \t\r\n,;:"


class Span(NamedTuple):
    """Characters to hide, end exclusive.

    weight: how sure its label is, from 0 to 1.
    score: the model's, if the model found it.
    """

    start: int
    end: int
    label: str
    weight: float = 1.0
    is_person: bool = False
    score: float | None = None


class Stretch(NamedTuple):
    """What one placeholder stands for. `best` is the span that gives it its label."""

    start: int
    end: int
    best: Span


@lru_cache(maxsize=1024)
def names_people(label: str) -> bool:
    """Whether a label is a usual one for the names of people."""
    return _PERSON.search(label) is not None


def union(spans: Iterable[Span]) -> list[Stretch]:
    """Spans that overlap become one stretch. The best has the most characters times weight."""
    stretches: list[Stretch] = []
    for span in sorted(spans, key=attrgetter("start")):
        if stretches and span.start < stretches[-1].end:
            start, end, best = stretches[-1]
            stretches[-1] = Stretch(start, max(end, span.end), max(best, span, key=_mass))
        else:
            stretches.append(Stretch(span.start, span.end, span))
    return stretches


def without(spans: Iterable[Span], kept: Sequence[Stretch], text: str) -> Iterator[Span]:
    """What is left of each span around the kept stretches, if that has a letter or a digit."""
    if not kept:
        yield from spans
        return
    for span in spans:
        index = bisect_right(kept, span.start, key=attrgetter("end"))
        if index == len(kept) or kept[index].start >= span.end:
            yield span
            continue
        start = span.start
        while start < span.end:
            end = min(kept[index].start, span.end) if index < len(kept) else span.end
            if _LETTER_OR_DIGIT.search(part := text[start:end]):
                first = end - len(part.lstrip(_MARGIN))
                yield span._replace(start=first, end=start + len(part.rstrip(_MARGIN)))
            start = kept[index].end if index < len(kept) else span.end
            index += 1


def _mass(span: Span) -> float:
    return span.weight * (span.end - span.start)
