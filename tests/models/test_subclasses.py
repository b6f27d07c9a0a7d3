"""Architectures of a user's own."""

import json

import torch
from allennlp.models import Model

import span_ner
from span_ner.commands.main import main
from span_ner.models.biaffine import Biaffine
from span_ner.models.span_model import Candidates, SpanModel
from span_ner.modules.span_grid import span_widths
from tests.paths import CONFIGS, TINY_CORPUS

TEXT = "The Bank of China opened."


@Model.register("one_word_for_a_test")
class OneWord(Biaffine):
    def decode(self, scores, sentences, threshold):
        sentences.spans = sentences.spans & (span_widths(sentences.mask) == 1)
        return super().decode(scores, sentences, threshold)


@Model.register("first_word_for_a_test")
class FirstWord(SpanModel):
    """Takes each sentence's first word for an entity, and counts those as its proposals."""

    proposed = 0

    def score(self, sentences, targets):
        return sentences.vectors

    def compute_loss(self, scores, sentences, targets):
        return {"size": (scores.square().sum(), len(scores))}

    def decode(self, scores, sentences, threshold):
        spans = torch.tensor([[row, 0, 0, 1] for row in range(len(scores))])
        return Candidates(spans, torch.ones(len(spans)), torch.ones(len(spans)))

    def proposals(self, scores):
        return [(row, 0, 0, "", 1.0, 1.0) for row in range(len(scores))]

    def measure(self, passage, gold, spans, proposals):
        super().measure(passage, gold, spans, proposals)
        self.proposed += len(proposals)

    def get_metrics(self, reset=False):
        metrics = super().get_metrics(reset) | {"proposed": self.proposed}
        self.proposed *= not reset
        return metrics


def test_an_export_runs_a_subclasss_own_decoding(trained, tmp_path):
    overrides = json.dumps({"model.type": "one_word_for_a_test"})
    assert main(["export", str(trained()), str(tmp_path / "export"), "-o", overrides]) == 0
    for tagger in (
        span_ner.load(tmp_path / "export"),
        span_ner.load(trained(), overrides=overrides),
    ):
        assert [entity.text for entity in tagger.tag(TEXT).entities] == ["China"]


def test_a_model_of_three_methods_trains_and_reports_its_metrics(tiny_flags, tmp_path, capsys):
    run, head = str(tmp_path / "run"), "--set=head={type: 'first_word_for_a_test'}"
    assert (
        main(["train", str(CONFIGS / "cpu/biaffine_genia.jsonnet"), "-s", run, *tiny_flags, head])
        == 0
    )
    assert [entity.text for entity in span_ner.load(run).tag(TEXT).entities] == ["The"]
    capsys.readouterr()
    assert main(["evaluate", run, str(TINY_CORPUS), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["proposed"] == scores["counts"]["predicted"] > 0
