"""Tells whether a text nearly repeats one that was seen before."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from span_ner.corpora.near_copies import plain_words

SHARED = 0.6  # the share of a text's word pairs that one earlier text must have


class SeenTexts:
    """An index from pairs of neighbouring words to the texts that have them.

    Letter case, punctuation, spacing and the values of numbers make no difference.
    """

    def __init__(self) -> None:
        self._texts: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._count = 0

    def add(self, text: str) -> None:
        for pair in _pairs(text):
            self._texts[pair].append(self._count)
        self._count += 1

    def has_near_duplicate(self, text: str) -> bool:
        pairs = _pairs(text)
        shared = Counter(index for pair in pairs for index in self._texts.get(pair, ()))
        return max(shared.values(), default=0) >= SHARED * len(pairs)


def _pairs(text: str) -> set[tuple[str, ...]]:
    return set(pairwise(["", *plain_words(re.sub(r"\d+", "0", text)), ""]))
