"""The report's rows: one sentence each, gold beside predicted, with what the filters look at."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any

from span_ner.common.drawing import draw_entities
from span_ner.document import Document, Entity
from span_ner.scoring.error_classes import classify_errors
from span_ner.scoring.stretches import stretches_of


def rows_of(
    gold: Document, predicted: Document, hues: Mapping[str, int]
) -> Iterator[dict[str, Any]]:
    """One row for each sentence, or run of sentences that an entity joins."""
    stretches = stretches_of(gold, predicted)
    starts = [start for start, _ in stretches]
    sides = [_entities_by_stretch(document, starts) for document in (gold, predicted)]
    for (start, end), wanted, given in zip(stretches, *sides, strict=True):
        verdicts = classify_errors(wanted, given)
        labels = [entity.label for entity in (*wanted, *given)]
        yield {
            "text": gold.text[start:end],
            "gold": draw_entities(gold.text, wanted, hues, verdicts.gold, (start, end)),
            "predicted": draw_entities(gold.text, given, hues, verdicts.predicted, (start, end)),
            "verdicts": sorted(set(zip(labels, verdicts.gold + verdicts.predicted, strict=True))),
            "pairs": sorted(set(verdicts.confusion)),
        }


def _entities_by_stretch(document: Document, starts: list[int]) -> list[list[Entity]]:
    groups: list[list[Entity]] = [[] for _ in starts]
    for entity in document.entities:
        groups[bisect_right(starts, entity.start) - 1].append(entity)
    return groups
