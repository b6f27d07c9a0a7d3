"""The baselines of both papers: AllenNLP's taggers, on our word vectors and our metric."""

from typing import Any

import allennlp_models.tagging  # noqa: F401 (registers crf_tagger)
import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import ConditionalRandomField
from allennlp.modules.seq2seq_encoders import PassThroughEncoder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from allennlp.modules.token_embedders import PassThroughTokenEmbedder
from allennlp.nn import InitializerApplicator
from torch import Tensor

from span_ner.errors import UserError
from span_ner.formats.shared.tags import spans_from_tags
from span_ner.models.span_model import Candidates, Losses, SpanModel
from span_ner.modules.encoders.word_encoder import Sentences
from span_ner.processing.decoding import FlatSpans


class _WordVectors(BasicTextFieldEmbedder):
    """Hands a tagger the vectors that the `WordEncoder` made."""

    def __init__(self, dim: int) -> None:
        super().__init__({"words": PassThroughTokenEmbedder(dim)})

    def forward(self, text_field_input: Any, *args: Any, **kwargs: Any) -> Tensor:
        return text_field_input["words"]["tokens"]


@Model.register("tagger")
class SequenceTagger(SpanModel):
    """One of AllenNLP's taggers, on the shared word vectors.

    `tagger` is `crf_tagger` or `simple_tagger`, less its embedder and encoder.

    It learns the outermost entities; nested ones count as missed. An entity's score is the
    probability of its tags.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        tagger: Lazy[Model],
        scheme: str = "BIO",
        initializer: InitializerApplicator | None = None,
        **kwargs: Any,
    ) -> None:
        kwargs["clash"] = "flat"
        super().__init__(vocab, **kwargs)
        if scheme not in ("BIO", "BIOUL"):
            raise UserError(f"scheme is {scheme!r}; choose BIO or BIOUL.")
        self.scheme = scheme
        classes = range(1, len(self.labels) + 1)
        self.tags = ["O", *(f"{p}-{c}" for c in classes for p in scheme.replace("O", ""))]
        self.tag_ids = {tag: index for index, tag in enumerate(self.tags)}
        width = self.encoder.get_output_dim()
        self.tagger = tagger.construct(
            vocab=Vocabulary(tokens_to_add={"labels": self.tags}),
            text_field_embedder=_WordVectors(width),
            encoder=PassThroughEncoder(width),
            label_encoding=scheme,
            calculate_span_f1=False,
        )
        # Its own metrics meet the other workers at every call, so uneven batches would hang.
        self.tagger.metrics = {}  # type: ignore[assignment]
        if initializer is not None:
            initializer(self)

    def score(self, sentences: Sentences, targets: Tensor | None) -> dict[str, Any]:
        """The tagger's output, which has its loss too if there are targets."""
        mask = sentences.mask
        tokens = {"words": {"tokens": sentences.vectors.float(), "mask": mask}}
        tags = None if targets is None else self._gold_tags(mask, targets)
        with torch.autocast(mask.device.type, enabled=False):  # a CRF's sums need fp32
            return self.tagger(tokens, tags)

    def compute_loss(self, scores: dict[str, Any], sentences: Sentences, targets: Tensor) -> Losses:
        if self.training and sentences.coverage is not None:
            raise UserError(
                "A tagger cannot learn from partial annotation, as it needs every word's tag. "
                "Train a biaffine or a two_stage model, or give it a teacher."
            )
        count = len(sentences.mask)
        # A CRF sums over sentences; the simple tagger averages over them.
        return {"tags": (scores["loss"] * (1 if "tags" in scores else count), count)}

    def decode(
        self, scores: dict[str, Any], sentences: Sentences, threshold: float | Tensor
    ) -> Candidates:
        found = self._tagged_spans(scores, sentences.mask)
        keep = found.scores >= threshold
        return Candidates(*(column[keep] for column in found))

    def _gold_tags(self, mask: Tensor, targets: Tensor) -> Tensor:
        tags = [[0] * mask.size(1) for _ in range(mask.size(0))]
        taken = [FlatSpans() for _ in tags]
        for row, first, last, index in sorted(targets.tolist(), key=lambda t: (t[1], -t[2])):
            if taken[row].add(first, last + 1):
                prefixes = "B" + "I" * (last - first)
                if self.scheme == "BIOUL":
                    prefixes = prefixes[:-1] + "L" if last > first else "U"
                tags[row][first : last + 1] = [self.tag_ids[f"{p}-{index}"] for p in prefixes]
        return torch.tensor(tags, device=mask.device)

    def _tagged_spans(self, output: dict[str, Any], mask: Tensor) -> Candidates:
        logits = output["logits"]
        if "tags" in output:
            paths = output["tags"]
            padded = [path + [0] * (mask.size(1) - len(path)) for path in paths]
            best = torch.tensor(padded, device=mask.device)
            opening, going_on = path_log_probabilities(self.tagger.crf, logits, mask, best)  # type: ignore[arg-type]
        else:
            opening, best = logits.log_softmax(dim=-1).max(dim=-1)
            going_on = opening
            lengths = mask.sum(dim=1).tolist()
            paths = [path[:length] for path, length in zip(best.tolist(), lengths, strict=True)]
        found = [
            (row, start, end - 1, int(label))
            for row, path in enumerate(paths)
            for start, end, label in spans_from_tags([self.tags[tag] for tag in path])
        ]
        spans = torch.tensor(found, dtype=torch.long, device=mask.device).reshape(-1, 4)
        rows, firsts, lasts, _ = spans.unbind(dim=1)
        sums = going_on.cumsum(dim=1)
        ranks = opening[rows, firsts] + sums[rows, lasts] - sums[rows, firsts]
        return Candidates(spans, ranks.exp().clamp(max=1), ranks)


def path_log_probabilities(
    crf: ConditionalRandomField, logits: Tensor, mask: Tensor, path: Tensor
) -> tuple[Tensor, Tensor]:
    """log P(tag) and log P(tag | previous tag), each (sentences, words), by forward-backward."""
    opening = closing = logits.new_zeros(logits.size(-1))
    if crf.include_start_end_transitions:
        opening, closing = crf.start_transitions, crf.end_transitions
    closing = closing.expand_as(logits[:, 0])
    forwards, backwards = [opening + logits[:, 0]], [closing]
    for word in range(1, logits.size(1)):
        reached = (forwards[-1].unsqueeze(2) + crf.transitions).logsumexp(dim=1)
        forwards.append(reached + logits[:, word])
    for word in range(logits.size(1) - 1, 0, -1):
        rest = (crf.transitions + (logits[:, word] + backwards[-1]).unsqueeze(1)).logsumexp(dim=2)
        backwards.append(torch.where(mask[:, word, None], rest, closing))
    # (sentences, words, tags)
    forward, backward = torch.stack(forwards, dim=1), torch.stack(backwards[::-1], dim=1)

    def on_path(scores: Tensor) -> Tensor:
        return scores.gather(2, path.unsqueeze(2)).squeeze(2)

    steps = crf.transitions[path[:, :-1], path[:, 1:]] + on_path(logits + backward)[:, 1:]
    going_on = torch.nn.functional.pad(steps - on_path(backward)[:, :-1], (1, 0))
    return on_path((forward + backward).log_softmax(dim=2)), going_on
