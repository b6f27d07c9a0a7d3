"""The six error classes of Li (2021), section 7, carried over to nested entities."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from span_ner.document import Entity, Offsets
from span_ner.scoring.overlaps import overlap, overlapping_pairs

CORRECT = "correct"
NO_ENTITY = "(none)"
ERROR_CLASSES = {
    "type": "right span, wrong label",
    "boundary": "one boundary wrong, right label",
    "boundary_and_type": "one boundary wrong, wrong label",
    "both_boundaries": "overlaps a gold entity, both boundaries wrong",
    "spurious": "overlaps no gold entity, or is a second label on one",
    "missed": "a gold entity that no prediction accounts for",
}


@dataclass
class Verdicts:
    """`correct` or an error class for each entity, in the order given.

    A gold entity that is neither found nor missed has the class of the nearest prediction that
    stands for it. `confusion` has a (gold label, predicted label) for each pair on one span, and
    for each entity that has no partner there, with `NO_ENTITY` on the other side.
    """

    gold: list[str]
    predicted: list[str]
    confusion: list[tuple[str, str]]

    @property
    def errors(self) -> Counter[str]:
        """Every wrong prediction and every missed gold entity, once."""
        errors = Counter(verdict for verdict in self.predicted if verdict != CORRECT)
        errors["missed"] = self.gold.count("missed")
        return errors


def classify_errors(gold: Sequence[Entity], predicted: Sequence[Entity]) -> Verdicts:
    """Pairs the entities of each span, and classes each other prediction by the nearest gold."""
    verdicts = Verdicts(["missed"] * len(gold), ["spurious"] * len(predicted), [])
    for i, j in _pairs_on_one_span(gold, predicted):
        wanted = NO_ENTITY if i is None else gold[i].label
        given = NO_ENTITY if j is None else predicted[j].label
        verdicts.confusion.append((wanted, given))
        if i is not None and j is not None:
            verdicts.gold[i] = verdicts.predicted[j] = CORRECT if wanted == given else "type"

    overlapped: dict[int, list[int]] = defaultdict(list)
    for i, j in overlapping_pairs(gold, predicted):
        if verdicts.predicted[j] == "spurious" and _wrong_boundaries(gold[i], predicted[j]):
            overlapped[j].append(i)
    standing_for: dict[int, list[int]] = defaultdict(list)
    for j, candidates in overlapped.items():
        _, nearest = min(
            (_distance(gold[i], predicted[j], found=verdicts.gold[i] == CORRECT), i)
            for i in candidates
        )
        verdicts.predicted[j] = _boundary_class(gold[nearest], predicted[j])
        for i in candidates:
            # A prediction that runs two neighbours together stands for both. It does not stand
            # for an entity inside or around its nearest one, which needs a prediction of its own.
            if i == nearest or not overlap(gold[i], gold[nearest]):
                standing_for[i].append(j)
    for i, candidates in standing_for.items():
        if verdicts.gold[i] == "missed":
            _, nearest = min((_distance(gold[i], predicted[j], found=False), j) for j in candidates)
            verdicts.gold[i] = verdicts.predicted[nearest]
    return verdicts


def _pairs_on_one_span(
    gold: Sequence[Entity], predicted: Sequence[Entity]
) -> Iterator[tuple[int | None, int | None]]:
    """Every entity's index once, with its partner's or None. Equal labels pair first."""
    spans: dict[Offsets, tuple[dict[str, int], dict[str, int]]] = defaultdict(lambda: ({}, {}))
    for side, entities in enumerate((gold, predicted)):
        for index, entity in enumerate(entities):
            spans[entity.start, entity.end][side][entity.label] = index
    for wanted, given in spans.values():
        for label in sorted(wanted.keys() & given.keys()):
            yield wanted.pop(label), given.pop(label)
        yield from zip_longest(map(wanted.get, sorted(wanted)), map(given.get, sorted(given)))


def _wrong_boundaries(gold: Entity, predicted: Entity) -> int:
    return (gold.start != predicted.start) + (gold.end != predicted.end)


def _distance(gold: Entity, predicted: Entity, found: bool) -> tuple[int, bool, bool, float]:
    union = max(gold.end, predicted.end) - min(gold.start, predicted.start)
    shared = overlap(gold, predicted) / union
    return _wrong_boundaries(gold, predicted), found, gold.label != predicted.label, -shared


def _boundary_class(gold: Entity, predicted: Entity) -> str:
    if _wrong_boundaries(gold, predicted) == 2:
        return "both_boundaries"
    return "boundary" if gold.label == predicted.label else "boundary_and_type"
