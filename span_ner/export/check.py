"""Compares an exported model's output with the archive's."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.export.check_texts import check_documents
from span_ner.predictors.classifier_backend import ClassifierBackend
from span_ner.processing.batching import group_by_size
from span_ner.scoring import score_documents
from span_ner.tagger import Backend, Tagger

logger = logging.getLogger(__name__)

MAX_SCORE_GAP = 1e-3
LEAST_TAGGED_SCORE = 1e-4
MAX_TIES = 1e-3  # the share of spans that rounding may tip over a threshold or to another label
# Agreement is the F1 of the export's entities against the archive's.
WORKING_AGREEMENT, GOOD_AGREEMENT = 0.5, 0.9
MIN_ENTITIES = 20  # fewer say nothing about int8
GOOD_F1_LOSS = 0.003


@dataclass
class Comparison:
    """How an export's entities compare with the archive's."""

    documents: int
    archive_entities: int
    export_entities: int
    same_entities: int
    archive_f1: float | None = None  # against the gold entities, if the data has any
    export_f1: float | None = None
    original: str = "archive"  # what the messages call the model that was exported

    @property
    def agreement(self) -> float:
        total = self.archive_entities + self.export_entities
        return 2 * self.same_entities / total if total else 1.0

    def describe(self) -> str:
        text = (
            f"Checked on {self.documents:,} documents: the {self.original} finds "
            f"{self.archive_entities:,} entities and the export {self.export_entities:,}, "
            f"of which {self.same_entities:,} are the same."
        )
        if self.archive_f1 is not None and self.export_f1 is not None:
            text += f" F1 is {self.archive_f1:.2%} for the {self.original}, "
            text += f"{self.export_f1:.2%} exported."
        return text


class Check:
    """Compares exports with the archive, on built-in texts and on the user's `documents`."""

    def __init__(self, archive: Backend, documents: Sequence[Document] = ()) -> None:
        self.archive = archive
        is_classifier = isinstance(archive, ClassifierBackend)
        self.original = "classifier" if is_classifier else "archive"
        # At 0 an archive gives each span once, but a classifier gives it for each of its labels.
        self.lowest_threshold = LEAST_TAGGED_SCORE if is_classifier else 0.0
        self.has_own_data = bool(documents)
        self.documents = list(documents) or check_documents()
        self.expected = list(Tagger(archive).pipe(self.documents))

    def exact(self, export: Backend) -> Comparison:
        """Require an fp32 export to give the same scores, for unlikely spans too."""
        built_in = check_documents()
        for threshold in (self.lowest_threshold, None):
            wanted, found = (_spans(b, built_in, threshold) for b in (self.archive, export))
            _require_same(wanted, found, built_in, self.original)
        predicted = list(Tagger(export).pipe(self.documents))
        _require_same(_entities(self.expected), _entities(predicted), self.documents, self.original)
        return self._compare(predicted)

    def close(self, export: Backend) -> Comparison:
        """Require an int8 export to give nearly the same entities."""
        result = self._compare(list(Tagger(export).pipe(self.documents)))
        telling = max(result.archive_entities, result.export_entities) >= MIN_ENTITIES
        if telling and result.agreement < WORKING_AGREEMENT:
            raise UserError(f"int8 ruins it. {result.describe()} Leave out --int8.")
        lost = (result.archive_f1 or 0) - (result.export_f1 or 0)
        differs = result.agreement < GOOD_AGREEMENT or lost > GOOD_F1_LOSS
        # The built-in texts are odd on purpose, so many of their entities are near ties.
        if not telling or (differs and not self.has_own_data):
            logger.warning("These texts cannot judge int8. Name your data with --check-data.")
        elif differs:
            logger.warning("int8 changes this model's output much. Consider leaving out --int8.")
        return result

    def _compare(self, predicted: list[Document]) -> Comparison:
        wanted, found = _entities(self.expected), _entities(predicted)
        result = Comparison(len(predicted), len(wanted), len(found), len(wanted.keys() & found))
        result.original = self.original
        if any(document.entities for document in self.documents):
            result.archive_f1, result.export_f1 = (
                score_documents(self.documents, documents).to_json()["f1"]
                for documents in (self.expected, predicted)
            )
        return result


Scores = dict[tuple[int, int, int, str], float]  # (document, start, end, label) -> score


def _entities(documents: list[Document]) -> Scores:
    return {
        (index, *entity.key): entity.score or 0.0
        for index, document in enumerate(documents)
        for entity in document.entities
    }


def _spans(backend: Backend, documents: list[Document], threshold: float | None) -> Scores:
    """The candidates, before clashes are settled."""
    passages = [(i, p) for i, d in enumerate(documents) for p in backend.builder.build(d)]
    scores: Scores = {}
    for batch in group_by_size([len(p.pieces.ids) for _, p in passages], backend.batch_pieces):
        chosen = [passages[index] for index in batch]
        found = backend.score([passage for _, passage in chosen], threshold)
        for (index, passage), spans in zip(chosen, found, strict=True):
            scores |= {
                (index, *passage.characters(s.start, s.end), s.label): s.score for s in spans
            }
    return scores


def _require_same(wanted: Scores, found: Scores, documents: list[Document], original: str) -> None:
    shared = wanted.keys() & found
    wrong = {key for key in shared if not abs(wanted[key] - found[key]) <= MAX_SCORE_GAP}
    one_sided = wanted.keys() ^ found
    if wrong or len(one_sided) > MAX_TIES * len(wanted):
        index, start, end, label = key = min(wrong or one_sided)
        text = documents[index].text[start:end][:60]
        archive, export = (f"{s[key]:.4f}" if key in s else "nothing" for s in (wanted, found))
        raise UserError(
            f"the export differs from the {original} in {len(wrong | one_sided):,} of "
            f"{len(wanted.keys() | found):,} spans. For {text!r} as "
            f"{label}, the {original} gives {archive} and the export {export}."
        )
