"""How well `score` matches the share of entities that are right."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from span_ner.document import Document
from span_ner.scoring.alignment import line_up

EDGES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 1.0)


@dataclass
class Band:
    """The predicted entities that score from `low` to below `high`; the last band includes 1."""

    low: float
    high: float
    entities: int
    mean_score: float
    precision: float


def calibration(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Band]:
    """The bands that hold an entity."""
    members: dict[int, list[tuple[float, bool]]] = {}
    for wanted, found in zip(*line_up(gold, predicted), strict=True):
        right = {entity.key for entity in wanted.entities}
        for entity in found.entities:
            if entity.score is not None:
                index = min(bisect_right(EDGES, entity.score), len(EDGES) - 1)
                members.setdefault(index, []).append((entity.score, entity.key in right))
    bands = []
    for index, pairs in sorted(members.items()):
        means = (sum(column) / len(pairs) for column in zip(*pairs, strict=True))
        bands.append(Band(EDGES[index - 1], EDGES[index], len(pairs), *means))
    return bands


def calibration_error(bands: Sequence[Band]) -> float | None:
    """The gap between mean score and precision, averaged over the bands by their entities."""
    total = sum(band.entities for band in bands)
    gaps = sum(band.entities * abs(band.mean_score - band.precision) for band in bands)
    return gaps / total if total else None
