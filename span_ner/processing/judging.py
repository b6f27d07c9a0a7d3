"""Which predictions partial annotation can call right or wrong. Scoring and training share it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import accumulate

LabelledSpan = tuple[int, int, str]  # start, end (exclusive), label


def judged_spans(
    predicted: Iterable[LabelledSpan],
    marked: Iterable[LabelledSpan],
    looks_for: Callable[[str], bool],
    is_incomplete: bool,
) -> list[LabelledSpan]:
    """The predictions that count.

    One that is marked always counts. Another is wrong only if its label was looked for and, where
    the annotation is incomplete, if it overlaps a marked entity that was not found: it then stands
    in that entity's place. Any other may be an entity that nobody marked.
    """
    predicted, marked = list(predicted), set(marked)
    counted = [span for span in predicted if span in marked or looks_for(span[2])]
    if not is_incomplete:
        return counted
    unfound = sorted(marked.difference(predicted))
    starts = [start for start, _, _ in unfound]
    furthest_ends = [0, *accumulate((end for _, end, _ in unfound), max)]
    return [
        span
        for span in counted
        if span in marked or furthest_ends[bisect_left(starts, span[1])] > span[0]
    ]
