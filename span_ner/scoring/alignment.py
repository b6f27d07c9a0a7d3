"""Put predictions on the gold's text, whatever its spacing and its division into documents."""

import json
import logging
import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from span_ner.document import Document, Entity, Sentence
from span_ner.errors import UserError
from span_ner.processing.judging import judged_spans
from span_ner.processing.segmentation import sentences_of
from span_ner.scoring.labels import labels_of, listed, respelled

logger = logging.getLogger(__name__)

_QUOTED_CHARACTERS = 30


def line_up(
    gold: Sequence[Document], *systems: Sequence[Document], names: Sequence[str] = ()
) -> list[list[Document]]:
    """The gold, then each system, as lists whose documents have the same text one by one.

    The texts must agree in everything but white space. Documents with the same ids may come in
    any order. Gold documents are joined where a predicted entity runs from one into the next.
    A system's labels are spelled as the gold's, and its entities that the gold cannot judge are
    left out: see `judged_spans`. `names` are for messages: the gold's, then each system's.
    """
    names = names or ["the gold", *["the predictions"] * len(systems)]
    labels = labels_of(gold)
    ordered = [
        (respelled(s if _same_texts(gold, s) else _in_gold_order(gold, s), labels, name), name)
        for s, name in zip(systems, names[1:], strict=True)
    ]
    if all(_same_texts(gold, system) for system, _ in ordered):
        return [list(gold), *(_judged_documents(gold, *pair) for pair in ordered)]
    target = _JoinedText(gold, names[0])
    entities = [target.entities()]
    for system, name in ordered:
        entities.append(target.judged(_JoinedText(system, name).entities_on(target), name))
    return _cut_into_documents(target, entities)


def id_key(id: Any) -> str:
    """An id as a dictionary key. 7 and "7" are one id, as some formats hold only strings."""
    return id if isinstance(id, str) else json.dumps(id, sort_keys=True, default=str)


def describe(index: int, document: Document) -> str:
    """Names a document in a message."""
    return f"document {index + 1}" + ("" if document.id is None else f" (id {document.id!r})")


def _judged_documents(
    gold: Sequence[Document], system: Sequence[Document], name: str
) -> list[Document]:
    kept = _judged(gold, [document.entities for document in system], name)
    return [
        document if len(own) == len(document.entities) else replace(document, entities=own)
        for document, own in zip(system, kept, strict=True)
    ]


def _judged(
    gold: Sequence[Document], predicted: Sequence[list[Entity]], name: str
) -> list[list[Entity]]:
    """Each document's predictions that count. A notice says how many do not."""
    kept, unmarked = [], 0
    not_looked_for: Counter[str] = Counter()
    for document, entities in zip(gold, predicted, strict=True):
        keys = (e.key for e in entities), (e.key for e in document.entities)
        counted = set(judged_spans(*keys, document.is_annotated_for, document.is_incomplete))
        kept.append([entity for entity in entities if entity.key in counted])
        for label in (entity.label for entity in entities if entity.key not in counted):
            if document.is_annotated_for(label):
                unmarked += 1
            else:
                not_looked_for[label] += 1
    if not_looked_for:
        logger.warning(
            f"In {name}, entities of labels that the gold did not look for: "
            f"{not_looked_for.total():,}. They count as neither right nor wrong. "
            f"Their labels: {listed(not_looked_for)}."
        )
    if unmarked:
        logger.warning(
            f"In {name}, entities that the gold's incomplete records do not mark: {unmarked:,}. "
            "They count as neither right nor wrong, so the true precision may be lower."
        )
    return kept


def _same_texts(gold: Sequence[Document], system: Sequence[Document]) -> bool:
    return [document.text for document in gold] == [document.text for document in system]


def _in_gold_order(gold: Sequence[Document], system: Sequence[Document]) -> Sequence[Document]:
    by_id = {id_key(document.id): document for document in system}
    keys = [id_key(document.id) for document in gold]
    if len(by_id) == len(system) == len(gold) and by_id.keys() == set(keys):
        return [by_id[key] for key in keys]
    return system


class _JoinedText:
    """Documents end to end. A *rank* counts only the characters that are not white space."""

    def __init__(self, documents: Sequence[Document], name: str) -> None:
        self.documents, self.name = documents, name
        self.text = "\n".join(document.text for document in documents)
        self.document_starts = [0, *accumulate(len(d.text) + 1 for d in documents)]
        self.run_starts = [run.start() for run in re.finditer(r"\S+", self.text)]
        runs = self.text.split()
        self.run_ranks = [0, *accumulate(map(len, runs))]
        self.visible = "".join(runs)

    def rank_at(self, offset: int) -> int:
        run = bisect_right(self.run_starts, offset) - 1
        if run < 0:
            return 0
        return min(self.run_ranks[run] + offset - self.run_starts[run], self.run_ranks[run + 1])

    def offset_of(self, rank: int) -> int:
        run = bisect_right(self.run_ranks, rank) - 1
        return self.run_starts[run] + rank - self.run_ranks[run]

    def document_at(self, offset: int) -> int:
        return bisect_right(self.document_starts, offset) - 1

    def entities(self) -> list[Entity]:
        return [
            _shifted(entity, start)
            for document, start in zip(self.documents, self.document_starts, strict=False)
            for entity in document.entities
        ]

    def judged(self, entities: list[Entity], name: str) -> list[Entity]:
        """The predictions that count, each by the document that it starts in."""
        starts = self.document_starts
        by_document: list[list[Entity]] = [[] for _ in self.documents]
        for entity in entities:
            index = self.document_at(entity.start)
            by_document[index].append(_shifted(entity, -starts[index]))
        kept = _judged(self.documents, by_document, name)
        return [_shifted(e, starts[index]) for index, own in enumerate(kept) for e in own]

    def entities_on(self, target: "_JoinedText") -> list[Entity]:
        if self.visible != target.visible:
            rank = len(os.path.commonprefix([self.visible, target.visible]))
            raise UserError(
                "The gold and the predictions do not hold the same text. They first differ here:\n"
                f"  {target.quote(rank)}\n  {self.quote(rank)}\n"
                "Score predictions that were made from this gold file, whole and in order."
            )
        return [self._move(entity, target) for entity in self.entities()]

    def _move(self, entity: Entity, target: "_JoinedText") -> Entity:
        first, after = self.rank_at(entity.start), self.rank_at(entity.end)
        if first == after:
            index = self.document_at(entity.start)
            raise UserError(
                f"{self.name}, {describe(index, self.documents[index])}: the {entity.label} entity "
                f"at {entity.start - self.document_starts[index]} is only white space, so it has "
                f"no place in {target.name}, which is spaced differently. Remove it."
            )
        start, end = target.offset_of(first), target.offset_of(after - 1) + 1
        # White space at the edges stays part of the entity where the target has it too.
        before = len(entity.text) - len(entity.text.lstrip())
        behind = len(entity.text) - len(entity.text.rstrip())
        if start >= before and target.text[start - before : end + behind] == entity.text:
            start, end = start - before, end + behind
        return replace(entity, start=start, end=end)

    def quote(self, rank: int) -> str:
        if rank >= len(self.visible):
            return f"{self.name}: nothing more after document {len(self.documents)}"
        index = self.document_at(self.offset_of(rank))
        offset = self.offset_of(rank) - self.document_starts[index]
        text = self.documents[index].text
        before = text[max(0, offset - _QUOTED_CHARACTERS) : offset]
        return (
            f"{self.name}, {describe(index, self.documents[index])}, character {offset}: "
            f"{text[offset : offset + _QUOTED_CHARACTERS]!r}"
            + (f" after {before!r}" if before else "")
        )


def _cut_into_documents(gold: _JoinedText, layers: list[list[Entity]]) -> list[list[Document]]:
    bridged = {
        index + 1
        for entities in layers
        for entity in entities
        for index in range(gold.document_at(entity.start), gold.document_at(entity.end))
    }
    cuts = [index for index in range(len(gold.documents) + 1) if index not in bridged]
    blanks = [_join(gold.documents[first:after]) for first, after in pairwise(cuts)]
    starts = [gold.document_starts[index] for index in cuts]
    results = []
    for entities in layers:
        shares: list[list[Entity]] = [[] for _ in blanks]
        for entity in entities:
            index = bisect_right(starts, entity.start) - 1
            shares[index].append(_shifted(entity, -starts[index]))
        results.append([replace(d, entities=e) for d, e in zip(blanks, shares, strict=True)])
    return results


def _join(documents: Sequence[Document]) -> Document:
    if len(documents) == 1:
        return documents[0]
    sentences, shift = [], 0
    for document in documents:
        for sentence in sentences_of(document):
            sentences.append(Sentence([(s + shift, e + shift) for s, e in sentence.words]))
        shift += len(document.text) + 1
    # It need not say what is partial, as the predictions are judged before the join.
    return Document("\n".join(d.text for d in documents), [], sentences, documents[0].id)


def _shifted(entity: Entity, shift: int) -> Entity:
    return replace(entity, start=entity.start + shift, end=entity.end + shift)
