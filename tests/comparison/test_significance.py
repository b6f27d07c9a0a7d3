import math

import pytest

from span_ner.comparison.significance import find_difference
from span_ner.comparison.table import RowScores, markdown_table


def seeds(*scores):
    return [(None, score) for score in scores]


def test_seeds_get_welchs_test():
    # t = 10 / sqrt(2) on 2 degrees of freedom, where p = 1 - t / sqrt(2 + t * t)
    found = find_difference(seeds(10, 12), seeds(0, 2), "first")
    assert found.p_value == pytest.approx(1 - math.sqrt(50 / 52))
    table = markdown_table(
        [RowScores("first", []), RowScores("other", [], differences={"test": found})]
    )
    assert "Test F1 differs (Welch's t-test)" in table and "yes, p = 0.019" in table


def test_folds_are_paired_after_their_seeds_are_averaged():
    ours, theirs = [(1, 10), (1, 12), (2, 93), (3, 50)], [(2, 90), (1, 10)]
    # Differences of 1 and 3: t = 2 on 1 degree of freedom, where p = 1 - 2 atan(t) / pi
    found = find_difference(ours, theirs, "first")
    assert found.p_value == pytest.approx(1 - 2 * math.atan(2) / math.pi)
    assert str(found) == "no, p = 0.3"


def test_one_seed_has_no_test_and_equal_scores_do_not_differ():
    assert find_difference(seeds(1), seeds(2, 3), "first") is None
    assert find_difference(seeds(), seeds(2, 3), "first") is None
    assert find_difference(seeds(0, 0), seeds(0, 0), "first").p_value == 1
