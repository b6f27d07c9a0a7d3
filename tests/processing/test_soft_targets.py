import random
from collections import Counter

import pytest

from span_ner.document import Document
from span_ner.processing.passages import Passage, Segment
from span_ner.processing.soft_targets import add_soft_targets, sample_targets
from span_ner.processing.supervision import Reach, supervise

WORDS = [["New", "York", "won"], ["Paris", "lost"]]


def taught(spans, weights, entities=(), annotated_labels=None, flat=False):
    document = Document.from_words(WORDS, entities)
    document.annotated_labels = annotated_labels
    segments = [Segment(0, 3, range(6)), Segment(3, 5, range(6, 10))]
    passages = [Passage(segments, [], [], None)]
    golds = supervise(document, document.sentences, passages, Reach())
    add_soft_targets(spans, weights, document.sentences, passages, golds, flat)
    return golds[0]


def test_spans_are_widened_to_words_and_add_up():
    spans = [(0, 8, "LOC", 0.5), (1, 6, "LOC", 0.25), (9, 18, "LOC", 0.9), (13, 18, "PER", 0.5)]
    gold = taught(spans, {"LOC": 1.0, "PER": 0.5})
    assert gold.soft_targets.spans == {0: [(0, 2, "LOC", 0.75)], 3: [(3, 4, "PER", 0.25)]}


@pytest.mark.parametrize(("flat", "kept"), [(False, [(1, 2), (2, 3)]), (True, [(2, 3)])])
def test_a_kept_label_gives_way_to_a_marked_entity(flat, kept):
    spans = [(0, 8, "LOC", 0.9), (4, 8, "LOC", 0.9), (9, 12, "LOC", 0.9)]
    gold = taught(spans, {"LOC": 1.0}, [(0, 0, 2, "TEAM")], ["TEAM"], flat)
    assert [span[:2] for span in gold.soft_targets.spans[0]] == kept
    assert [gold.coverage(label) for label in ("LOC", "TEAM", "PER")] == [1, 1, 0]


def test_targets_are_drawn_by_their_probabilities():
    gold = taught([(0, 8, "LOC", 0.6)], {"LOC": 0.5, "TEAM": 0.5}, [(0, 0, 2, "TEAM")])
    random.seed(1)
    draws = Counter(
        tuple(label for _, label in sample_targets(gold, 0, False)) for _ in range(2000)
    )
    rates = {labels: count / 2000 for labels, count in draws.items()}
    assert rates == pytest.approx({("TEAM",): 0.5, ("LOC",): 0.3, (): 0.2}, abs=0.03)
