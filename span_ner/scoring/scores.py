"""Score predicted documents against gold ones, on exact character span and label."""

import logging
import shlex
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from span_ner.common.escaping import printable
from span_ner.document import Document, Entity
from span_ner.processing.segmentation import sentences_of
from span_ner.scoring.alignment import line_up
from span_ner.scoring.counts import Counts
from span_ner.scoring.error_classes import ERROR_CLASSES, NO_ENTITY, classify_errors
from span_ner.scoring.labels import listed
from span_ner.scoring.overlaps import count_overlap_matches, places_of

logger = logging.getLogger(__name__)

# The name of a length group -> its longest entity, in words.
LENGTH_GROUPS = {"1": 1, "2": 2, "3": 3, "4": 4, "5": 5, "6-10": 10, "11+": float("inf")}
NESTING_GROUPS = ("flat", "outer", "inner")


@dataclass
class Scores:
    """Counts by label, length, nesting and depth, and the errors.

    `confusion` counts (gold label, predicted label) on one span; a side may be `NO_ENTITY`.
    """

    documents: int = 0
    overlap_matches: int = 0
    labels: dict[str, Counts] = field(default_factory=dict)
    lengths: dict[str, Counts] = field(default_factory=dict)
    nesting: dict[str, Counts] = field(default_factory=dict)
    depths: dict[str, Counts] = field(default_factory=dict)
    errors: dict[str, int] = field(default_factory=lambda: dict.fromkeys(ERROR_CLASSES, 0))
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def micro(self) -> Counts:
        return sum(self.labels.values(), Counts())

    @property
    def overlapping(self) -> Counts:
        return Counts(self.overlap_matches, self.micro.predicted, self.micro.gold)

    @property
    def macro(self) -> dict[str, float]:
        """Means over the labels that are in the gold or in the predictions."""
        return {
            name: sum(getattr(c, name) for c in self.labels.values()) / max(1, len(self.labels))
            for name in ("precision", "recall", "f1")
        }

    @property
    def label_mismatch(self) -> str | None:
        """A notice, if the gold and the predictions seem to have other names for their labels."""
        only_gold = {name for name, counts in self.labels.items() if not counts.predicted}
        only_predicted = {name for name, counts in self.labels.items() if not counts.gold}
        partners: dict[str, str] = {}  # gold label -> what is most often predicted on its spans
        for (gold, predicted), _ in self.confusion.most_common():
            if predicted != NO_ENTITY:
                partners.setdefault(gold, predicted)
        renames = [f"{g}={partners[g]}" for g in only_gold if partners.get(g) in only_predicted]
        are_disjoint = len(only_gold) + len(only_predicted) == len(self.labels)
        if not renames and not (are_disjoint and only_gold and only_predicted):
            return None
        flag = printable(shlex.quote(",".join(sorted(renames)) or "GOLD=PREDICTED"))
        return (
            f"Only the gold has {listed(only_gold)}, and only the predictions have "
            f"{listed(only_predicted)}, so these score 0. If they are other names for the same "
            f"labels, add --rename-labels {flag}"
        )

    def to_json(self) -> dict[str, Any]:
        confusion: dict[str, dict[str, int]] = defaultdict(dict)
        for (gold, predicted), count in sorted(self.confusion.items()):
            confusion[gold][predicted] = count
        return {
            **self.micro.to_json(),
            "documents": self.documents,
            "labels": _groups_to_json(self.labels),
            "errors": dict(self.errors),
            "macro": self.macro,
            "overlapping": self.overlapping.to_json(),
            "lengths": _groups_to_json(self.lengths),
            "nesting": _groups_to_json(self.nesting),
            "depths": _groups_to_json(self.depths),
            "confusion": dict(confusion),
        }


def score_documents(gold: Sequence[Document], predicted: Sequence[Document]) -> Scores:
    """Scores predictions on exact span and label, as far as the gold can judge them.

    Raises `UserError` where the two do not hold the same text.
    """
    scores = count_scores(*line_up(gold, predicted))
    scores.documents = len(gold)
    if scores.label_mismatch:
        logger.warning(scores.label_mismatch)
    return scores


def count_scores(gold: Sequence[Document], predicted: Sequence[Document]) -> Scores:
    """The scores of documents that `line_up` gave."""
    scores = Scores(documents=len(gold))
    for gold_document, predicted_document in zip(gold, predicted, strict=True):
        if gold_document.entities or predicted_document.entities:
            _add_document(scores, gold_document, predicted_document.entities)
    scores.labels = dict(sorted(scores.labels.items()))
    scores.lengths = {n: scores.lengths[n] for n in LENGTH_GROUPS if n in scores.lengths}
    scores.nesting = {n: scores.nesting[n] for n in NESTING_GROUPS if n in scores.nesting}
    scores.depths = {n: scores.depths[n] for n in sorted(scores.depths, key=int)}
    return scores


def _add_document(scores: Scores, document: Document, predicted: list[Entity]) -> None:
    gold = document.entities
    gold_keys, predicted_keys = {e.key for e in gold}, {e.key for e in predicted}
    wrong = [entity for entity in predicted if entity.key not in gold_keys]
    length_group_of = _length_grouper(document)
    # A correct prediction is grouped with its gold entity, a wrong one among the predictions.
    for entities, places in ((gold, places_of(gold)), (wrong, places_of(predicted))):
        for entity in entities:
            place = places[entity.start, entity.end]
            in_gold, in_predicted = entity.key in gold_keys, entity.key in predicted_keys
            for groups, name in (
                (scores.labels, entity.label),
                (scores.lengths, length_group_of(entity)),
                (scores.nesting, place.nesting),
                (scores.depths, str(place.depth)),
            ):
                counts = groups.setdefault(name, Counts())
                counts.gold += in_gold
                counts.predicted += in_predicted
                counts.correct += in_gold and in_predicted
    scores.overlap_matches += count_overlap_matches(gold, predicted)
    verdicts = classify_errors(gold, predicted)
    for name, count in verdicts.errors.items():
        scores.errors[name] += count
    scores.confusion.update(verdicts.confusion)


def _length_grouper(document: Document) -> Callable[[Entity], str]:
    words = [word for sentence in sentences_of(document) for word in sentence.words]
    starts, ends = [start for start, _ in words], [end for _, end in words]

    def length_group_of(entity: Entity) -> str:
        length = bisect_left(starts, entity.end) - bisect_right(ends, entity.start)
        return next(name for name, longest in LENGTH_GROUPS.items() if length <= longest)

    return length_group_of


def _groups_to_json(groups: dict[str, Counts]) -> dict[str, Any]:
    return {name: counts.to_json() for name, counts in groups.items()}
