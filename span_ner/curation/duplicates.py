"""Tells whether a text nearly repeats one that was seen before."""

import math
import re
import zlib
from collections import Counter, defaultdict
from itertools import pairwise

from span_ner.corpora.near_copies import plain_words

SHARED = 0.6  # the share of a text's word pairs that one earlier text must have
MOST_LISTED = 20  # texts under one pair, and texts compared with a new one


class SeenTexts:
    """An index from pairs of neighbouring words to the first few texts that have them.

    Letter case, punctuation, spacing and the values of numbers make no difference. A look-up takes
    the same time however many texts there are. It can miss a text that is no exact repeat and has
    only common pairs in common with the new one.
    """

    def __init__(self) -> None:
        self._texts: set[frozenset[int]] = set()
        self._with_pair: dict[int, list[frozenset[int]]] = defaultdict(list)

    def add(self, text: str) -> None:
        if (pairs := _pairs(text)) not in self._texts:
            self._texts.add(pairs)
            for pair in pairs:
                if len(listed := self._with_pair[pair]) < MOST_LISTED:
                    listed.append(pairs)

    def has_near_duplicate(self, text: str) -> bool:
        if (pairs := _pairs(text)) in self._texts:
            return True
        needed = math.ceil(SHARED * len(pairs))
        # A text with that many of the pairs has one of any so many. The rarest tell most.
        rarest = sorted((self._with_pair.get(pair, []) for pair in pairs), key=len)
        likeliest = Counter(seen for texts in rarest[: len(pairs) - needed + 1] for seen in texts)
        return any(len(pairs & seen) >= needed for seen, _ in likeliest.most_common(MOST_LISTED))


def _pairs(text: str) -> frozenset[int]:
    """Hashed alike in every process, so that ties fall the same way."""
    words = ["", *plain_words(re.sub(r"\d+", "0", text)), ""]
    return frozenset(map(hash, pairwise(zlib.crc32(w.encode(errors="replace")) for w in words)))
