"""Scores a tagger on gold documents, by exactly what `predict` would give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tqdm import tqdm

from span_ner.document import Document
from span_ner.processing.supervision import REGION, Reach, supervise
from span_ner.scoring import Scores, score_documents
from span_ner.scoring.labels import respelled, warn_of_unknown
from span_ner.tagger import Tagger


@dataclass
class Evaluation:
    gold: list[Document]
    predicted: list[Document]
    scores: Scores
    reach: Reach

    def to_json(self) -> dict[str, Any]:
        return self.scores.to_json() | {"unreachable": dict(self.reach.unreachable)}


def evaluate(tagger: Tagger, documents: Sequence[Document], progress: bool = False) -> Evaluation:
    """Tags the documents and scores the result. For a region proposer, types do not count."""
    gold = list(documents)
    backend = tagger.backend
    if backend.labels == [REGION]:
        gold = list(map(_as_regions, gold))
    gold = list(respelled(gold, tagger.labels, "the gold"))
    marked = {entity.label for document in gold for entity in document.entities}
    warn_of_unknown(marked, tagger.labels, "the gold", "--rename-labels GOLD=MODEL")
    flat = tagger.flat or backend.clash == "flat"
    reach = Reach(backend.max_width, flat, multi_label=backend.multi_label)
    for document in gold:
        units = backend.builder.units(document)
        supervise(document, units, backend.builder.build(document, units), reach)
    hidden = None if progress else True  # None: shown only on a terminal
    predicted = list(tqdm(tagger.pipe(gold), total=len(gold), disable=hidden, leave=False))
    return Evaluation(gold, predicted, score_documents(gold, predicted), reach)


def _as_regions(document: Document) -> Document:
    """The document without its types. Every region then counts, whatever was looked for."""
    regions = [replace(entity, label=REGION) for entity in document.entities]
    return replace(document, entities=regions, annotated_labels=None)
