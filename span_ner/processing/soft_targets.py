"""A teacher's spans, in characters -> soft targets on a student's words, beside the gold ones."""

import random
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from span_ner.document import Sentence
from span_ner.processing.passages import Passage
from span_ner.processing.supervision import Gold, SoftTargets

SpanProbability = tuple[int, int, str, float]  # start, end, label, probability


def add_soft_targets(
    spans: Iterable[SpanProbability],
    weights: Mapping[str, float],
    units: Sequence[Sentence],
    passages: Sequence[Passage],
    golds: Sequence[Gold],
    flat: bool = False,
) -> None:
    """Give each of a document's `golds` its `SoftTargets`, with these `weights`.

    A span is widened to the student's words, and lost if it then crosses a sentence's end.
    Where a teacher alone speaks for a label, it gives way to a marked entity on the same words,
    or with `flat` on any of them.
    """
    rows = []
    for passage, gold in zip(passages, golds, strict=True):
        gold.soft_targets = soft = SoftTargets(dict(weights))
        rows += [(segment, gold, soft) for segment in passage.segments]
    starts, ends = ([getattr(row[0], side) for row in rows] for side in ("start", "end"))
    for (start, end, label), probability in _on_words(spans, units).items():
        if not weights.get(label):
            continue
        for segment, gold, soft in rows[bisect_left(ends, end) : bisect_right(starts, start)]:
            marked = gold.targets.get(segment.start, {})
            if not gold.annotates(label) and (
                (start, end) in marked or (flat and any(a < end and start < b for a, b in marked))
            ):
                continue
            target = start, end, label, min(probability, 1.0) * weights[label]
            soft.spans.setdefault(segment.start, []).append(target)


def sample_targets(
    gold: Gold, sentence: int, multi_label: bool
) -> list[tuple[tuple[int, int], str]]:
    """As `Gold.labelled`, but each span's label is sampled from its soft targets."""
    marked = gold.labelled(sentence, multi_label)
    if gold.soft_targets is None:
        return marked
    options = [(*span, label, gold.gold_weight(label)) for span, label in marked]
    draws: dict[tuple[int, int], float] = defaultdict(random.random)
    sampled = []
    options += gold.soft_targets.spans.get(sentence, [])
    for start, end, label, probability in options:
        if 0 <= draws[start, end] < probability:
            sampled.append(((start, end), label))
        draws[start, end] -= probability
    return sampled


def _on_words(
    spans: Iterable[SpanProbability], units: Sequence[Sentence]
) -> dict[tuple[int, int, str], float]:
    """Spans that widen to the same words add up."""
    starts, ends = ([word[side] for unit in units for word in unit.words] for side in (0, 1))
    total: dict[tuple[int, int, str], float] = defaultdict(float)
    for start, end, label, probability in spans:
        first, after = bisect_right(ends, start), bisect_left(starts, end)
        if first < after:
            total[first, after, label] += probability
    return total
