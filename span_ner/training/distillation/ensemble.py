"""A run's ensemble of teachers: who teaches which label, and with what weight."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from more_itertools import constrained_batches

from span_ner.dataset_readers.passage_reader import Example
from span_ner.processing.soft_targets import SpanProbability, add_soft_targets
from span_ner.processing.supervision import Gold
from span_ner.training.distillation.teacher import Teacher

CHUNK_CHARACTERS = 100_000  # taught at once, and the most that a kill loses


class Ensemble:
    """A label's probability is the mean over the teachers that know it.

    They have `weight` in the targets of a label that the gold annotates, and all the weight in
    any other's. `earlier`, the model that training goes on from, teaches only where neither do.
    """

    def __init__(
        self, teachers: Sequence[Teacher], weight: float, earlier: Teacher | None, flat: bool
    ) -> None:
        self.flat = flat
        # Label -> how many teachers know it
        self.counts = Counter(label for teacher in teachers for label in teacher.labels)
        self.weights = dict.fromkeys(self.counts, weight)
        self.members = [(teacher, set(teacher.labels)) for teacher in teachers]
        if earlier and (own := [label for label in earlier.labels if label not in self.counts]):
            self.members.append((earlier, set(own)))
            self.counts.update(own)
            self.weights |= dict.fromkeys(own, 0.0)

    @property
    def labels(self) -> list[str]:
        return list(self.weights)

    def with_soft_targets(self, examples: Iterable[Example]) -> Iterator[Example]:
        """Add them to each example's gold, lazily and in order."""
        chunks = constrained_batches(
            examples, CHUNK_CHARACTERS, get_len=lambda e: len(e.document.text) + 1, strict=False
        )
        for chunk in chunks:
            taught = [(e, self._label_weights(e.golds[0])) for e in chunk if e.golds]
            taught = [(example, weights) for example, weights in taught if weights]
            for (example, weights), spans in zip(taught, self._spans(taught), strict=True):
                units, passages = example.units, example.passages
                add_soft_targets(spans, weights, units, passages, example.golds, self.flat)
            yield from chunk

    def _label_weights(self, gold: Gold) -> dict[str, float]:
        weights = {name: w if gold.annotates(name) else 1.0 for name, w in self.weights.items()}
        return {label: weight for label, weight in weights.items() if weight}

    def _spans(self, taught: list[tuple[Example, dict[str, float]]]) -> list[list[SpanProbability]]:
        total: list[list[SpanProbability]] = [[] for _ in taught]
        for teacher, labels in self.members if taught else ():
            answers = teacher.spans([example.document for example, _ in taught])
            for spans, answer in zip(total, answers, strict=True):
                spans += [(a, b, c, p / self.counts[c]) for a, b, c, p in answer if c in labels]
        return total
