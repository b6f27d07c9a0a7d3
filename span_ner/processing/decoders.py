"""Decoders: a sentence's scored spans -> its entities. Archives and exports run the same one."""

import inspect
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeVar

from span_ner.errors import UserError
from span_ner.processing.decoding import ScoredSpan, check_clash_rule, decode
from span_ner.processing.passages import Passage

DecoderConfig = str | dict[str, Any]  # a registered name, or `type` and the arguments
DecoderClass = TypeVar("DecoderClass", bound=type["Decoder"])


class Decoder:
    """Chooses a sentence's entities among the spans that passed the threshold.

    It registers as AllenNLP's parts do, but in a table of its own, as AllenNLP imports torch.
    Its arguments are JSON values. A constructor that takes `clash` is given the model's.
    """

    _registry: ClassVar[dict[str, type["Decoder"]]] = {}

    clash = "none"  # "flat" tells `evaluate` that nested entities are out of reach
    config: dict[str, Any] | None = None  # what it was built from, which an export stores

    def __call__(self, spans: list[ScoredSpan]) -> Iterable[ScoredSpan]:
        """The entities. `start` and `end` count the document's words; `spans` is never empty."""
        raise NotImplementedError

    @classmethod
    def register(cls, name: str) -> Callable[[DecoderClass], DecoderClass]:
        def add(decoder: DecoderClass) -> DecoderClass:
            taken = cls._registry.get(name, decoder)
            if repr(taken) != repr(decoder):  # the same module may be imported again
                raise UserError(f"The decoder name {name!r} is taken by {taken.__name__}.")
            cls._registry[name] = decoder
            return decoder

        return add

    @classmethod
    def list_available(cls) -> list[str]:
        return list(cls._registry)

    @classmethod
    def from_config(cls, config: DecoderConfig, clash: str = "nested") -> "Decoder":
        arguments = {"type": config} if isinstance(config, str) else dict(config)
        name = arguments.pop("type", "greedy")
        if name not in cls._registry:
            raise UserError(
                f"There is no decoder {name!r}; choose one of: {', '.join(cls._registry)}. "
                "If it is in a package of your own, name that with --include-package."
            )
        signature = inspect.signature(cls._registry[name])
        if "clash" in signature.parameters:
            arguments.setdefault("clash", clash)
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise UserError(f"The decoder {name!r} cannot be built: {error}.") from error
        decoder = cls._registry[name](**arguments)
        decoder.config = {"type": name, **arguments}
        return decoder


@Decoder.register("greedy")
class GreedyDecoder(Decoder):
    """Goes down the ranking, and keeps each span that clashes with none already kept.

    `clash` is `nested` (spans may not cross), `flat` (nor contain each other) or `none`.
    """

    def __init__(self, clash: str = "nested") -> None:
        self.clash = check_clash_rule(clash)

    def __call__(self, spans: list[ScoredSpan]) -> list[ScoredSpan]:
        return decode(spans, self.clash)


@Decoder.register("by_model")
class DecoderByModel(Decoder):
    """For labels that different models score: each model's spans clash only with each other.

    So a new label never costs an earlier model an entity. A model with `earlier` ones builds it.
    `models` has the `labels` and the `decoder` of each.
    """

    def __init__(self, models: list[dict[str, Any]]) -> None:
        self.decoders = []
        for model in models:
            decoder = model["decoder"]
            built = decoder if isinstance(decoder, Decoder) else Decoder.from_config(decoder)
            self.decoders.append((set(model["labels"]), built))
        parts = [{"labels": sorted(labels), "decoder": d.config} for labels, d in self.decoders]
        if all(part["decoder"] for part in parts):
            self.config = {"type": "by_model", "models": parts}

    def __call__(self, spans: list[ScoredSpan]) -> Iterable[ScoredSpan]:
        for labels, decoder in self.decoders:
            if own := [span for span in spans if span.label in labels]:
                # Probabilities can be compared between models, and logits cannot.
                yield from (span._replace(rank=span.score) for span in decoder(own))


def decoder_names(config: dict[str, Any]) -> list[str]:
    """The registered decoders that a `Decoder.config` needs."""
    if config["type"] != "by_model":
        return [config["type"]]
    return [model["decoder"]["type"] for model in config["models"]]


class HasDecoder:
    """A model or a backend, whose `clash` is its decoder's."""

    decoder: Decoder

    @property
    def clash(self) -> str:
        return self.decoder.clash


def decode_sentences(
    decoder: Decoder, passages: Sequence[Passage], spans: Iterable[ScoredSpan]
) -> list[ScoredSpan]:
    """Run the decoder on each sentence of a document's passages, with a long one's parts joined."""
    starts, end = [], 0
    for passage in passages:
        for segment in passage.segments:
            if segment.start >= end:
                starts.append(segment.start)
            end = segment.end
    sentences = defaultdict(list)
    for span in spans:
        sentences[bisect_right(starts, span.start)].append(span)
    return [entity for candidates in sentences.values() for entity in decoder(candidates)]
