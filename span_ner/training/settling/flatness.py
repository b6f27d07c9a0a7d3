"""Settles `clash: 'auto'`, and tells the model whether the entities that it learns are flat."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from allennlp.models import Model
from more_itertools import constrained_batches

from span_ner.document import Document
from span_ner.models.span_model import SpanModel
from span_ner.storage.stock_transformers import Config, section
from span_ner.training.distillation.ensemble import CHUNK_CHARACTERS
from span_ner.training.distillation.teacher import Teacher
from span_ner.training.settling.training_data import TrainingData

logger = logging.getLogger(__name__)

NESTED_FRACTION = 0.2  # if more of the marked entities overlap a taught one, that is no mistake


def settle_flatness(config: Config, data: TrainingData) -> None:
    model = section(config, "model")
    if "type" not in model or not issubclass(Model.resolve_class_name(model["type"])[0], SpanModel):
        return
    is_auto = model.get("clash") == "auto"
    model["trained_flat"] = (is_auto or not data.is_piped) and _is_flat(config, data)
    if is_auto:
        is_flat = model["trained_flat"] or _adds_flat_labels(config, data)
        model["clash"] = "flat" if is_flat else "nested"
        if is_flat:
            logger.info("No training entities overlap, so the model will predict flat ones.")


def _adds_flat_labels(config: Config, data: TrainingData) -> bool:
    """The clash rule holds only among the labels that are trained."""
    kept = section(config, "model", "earlier").get("kept_labels")
    return data.earlier is not None and kept == data.earlier.labels and not _nests(data)


def _nests(data: TrainingData) -> bool:
    return any(map(_has_overlap, data.documents)) or any(each.nested for each in data.teachers)


def _is_flat(config: Config, data: TrainingData) -> bool:
    """Whether no entities overlap: those of the data, of its teachers, and of an earlier model."""
    if _nests(data):
        return False
    teachers = list(data.teachers)
    if data.archive and data.earlier:
        earlier = data.earlier.config["model"]
        has_flat_rule = earlier.get("clash") == "flat" and not data.earlier.kept_labels
        if not has_flat_rule and not earlier.get("trained_flat"):
            return False
        if "earlier" in config["model"]:
            teachers.append(Teacher(data.archive, data.loader.get("teacher_device")))
    marked = sum(len(document.entities) for document in data.documents)
    if not teachers:
        return marked > 0
    if config["model"].get("clash") == "flat" or config["model"]["type"] == "tagger":
        return True  # what is taught gives way to what is marked

    # A new label may lie inside the old ones, though neither's data has any overlap.
    overlaps = len({each for t in teachers for each in _overlapped(data.documents, t)})
    if overlaps > NESTED_FRACTION * marked:
        logger.info(f"{overlaps:,} of {marked:,} entities overlap a teacher's, so they may nest.")
        return False
    return True


def _has_overlap(document: Document) -> bool:
    keys = sorted({entity.key for entity in document.entities})
    return any(b[0] < a[1] for a, b in pairwise(keys))


def _overlapped(documents: Sequence[Document], teacher: Teacher) -> Iterator[tuple[int, int, int]]:
    """The marked spans that overlap a likely entity of a label that only the teacher speaks for.

    Each is its document's number, its start and its end.
    """
    known = {entity.label for document in documents for entity in document.entities}
    known.update(label for document in documents for label in document.annotated_labels or ())

    def taught_alone(document: Document) -> set[str]:
        annotated = known if document.annotated_labels is None else document.annotated_labels
        return set(teacher.labels).difference(annotated)

    asked = [(n, d) for n, d in enumerate(documents) if d.entities and taught_alone(d)]
    for chunk in constrained_batches(
        asked, CHUNK_CHARACTERS, get_len=lambda pair: len(pair[1].text), strict=False
    ):
        answers = teacher.spans([document for _, document in chunk])
        for (number, document), spans in zip(chunk, answers, strict=True):
            labels = taught_alone(document)
            marked = {(entity.start, entity.end) for entity in document.entities}
            likely = {(a, b) for a, b, label, p in spans if p >= 0.5 and label in labels} - marked
            for start, end in _touching(sorted(marked), likely):
                yield number, start, end


def _touching(
    marked: list[tuple[int, int]], others: set[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """Those of `marked`, which are in order and flat, that overlap one of the others."""
    starts, ends = zip(*marked, strict=True)
    for start, end in others:
        yield from marked[bisect_right(ends, start) : bisect_left(starts, end)]
