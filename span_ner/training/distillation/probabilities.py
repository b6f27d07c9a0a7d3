"""A trained model's span probabilities, as a student needs them."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from span_ner.models.biaffine import Biaffine
from span_ner.models.span_model import Candidates
from span_ner.modules.encoders.word_encoder import Sentences
from span_ner.modules.precision import training_precision
from span_ner.modules.span_grid import NO_ENTITY
from span_ner.predictors.torch_backend import TorchBackend
from span_ner.processing.batching import labelled_spans
from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage
from span_ner.processing.thresholds import Threshold


class TeacherBackend(TorchBackend):
    """Runs a model at the precision that it trained in, and gives every likely label of a span."""

    def score(self, passages: Sequence[Passage], threshold: Threshold) -> list[list[ScoredSpan]]:
        assert isinstance(threshold, float)
        inputs = self.tensors([self.reader.text_to_instance(passage) for passage in passages])
        spans: list[list[ScoredSpan]] = [[] for _ in passages]
        for model, labels in self.model.deciding_models():
            keeps_only_the_best = type(model).decode is Biaffine.decode and not model.multi_label
            decode = likely_classes if keeps_only_the_best else model.decode
            floors = {label: math.inf for label in model.labels if label not in labels}
            with torch.inference_mode(), training_precision(self.device, model.cpu_bf16):
                for sentences in model.encode(inputs["passages"], inputs.get("words")):
                    found = decode(model.score(sentences, None), sentences, threshold)
                    rows = labelled_spans(found, model.labels, floors)
                    sentences.group.add_to_passages(rows, spans)
        return spans


def likely_classes(logits: Tensor, sentences: Sentences, threshold: float | Tensor) -> Candidates:
    """Every type of every span whose softmax probability reaches `threshold`."""
    # (sentences, words, words, labels)
    scores = logits.float().softmax(dim=-1)[..., NO_ENTITY + 1 :]
    likely = (scores >= threshold) & sentences.spans.unsqueeze(-1)
    found = likely.nonzero()
    found[:, 3] += 1
    return Candidates(found, scores[likely], scores[likely])
