"""Labels that the gold and a system spell differently."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from span_ner.common.escaping import printable
from span_ner.document import Document

logger = logging.getLogger(__name__)

_LISTED = 8


def labels_of(documents: Sequence[Document]) -> set[str]:
    """The labels that are marked, and any others that were looked for."""
    marked = _by_folded(entity.label for document in documents for entity in document.entities)
    looked_for = _by_folded(label for d in documents for label in d.annotated_labels or ())
    return {label for labels in (looked_for | marked).values() for label in labels}


def respelled(documents: Sequence[Document], known: Iterable[str], name: str) -> Sequence[Document]:
    """The documents, with each label that differs from a `known` one only in case spelled as it is.

    A side that has both `per` and `PER` tells them apart, so those stay as they are.
    """
    ours, theirs = _by_folded(labels_of(documents)), _by_folded(known)
    new = {
        labels[0]: theirs[folded][0]
        for folded, labels in ours.items()
        if len(labels) == len(theirs.get(folded, ())) == 1 and labels != theirs[folded]
    }
    if not new:
        return documents
    pairs = listed(f"{old} as {label}" for old, label in new.items())
    logger.warning(f"Labels that differ only in case are scored as one. In {name}: {pairs}.")
    return [_renamed(document, new) for document in documents]


def listed(labels: Iterable[str]) -> str:
    """A few labels, for a message."""
    names = sorted(labels)
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return printable(", ".join(names[:_LISTED])) + more


def _by_folded(labels: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in set(labels):
        groups[unicodedata.normalize("NFKC", label).casefold()].append(label)
    return groups


def _renamed(document: Document, new: Mapping[str, str]) -> Document:
    looked_for = document.annotated_labels
    return replace(
        document,
        entities=[replace(e, label=new.get(e.label, e.label)) for e in document.entities],
        annotated_labels=looked_for and [new.get(label, label) for label in looked_for],
    )
