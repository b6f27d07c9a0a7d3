"""Settles `encoder: 'auto'` from the training text, and refuses an encoder that cannot read it.

Only tokenizers are fetched to choose, and only as many as it takes.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from span_ner.errors import UserError
from span_ner.modules.embedders.pretrained import encoder_files
from span_ner.processing.pieces import PieceEncoder
from span_ner.storage.stock_transformers import Config, encoder_name, passage_readers, section
from span_ner.training.continuation import reuse_encoder_files
from span_ner.training.settling.training_data import TrainingData

logger = logging.getLogger(__name__)

SAMPLE_WORDS = 20_000
BATCH_PIECES = 640  # for an encoder that is listed with no size of its own
UNKNOWN_COST = 3  # the pieces that an unknown character counts as; about its bytes
GOOD_COST = 1.3  # an English encoder's on English is from 1.1 to 1.3, and no other does better
MOST_UNKNOWN, FEW_CHARACTERS = 0.2, 50  # an encoder is refused if more than both are unknown

_WORD = regex.compile(r"\w{1,50}|\S")


@dataclass
class Fit:
    """How an encoder's tokenizer cuts some words."""

    words: int
    characters: int
    pieces: int
    unknown: int  # the characters in unknown pieces

    @classmethod
    def measure(cls, name: str, words: list[str]) -> "Fit":
        encoder = PieceEncoder(encoder_files(name, None) / "tokenizer.json")
        unknown_ids = set(map(encoder.tokenizer.token_to_id, ("[UNK]", "<unk>")))
        encodings = encoder.tokenize(words)
        unknown = sum(
            end - max(start, 1)  # the first character is a space
            for encoding in encodings
            for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
            if piece in unknown_ids
        )
        return cls(len(words), sum(map(len, words)), sum(map(len, encodings)), unknown)

    @property
    def cost(self) -> float:
        """Pieces for each word."""
        return (self.pieces + UNKNOWN_COST * self.unknown) / max(1, self.words)

    @property
    def is_unreadable(self) -> bool:
        return self.unknown > max(FEW_CHARACTERS, MOST_UNKNOWN * self.characters)

    def __str__(self) -> str:
        unknown = self.unknown / max(1, self.characters)
        return f"{self.pieces / max(1, self.words):.2f} pieces a word, {unknown:.1%} unknown"


def settle_encoder(config: Config, data: TrainingData) -> None:
    embedder = section(config, "model", "encoder", "passage_embedder")
    choices = section(config, "choices").get("encoders") or []
    choice = choices[0] if choices else {}
    if encoder_name(config) == "auto":
        if not choices:
            raise UserError("Only the custom recipes choose an encoder. Name one in place of auto.")
        if data.earlier and encoder_name(data.earlier.config):
            choice = _earlier_choice(data.earlier.config, choices)
            take_embedder(config, data.earlier.config)
        else:
            choice = choose_encoder(choices, sample_words(data.texts))
        for reader in passage_readers(config):
            reader["encoder"] = choice["name"]
        if embedder.get("model_name") == "auto":
            embedder["model_name"] = choice["name"]
    if embedder.get("depth") == "auto":
        embedder["depth"] = choice.get("layers")
    for _, options in section(config, "trainer", "optimizer").get("parameter_groups") or ():
        if options.get("lr") == "auto" and choices:
            options["lr"] = choice.get("learning_rate", choices[0]["learning_rate"])
    sampler = section(config, "data_loader", "batch_sampler")
    if sampler.get("batch_pieces") == "auto":
        sampler["batch_pieces"] = choice.get("batch_pieces", BATCH_PIECES)
    if data.archive:
        reuse_encoder_files(config, data.archive, None)
    if (name := embedder.get("model_name")) and not data.is_piped:
        _check_readable(name, data)


def choose_encoder(choices: Sequence[Config], words: list[str]) -> Config:
    chosen = choices[0]
    fits = {chosen["name"]: Fit.measure(chosen["name"], words)}
    for other in choices[1:]:
        best = fits[chosen["name"]]
        if best.cost <= GOOD_COST:
            break
        fit = fits[other["name"]] = Fit.measure(other["name"], words)
        if fit.cost <= other["pieces"] * best.cost or best.is_unreadable > fit.is_unreadable:
            chosen = other
    layers = f", with its lowest {chosen['layers']} layers" if chosen.get("layers") else ""
    logger.info(
        f"The encoder is {chosen['name']}{layers}, by how well it reads the training text:"
        + "".join(f"\n  {name}: {fit}" for name, fit in fits.items())
    )
    return chosen


def count_pieces(name: str, texts: Sequence[str]) -> int:
    """Estimated from a sample of the words."""
    fit = Fit.measure(name, sample_words(texts))
    return sum(len(_WORD.findall(text)) for text in texts) * fit.pieces // max(1, fit.words)


def sample_words(texts: Sequence[str]) -> list[str]:
    """Evenly from all of the text."""
    step = 1 + sum(map(len, texts)) // (6 * SAMPLE_WORDS)
    words = (word for text in texts for word in _WORD.findall(text))
    return [word for index, word in enumerate(words) if index % step == 0]


def take_embedder(config: Config, earlier: Config) -> None:
    """How the words are given to the encoder and taken from it belongs to its weights."""
    own, old = (section(each, "model", "encoder", "passage_embedder") for each in (config, earlier))
    for key, default in (("pooling", "first"), ("word_shapes", False)):
        if old and key in own:
            own[key] = old.get(key, default)


def _earlier_choice(earlier: Config, choices: Sequence[Config]) -> Config:
    name = encoder_name(earlier)
    old = section(earlier, "model", "encoder", "passage_embedder")
    logger.info(f"The encoder is the earlier model's, {name}.")
    listed = next((choice for choice in choices if choice["name"] == name), {})
    groups = section(earlier, "trainer", "optimizer").get("parameter_groups") or [[None, {}]]
    rate = {"learning_rate": groups[0][1]["lr"]} if "lr" in groups[0][1] else {}
    return rate | listed | {"name": name, "layers": old.get("depth")}


def _check_readable(name: str, data: TrainingData) -> None:
    fit = Fit.measure(name, sample_words(data.texts))
    if fit.is_unreadable:
        keeps = " A model keeps its encoder, so leave out continue_from." if data.archive else ""
        raise UserError(
            f"The encoder {name!r} cannot read the training text: its vocabulary lacks "
            f"{fit.unknown / fit.characters:.0%} of it, which would all look alike to the model. "
            "Name an encoder for this language, such as FacebookAI/xlm-roberta-base, or let a "
            f"custom recipe choose with encoder=auto.{keeps}"
        )
