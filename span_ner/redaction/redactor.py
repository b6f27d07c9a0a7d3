"""Hides the union of what the model, the record, the lists and the patterns mark."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.redaction import fields
from span_ner.redaction.edges import grown
from span_ner.redaction.lexicon import language_of
from span_ner.redaction.lists import PatternList, Rows, TermList
from span_ner.redaction.names import SURE, Names
from span_ner.redaction.placeholders import STYLES, moved, placeholders, replaced
from span_ner.redaction.spans import Span, Stretch, names_people, union, without
from span_ner.redaction.usage import Words

# The least score of a span that is hidden, unless the user gives one. CoNLL's MISC is mostly
# titles, events and nationalities.
THRESHOLD = {"*": 0.05, "MISC": 0.5}
PATTERN_LABELS = ("EMAIL", "URL", "IP", "PHONE", "CARD", "IBAN", "SSN", "ID")

Found = Sequence[Entity]  # a model's spans in one text, before any decoder


class Redactor:
    """What to hide, and how. `Tagger.redact` gives it a model's spans.

    labels: those to hide, among the model's, the record's, the lists' and the built-in patterns'
        (EMAIL, URL, IP, PHONE, CARD, IBAN, SSN and ID). None hides all.
    terms: more to hide, as `{"Ann Lee": "PER"}` or as pairs.
    patterns: the same for regular expressions.
    keep: terms that must stay.
    placeholders: `label` writes `[PER]`, and `numbered` writes `[PER_1]`.
    text_fields: the other fields of a record that are read and redacted.
    keep_fields: those that are passed on as they are. All the rest are left out.
    relabel: new names for labels of the model and the built-in patterns. None drops one.
    """

    def __init__(
        self,
        labels: Collection[str] | None = None,
        *,
        terms: Rows = (),
        patterns: Rows = (),
        keep: Collection[str] = (),
        placeholders: str = "label",
        text_fields: Collection[str] = (),
        keep_fields: Collection[str] = (),
        relabel: Mapping[str, str | None] | None = None,
    ) -> None:
        self.labels = None if labels is None else _names(labels)
        self.terms, self.patterns = TermList(terms), PatternList(patterns)
        self.keep = TermList((term, "") for term in _names(keep))
        self.placeholders = placeholders
        self.text_fields, self.keep_fields = _names(text_fields), _names(keep_fields)
        self.relabel = dict(relabel or {})
        if self.labels == ():
            raise UserError("--redact-labels names no label. Name some, or leave it out for all.")
        if placeholders not in STYLES:
            raise UserError(f"placeholders is {placeholders!r}. Choose {' or '.join(STYLES)}.")
        read = dict.fromkeys([*fields.WORD_KEYS, *self.text_fields])
        for name in fields.named_keys(read, self.keep_fields):
            raise UserError(f"--keep-fields names {name}, which holds what is to be hidden.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Redactor) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        """Changes if any argument does."""
        lists = self.terms.rows, self.patterns.rows, self.keep.rows
        options = self.labels, self.placeholders, self.text_fields, self.keep_fields, self.relabel
        return hashlib.sha256(ascii([lists, options]).encode()).hexdigest()

    def check_labels(self, model_labels: Collection[str]) -> None:
        """Refuse to redact a label that nothing finds."""
        if self.labels is None:
            return
        renamed = (self.relabel.get(label, label) for label in (*model_labels, *PATTERN_LABELS))
        listed = {label for _, label in (*self.terms.rows, *self.patterns.rows)}
        known = sorted(listed.union(filter(None, renamed)))
        for label in self.labels:
            if label not in known:
                raise UserError(
                    f"--redact-labels names {label!r}, which the model does not find, nor any "
                    f"pattern or term. Choose among {', '.join(known)}."
                )

    def texts(self, document: Document) -> dict[str, str]:
        """The other fields that a model should read, by their keys."""
        keys = fields.named_keys(document.extra, self.text_fields)
        values = ((key, fields.as_text(document.extra[key])) for key in keys)
        return {key: text for key, text in values if text is not None}

    def names_in_id(self, document: Document) -> str:
        """What a model should read of the id."""
        return fields.names_in_id(document.id) if self._reads_id(document) else ""

    def hidden(self, document: Document, found: Found = ()) -> list[Entity]:
        """The stretches of the document's text that get a placeholder."""
        stretches, _ = self._stretches([document.text], document.entities, [found], (), "")
        return [
            Entity(start, end, best.label, score=best.score) for start, end, best in stretches[0]
        ]

    def redact(
        self,
        document: Document,
        found: Sequence[Found] = (),
        in_id: Found = (),
        decoded: Found = (),
    ) -> Document:
        """A copy with placeholders. Its entities are those, and the ones that were not chosen.

        found: a model's spans in the text, and then in each of `texts`.
        in_id: its spans in `names_in_id`.
        decoded: its entities in the text.
        """
        others = self.texts(document)
        texts = [document.text, *others.values()]
        id, line = fields.without_line(document.id) if self._reads_id(document) else ("", "")
        stretches, in_the_id = self._stretches(texts, document.entities, found, in_id, id)
        parts = list(zip([*texts, id], [*stretches, in_the_id], strict=True))
        mentions = [(text[s.start : s.end], s) for text, each in parts for *_, s in each]
        names = iter(placeholders(mentions, self.placeholders))
        (text, entities), *results, (new_id, _) = (replaced(*part, names) for part in parts)
        left = [*document.entities, *self._relabelled(decoded)] if self.labels else []
        left = [entity for entity in left if not self._is_chosen(entity.label)]
        new = {key: result for key, (result, marks) in zip(others, results, strict=True) if marks}
        return Document(
            text,
            [*entities, *moved(left, stretches[0], entities)],
            id=new_id + line if in_the_id else document.id,
            extra=self._extra(document, text, others, new),
            annotated_labels=document.annotated_labels,
        )

    def _reads_id(self, document: Document) -> bool:
        return document.id is not None and "id" not in self.keep_fields

    def _extra(
        self, document: Document, text: str, read: Collection[str], new: Mapping[str, str]
    ) -> dict[str, Any]:
        kept = fields.named_keys(document.extra, self.keep_fields)
        named = fields.named_keys(document.extra, self.text_fields)
        extra = {}
        for key, value in document.extra.items():
            if key in read or key in kept or (key in named and value is None):
                extra[key] = new.get(key, value)
            elif isinstance(value, str) and value == document.text and value:
                extra[key] = text  # the field that the text was read from
        return extra

    def _stretches(
        self, texts: list[str], given: Found, found: Sequence[Found], in_id: Found, id: str
    ) -> tuple[list[list[Stretch]], list[Stretch]]:
        """What to hide in each text, and in the id. A name in one is known in all."""
        texts = [*texts, id]
        kept = [union(Span(*match.key) for match in self.keep.find(text)) for text in texts]
        words = list(map(Words, texts))
        language = language_of(word for each in words for word in each.folded)
        marked = []
        for index, text in enumerate(texts):
            sure = [*(given if index == 0 else ()), *self.terms.find(text)]
            spans = [Span(*each.key, 1.0, names_people(each.label), each.score) for each in sure]
            likely = list(self._model_spans(found[index] if index < len(found) else ()))
            # A place may grow into an organisation, whose label may not have been chosen.
            growing = (span for span in likely if span.is_person or self.labels is None)
            spans += [*likely, *grown(growing, words[index], language)]
            marked.append(list(without(self._chosen(spans), kept[index], text)))
        known = [
            (text[span.start : span.end], span)
            for text, spans in zip(texts, marked, strict=True)
            for span in spans
        ]
        for entity in in_id:
            for span in self._chosen(self._model_spans([entity])):
                if span.is_person and span.weight >= SURE:
                    known.append((entity.text, span))
        names = Names(known, language)
        stretches = []
        for index, text in enumerate(texts):
            spans = [*marked[index], *self._matches(text, kept[index])]
            mentions = names.find(words[index], is_prose=index < len(texts) - 1)
            spans += without(mentions, kept[index], text)
            stretches.append(union(spans))
        return stretches[:-1], stretches[-1]

    def _matches(self, text: str, kept: Sequence[Stretch]) -> Iterator[Span]:
        """Those of the patterns. A kept term spares one only by covering all of it."""
        if not text:
            return
        # These take a while to import, and most commands never redact.
        from span_ner.redaction.addresses import find_addresses
        from span_ner.redaction.numbers import find_numbers

        spans = [Span(*match.key) for match in self.patterns.find(text)]
        for span in (*find_addresses(text), *find_numbers(text)):
            if label := self.relabel.get(span.label, span.label):
                spans.append(span._replace(label=label))
        yield from (span for span in self._chosen(spans) if any(without([span], kept, text)))

    def _model_spans(self, found: Found) -> Iterator[Span]:
        for entity in found:
            if label := self.relabel.get(entity.label, entity.label):
                is_person = names_people(entity.label) or names_people(label)
                weight = 1.0 if entity.score is None else entity.score
                yield Span(entity.start, entity.end, label, weight, is_person, entity.score)

    def _relabelled(self, entities: Found) -> Iterator[Entity]:
        for entity in entities:
            if label := self.relabel.get(entity.label, entity.label):
                yield replace(entity, label=label)

    def _chosen(self, spans: Iterable[Span]) -> Iterator[Span]:
        return (span for span in spans if self._is_chosen(span.label))

    def _is_chosen(self, label: str) -> bool:
        return self.labels is None or label in self.labels


def redact(document: Document, labels: Collection[str] | None = None, **options: Any) -> Document:
    """A copy with a placeholder for each of its entities, their other mentions, and the patterns.

    It runs no model: `Tagger.redact` does. `labels` and `options` are those of `Redactor`.
    """
    return Redactor(labels, **options).redact(document)


def _names(names: Collection[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
