from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from span_ner.document import Document, Entity
from span_ner.report.rows import rows_of
from span_ner.scoring import score_documents
from span_ner.scoring.error_classes import NO_ENTITY, classify_errors


@pytest.mark.parametrize(
    ("gold", "predicted", "errors"),
    [
        ("2-6A", "2-6A", ""),
        ("2-6A", "2-6B", "type"),
        ("2-6A", "2-8A", "boundary"),
        ("2-6A", "4-6B", "boundary_and_type"),
        ("2-6A", "3-5A", "both_boundaries"),
        ("2-6A", "0-4B", "both_boundaries"),
        ("2-6A", "6-8A", "missed spurious"),
        ("2-6A", "2-3A 4-6A", "boundary boundary"),
        ("0-2A 4-6A", "0-6A", "boundary"),  # neighbours run together
        ("0-6A 4-6B", "0-6A", "missed"),  # the outer entity does not find the inner one
        ("0-6A 4-6B", "4-6B", "missed"),
        ("0-6A 4-6B", "0-6C", "missed type"),
        ("0-6A 4-6B", "0-6A 4-6A", "type"),
        ("0-6A 0-2B", "0-6A 0-3A", "boundary_and_type"),  # the outer one is already found
        ("0-6A 0-6B", "0-6A", "missed"),
        ("0-6A", "0-6A 0-6B", "spurious"),
        ("4-6A", "0-6B 4-6C", "boundary_and_type type"),
    ],
)
def test_error_classes(gold, predicted, errors):
    def entities(text):
        return [Entity(int(item[0]), int(item[2]), item[3]) for item in text.split()]

    verdicts = classify_errors(entities(gold), entities(predicted))
    assert sorted(verdicts.errors.elements()) == errors.split()


SPANS = st.sets(st.sampled_from([0, 2, 4, 6, 9]), min_size=2, max_size=2).map(sorted)
ENTITIES = st.lists(
    st.builds(lambda span, label: Entity(*span, label), SPANS, st.sampled_from("ABC")), max_size=6
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(ENTITIES, ENTITIES)
def test_the_classes_the_confusion_table_and_the_reports_filters_agree(wanted, found):
    gold, predicted = Document("a b.\n\nc d.", wanted), Document("a b.\n\nc d.", found)
    scores = score_documents([gold], [predicted])
    verdicts = classify_errors(gold.entities, predicted.entities)
    classed = []
    for side, (document, own) in enumerate(
        [(gold, verdicts.gold), (predicted, verdicts.predicted)]
    ):
        pairs = [(e.label, verdict) for e, verdict in zip(document.entities, own, strict=True)]
        classed += pairs
        by_table = Counter(
            (
                cell[side],
                "other" if NO_ENTITY in cell else "type" if len({*cell}) > 1 else "correct",
            )
            for cell in scores.confusion.elements()
            if cell[side] != NO_ENTITY
        )
        assert by_table == Counter(
            (n, v if v in ("type", "correct") else "other") for n, v in pairs
        )
    assert scores.errors["type"] == verdicts.gold.count("type")

    rows = list(rows_of(gold, predicted, dict.fromkeys("ABC", 0)))
    assert {pair for row in rows for pair in row["pairs"]} == set(scores.confusion)
    assert {pair for row in rows for pair in row["verdicts"]} == set(classed)
