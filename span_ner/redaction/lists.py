"""The user's own lists: terms to hide or to keep, and regular expressions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

import regex

from span_ner.document import Entity
from span_ner.errors import UserError
from span_ner.processing.phrases import Phrases, spelling
from span_ner.redaction.lexicon import is_ordinary

Rows: TypeAlias = (
    Mapping[str, str] | Iterable[tuple[str, str]]
)  # a term or a pattern, and its label

PATTERN_SECONDS = 10  # on one text, and a little more on a long one
_ACRONYM_LETTERS = 3


class TermList:
    """Finds every term as whole words in any case, under each of its labels, overlapping or not.

    Only a lone ordinary word or a short acronym needs its capital: "Will" is not "will".
    """

    def __init__(self, rows: Rows = ()) -> None:
        self.rows = _listed(rows)
        self._labels: dict[str, dict[tuple[str, bool], None]] = {}  # and if it needs its capital
        for term, label in self.rows:
            key = spelling(term)
            is_acronym = key.isupper() and len(key) <= _ACRONYM_LETTERS
            needs_capital = not key.islower() and (is_acronym or is_ordinary(key))
            self._labels.setdefault(key.casefold(), {})[label, needs_capital] = None
        self._phrases = Phrases(self._labels) if self._labels else None

    def find(self, text: str) -> Iterator[Entity]:
        for start, end, found in self._phrases.find(text) if self._phrases else ():
            for label, needs_capital in self._labels[found.casefold()]:
                if not (needs_capital and found.islower()):
                    yield Entity(start, end, label)


class PatternList:
    """Regular expressions, in the syntax of Python's `re`. A whole match is an entity."""

    def __init__(self, rows: Rows = ()) -> None:
        self.rows = _listed(rows)
        self._compiled = [(_compiled(pattern), label) for pattern, label in self.rows]

    def find(self, text: str) -> Iterator[Entity]:
        for pattern, label in self._compiled:
            try:
                for match in pattern.finditer(text, timeout=PATTERN_SECONDS + len(text) / 1e5):
                    if found := match[0].strip():
                        start = match.end() - len(match[0].lstrip())
                        yield Entity(start, start + len(found), label)
            except TimeoutError:
                raise UserError(
                    f"The pattern {pattern.pattern} took over {PATTERN_SECONDS} seconds on one "
                    "text. Rewrite it with no repetition inside a repetition."
                ) from None


def _listed(rows: Rows) -> list[tuple[str, str]]:
    return list(rows.items() if isinstance(rows, Mapping) else rows)


def _compiled(pattern: str) -> "regex.Pattern[str]":
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except regex.error as error:
        raise UserError(f"{pattern} is no regular expression: {error}. Correct it.") from None
