import itertools
import math
from collections import Counter

import numpy as np
import pytest

from span_ner.formats.shared.tags import spans_from_tags
from span_ner.processing.passages import Passage, Segment
from span_ner.processing.pieces import Pieces
from span_ner.processing.tag_scheme import TagScheme

STOPS = {4, 5, 11}
SCHEMES = [
    ["O", "B-X", "I-X", "B-Y", "I-Y"],
    ["B-X", "I-X", "E-X", "S-X", "O", "I-Y"],
    ["I-X", "O", "I-Y", "O"],
]


def passage(*bounds):
    """Of sentences with these bounds. Each word has two pieces, after an opening one."""
    segments = [Segment(a, b, range(2 * a, 2 * b)) for a, b in itertools.pairwise(bounds)]
    indices = range(bounds[0], bounds[-1])
    words = ["." if index in STOPS else "a" for index in indices]
    offsets = [(index, index + 1) for index in indices]
    return Passage(segments, words, offsets, Pieces(first=list(range(1, 2 * len(words), 2))))


def read(tags, start):
    """As conlleval does, but a full stop only goes on with an entity."""
    for word, tag in enumerate(tags):
        is_open = word and tags[word - 1] in (f"B{tag[1:]}", f"I{tag[1:]}")
        if start + word in STOPS and not (tag[0] in "IE" and is_open):
            tags[word] = "O"
    return {(start + first, start + end, label) for first, end, label in spans_from_tags(tags)}


def by_brute_force(tags, logits, start):
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    total = Counter()
    for path in itertools.product(range(len(tags)), repeat=len(logits)):
        chance = math.prod(probabilities[word, tag] for word, tag in enumerate(path))
        total.update(dict.fromkeys(read([tags[tag] for tag in path], start), chance))
    return total, read([tags[tag] for tag in logits.argmax(axis=1)], start)


@pytest.mark.parametrize("tags", SCHEMES)
@pytest.mark.parametrize("seed", range(3))
def test_a_score_is_the_chance_of_all_the_tags_that_read_as_that_span(tags, seed):
    logits = 2 * np.random.default_rng(seed).normal(size=(2, 14, len(tags)))
    passages = [passage(3, 7, 9), passage(9, 12)]
    wanted, best = {}, set()
    for own, each in zip(logits, passages, strict=True):
        for sentence in each.segments:
            pieces = each.pieces.first[sentence.start - each.start : sentence.end - each.start]
            chances, path = by_brute_force(tags, own[pieces], sentence.start)
            wanted, best = wanted | chances, best | path

    def found(threshold):
        spans = TagScheme(tags).spans(passages, logits, threshold)
        return {span[:3]: span.score for own in spans for span in own}

    assert found(1e-9) == pytest.approx({k: p for k, p in wanted.items() if p >= 1e-9})
    assert found(None) == pytest.approx({key: wanted[key] for key in best})
    likely = {key for key, chance in wanted.items() if chance >= 0.05}
    assert found(0.05).keys() == likely and likely - best
    mixed = {k for k in likely if k[2] == "X"} | {k for k in best if k[2] == "Y"}
    assert found({"X": 0.05}).keys() == mixed
