from itertools import product

import pytest

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.scoring import score_documents
from span_ner.scoring.bootstrap import paired_bootstrap


def system(*found):
    """A document for each string, with a one-word sentence for each letter; "." is no entity."""
    return [
        Document.from_words(
            [["w"]] * len(labels), [(n, 0, 1, x) for n, x in enumerate(labels) if x != "."]
        )
        for labels in found
    ]


def test_the_p_value_is_that_of_every_possible_resample():
    sides = system("AA", "A.", "AAA", "A"), system("AA", "AA", "AB.", "A")
    sides += (system("A.", "A.", "AAB", "B"),)

    def difference(picks):
        gold, first, other = ([side[n] for n in picks] for side in sides)
        return score_documents(gold, first).micro.f1 - score_documents(gold, other).micro.f1

    observed = difference(range(4))
    resampled = [difference(picks) for picks in product(range(4), repeat=4)]
    exact = sum(abs(d - observed) >= abs(observed) - 1e-12 for d in resampled) / len(resampled)
    test = paired_bootstrap(*sides, unit="documents", samples=20_000)
    assert test.difference == pytest.approx(observed)
    assert test.p_value == pytest.approx(exact, abs=0.015)
    assert min(resampled) <= test.interval[0] < observed < test.interval[1] <= max(resampled)


def test_a_system_does_not_differ_from_itself():
    test = paired_bootstrap(system("AAAA"), system("AB.A"), system("AB.A"))
    assert (test.difference, test.interval, test.p_value) == (0, (0, 0), 1)


def test_a_clear_gain_is_significant_in_either_order():
    gold, worse = system(*["A"] * 60), system(*"AB" * 30)
    assert paired_bootstrap(gold, gold, worse, samples=999).p_value == 0.001
    assert paired_bootstrap(gold, worse, gold, samples=999).interval[1] < 0


def test_the_seed_fixes_the_result():
    sides = system("A" * 9), system("AAB.AABAA"), system("ABAA..AAB")
    assert paired_bootstrap(*sides, seed=1) == paired_bootstrap(*sides, seed=1)
    assert paired_bootstrap(*sides, seed=1).p_value != paired_bootstrap(*sides, seed=2).p_value


@pytest.mark.parametrize(("count", "units"), [(29, "58 sentences"), (30, "30 documents")])
def test_it_says_what_it_resamples(count, units):
    gold = system(*["AA"] * count)
    assert f"of the {units}" in str(paired_bootstrap(gold, gold, gold, samples=10))


def test_one_unit_is_refused():
    with pytest.raises(UserError, match="--resample sentences"):
        paired_bootstrap(*[system("AA")] * 3, unit="documents")
