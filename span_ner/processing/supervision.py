"""Gold entities -> what each passage is trained on and scored against."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from span_ner.document import Document, Entity, Sentence
from span_ner.processing.alignment import ACROSS_SENTENCES, NO_WORD, SECOND_LABEL, align_entities
from span_ner.processing.decoding import FlatSpans
from span_ner.processing.judging import judged_spans
from span_ner.processing.passages import Passage

REGION = "(region)"  # the one label of a model that proposes spans and gives no types

TOO_WIDE = "is too wide"
NESTED = "is nested, and the model is flat"


@dataclass(slots=True)
class SoftTargets:
    """The teachers' probabilities for a passage.

    `weights` maps each label that they teach to their weight in its targets, from 0 to 1.
    `spans` maps a sentence's first word to its (start, end, label, probability times that weight).
    """

    weights: dict[str, float]
    spans: dict[int, list[tuple[int, int, str, float]]] = field(default_factory=dict)


@dataclass(slots=True)
class Gold:
    """A passage's annotation.

    `targets` maps a sentence's first word to its entities: (start, end) in the document's
    words -> label. An entity that ends inside a word is widened to it. `entities` is what recall
    counts, in characters: every entity stands in exactly one passage, reachable or not.
    `second_labels` is like `targets`, for the labels that a span has beside its first.

    A partial annotation covers only `annotated_labels` (None for all) less `unannotated_labels`,
    and marks the fraction `marked_share` of their true entities. Teachers add `soft_targets`.
    """

    targets: dict[int, dict[tuple[int, int], str]] = field(default_factory=dict)
    entities: list[tuple[int, int, str]] = field(default_factory=list)
    second_labels: dict[int, list[tuple[tuple[int, int], str]]] = field(default_factory=dict)
    annotated_labels: frozenset[str] | None = None
    unannotated_labels: frozenset[str] = frozenset()
    marked_share: float = 1.0
    in_incomplete_record: bool = False
    soft_targets: SoftTargets | None = None

    @property
    def is_complete(self) -> bool:
        """Whether every span that is not marked is known to be no entity."""
        has_all_labels = self.annotated_labels is None and not self.unannotated_labels
        return has_all_labels and self.marked_share == 1

    def annotates(self, label: str) -> bool:
        is_named = self.annotated_labels is None or label in self.annotated_labels
        return is_named and label not in self.unannotated_labels

    def teacher_weight(self, label: str) -> float:
        """The teachers' weight in this label's targets."""
        return self.soft_targets.weights.get(label, 0.0) if self.soft_targets else 0.0

    def gold_weight(self, label: str) -> float:
        """The target of a marked entity, before the soft targets are added."""
        return 1 - self.teacher_weight(label) if self.annotates(label) else 1.0

    def coverage(self, label: str) -> float:
        """How much of a true entity's probability the targets are expected to hold."""
        weight = self.teacher_weight(label)
        return weight + (1 - weight) * self.marked_share * self.annotates(label)

    def judged(self, entities: Iterable[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
        """The entities that scoring counts: those that this annotation can judge."""
        return judged_spans(entities, self.entities, self.annotates, self.in_incomplete_record)

    def to_json(self) -> list[tuple[int, int, str]]:
        """What AllenNLP writes for it in a file of predictions."""
        return self.entities

    def labelled(self, sentence: int, multi_label: bool) -> list[tuple[tuple[int, int], str]]:
        """What the sentence that starts at this word is trained on."""
        firsts = list(self.targets.get(sentence, {}).items())
        return firsts + self.second_labels.get(sentence, []) if multi_label else firsts


@dataclass
class Reach:
    """Counts the gold entities that a model cannot predict, by reason."""

    max_width: int | None = None
    flat: bool = False
    total: int = 0
    unreachable: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    multi_label: bool = False

    def count(self, entity: Entity, problem: str | None) -> None:
        self.total += 1
        if problem:
            self.unreachable[problem] += 1
            self.examples.setdefault(problem, entity.text[:60])

    def describe(self) -> str:
        reasons = "".join(
            f"\n  {count:,} x {problem}, first {self.examples[problem]!r}"
            for problem, count in self.unreachable.most_common()
        )
        return (
            f"{self.unreachable.total():,} of {self.total:,} entities are out of the model's "
            f"reach, and count as missed:{reasons}"
        )


def supervise(
    document: Document,
    units: Sequence[Sentence],
    passages: Sequence[Passage],
    reach: Reach,
    marked_share: float = 1.0,
) -> list[Gold]:
    """A `Gold` for each passage. A document with no word has neither."""
    labels = document.annotated_labels
    annotated = None if labels is None else frozenset(labels)
    golds = [
        Gold(
            annotated_labels=annotated,
            marked_share=marked_share,
            in_incomplete_record=document.is_incomplete,
        )
        for _ in passages
    ]
    pairs = zip(passages, golds, strict=True)
    segments = [(segment, gold) for passage, gold in pairs for segment in passage.segments]
    starts = [segment.start for segment, _ in segments]
    ends = [segment.end for segment, _ in segments]
    centres = [segment.centres.start for segment, _ in segments]
    outer = FlatSpans()
    problems: dict[tuple[int, int], str | None] = {}  # of the first entity on these words
    # Where entities share their words, one that fits them exactly is the target.
    for item in sorted(align_entities(document.entities, units), key=lambda a: bool(a.problem)):
        start, end, problem = item.start, item.end, item.problem
        if segments:
            owner, gold = segments[max(0, bisect_right(centres, start + end) - 1)]
            gold.entities.append(item.entity.key)
            fits = owner.start <= start and end <= owner.end
            if not problem and (not fits or end - start > (reach.max_width or end)):
                problem = TOO_WIDE
        if not problem and reach.flat and not outer.add(start, end):
            problem = NESTED
        first_problem = problems.setdefault((start, end), problem)
        if problem == SECOND_LABEL and reach.multi_label and not reach.flat:
            problem = None if first_problem is None else problem
        reach.count(item.entity, problem)
        if problem not in (NO_WORD, ACROSS_SENTENCES):
            for segment, gold in segments[bisect_left(ends, end) : bisect_right(starts, start)]:
                targets = gold.targets.setdefault(segment.start, {})
                label = item.entity.label
                if targets.setdefault((start, end), label) != label:
                    seconds = gold.second_labels.setdefault(segment.start, [])
                    if ((start, end), label) not in seconds:
                        seconds.append(((start, end), label))
    return golds
