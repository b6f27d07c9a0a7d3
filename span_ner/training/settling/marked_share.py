"""Settles `marked_share: 'auto'`: whether noisy data misses entities, or marks too much.

An annotator who misses entities still marks a common name now and then. A spurious mark is more
often stray: it is on a string that the data nearly always leaves unmarked.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from span_ner.document import Document
from span_ner.storage.stock_transformers import Config, passage_readers
from span_ner.training.settling.training_data import TrainingData

logger = logging.getLogger(__name__)

MARKED_SHARE = 0.5  # for data that misses entities
MAX_WORDS = 6  # a longer string is seldom repeated
LEAST_REPEATS = 5  # a mark is judged if its string stands in so many other places
STRAY_RATE = 0.15  # and is stray if less than this share of those are marked
LEAST_JUDGED, MOST_STRAY = 20, 0.3  # of a label's marks

_WORD = regex.compile(r"\w+|\S")

Words = tuple[str, ...]


def settle_marked_share(config: Config, data: TrainingData) -> None:
    readers = [reader for reader in passage_readers(config) if reader.get("marked_share") == "auto"]
    if not readers:
        return
    shares = stray_shares(data.documents)
    if overmarked := sorted(label for label, share in shares.items() if share > MOST_STRAY):
        logger.info(
            f"Many marks of {', '.join(overmarked)} are on strings that are seldom marked. "
            "So the data seems to mark too much, and no entities are taken to be missing."
        )
    else:
        logger.info(f"The data is taken to mark {MARKED_SHARE:.0%} of the entities.")
    for reader in readers:
        reader["marked_share"] = 1 if overmarked else MARKED_SHARE


def stray_shares(documents: Sequence[Document]) -> dict[str, float]:
    """For each label that has enough marks to judge, the share of those that are stray."""
    marks: dict[Words, list[str]] = defaultdict(list)
    for document in documents:
        for entity in document.entities:
            words = tuple(_WORD.findall(document.text[entity.start : entity.end]))
            if 0 < len(words) <= MAX_WORDS:
                marks[words].append(entity.label)
    unmarked = _count_unmarked(documents, set(marks))
    judged: Counter[str] = Counter()
    stray: Counter[str] = Counter()
    for words, labels in marks.items():
        others = len(labels) - 1 + unmarked[words]
        if others >= LEAST_REPEATS:
            judged.update(labels)
            if len(labels) - 1 < STRAY_RATE * others:
                stray.update(labels)
    return {label: stray[label] / count for label, count in judged.items() if count >= LEAST_JUDGED}


def _count_unmarked(documents: Sequence[Document], strings: set[Words]) -> Counter[Words]:
    """How often each string stands outside every entity."""
    counts: Counter[Words] = Counter()
    first_words = {words[0] for words in strings}
    for document in documents:
        start, end_of_text = 0, (len(document.text),) * 2
        for first, last in [*sorted(e.key[:2] for e in document.entities), end_of_text]:
            gap = _WORD.findall(document.text[start:first])
            for index, word in enumerate(gap):
                if word in first_words:
                    ends = range(index + 1, min(index + MAX_WORDS, len(gap)) + 1)
                    counts.update(strings.intersection(tuple(gap[index:end]) for end in ends))
            start = max(start, last)
    return counts
