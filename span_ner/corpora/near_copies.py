"""Finds texts that nearly repeat one another, as a forwarded mail or a corrected article does.

A text is the set of its pairs of neighbouring words, whatever their case and punctuation. Two are
near copies if the longer has most of the shorter's pairs, and is not many times as long. Forms and
signatures are shared by texts that are no copies, so the longer must also have half of the
shorter's rare pairs. Only those are looked up, which keeps the time linear.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

SHARED = 0.75  # the share of the shorter text's pairs that the longer has
MAX_GROWTH = 4  # the longer has at most this many times the pairs that they share
MAX_RARE = 20  # a pair that more texts have is boilerplate; in a small corpus, that half have
_MAX_SEARCHED = 1_000  # texts, in looking for one that holds a text with no rare pair
# A character of a script that has no spaces, or else a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]|\w+")


class NearCopy(NamedTuple):
    """The indices of two texts."""

    shorter: int
    longer: int
    only_adds: bool  # the longer has all of the shorter, and more


def plain_words(text: str) -> list[str]:
    """Without case, punctuation and spacing, unless there is nothing else."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return _WORD.findall(text) or text.split()


def near_copies(texts: Sequence[str]) -> Iterator[NearCopy]:
    """Enough links to join all near copies. The first text with certain words stands for them."""
    firsts = _first_with_same_words(texts)
    yield from (NearCopy(first, own, False) for own, first in enumerate(firsts) if own != first)
    yield from _links(texts, sorted(set(firsts)))


def have_near_copies(texts: Sequence[str], among: Sequence[str]) -> list[bool]:
    """For each text, whether it or a near copy is in `among`."""
    both = [*among, *texts]
    firsts = _first_with_same_words(both)
    found = set(range(len(among)))
    for shorter, longer, _ in _links(both, sorted(set(firsts))) if among and texts else ():
        if min(shorter, longer) < len(among):
            found.add(max(shorter, longer))
    return [first in found for first in firsts[len(among) :]]


def copy_groups(texts: Sequence[str]) -> list[int]:
    """For each text, the index of the first that a chain of near copies joins it to."""
    return join(len(texts), list(near_copies(texts)))


def join(count: int, links: Sequence[NearCopy]) -> list[int]:
    """The least index in each text's connected component, by union-find."""
    parents = list(range(count))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for link in links:
        first, second = sorted((root(link.shorter), root(link.longer)))
        parents[second] = first
    return [root(index) for index in range(count)]


def _first_with_same_words(texts: Sequence[str]) -> list[int]:
    firsts: dict[str, int] = {}
    return [firsts.setdefault(" ".join(plain_words(text)), i) for i, text in enumerate(texts)]


def _links(texts: Sequence[str], chosen: list[int]) -> Iterator[NearCopy]:
    if not chosen:
        return
    index = _PairIndex([texts[position] for position in chosen])
    for own, pairs in enumerate(index.pairs):
        for other in index.candidates(own):
            longer = index.pairs[other]
            shared = len(np.intersect1d(pairs, longer, assume_unique=True))
            if shared >= SHARED * len(pairs) and MAX_GROWTH * shared >= len(longer):
                yield NearCopy(chosen[own], chosen[other], shared == len(pairs) < len(longer))


class _PairIndex:
    """From each text to the numbers of its pairs, and from each pair to the texts that have it."""

    def __init__(self, texts: list[str]) -> None:
        hashes = [_hashed_pairs(text) for text in texts]
        self._sizes = np.array([len(own) for own in hashes])
        _, numbers, self._counts = np.unique(
            np.concatenate(hashes), return_inverse=True, return_counts=True
        )
        self.pairs = np.split(numbers, self._sizes.cumsum()[:-1])
        self._texts = np.arange(len(texts)).repeat(self._sizes)[numbers.argsort(kind="stable")]
        self._ends = self._counts.cumsum()
        self._max_rare = min(MAX_RARE, max(4, len(texts) // 2))

    def candidates(self, own: int) -> list[int]:
        """Texts no shorter, with half of this one's rare pairs, or all pairs if none is rare."""
        pairs = self.pairs[own]
        counts = self._counts[pairs]
        if np.count_nonzero(counts > 1) < SHARED * len(pairs) or counts.min() > _MAX_SEARCHED:
            return []
        if rare := pairs[counts <= self._max_rare].tolist():
            others, shared = np.unique(np.concatenate([*map(self._with, rare)]), return_counts=True)
            others = others[2 * shared >= len(rare)]
        else:
            others = self._with_all(pairs[counts.argsort()])
        return [int(other) for other in others[self._sizes[others] >= len(pairs)] if other != own]

    def _with(self, pair: int) -> np.ndarray:
        return self._texts[self._ends[pair] - self._counts[pair] : self._ends[pair]]

    def _with_all(self, rarest_first: np.ndarray) -> np.ndarray:
        found = self._with(rarest_first[0])
        for pair in rarest_first[1:]:
            if len(found) == 1:
                break
            texts = self._with(pair)
            found = found[texts.take(texts.searchsorted(found), mode="clip") == found]
        return found


def _hashed_pairs(text: str) -> np.ndarray:
    words = plain_words(text)
    pairs: set[tuple[str, ...]] = set(pairwise(words)) or {tuple(words)}
    return np.fromiter(map(hash, pairs), np.int64, len(pairs))
