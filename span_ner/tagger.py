"""Text in, entities out, around any backend that scores spans."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, Protocol

from span_ner.document import LINE_BREAKS, Document, Entity, Offsets, outermost
from span_ner.errors import UserError
from span_ner.formats.python_inputs import Input, as_document, each_input
from span_ner.processing.batching import group_by_size
from span_ner.processing.decoders import Decoder, GreedyDecoder, decode_sentences
from span_ner.processing.decoding import ScoredSpan, decode
from span_ner.processing.passages import Passage, PassageBuilder
from span_ner.processing.thresholds import Threshold, check_threshold, override_threshold
from span_ner.redaction.lexicon import recased
from span_ner.redaction.redactor import THRESHOLD, Redactor
from span_ner.redaction.spans import names_people
from span_ner.storage.snapshot import Snapshot

Pool = list[tuple[Document, list[Passage]]]
Candidates = list[list[ScoredSpan]]  # for each passage

POOL_BATCHES = 16  # `pipe` reads this many batches ahead, to put passages of like length together
POOL_DOCUMENTS = 2_000
LISTED_SCORE = 0.5  # of the entities that a redacted document lists, under labels that it shows


class Backend(Protocol):
    """A trained model, whatever runs it."""

    builder: PassageBuilder
    labels: list[str]
    decoder: Decoder
    max_width: int | None
    multi_label: bool  # a span can get several labels
    trained_flat: bool  # no entities overlapped in its training data
    batch_pieces: int  # the batch size that suits its device, padding included
    pool_batches: int  # how many batches `pipe` reads ahead
    reads_ahead: bool  # `score` may be called from a thread while more input is prepared

    @property
    def clash(self) -> str:
        """The decoder's rule."""
        ...

    def score(self, passages: Sequence[Passage], threshold: Threshold) -> list[list[ScoredSpan]]:
        """Each passage's candidate spans, before the decoder has chosen among them."""
        ...


class _Likely(NamedTuple):
    """A text's spans before any decoder, in characters, and as the decoder takes them."""

    entities: list[Entity]
    passages: list[Passage]
    spans: list[ScoredSpan]


class StoredModel(Protocol):
    """A model's files, with the options that load them. It pickles, unlike a backend."""

    files: Snapshot

    def backend(self) -> Backend: ...


class Tagger:
    """Finds entities in strings, documents or document records.

    threshold: the least score that an entity needs; None leaves it to the model. It may be one for
        each label, as `{"PER": 0.3, "*": 0.5}` or `"PER=0.3,0.5"`. With no `*`, or no bare number,
        the other labels are left to the model.
    flat: give no overlapping entities. The outermost stay; or the likeliest, if the model was
        trained on flat data, where an overlap means that one of the two is wrong.
    batch_size: the most passages in a batch.
    line_breaks: how to read them, in documents that do not say; see `Document`.

    A tagger from `load` can be pickled. The pickle holds the model, and so works on other machines.
    """

    stored: StoredModel | None = None

    def __init__(
        self,
        backend: Backend,
        threshold: Threshold | str = None,
        flat: bool = False,
        batch_size: int | None = None,
        line_breaks: str | None = None,
    ) -> None:
        if batch_size is not None and batch_size < 1:
            raise UserError(f"The batch size must be 1 or more, not {batch_size}.")
        self.backend = backend
        self.threshold = check_threshold(threshold, backend.labels)
        self.flat = flat
        self.batch_size = batch_size
        self.line_breaks = _checked_line_breaks(line_breaks)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k != "backend" or self.stored is None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.stored is not None:
            self.backend = self.stored.backend()

    @property
    def labels(self) -> list[str]:
        return self.backend.labels

    def tag(
        self,
        text: Input,
        threshold: Threshold | str = None,
        flat: bool | None = None,
        line_breaks: str | None = None,
    ) -> Document:
        """A new document with the entities of one input. The options override the tagger's."""
        return next(self.pipe([text], threshold, flat, line_breaks))

    def pipe(
        self,
        texts: Iterable[Input],
        threshold: Threshold | str = None,
        flat: bool | None = None,
        line_breaks: str | None = None,
    ) -> Iterator[Document]:
        """A new document for each input, lazily and in order.

        Of a table, give a column: `pipe(frame["text"])`. Its empty cells are empty documents.
        If reading an input fails, the documents before it come out before the error does.
        """
        threshold = override_threshold(self.threshold, check_threshold(threshold, self.labels))
        flat = self.flat if flat is None else flat
        documents = self._documents(each_input(texts), _checked_line_breaks(line_breaks))
        for document, passages, spans in self._candidates(documents, threshold):
            entities = self._entities(document.text, passages, spans, flat)
            yield replace(document, entities=entities, extra=dict(document.extra), unreviewed=None)

    def redact(
        self,
        text: Input,
        threshold: Threshold | str = None,
        line_breaks: str | None = None,
        **options: Any,
    ) -> Document:
        """A new document with placeholders for what is found in one input, and for its entities.

        Every span with a score of `threshold` is hidden; by default that is the tagger's, or else
        one that is low enough to miss little. `options` are those of `Redactor`.
        """
        return next(self.pipe_redacted([text], Redactor(**options), threshold, line_breaks))

    def pipe_redacted(
        self,
        texts: Iterable[Input],
        redactor: Redactor | None = None,
        threshold: Threshold | str = None,
        line_breaks: str | None = None,
    ) -> Iterator[Document]:
        """As `redact`, for each input, lazily and in order."""
        redactor = redactor or Redactor()
        redactor.check_labels(self.labels)
        waiting: deque[tuple[Document, int, bool]] = deque()

        def readings() -> Iterator[Document]:
            """Each document, then its other text fields, then the names in its id."""
            last_names = ""
            for text in each_input(texts):
                document = as_document(text, with_entities=True)
                others = list(redactor.texts(document).values())
                names = redactor.names_in_id(document)
                is_new, last_names = names != last_names, names  # a table's rows share theirs
                waiting.append((document, len(others), is_new))
                yield document
                for other in others + [names] * is_new:
                    yield Document(other, line_breaks=document.line_breaks)

        scored = self._likely(readings(), threshold, line_breaks)
        in_id: list[Entity] = []
        for first in scored:
            document, others, is_new = waiting.popleft()
            found = [each.entities for each in (first, *islice(scored, others))]
            in_id = next(scored).entities if is_new else in_id
            sure = [span for span in first.spans if redactor.labels and span.score >= LISTED_SCORE]
            decoded = self._entities(document.text, first.passages, sure, self.flat) if sure else []
            yield redactor.redact(document, found, in_id, decoded)

    def likely_spans(
        self, texts: Iterable[Input], threshold: Threshold | str = None
    ) -> Iterator[list[Entity]]:
        """For each input, the spans that `redact` starts from. No decoder has chosen among them."""
        return (each.entities for each in self._likely(each_input(texts), threshold, None))

    def _likely(
        self, texts: Iterable[Input], threshold: Threshold | str, line_breaks: str | None
    ) -> Iterator[_Likely]:
        """A text with no capitals is read again with some, for the names of people."""
        threshold = override_threshold(self.threshold, check_threshold(threshold, self.labels))
        documents = map(_read_whole, self._documents(texts, _checked_line_breaks(line_breaks)))
        people = set(filter(names_people, self.labels))
        read_twice: deque[bool] = deque()

        def readings() -> Iterator[Document]:
            for document in documents:
                again = recased(document.text) if people else None
                read_twice.append(again is not None)
                yield document
                if again is not None:
                    yield replace(document, text=again, entities=[])

        scored = self._candidates(readings(), override_threshold(THRESHOLD, threshold))
        for document, passages, spans in scored:
            entities = _placed(document.text, passages, spans)
            if read_twice.popleft():
                _, others, more = next(scored)
                entities += [e for e in _placed(document.text, others, more) if e.label in people]
            yield _Likely(entities, passages, spans)

    def _candidates(
        self, documents: Iterable[Document], threshold: Threshold
    ) -> Iterator[tuple[Document, list[Passage], list[ScoredSpan]]]:
        for pool, candidates in self._scored(self._pools(documents), threshold):
            found = iter(candidates)
            for document, passages in pool:
                yield document, passages, [span for _ in passages for span in next(found)]

    def _documents(self, texts: Iterable[Input], line_breaks: str | None) -> Iterator[Document]:
        for document in map(as_document, texts):
            rule = line_breaks or document.line_breaks or self.line_breaks
            yield document if rule == document.line_breaks else replace(document, line_breaks=rule)

    def _scored(
        self, pools: Iterator[Pool], threshold: Threshold
    ) -> Iterator[tuple[Pool, Candidates]]:
        if not self.backend.reads_ahead:
            yield from ((pool, self._score(pool, threshold)) for pool in pools)
            return
        with ThreadPoolExecutor(1) as scorer:
            started = ((pool, scorer.submit(self._score, pool, threshold)) for pool in pools)
            for pool, future in _one_ahead(started):
                yield pool, future.result()

    def _pools(self, documents: Iterable[Document]) -> Iterator[Pool]:
        pool: Pool = []
        pieces = 0
        full = self.backend.pool_batches * self.backend.batch_pieces
        try:
            for document in documents:
                passages = self.backend.builder.build(document)
                pool.append((document, passages))
                pieces += sum(len(passage.pieces.ids) for passage in passages)
                if pieces >= full or len(pool) >= POOL_DOCUMENTS:
                    yield pool
                    pool, pieces = [], 0
        except Exception:
            yield pool
            raise
        yield pool

    def _score(self, pool: Pool, threshold: Threshold) -> Candidates:
        passages = [passage for _, passages in pool for passage in passages]
        found: Candidates = [[] for _ in passages]
        sizes = [len(passage.pieces.ids) for passage in passages]
        for batch in group_by_size(sizes, self.backend.batch_pieces, self.batch_size):
            scored = self.backend.score([passages[index] for index in batch], threshold)
            for index, spans in zip(batch, scored, strict=True):
                found[index] = spans
        return found

    def _entities(
        self, text: str, passages: list[Passage], spans: list[ScoredSpan], flat: bool
    ) -> list[Entity]:
        by_score = flat and self.backend.trained_flat
        decoder = self.backend.decoder
        if by_score and type(decoder) is GreedyDecoder:
            decoder = GreedyDecoder("flat")
        spans = decode_sentences(decoder, passages, spans)
        if by_score and decoder.clash != "flat":
            spans = decode(spans, "flat")
        entities = _placed(text, passages, spans)
        return outermost(entities) if flat else entities


def _placed(text: str, passages: list[Passage], spans: list[ScoredSpan]) -> list[Entity]:
    """Spans of words, as entities in characters."""
    starts = [passage.start for passage in passages]

    def characters(word: int) -> Offsets:
        """The last passage that starts at or before a word has it, also where passages overlap."""
        return passages[bisect_right(starts, word) - 1].characters(word, word + 1)

    entities = []
    for span in spans:
        start, end = characters(span.start)[0], characters(span.end - 1)[1]
        if start < end:  # a given word may be empty
            entities.append(Entity(start, end, span.label, text[start:end], round(span.score, 4)))
    return entities


def _read_whole(document: Document) -> Document:
    """The model reads only the given words. If they leave some text out, it must find its own."""
    words = (word for sentence in document.sentences or () for word in document.words_of(sentence))
    if document.sentences is None or "".join("".join(words).split()) == "".join(
        document.text.split()
    ):
        return document
    return replace(document, sentences=None)


def _one_ahead(items: Iterator[tuple[Pool, Future]]) -> Iterator[tuple[Pool, Future]]:
    """Gives each item only once the next is made. One that was made before an error comes first."""
    waiting: deque[tuple[Pool, Future]] = deque()
    try:
        for item in items:
            waiting.append(item)
            if len(waiting) > 1:
                yield waiting.popleft()
    except Exception:
        yield from waiting
        raise
    yield from waiting


def _checked_line_breaks(rule: str | None) -> str | None:
    if rule is not None and rule not in LINE_BREAKS:
        raise UserError(f"line_breaks is {rule!r}; choose one of: {', '.join(LINE_BREAKS)}.")
    return rule
