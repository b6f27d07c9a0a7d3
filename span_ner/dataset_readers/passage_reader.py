"""The one reader: annotated files of any format -> an instance for each passage."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from allennlp.data import DatasetReader, Field, Instance, Token, TokenIndexer
from allennlp.data.fields import TextField

from span_ner.corpora.held_out import held_out_names, read_without_held_out
from span_ner.corpora.sources import Source, find_source
from span_ner.dataset_readers.fields import GoldField, PassageField
from span_ner.document import Document, Sentence
from span_ner.errors import UserError
from span_ner.modules.embedders.packing import PacksTransformers
from span_ner.modules.embedders.pretrained import encoder_files, encoder_window
from span_ner.processing.passages import Passage, PassageBuilder, PassageSettings
from span_ner.processing.pieces import PieceEncoder
from span_ner.processing.supervision import Gold, Reach, supervise
from span_ner.processing.words import NEWEST_WORD_RULES

logger = logging.getLogger(__name__)

MAX_TOKEN_CHARACTERS = 64  # one very long word must not pad the characters of a whole batch


class Example(NamedTuple):
    """A document as it is trained on. There is a `Gold` for each passage."""

    document: Document
    units: list[Sentence]
    passages: list[Passage]
    golds: list[Gold]


@DatasetReader.register("span_ner")
class PassageReader(DatasetReader, PacksTransformers):
    """Reads a path, `corpus:NAME/SPLIT`, or a list of these.

    encoder: the transformer whose tokenizer cuts the words into pieces. A model that has no
        `passage_embedder` needs none, and each word then counts as one piece.
    passage_pieces, margin, unit, max_words, split_hyphens, fill_window: see `PassageSettings`.
    line_breaks, stops, special_pieces: see `PassageSettings` too.
    word_rules: their version. Training writes the newest into the config, if it names none.
    piece_spans: true or false. Training settles `auto` from its data; elsewhere that is false.
    join_words: hide the spaces between the words of Thai, Chinese and their like. `auto` likewise.
    case_fraction: the share of passages shown in lower or in upper case.
    lone_fraction: context dropout, the share of passages shown as lone sentences, so that a model
        trained with context can do without.
    marked_share: for partial annotation, the share of the true entities that it is taken to mark.
        Training settles `auto` from its data; elsewhere that is 1.
    incomplete_share: the same for a record with `"incomplete": true`, as a term list gives.
    held_out: data whose documents, and near copies of them, are left out. `auto` is the dev and
        the test data. It is for the training reader, beside a `validation_dataset_reader`.
    token_indexers: for the model's `word_embedder`.
    format, read_options: as the flags of `allennlp convert`.
    max_width, flat, multi_label: the model's limits, only to count the entities out of its reach.

    Every distributed worker reads everything; `PassageSampler` deals out the batches.
    """

    def __init__(
        self,
        serialization_dir: str | None = None,
        encoder: str | None = None,
        passage_pieces: int = 160,
        margin: int = 0,
        unit: str = "sentence",
        max_words: int = 256,
        split_hyphens: bool = False,
        lone_fraction: float = 0.0,
        token_indexers: dict[str, TokenIndexer] | None = None,
        format: str | None = None,
        read_options: dict[str, Any] | None = None,
        max_width: int | None = None,
        flat: bool = False,
        max_instances: int | None = None,
        multi_label: bool = False,
        fill_window: bool = False,
        line_breaks: str = "auto",
        stops: str = "raw",
        word_rules: int | None = None,
        piece_spans: Any = False,  # as `bool | str`, AllenNLP would read "auto" as true
        case_fraction: float = 0.0,
        marked_share: Any = 1.0,
        incomplete_share: float = 0.5,
        held_out: Any = None,  # as `list[str] | str`, AllenNLP would take "auto" apart
        join_words: Any = False,
        special_pieces: bool = True,
    ) -> None:
        super().__init__(max_instances=max_instances, serialization_dir=serialization_dir)
        self._set_distributed_info(None)
        for name, value in (("piece_spans", piece_spans), ("join_words", join_words)):
            if value not in (True, False, "auto"):
                raise UserError(f"{name} is {value!r}; choose true, false or auto.")
        if not 0 <= case_fraction <= 1:
            raise UserError(f"case_fraction is a share, from 0 to 1, not {case_fraction}.")
        marked_share = 1.0 if marked_share == "auto" else marked_share
        shares = marked_share, incomplete_share
        if not all(isinstance(share, int | float) and 0 < share <= 1 for share in shares):
            raise UserError("marked_share and incomplete_share must be above 0, and at most 1.")
        folder = encoder_files(encoder, serialization_dir)
        window = min(encoder_window(folder), max(512, passage_pieces + 2 * margin + 2))
        settings = PassageSettings(
            *(passage_pieces, margin, unit, max_words, split_hyphens, window, fill_window),
            line_breaks=line_breaks,
            stops=stops,
            word_rules=NEWEST_WORD_RULES if word_rules is None else word_rules,
            piece_spans=piece_spans not in (False, "auto"),
            join_words=join_words not in (False, "auto"),
            special_pieces=special_pieces,
        )
        self.builder = PassageBuilder(PieceEncoder(folder / "tokenizer.json"), settings)
        self.lone_fraction = lone_fraction
        self.case_fraction = case_fraction
        self.marked_share = marked_share
        self.incomplete_share = incomplete_share
        self.token_indexers = token_indexers or {}
        self.format = format
        self.read_options = read_options or {}
        self.max_width = max_width
        self.flat = flat
        self.multi_label = multi_label
        self.held_out = held_out_names({"dataset_reader": {"held_out": held_out}})

    def _read(self, file_path: str | list[str]) -> Iterator[Instance]:
        for example in self.read_examples(file_path):
            yield from map(self.text_to_instance, example.passages, example.golds)

    def read_examples(self, file_path: str | list[str]) -> Iterator[Example]:
        names = file_path if isinstance(file_path, list) else [file_path]
        sources = [find_source(str(name), self.format, self.read_options) for name in names]
        for source, documents in self._documents(sources):
            reach = Reach(self.max_width, self.flat, multi_label=self.multi_label)
            words = 0
            for document in documents:
                example = self.example(document, reach)
                words += sum(len(unit.words) for unit in example.units)
                yield example
            if not words:
                raise UserError(f"{source.path} holds no words. Check that it is the right file.")
            logger.info(f"{source.path}: {words:,} words, {reach.total:,} entities")
            if reach.unreachable:
                logger.warning(f"{source.path}: {reach.describe()}")

    def _documents(self, sources: list[Source]) -> list[tuple[Source, Iterable[Document]]]:
        if not self.held_out:
            return [(source, source.read()) for source in sources]
        kept = read_without_held_out(sources, self.held_out, self.format, self.read_options)
        for notice in kept.notices:
            logger.warning(notice)
        pairs = list(zip(sources, kept.documents, strict=True))
        return [pair for pair in pairs if pair[1] or not kept.notices]  # one may be left out whole

    def example(self, document: Document, reach: Reach) -> Example:
        units = self.builder.units(document)
        passages = self.builder.build(document, units, self.lone_fraction, self.case_fraction)
        share = self.incomplete_share if document.is_incomplete else self.marked_share
        return Example(
            document, units, passages, supervise(document, units, passages, reach, share)
        )

    def text_to_instance(self, passage: Passage, gold: Gold | None = None) -> Instance:  # type: ignore[override]
        fields: dict[str, Field] = {"passages": PassageField(passage)}
        if self.token_indexers:
            tokens = [Token(word[:MAX_TOKEN_CHARACTERS] or " ") for word in passage.words]
            fields["words"] = TextField(tokens)
        if gold is not None:
            fields["gold"] = GoldField(gold)
        return Instance(fields)

    def apply_token_indexers(self, instance: Instance) -> None:
        words = instance.fields.get("words")
        if isinstance(words, TextField):
            words.token_indexers = self.token_indexers
