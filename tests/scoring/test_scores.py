import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from span_ner.document import Document, Entity, outermost
from span_ner.scoring import format_scores, score_documents
from span_ner.scoring.counts import Counts

seeded = settings(derandomize=True, deadline=None, max_examples=200)
spans = st.sets(st.integers(0, 9), min_size=2, max_size=2).map(sorted)
entities = st.builds(lambda span, label: Entity(*span, label), spans, st.sampled_from("AB"))
documents = st.lists(entities, max_size=6).map(lambda found: Document("a b c d e", found))


def overlaps(first, second):
    return first.start < second.end and second.start < first.end


def test_a_worked_example():
    words = [["The", "Bank", "of", "Chad", "hired", "Ann", "Lee", "today"]]
    gold = Document.from_words(words, [(0, 0, 4, "ORG"), (0, 3, 4, "LOC"), (0, 5, 7, "PER")])
    predicted = Document.from_words(
        words, [(0, 0, 4, "ORG"), (0, 3, 4, "ORG"), (0, 5, 6, "PER"), (0, 7, 8, "PER")]
    )
    scores = score_documents([gold], [predicted])
    result = scores.to_json()
    assert (result["precision"], result["recall"], result["f1"]) == (1 / 4, 1 / 3, 2 / 7)
    assert result["labels"]["ORG"]["counts"] == {"correct": 1, "predicted": 2, "gold": 1}
    assert result["macro"] == pytest.approx({"precision": 1 / 6, "recall": 1 / 3, "f1": 2 / 9})
    assert scores.overlapping == Counts(2, 4, 3)
    assert scores.lengths == {"1": Counts(0, 3, 1), "2": Counts(0, 0, 1), "4": Counts(1, 1, 1)}
    assert scores.nesting == {
        "flat": Counts(0, 2, 1),
        "outer": Counts(1, 1, 1),
        "inner": Counts(0, 1, 1),
    }
    assert scores.depths == {"1": Counts(1, 3, 2), "2": Counts(0, 1, 1)}
    assert result["confusion"] == {
        "ORG": {"ORG": 1},
        "LOC": {"ORG": 1},
        "PER": {"(none)": 1},
        "(none)": {"PER": 2},
    }


@seeded
@given(documents, documents)
def test_every_breakdown_adds_up_to_the_whole(gold, predicted):
    scores = score_documents([gold], [predicted])
    correct = len(set(gold.entities) & set(predicted.entities))
    whole = Counts(correct, len(predicted.entities), len(gold.entities))
    for groups in (scores.labels, scores.lengths, scores.nesting, scores.depths):
        assert sum(groups.values(), Counts()) == whole
    assert sum(scores.errors.values()) - scores.errors["missed"] == whole.predicted - correct
    for label, counts in scores.labels.items():
        assert sum(n for pair, n in scores.confusion.items() if pair[0] == label) == counts.gold
        assert sum(n for p, n in scores.confusion.items() if p[1] == label) == counts.predicted


@seeded
@given(documents, documents)
def test_overlap_matches_are_the_most_that_brute_force_finds(gold, predicted):
    def most(left, right):
        if not left:
            return 0
        partners = [e for e in right if e.label == left[0].label and overlaps(e, left[0])]
        return max([most(left[1:], right), *(1 + most(left[1:], right - {e}) for e in partners)])

    expected = most(gold.entities, set(predicted.entities))
    assert score_documents([gold], [predicted]).overlapping.correct == expected


@seeded
@given(documents, documents)
def test_on_flat_gold_missed_and_spurious_mean_no_overlap_as_in_the_paper(gold, predicted):
    gold = Document(gold.text, outermost(gold.entities))
    one_label_a_span = {(e.start, e.end): e for e in predicted.entities}
    predicted = Document(predicted.text, list(one_label_a_span.values()))
    errors = score_documents([gold], [predicted]).errors
    for name, ours, theirs in (("missed", gold, predicted), ("spurious", predicted, gold)):
        alone = [e for e in ours.entities if not any(overlaps(e, o) for o in theirs.entities)]
        assert errors[name] == len(alone)


def test_no_entities_score_zero():
    scores = score_documents([Document("Nothing.")], [Document("Nothing.")])
    assert scores.to_json()["f1"] == scores.macro["f1"] == 0
    assert "0.00" in format_scores(scores)


def test_tables_escape_control_characters_and_list_pairs_when_a_grid_is_too_wide():
    gold = Document("x" * 40, [Entity(n, n + 1, f"label\x1b{n}") for n in range(40)])
    table = format_scores(score_documents([gold], [Document(gold.text)]))
    assert "label\\x1b0 -> (none)" in table and "\x1b" not in table
    assert "25 rarer pairs" in table


def test_scoring_and_the_report_import_no_torch():
    code = (
        "import sys, span_ner.commands.score, span_ner.scoring.bootstrap;"
        "assert not {'torch', 'allennlp'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
