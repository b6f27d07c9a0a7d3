"""Picks the texts that are most worth annotating next, within a budget of words."""

import heapq
import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from span_ner.curation.duplicates import SeenTexts
from span_ner.document import Document
from span_ner.processing.segmentation import sentences_of
from span_ner.tagger import Tagger

LEAST_SCORE = 0.05  # the threshold to predict at; the model is taken to be sure of the rest
OPENING_WORDS = 10  # what it costs to start on a text, so that fragments do not always win
REPEAT_WEIGHT = 0.25  # what is left of a name's worth each time that a chosen text has it
MOST_REPEATS = 6  # after which it is worth nothing, so that its texts are not weighed yet again
SHORTLIST_WORDS = 1_000_000  # with 100 budgets, the most text that is kept to choose from


@dataclass
class Selection:
    """The chosen texts, best first, and counts of what was read and left out."""

    documents: list[Document]
    words: int = 0
    read: int = 0
    too_long: int = 0
    near_duplicates: int = 0


@dataclass
class _Candidate:
    document: Document
    words: int
    entropies: dict[str, float]  # each name that may be an entity -> the model's doubt, in bits

    def worth(self, chosen_names: Counter[str]) -> float:
        """The entropy for each word of effort. It can only fall as more texts are chosen."""
        repeats = ((chosen_names[name], entropy) for name, entropy in self.entropies.items())
        bits = sum(entropy * REPEAT_WEIGHT**n for n, entropy in repeats if n < MOST_REPEATS)
        return bits / (self.words + OPENING_WORDS)


def select(
    tagger: Tagger, texts: Iterable[Document], words: int, annotated: Iterable[Document] = ()
) -> Selection:
    """Chooses whole texts of at most `words` in all, and fills in the model's entities.

    It is uncertainty sampling on what may be an entity (Şapcı et al. 2023), by cost in words, and
    greedy in what a text adds. No text nearly repeats a chosen or an `annotated` one.
    """
    selection, seen = Selection([]), SeenTexts()
    for document in annotated:
        seen.add(document.text)
    names: Counter[str] = Counter()
    candidates = _candidates(tagger, texts, words, selection)
    queue = _shortlist(candidates, SHORTLIST_WORDS + 100 * words)
    while queue and selection.words < words:
        priority, order, candidate = heapq.heappop(queue)
        if selection.words + candidate.words > words:
            continue
        if (worth := candidate.worth(names)) < -priority:  # a chosen text has some of its names
            heapq.heappush(queue, (-worth, order, candidate))
        elif seen.has_near_duplicate(candidate.document.text):
            selection.near_duplicates += 1
        else:
            seen.add(candidate.document.text)
            names.update(candidate.entropies.keys())
            selection.documents.append(candidate.document)
            selection.words += candidate.words
    selection.documents = list(tagger.pipe(selection.documents))
    return selection


def count_words(document: Document) -> int:
    """Words and punctuation marks, and never fewer than white space sets apart."""
    words = sum(len(sentence.words) for sentence in sentences_of(document))
    return max(words, len(document.text.split()))


def _candidates(
    tagger: Tagger, texts: Iterable[Document], budget: int, counts: Selection
) -> Iterator[_Candidate]:
    def fitting() -> Iterator[Document]:
        for document in texts:
            words = count_words(document)
            counts.read += 1
            counts.too_long += words > budget
            if 0 < words <= budget:
                sizes.append(words)
                yield document

    sizes: deque[int] = deque()
    for document in tagger.pipe(fitting(), LEAST_SCORE, flat=False):
        entropies: dict[str, float] = {}
        for entity in document.entities:
            name = " ".join(entity.text.casefold().split())
            entropies[name] = max(entropies.get(name, 0.0), _entropy(entity.score or 0.0))
        yield _Candidate(replace(document, entities=[]), sizes.popleft(), entropies)


def _shortlist(candidates: Iterable[_Candidate], words: int) -> list[tuple[float, int, _Candidate]]:
    """The worthiest candidates, up to so many words, as a heap with the best on top."""
    worst_first: list[tuple[float, int, _Candidate]] = []
    for order, candidate in enumerate(candidates):
        heapq.heappush(worst_first, (candidate.worth(Counter()), -order, candidate))
        words -= candidate.words
        while words < 0:
            words += heapq.heappop(worst_first)[2].words
    return sorted((-worth, -order, candidate) for worth, order, candidate in worst_first)


def _entropy(p: float) -> float:
    return -sum(share * math.log2(share) for share in (p, 1 - p) if share > 0)
