"""A spaCy component: `nlp.add_pipe("span_ner", config={"model": MODEL})`.

spaCy imports this file for every pipeline that it makes, so the model's code is imported later.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans, minibatch

from span_ner.document import Document, Entity, Sentence
from span_ner.errors import UserError

if TYPE_CHECKING:
    from span_ner.tagger import Tagger


class SpanNerComponent:
    """Puts all entities in `doc.spans[spans_key]`, and the outermost in `doc.ents`.

    An earlier component's entities are kept. `load_options` are those of `span_ner.load`.
    """

    def __init__(
        self,
        model: str,
        spans_key: str = "sc",
        set_ents: bool = True,
        line_breaks: str | None = None,
        **load_options: Any,
    ) -> None:
        self.model, self.load_options = model, load_options
        self.spans_key, self.set_ents, self.line_breaks = spans_key, set_ents, line_breaks
        self._tagger: Tagger | None = None

    @property
    def tagger(self) -> "Tagger":
        return self._tagger or self.load()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._tagger.labels) if self._tagger else ()

    def load(self) -> "Tagger":
        from span_ner.loading import load

        self._tagger = load(self.model, **self.load_options)
        return self._tagger

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        assert self.tagger.stored is not None
        self.tagger.stored.files.copy_to(Path(path, "model"))

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> "SpanNerComponent":
        if Path(path, "model").is_dir():  # otherwise the pipeline has only the model's name
            self.model = str(Path(path, "model"))
            self.load()
        return self

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            tagged = self.tagger.pipe(map(self._as_document, batch))
            for doc, document in zip(batch, tagged, strict=True):
                self._annotate(doc, document.entities)
                yield doc

    def _annotate(self, doc: Doc, entities: list[Entity]) -> None:
        def as_span(entity: Entity) -> Span:
            return doc.char_span(entity.start, entity.end, entity.label, alignment_mode="expand")

        earlier = doc.spans.get(self.spans_key) or SpanGroup(doc)
        scores = earlier.attrs.get("scores", [1.0] * len(earlier))
        scored = [*zip(earlier, scores, strict=True), *((as_span(e), e.score) for e in entities)]
        unique = {(span.start, span.end, span.label): (span, score) for span, score in scored}
        doc.spans[self.spans_key] = SpanGroup(
            doc,
            name=self.spans_key,
            spans=[span for span, _ in unique.values()],
            attrs={"scores": [score for _, score in unique.values()]},  # as spancat has them
        )
        if self.set_ents:
            spans = map(as_span, entities)
            free = [span for span in spans if not any(token.ent_type for token in span)]
            doc.set_ents([*doc.ents, *filter_spans(free)])  # the longest of those that overlap

    def _as_document(self, doc: Doc) -> Document:
        """spaCy's tokens, less white space and the bars of tables, in sentences.

        They are spaCy's, cut at ended lines and cells, or ours if it has found none.
        """
        from span_ner.processing.layout import find_blocks
        from span_ner.processing.segmentation import segment

        text = doc.text
        line_breaks = self.line_breaks or self.tagger.backend.builder.settings.line_breaks
        if doc.has_annotation("SENT_START"):
            starts = [sentence.start_char for sentence in doc.sents]
            starts += [block[0][0] for block in find_blocks(text, line_breaks)]
        else:
            starts = [sentence.start for sentence in segment(text, line_breaks=line_breaks)]
        tokens = (token for token in doc if not token.is_space and token.text != "|")
        words = [(token.idx, token.idx + len(token)) for token in tokens]
        cuts = sorted({0, len(words), *(bisect_left(words, (start, 0)) for start in starts)})
        sentences = [Sentence(words[start:end]) for start, end in pairwise(cuts)]
        return Document(text, sentences=sentences, line_breaks=line_breaks)


@Language.factory(
    "span_ner",
    assigns=["doc.spans", "doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={
        "model": None,
        "spans_key": "sc",
        "set_ents": True,
        "threshold": None,
        "flat": False,
        "device": None,
        "include_package": [],
        "line_breaks": None,
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    spans_key: str,
    set_ents: bool,
    threshold: float | str | dict[str, float] | None,
    flat: bool,
    device: str | int | None,
    include_package: list[str],
    line_breaks: str | None = None,
) -> SpanNerComponent:
    if not model:
        raise UserError('Name a model: nlp.add_pipe("span_ner", config={"model": "runs/NAME"}).')
    options = {"threshold": threshold, "flat": flat, "device": device}
    component = SpanNerComponent(
        model, spans_key, set_ents, line_breaks, include_package=include_package, **options
    )
    # A saved pipeline's meta lists the components whose model `from_disk` is about to bring.
    saved = nlp.meta.setdefault("span_ner_components", [])
    if name not in saved:
        component.load()  # a wrong model fails here, not at the first text
        saved.append(name)
    return component
