"""What the architectures share: the encoder, the loop over sentences, the decoder, the metrics."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple, Self

import torch
from allennlp.common import Params
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn import RegularizerApplicator
from allennlp.nn.parallel import DdpAccelerator
from allennlp.training.metrics import Metric
from torch import Tensor

from span_ner.dataset_readers.fields import LABELS, PassageBatch
from span_ner.errors import UserError
from span_ner.metrics.breakdowns import ByLabel
from span_ner.metrics.metric_list import MetricList
from span_ner.metrics.span_f1 import LabelledSpan, SpanF1
from span_ner.models.earlier_models import load_earlier_models
from span_ner.modules.encoders.word_encoder import Sentences, WordEncoder
from span_ner.modules.losses.totals import Losses, total_loss
from span_ner.modules.precision import full_precision, training_precision
from span_ner.modules.span_grid import NO_ENTITY
from span_ner.processing.batching import RowSpan, labelled_spans
from span_ner.processing.decoders import Decoder, DecoderByModel, HasDecoder, decode_sentences
from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage
from span_ner.processing.soft_targets import sample_targets
from span_ner.processing.supervision import Gold
from span_ner.processing.thresholds import Threshold, override_threshold, threshold_passes
from span_ner.storage.assets import format_version, tuned_threshold, write_manifest
from span_ner.storage.migration import migrate


class Candidates(NamedTuple):
    """The spans of a group of sentences that pass the threshold."""

    spans: Tensor  # (candidates, 4): row, first word, last word, class
    scores: Tensor  # (candidates,): probabilities
    ranks: Tensor  # (candidates,): the higher wins a clash


class SpanModel(Model, HasDecoder):
    """The base of every architecture. A subclass writes `score`, `compute_loss` and `decode`.

    clash: the decoder's rule. Training settles `auto` from its data; elsewhere that is `nested`.
    threshold: the least score that an entity needs.
    cpu_bf16: train in bfloat16 on a CPU that has the instructions. All else is in fp32.
    metrics: reported beside precision, recall and F1.
    decoder: a registered `Decoder`'s name, or its `type` and arguments; `greedy` by default.
    earlier: `{archive, kept_labels}`, which training writes when it goes on from a model. That
        model is stored unchanged inside this one, and alone decides those labels.
    """

    default_predictor = "span_ner"
    default_threshold = 0.0  # what `decode` gets where nobody has set one
    max_width: int | None = None
    trained_flat = False  # whether no entities overlapped in its training data
    multi_label = False  # whether a span may have several labels
    learns_soft_targets = False  # otherwise each step's hard targets are sampled from them
    # Each with the labels that it decides. As they are no submodules, no optimizer, initializer or
    # moving average can reach them, and no checkpoint repeats them.
    earlier_models: Sequence[tuple["SpanModel", list[str]]] = ()

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: WordEncoder,
        clash: str = "nested",
        threshold: float | None = None,
        cpu_bf16: bool = False,
        regularizer: RegularizerApplicator | None = None,
        serialization_dir: str | None = None,
        ddp_accelerator: DdpAccelerator | None = None,
        metrics: list[Metric] | None = None,
        decoder: str | dict[str, Any] | Decoder | None = None,
    ) -> None:
        super().__init__(vocab, regularizer, serialization_dir, ddp_accelerator)
        self.encoder = encoder
        if not isinstance(decoder, Decoder):
            decoder = Decoder.from_config(
                decoder or "greedy", "nested" if clash == "auto" else clash
            )
        self.decoder = decoder
        self.threshold = threshold
        self.cpu_bf16 = cpu_bf16 and torch.cpu._is_avx512_bf16_supported()
        by_index = vocab.get_index_to_token_vocabulary(LABELS)
        self.labels = [by_index[index] for index in range(len(by_index))]
        if not self.labels:
            raise UserError(
                "The training data holds no entity. Check it with `allennlp corpus-stats PATH`."
            )
        self._classes = {label: index + 1 for index, label in enumerate(self.labels)}
        self.f1 = SpanF1(by_label=not any(isinstance(m, ByLabel) for m in metrics or ()))
        self.named_metrics = MetricList(metrics or ())

    def score(self, sentences: Sentences, targets: Tensor | None) -> Any:
        """Run the head on a group of sentences. `compute_loss` and `decode` get the result."""
        raise NotImplementedError

    def compute_loss(self, scores: Any, sentences: Sentences, targets: Tensor) -> Losses:
        """The group's losses. `targets` is (entities, 4): row, first word, last word, class."""
        raise NotImplementedError

    def decode(self, scores: Any, sentences: Sentences, threshold: float | Tensor) -> Candidates:
        """The spans that pass the threshold. An export traces this, with a tensor for that."""
        raise NotImplementedError

    def forward(  # type: ignore[override]
        self,
        passages: PassageBatch,
        words: TextFieldTensors | None = None,
        gold: list[Gold] | None = None,
        threshold: Threshold = None,
        **metadata: Any,  # what AllenNLP's wrapping readers add, such as `task`
    ) -> dict[str, Any]:
        """Give `loss` if there is gold, and outside training each passage's candidate `spans`."""
        own_threshold = override_threshold(self.threshold, threshold)
        batch = passages["passages"]
        losses: list[Losses] = []
        spans: list[list[ScoredSpan]] = [[] for _ in batch]
        proposals: list[list[ScoredSpan]] = [[] for _ in batch]
        with self._precision(passages["piece_ids"].device):
            # The passages are embedded once, then encoded in groups of sentences of like length.
            for sentences in self.encode(passages, words):
                group, targets = sentences.group, None
                if gold is not None:
                    sentences = self._with_gold(sentences, gold)
                    targets = self.targets(sentences)
                scores = self.score(sentences, targets)
                if targets is not None:
                    losses.append(self.compute_loss(scores, sentences, targets))
                if not self.training:
                    group.add_to_passages(self._candidates(scores, sentences, own_threshold), spans)
                    if gold is not None:
                        group.add_to_passages(self.proposals(scores), proposals)
        for earlier, labels in () if self.training else self.earlier_models:
            found = earlier(passages, words, threshold=threshold)["spans"]
            for own, others in zip(spans, found, strict=True):
                own[:] = [span for span in own if span.label not in labels]
                own += [span for span in others if span.label in labels]

        output: dict[str, Any] = {} if self.training else {"spans": spans, "passages": batch}
        if gold is not None:
            output["loss"] = total_loss(losses)
            if not self.training:
                for passage in zip(batch, gold, spans, proposals, strict=True):
                    self.measure(*passage)
        return output

    @property
    def kept_labels(self) -> list[str]:
        """Those that its earlier models decide."""
        return [label for _, labels in self.earlier_models for label in labels]

    def deciding_models(self) -> list[tuple["SpanModel", list[str]]]:
        """This model and then its earlier ones, each with the labels that it decides."""
        own = [label for label in self.labels if label not in self.kept_labels]
        return [(self, own), *self.earlier_models]

    @property
    def may_repeat_spans(self) -> bool:
        """Whether a span can get several labels, from one model or from two."""
        return self.multi_label or bool(self.earlier_models)

    def encode(self, batch: PassageBatch, words: TextFieldTensors | None) -> Iterator[Sentences]:
        """The batch's word vectors, in groups of sentences of like length."""
        return self.encoder(batch, words)

    def word_encoders(self) -> dict[str, WordEncoder]:
        """Each encoder, under the field of `Sentences` that its vectors go in."""
        return {"vectors": self.encoder}

    def targets(self, sentences: Sentences) -> Tensor:
        """The group's gold entities, as (entities, 4): row, first word, last word, class."""
        rows = zip(sentences.group.rows, sentences.gold, strict=True)
        labelled = Gold.labelled if self.learns_soft_targets else sample_targets
        targets = [
            (row, start - segment.start, end - 1 - segment.start, index)
            for row, ((_, segment), gold) in enumerate(rows)
            for (start, end), label in labelled(gold, segment.start, self.multi_label)
            if (index := self.class_of(label))
        ]
        return torch.tensor(targets, dtype=torch.long, device=sentences.mask.device).reshape(-1, 4)

    def class_of(self, label: str) -> int:
        """A label's class. One that training never saw is no entity, and so counts as missed."""
        return self._classes.get(label, NO_ENTITY)

    def proposals(self, scores: Any) -> list[RowSpan]:
        """The spans that a first stage passed on, for `measure`. Most architectures have none."""
        return []

    def measure(
        self, passage: Passage, gold: Gold, spans: list[ScoredSpan], proposals: list[ScoredSpan]
    ) -> None:
        """Add a passage to the metrics, given its candidate spans and its `proposals`."""
        predicted, wanted = gold.judged(self.entities(passage, spans)), gold.judged(gold.entities)
        self.f1(predicted, wanted)
        self.named_metrics.add_passage(passage, predicted, wanted)

    def entities(self, passage: Passage, spans: list[ScoredSpan]) -> list[LabelledSpan]:
        """What the decoder makes of a passage's candidates, in characters."""
        kept = decode_sentences(self.decoder, [passage], spans)
        return [(*passage.characters(span.start, span.end), span.label) for span in kept]

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        """Add each passage's `entities`: start, end and label, in its document's characters."""
        pairs = zip(output_dict["passages"], output_dict["spans"], strict=True)
        return output_dict | {"entities": [sorted(self.entities(*pair)) for pair in pairs]}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if self.training:
            return {}
        own = self.own_metrics(reset)
        return own | self.named_metrics.get_metrics(reset, taken=[*own, "loss"])

    def own_metrics(self, reset: bool) -> dict[str, float]:
        """The metrics that the architecture always reports."""
        return self.f1.get_metric(reset)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Moves the earlier models to a device too."""
        for earlier, _ in self.earlier_models:
            earlier._apply(fn, recurse)
        return super()._apply(fn, recurse)

    def _precision(self, device: torch.device) -> AbstractContextManager[None]:
        if self.training:
            return training_precision(device, self.cpu_bf16)
        return full_precision(device)

    def _with_gold(self, sentences: Sentences, gold: list[Gold]) -> Sentences:
        """The sentences with their passages' gold, and its coverage if it is partial."""
        golds = [gold[passage] for passage, _ in sentences.group.rows]
        coverage = None
        if not all(each.is_complete for each in golds):
            rows = [[each.coverage(label) for label in self._classes] for each in golds]
            if min(map(min, rows)) < 1:
                coverage = torch.tensor(rows, device=sentences.mask.device)
        return replace(sentences, gold=golds, coverage=coverage)

    def _candidates(
        self, scores: Any, sentences: Sentences, threshold: Threshold
    ) -> Iterator[RowSpan]:
        """`decode`, with a threshold that may differ by label."""
        for least, floors in threshold_passes(threshold, self.labels):
            least = self.default_threshold if least is None else least
            yield from labelled_spans(self.decode(scores, sentences, least), self.labels, floors)

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> Any:
        """Takes the keys that training and loading add, so that no subclass has to.

        `load_pretrained` goes to every part whose constructor has that argument.
        """
        trained_flat = params.pop_bool("trained_flat", False)
        earlier = params.pop("earlier", None, keep_as_dict=True)
        extras.setdefault("load_pretrained", params.pop_bool("load_pretrained", True))
        model = super().from_params(params, *args, **extras)
        model.trained_flat = trained_flat
        if earlier:
            model.earlier_models = load_earlier_models(extras.get("serialization_dir"), **earlier)
            model.decoder = DecoderByModel(
                [{"labels": own, "decoder": each.decoder} for each, own in model.deciding_models()]
            )
        if extras["load_pretrained"] and extras.get("serialization_dir"):
            write_manifest(extras["serialization_dir"])
        return model

    @classmethod
    def _load(cls, config: Params, serialization_dir: Any, *args: Any, **kwargs: Any) -> Model:
        format_version(serialization_dir)
        config = config.duplicate()
        migrate(config.params, serialization_dir)
        model = config.params["model"]
        model["load_pretrained"] = False
        tuned = tuned_threshold(serialization_dir)
        if tuned is not None and model.get("threshold") is None:
            model["threshold"] = tuned
        return super()._load(config, serialization_dir, *args, **kwargs)
