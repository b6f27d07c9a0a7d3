"""Finds the other mentions of a document's known names: whole, in part, inflected or joined.

A name only ever adds mentions, so knowing more names never hides less.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

import regex

from span_ner.redaction.lexicon import TITLES, WORD, Language, folded
from span_ner.redaction.spans import Span
from span_ner.redaction.usage import Words

LEAST_WEIGHT = 0.1  # a span that is less sure is hidden only where it stands
SURE = 0.5  # under this, a span says nothing about ordinary words
MAX_WORDS = 32  # of a name that is looked for
MAX_JOINED_WORDS = 6
_LEAST_DIGITS = 4
_LEAST_STEM, _MAX_ENDING = 4, 3  # Kowalczyk-owi
_LEAST_INNER, _MAX_INNER = 6, 40  # the letters of a joined name inside a longer word
_HUMP = regex.compile(r"\p{Lu}?[\p{Ll}\p{M}]+|\p{Lu}+(?!\p{Ll})")


class Reach(IntEnum):
    """Where one word of a name is hidden. Each includes those before it."""

    CAPITALISED = 1  # where it has a capital that the start of a sentence does not explain
    AS_NAME = 2  # in any case, unless it is used as an ordinary word
    LOWER_CASE = 3  # the name was itself in lower case, so case says nothing


class _Word(NamedTuple):
    reach: Reach
    span: Span


def joined_forms(words: Sequence[str]) -> Iterator[str]:
    """annlee, leeann, alee and annl, from the folded words of a person's name."""
    if 1 < len(words) <= MAX_JOINED_WORDS:
        yield "".join(words)
        for first, second in combinations(words, 2):
            yield from (first + second, second + first)
            for word, other in ((first, second), (second, first)):
                if len(word) > 2:
                    yield from (other[0] + word, word + other[0])


class Names:
    """The names of one document. `known` has each name's own text, and its span."""

    def __init__(self, known: Iterable[tuple[str, Span]], language: Language) -> None:
        self._language = language
        self._words: dict[str, _Word] = {}
        self._phrases: dict[tuple[str, ...], _Word] = {}
        self._openings: set[tuple[str, ...]] = set()  # of the phrases
        self._pairs: dict[tuple[str, str], Span] = {}  # two words of a person, or an initial first
        self._joined: dict[str, Span] = {}
        self._inner: dict[str, Span] = {}
        self._inner_openings: set[str] = set()
        self._stems: dict[str, Span] = {}
        surest: dict[tuple[str, bool], Span] = {}
        for text, span in sorted(known, key=lambda each: -each[1].weight):
            if span.weight >= LEAST_WEIGHT:
                surest.setdefault((text, span.is_person), span)
        for (text, _), span in surest.items():
            self._add(
                text, span._replace(score=None, weight=span.weight * 0.9), span.weight >= SURE
            )

    def find(self, words: Words, is_prose: bool = True) -> Iterator[Span]:
        """The mentions, which may overlap. Outside prose, no word is used as an ordinary one."""
        if not (self._words or self._phrases or self._joined):
            return
        ordinary, openings = self._language.ordinary, self._openings
        inside: dict[str, list[Span]] = {}
        for index, word in enumerate(words.folded):
            if (word,) in openings:
                yield from self._phrase_at(words, index, is_prose)
            pair = self._pairs.get((words.folded[index - 1], word)) if index else None
            if pair and words.are_one_name(index - 1, ordinary):
                yield pair._replace(start=words.start(index - 1), end=words.end(index))
            known = self._words.get(word)
            if known and (not is_prose or self._is_mention(words, index, known.reach)):
                yield known.span._replace(start=words.start(index), end=words.end(index))
            if word not in ordinary and len(word) > 3:
                written = words.written(index)
                if written not in inside:
                    inside[written] = list(self._inside(written, word))
                for span in inside[written]:
                    start = words.start(index)
                    yield span._replace(start=start + span.start, end=start + span.end)

    def _add(self, text: str, span: Span, is_sure: bool) -> None:
        written = WORD.findall(text)
        words = tuple(map(folded, written))
        if not 0 < len(words) <= MAX_WORDS:
            return
        if len(words) > 1:
            self._add_phrase(words, span, text.islower(), is_sure)
        for as_written, word in zip(written, words, strict=True):
            reach = self._reach(as_written, span.is_person, len(words) == 1, text.islower())
            if reach and (is_sure or not (word in self._language.ordinary or as_written.islower())):
                if word not in self._words or reach > self._words[word].reach:
                    self._words[word] = _Word(reach, span)
                if span.is_person and reach >= Reach.AS_NAME and word.isalpha():
                    self._stems.setdefault(word, span)
        if span.is_person and is_sure:
            self._add_person(text, [word for word in words if word not in TITLES], span)

    def _add_phrase(
        self, words: tuple[str, ...], span: Span, is_lower: bool, is_sure: bool
    ) -> None:
        if not is_sure and self._language.ordinary.issuperset(words):
            return
        reach = Reach.LOWER_CASE if is_lower else Reach.AS_NAME if span.is_person else None
        reach = reach or Reach.CAPITALISED
        if words not in self._phrases or reach > self._phrases[words].reach:
            self._phrases[words] = _Word(reach, span)
        self._openings.update(words[:length] for length in range(1, len(words)))
        self._joined.setdefault("".join(words), span)

    def _add_person(self, text: str, words: list[str], span: Span) -> None:
        for part in text.split():  # 山田 of 山田 太郎, and O'Neil
            if len(inner := tuple(map(folded, WORD.findall(part)))) > 1:
                self._add_phrase(inner, span, part.islower(), is_sure=True)
        for form in joined_forms(words):
            self._joined.setdefault(form, span)
        for first, second in combinations(words if len(words) <= MAX_JOINED_WORDS else (), 2):
            if len(second) > 1 and second not in self._language.function:
                self._pairs.setdefault((first, second), span)
                self._pairs.setdefault((first[0], second), span)
            for form in (first + second, second + first):
                if min(len(first), len(second)) > 1 and _LEAST_INNER <= len(form) <= _MAX_INNER:
                    self._inner.setdefault(form, span)
                    self._inner_openings.add(form[:_LEAST_INNER])

    def _reach(self, written: str, is_person: bool, is_whole: bool, is_lower: bool) -> Reach | None:
        """How far one word of a name counts as that name."""
        word = folded(written)
        if word.isdigit():
            return Reach.LOWER_CASE if is_whole and len(word) >= _LEAST_DIGITS else None
        if len(written) < 2 or word in TITLES:
            return None
        if word in self._language.function:  # Dr He, and the US
            is_marked = (is_person or is_whole) and not written.islower()
            return Reach.CAPITALISED if is_marked else None
        if written.islower():
            if is_lower and (is_person or is_whole):
                return Reach.LOWER_CASE
            return Reach.AS_NAME if is_person and word not in self._language.ordinary else None
        if is_person or (is_whole and not written.isupper()):
            return Reach.AS_NAME
        return Reach.CAPITALISED if written[0].isupper() else None

    def _is_mention(self, words: Words, index: int, reach: Reach) -> bool:
        written = words.written(index)
        if reach == Reach.CAPITALISED and written.islower():
            return False
        if words.folded[index] not in self._language.ordinary or written.isupper():
            return True
        if words.is_marked_as_name(index):
            return True
        if written.islower():
            return reach == Reach.LOWER_CASE and not words.follows_determiner(index)
        if not words.opens_sentence(index):
            return True
        is_english = self._language.code == "en"
        return reach >= Reach.AS_NAME and not (is_english and words.reads_on_as_ordinary(index))

    def _phrase_at(self, words: Words, first: int, is_prose: bool) -> Iterator[Span]:
        """The longest that starts at a word."""
        found, stop = None, first + 1
        phrase: tuple[str, ...] = (words.folded[first],)
        while phrase in self._openings and stop < len(words.folded):
            phrase, stop = (*phrase, words.folded[stop]), stop + 1
            known = self._phrases.get(phrase)
            if known and not (is_prose and self._is_ordinary_use(words, first, stop, known.reach)):
                found = known.span._replace(start=words.start(first), end=words.end(stop - 1))
        if found:
            yield found

    def _is_ordinary_use(self, words: Words, first: int, stop: int, reach: Reach) -> bool:
        """As "the white house", or "I hope Young is well" beside Hope Young."""
        if reach == Reach.LOWER_CASE:
            return False
        language, indices = self._language, range(first, stop)
        is_lower = [words.written(index).islower() for index in indices]
        is_ordinary = [words.folded[index] in language.ordinary for index in indices]
        if all(is_lower):
            return reach == Reach.CAPITALISED and all(is_ordinary)
        return any(
            is_lower[edge] and is_ordinary[edge] and words.folded[at] not in language.function
            for edge, at in ((0, first), (-1, stop - 1))
        ) and any(words.written(index).istitle() for index in indices)

    def _inside(self, written: str, word: str) -> Iterator[Span]:
        """The mentions in a word that is neither ordinary nor a name, by offsets into it."""
        span = self._joined.get(word) or self._inner_name(word)
        if span is None and not written.islower():
            stems = (word[:-n] for n in range(1, _MAX_ENDING + 1) if len(word) - n >= _LEAST_STEM)
            span = next(filter(None, map(self._stems.get, stems)), None)
        if span:
            yield span._replace(start=0, end=len(written))
        if not written[1:].islower():
            for hump in _HUMP.finditer(written):
                if len(hump[0]) > 2 and (span := self._stems.get(folded(hump[0]))):
                    yield span._replace(start=hump.start(), end=hump.end())

    def _inner_name(self, word: str) -> Span | None:
        for start in range(len(word) - _LEAST_INNER + 1 if self._inner else 0):
            if word[start : start + _LEAST_INNER] in self._inner_openings:
                for end in range(start + _LEAST_INNER, min(start + _MAX_INNER, len(word)) + 1):
                    if span := self._inner.get(word[start:end]):
                        return span
        return None
