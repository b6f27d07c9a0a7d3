import pytest

from span_ner.document import Entity
from span_ner.scoring.error_classes import classify_errors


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
    ],
)
def test_error_classes(gold, predicted, errors):
    def entities(text):
        return [Entity(int(item[0]), int(item[2]), item[3]) for item in text.split()]

    verdicts = classify_errors(entities(gold), entities(predicted))
    assert sorted(verdicts.errors.elements()) == errors.split()
