from unittest.mock import patch

import pytest

import span_ner

TEXT = "A pilot flew to Kenya."


@pytest.mark.parametrize("name", ["biaffine", "two_stage"])
def test_a_threshold_for_one_label_leaves_the_rest_and_scores_once(trained, name):
    tagger = span_ner.load(trained(name))
    assert {entity.label for entity in tagger.tag(TEXT).entities} == {"PER", "GPE"}
    model = tagger.backend.model
    with patch.object(model, "score", wraps=model.score) as score:
        [document] = tagger.pipe([TEXT], {"PER": 0.0})
    assert score.call_count == 1
    assert {(e.text, e.label) for e in document.entities} >= {("A pilot", "PER"), ("Kenya", "GPE")}
