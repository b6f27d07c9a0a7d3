"""Annotations and a model's predictions -> the annotations most likely to be wrong or missing."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from span_ner.document import Document, Entity
from span_ner.scoring.overlaps import overlapping_pairs
from span_ner.tagger import Tagger

LEAST_SCORE = 0.05  # the threshold to predict at; a span below it counts as 0
LEAST_MISSING = 0.25  # the score from which an unmarked span is listed
AGREES = 0.5  # the score from which the model agrees with an annotation
REPEATED = 0.5  # on the doubt of an annotation that the corpus makes elsewhere too
_PRIOR_ENTITIES = 5  # a rare label's mean confidence leans on the other labels' by this weight


@dataclass(frozen=True)
class Suspect:
    """A span with the `label` that it was given and the one `suggested`. None is no entity."""

    document: int  # its index
    start: int
    end: int
    label: str | None
    suggested: str | None
    doubt: float

    def to_record(self, documents: Sequence[Document]) -> dict[str, Any]:
        """A document with no id goes by its number, from 1."""
        document = documents[self.document]
        return {
            "id": document.id,
            "start": self.start,
            "end": self.end,
            "text": document.text[self.start : self.end],
            "label": self.label,
            "suggested": self.suggested,
            "doubt": round(self.doubt, 4),
        }


def candidates(tagger: Tagger, documents: Sequence[Document]) -> list[Document]:
    """The documents with the model's entities, down to the least likely that an audit weighs."""
    tagged = tagger.pipe(documents, LEAST_SCORE, flat=False)
    return list(tqdm(tagged, total=len(documents), disable=None, leave=False))


def find_suspects(
    documents: Sequence[Document],
    predicted: Sequence[Document],
    labels: Sequence[str] | None = None,
) -> list[Suspect]:
    """The spans on which annotation and model disagree, most doubtful first.

    `predicted` holds the `candidates` of a model that was not trained on these documents.
    If it knows only some `labels`, annotations of the others are not judged.

    An unmarked span's doubt is its score. With s the model's score for an annotation, its doubt is
    1 - s (cleanlab's self-confidence), scaled by the evidence that the model would have found a
    right one: its score for another reading of those words, or its mean score for annotations of
    that label, whichever is higher. It is halved if other annotations give its words that label.
    """
    confidence = _mean_confidence(documents, predicted, labels)
    names = Counter((e.text.casefold(), e.label) for given in documents for e in given.entities)
    suspects = [
        suspect
        for index, (given, found) in enumerate(zip(documents, predicted, strict=True))
        for suspect in _disagreements(index, given, found, confidence, names)
    ]
    return sorted(suspects, key=lambda s: (-s.doubt, s.document, s.start, -s.end))


def _mean_confidence(
    documents: Sequence[Document], predicted: Sequence[Document], labels: Sequence[str] | None
) -> dict[str, float]:
    """Label -> the model's mean score for the annotations that have it."""
    by_label: dict[str, list[float]] = defaultdict(list)
    for given, found in zip(documents, predicted, strict=True):
        scores = {entity.key: _score(entity) for entity in found.entities}
        for entity in given.entities:
            if labels is None or entity.label in labels:
                by_label[entity.label].append(scores.get(entity.key, 0.0))
    overall = statistics.fmean([s for own in by_label.values() for s in own] or [0.0])
    return {
        label: (sum(own) + _PRIOR_ENTITIES * overall) / (len(own) + _PRIOR_ENTITIES)
        for label, own in by_label.items()
    }


def _disagreements(
    index: int,
    given: Document,
    found: Document,
    confidence: dict[str, float],
    names: Counter[tuple[str, str]],
) -> Iterator[Suspect]:
    scores = {entity.key: _score(entity) for entity in found.entities}
    marked = {entity.key for entity in given.entities}
    unmarked = [entity for entity in found.entities if entity.key not in marked]
    doubted = [e for e in given.entities if e.label in confidence and scores.get(e.key, 0) < AGREES]
    rivals: dict[int, list[Entity]] = defaultdict(list)
    for i, j in overlapping_pairs(doubted, unmarked):
        rivals[i].append(unmarked[j])

    listed = {(e.start, e.end) for e in given.entities if e.label not in confidence}
    for i, entity in enumerate(doubted):
        own = scores.get(entity.key, 0.0)
        span = entity.start, entity.end
        relabelled = [r for r in rivals[i] if (r.start, r.end) == span and _score(r) > own]
        best = max(relabelled, key=_score, default=None)
        suggested = best.label if best and _score(best) >= LEAST_MISSING else None
        if suggested:
            listed.add(span)
        evidence = max([confidence[entity.label], *map(_score, rivals[i])])
        evidence *= REPEATED if names[entity.text.casefold(), entity.label] > 1 else 1
        yield Suspect(index, *span, entity.label, suggested, (1 - own) * evidence)
    for entity in unmarked:
        is_new = (entity.start, entity.end) not in listed and given.is_annotated_for(entity.label)
        if is_new and _score(entity) >= LEAST_MISSING:
            yield Suspect(index, entity.start, entity.end, None, entity.label, _score(entity))


def _score(entity: Entity) -> float:
    return 1.0 if entity.score is None else entity.score
