import pytest
from allennlp.training.metrics import Metric

import span_ner.plugin  # noqa: F401


def test_micro_scores_overall_and_by_label():
    metric = Metric.by_name("labelled_span_f1")()
    metric([(0, 2, "A"), (0, 2, "A"), (3, 4, "A")], [(0, 2, "A"), (0, 2, "B")])
    metric([(0, 1, "B")], [(0, 1, "B"), (5, 6, "UNSEEN")])
    scores = metric.get_metric(reset=True)
    assert [scores[name] for name in ("precision", "recall", "f1")] == pytest.approx(
        [2 / 3, 1 / 2, 4 / 7]
    )
    assert (scores["precision/A"], scores["recall/B"], scores["recall/UNSEEN"]) == (0.5, 0.5, 0)
    assert metric.get_metric() == {"precision": 0, "recall": 0, "f1": 0}
