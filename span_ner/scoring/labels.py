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


def spellings(labels: Iterable[str], known: Iterable[str], name: str) -> dict[str, str]:
    """Each label that differs from a `known` one only in case -> that one. `name` has the labels.

    A side that has both `per` and `PER` tells them apart, so those stay as they are.
    """
    theirs = _by_folded(known)
    new = {
        ours[0]: theirs[folded][0]
        for folded, ours in _by_folded(labels).items()
        if len(ours) == len(theirs.get(folded, ())) == 1 and ours != theirs[folded]
    }
    if new:
        pairs = listed(f"{old} as {label}" for old, label in new.items())
        logger.warning(f"Labels that differ only in case are scored as one. In {name}: {pairs}.")
    return new


def respelled(documents: Sequence[Document], known: Iterable[str], name: str) -> Sequence[Document]:
    """The documents with the `spellings` of their labels."""
    new = spellings(labels_of(documents), known, name)
    return [_renamed(document, new) for document in documents] if new else documents


def warn_of_unknown(marked: set[str], known: Sequence[str], name: str, option: str) -> None:
    """Names the gold's labels that a model lacks, and the `option` that renames them."""
    if unknown := marked.difference(known):
        logger.warning(
            f"The model has no label {listed(unknown)}, so it finds none of those entities in "
            f"{name}. It has {listed(known)}. To match labels to them, use {option}."
        )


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
