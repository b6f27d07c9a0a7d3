"""Finds many phrases in a text at once, as whole words, with an Aho-Corasick automaton."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate

import ahocorasick

from span_ner.processing.word_edges import TOKEN

_SAME_MARKS = str.maketrans("’‘ʼ“”‐‑–", "'''\"\"---")
_ASCII_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")  # as TOKEN, and several times as fast


def spelling(phrase: str) -> str:
    """A phrase's words and marks, a line each, whatever its spacing and its Unicode form."""
    return _spelled((_ASCII_TOKEN if phrase.isascii() else TOKEN).findall(phrase))


class Phrases:
    """A set of spellings, which are found in any case."""

    def __init__(self, spellings: Iterable[str]) -> None:
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
        for each in filter(None, spellings):
            self._automaton.add_word(f"\n{each.casefold()}\n")  # so that no word is cut
        self._automaton.make_automaton()

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start, the end and the text's own spelling of every match, overlapping or not."""
        tokens = list((_ASCII_TOKEN if text.isascii() else TOKEN).finditer(text))
        if not (tokens and self._automaton):
            return
        spelled = _spelled([token[0] for token in tokens])
        words, folded = spelled.split("\n"), spelled.casefold()
        breaks = accumulate((len(word) + 1 for word in folded.split("\n")), initial=0)
        word_after = {position: index for index, position in enumerate(breaks)}
        for last, length in self._automaton.iter(f"\n{folded}\n"):
            first, stop = word_after[last + 1 - length], word_after[last]
            yield tokens[first].start(), tokens[stop - 1].end(), "\n".join(words[first:stop])


def _spelled(tokens: list[str]) -> str:
    joined = "\n".join(tokens)
    if joined.isascii():
        return joined
    return unicodedata.normalize("NFKC", joined.translate(_SAME_MARKS))
