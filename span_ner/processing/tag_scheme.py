"""Each word's probabilities of tags -> the probabilities of spans.

Tags are read as conlleval reads them, so an I- tag with no opening starts an entity, and IOB1 and
bare labels need no rule of their own. A token classifier tags each word independently. So for one
label, with B, I, E and S the probabilities of its four tags at a word:

    P(span i..j) = (B[i] + I[i] fresh[i]) * I[i+1] * ... * I[j-1] * (E[j] + I[j] last[j])
    fresh[i] = 1 - B[i-1] - I[i-1]        last[j] = 1 - I[j+1] - E[j+1]

Punctuation that is written onto a word opens no entity. The corpus may have had the two as one
word, as in "1.", and training then never looked at the tag of that piece.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import regex

from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage
from span_ner.processing.thresholds import Threshold, threshold_passes

PREFIXES = "BIES"
_CLOSING_MARKS = regex.compile(r"[[\p{Po}\p{Pe}\p{Pf}\p{Pd}]--[@#]]+", regex.VERSION1)


class TagScheme:
    """`tags` names a classifier's outputs: each is O, or B-, I-, E- or S- and a label."""

    def __init__(self, tags: Sequence[str]) -> None:
        self.tags = list(tags)
        self.labels = sorted({tag[2:] for tag in tags if tag != "O"})
        self._roles = np.zeros((len(PREFIXES), len(tags), len(self.labels)))
        for index, tag in enumerate(tags):
            if tag != "O":
                self._roles[PREFIXES.index(tag[0]), index, self.labels.index(tag[2:])] = 1

    def spans(
        self, passages: Sequence[Passage], logits: np.ndarray, threshold: Threshold
    ) -> list[list[ScoredSpan]]:
        """Each passage's spans that reach the threshold, or with none, those of the best tags.

        `logits` is (passages, pieces, tags). A word's tag is that of its first piece.
        """
        by_word = np.concatenate([logits[i, p.pieces.first] for i, p in enumerate(passages)])
        odds = np.exp(by_word - by_word.max(axis=1, keepdims=True), dtype=np.float64)
        probabilities = odds / odds.sum(axis=1, keepdims=True)  # (words, tags)
        sentences = [(i, segment) for i, p in enumerate(passages) for segment in p.segments]
        lengths = [len(segment) for _, segment in sentences]
        sentence_of = np.repeat(np.arange(len(sentences)), lengths)
        openings = np.cumsum([0, *lengths]).tolist()
        trails = np.array([each for passage in passages for each in _trails_a_word(passage)])

        found: list[list[ScoredSpan]] = [[] for _ in passages]
        for least, floors in threshold_passes(threshold, self.labels):
            deciding = probabilities
            if least is None:
                deciding, least = np.eye(len(self.tags))[by_word.argmax(axis=1)], 1.0
            both = np.stack([deciding, probabilities])
            for first, width, index, score in self._likely_spans(both, sentence_of, trails, least):
                row, label = sentence_of[first], self.labels[index]
                passage, segment = sentences[row]
                start = segment.start + first - openings[row]
                if segment.owns(start, start + width) and score >= floors.get(label, 0):
                    found[passage].append(ScoredSpan(start, start + width, label, score, score))
        return found

    def _likely_spans(
        self, tags: np.ndarray, sentence_of: np.ndarray, trails: np.ndarray, least: float
    ) -> Iterator[tuple[int, int, int, float]]:
        """First word, width, label and probability. Spans grow a word at a time, while likely.

        `tags` is (2, words, tags): the first must give a span `least`, and the second scores it.
        """
        begin, inside, end, single = (tags @ role for role in self._roles)  # (2, words, labels)
        goes_on = np.append(sentence_of[1:] == sentence_of[:-1], False)[:, None]  # (words, 1)
        left_open = (begin + inside) * goes_on
        for word in np.flatnonzero(trails):
            left_open[:, word] = left_open[:, word - 1] * inside[:, word] * goes_on[word]
        fresh = (1 - np.roll(left_open, 1, axis=1)).clip(min=0)
        last = (1 - np.roll(inside + end, -1, axis=1) * goes_on).clip(min=0)
        opening, closing = begin + inside * fresh, end + inside * last
        alone = single + end * fresh + opening * last
        opening[:, trails] = alone[:, trails] = -1  # under any threshold

        firsts, labels = np.nonzero(alone[0] >= least)
        yield from _listed(firsts, 1, labels, alone[1, firsts, labels])
        firsts, labels = np.nonzero(opening[0] >= least)
        chain = opening[:, firsts, labels]  # (2, spans): that each is open after `width` words
        width = 1
        while (live := (chain[0] >= least) & goes_on[firsts + width - 1, 0]).any():
            firsts, labels, chain = firsts[live], labels[live], chain[:, live]
            whole = chain * closing[:, firsts + width, labels]
            chain = chain * inside[:, firsts + width, labels]
            width += 1
            kept = whole[0] >= least
            yield from _listed(firsts[kept], width, labels[kept], whole[1, kept])


def _trails_a_word(passage: Passage) -> Iterator[bool]:
    """For each word, whether it is punctuation with no space before it."""
    before = None
    for word, (start, end) in zip(passage.words, passage.offsets, strict=True):
        yield start == before and _CLOSING_MARKS.fullmatch(word) is not None
        before = end


def _listed(
    firsts: np.ndarray, width: int, labels: np.ndarray, scores: np.ndarray
) -> Iterator[tuple[int, int, int, float]]:
    for first, label, score in zip(firsts.tolist(), labels.tolist(), scores.tolist(), strict=True):
        yield first, width, label, score
