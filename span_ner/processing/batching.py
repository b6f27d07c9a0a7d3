"""Passages -> padded arrays. Training, prediction and exported models all batch this way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage, Segment

MAX_GRID_CELLS = 65_536  # sentences x words x words, padding included
WORDS_PER_CALL = 100  # the padding that takes a CPU as long as one more call of a recurrent layer

RowSpan = tuple[int, int, int, str, float, float]  # row, first word, last word, label, score, rank


def group_by_size(
    sizes: Sequence[float], budget: float, max_items: int | None = None
) -> Iterator[list[int]]:
    """Group indices by size. A group padded to its largest fits `budget`, or is one item."""
    group: list[int] = []
    for index in sorted(range(len(sizes)), key=sizes.__getitem__):
        if group and (sizes[index] * (len(group) + 1) > budget or len(group) == max_items):
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def piece_arrays(passages: Sequence[Passage]) -> dict[str, np.ndarray]:
    """Pad the passages' pieces into the arrays that a passage embedder reads."""
    piece_mask = _mask([len(passage.pieces.ids) for passage in passages])
    word_mask = _mask([len(passage.words) for passage in passages])
    return {
        # (passages, pieces)
        "piece_ids": _pad((passage.pieces.ids for passage in passages), piece_mask),
        "piece_shapes": _pad((passage.pieces.shapes for passage in passages), piece_mask),
        "piece_mask": piece_mask,
        # (passages, words)
        "first_pieces": _pad((passage.pieces.first for passage in passages), word_mask),
        "last_pieces": _pad((passage.pieces.last for passage in passages), word_mask),
        "word_mask": word_mask,
    }


@dataclass
class SentenceGroup:
    """Sentences of like length from a batch of passages, one a row."""

    rows: list[tuple[int, Segment]]  # the index of each one's passage, and the sentence
    word_indices: np.ndarray  # (sentences, words), into the flattened (passages, words)
    mask: np.ndarray  # (sentences, words)

    def add_to_passages(
        self,
        found: Iterable[RowSpan],
        spans: list[list[ScoredSpan]],
    ) -> None:
        """Add each span to its passage's list in `spans`, if its row owns it."""
        for row, first, last, label, score, rank in found:
            passage, segment = self.rows[row]
            start, end = segment.start + first, segment.start + last + 1
            if segment.owns(start, end):
                spans[passage].append(ScoredSpan(start, end, label, score, rank))


def labelled_spans(
    columns: Iterable[Any], labels: Sequence[str], floors: Mapping[str, float]
) -> Iterator[RowSpan]:
    """List a head's arrays of spans, scores and ranks, less what is under its label's floor."""
    for (row, first, last, index), score, rank in zip(*(c.tolist() for c in columns), strict=True):
        label = labels[index - 1]
        if not floors or score >= floors.get(label, 0):
            yield row, first, last, label, score, rank


def sentence_groups(
    passages: Sequence[Passage], max_cells: int = MAX_GRID_CELLS, tight: bool = False
) -> Iterator[SentenceGroup]:
    """Group sentences by length, so that a long one does not pad the grids of many short ones.

    `tight` makes more and smaller groups, for where padding costs more than calls do.
    """
    width = max(len(passage.words) for passage in passages)
    rows = [(i, segment) for i, passage in enumerate(passages) for segment in passage.segments]
    lengths = [len(segment) for _, segment in rows]
    groups = group_by_size([length**2 for length in lengths], max_cells)
    if tight:
        groups = (part for group in groups for part in _tight_parts(group, lengths))
    for indices in groups:
        chosen = [rows[index] for index in indices]
        mask = _mask([len(segment) for _, segment in chosen])
        starts = np.array([i * width + segment.start - passages[i].start for i, segment in chosen])
        yield SentenceGroup(chosen, (starts[:, None] + np.arange(mask.shape[1])) * mask, mask)


def _tight_parts(group: list[int], lengths: list[int]) -> list[list[int]]:
    """Cuts a group, shortest first, wherever that saves enough padding."""
    longest = lengths[group[-1]]
    saved, cut = max((n * (longest - lengths[i]), n) for n, i in enumerate(group, start=1))
    if saved <= WORDS_PER_CALL:
        return [group]
    return _tight_parts(group[:cut], lengths) + _tight_parts(group[cut:], lengths)


def _mask(lengths: list[int]) -> np.ndarray:
    return np.arange(max(lengths)) < np.array(lengths)[:, None]


def _pad(rows: Iterable[list[int]], mask: np.ndarray) -> np.ndarray:
    padded = np.zeros(mask.shape, dtype=np.int64)
    padded[mask] = list(chain.from_iterable(rows))
    return padded
