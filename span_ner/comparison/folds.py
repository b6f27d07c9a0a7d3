"""Cross-validation by document: which fold holds each one out, and the files that hold them."""

import hashlib
import heapq
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from span_ner.common.outputs import atomic_write
from span_ner.corpora.near_copies import copy_groups
from span_ner.corpora.splitting import document_key
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import write_json_lines
from span_ner.formats.standard.record import to_record


def assign_folds(documents: Sequence[Document], folds: int) -> list[int]:
    """The fold of each document, from 1. It depends on the texts, not on their order or entities.

    Texts are dealt in the order of their hashes, each to the fold with the least text so far.
    Near copies stay together, and so do records that name one document, as by `doc_id`.
    """
    if folds < 2:
        raise UserError(f"--folds must be 2 or more, not {folds}.")
    copies = _groups(documents)
    if len(copies) < folds:
        raise UserError(
            f"{folds} folds need as many different documents, and the data has {len(copies)}. "
            "Use fewer folds, or read a column file by sentence: --documents sentence, or "
            "read_options.documents=sentence in a config."
        )
    sizes = [(0, fold) for fold in range(1, folds + 1)]
    assigned = [0] * len(documents)
    for _, indices in sorted(copies.items()):
        size, fold = sizes[0]
        for index in indices:
            assigned[index] = fold
            size += len(documents[index].text) + 1
        heapq.heapreplace(sizes, (size, fold))
    return assigned


def _groups(documents: Sequence[Document]) -> dict[bytes, list[int]]:
    """The indices of what belongs together, under the least hash of its texts."""
    records: dict[str | int, list[int]] = defaultdict(list)
    for index, document in enumerate(documents):
        records[document_key(document) or index].append(index)
    texts = ["\n".join(documents[index].text for index in own) for own in records.values()]
    groups: dict[int, list[int]] = defaultdict(list)
    hashes: dict[int, list[bytes]] = defaultdict(list)
    for group, own, text in zip(copy_groups(texts), records.values(), texts, strict=True):
        groups[group] += own
        hashes[group].append(hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest())
    return {min(hashes[group]): indices for group, indices in groups.items()}


def split_folds(documents: Sequence[Document], folds: int) -> list[list[Document]]:
    """Each fold's documents."""
    held_out: list[list[Document]] = [[] for _ in range(folds)]
    for document, fold in zip(documents, assign_folds(documents, folds), strict=True):
        held_out[fold - 1].append(document)
    return held_out


def records_digest(documents: Iterable[Document]) -> str:
    digest = hashlib.sha256()
    for document in documents:
        digest.update(json.dumps([to_record(document), document.line_breaks], default=str).encode())
    return digest.hexdigest()


def store_records(documents: Sequence[Document], folder: Path) -> Path:
    """Writes records under a name that their content gives, so that no run's data is replaced."""
    path = folder / f"{records_digest(documents)[:12]}.jsonl"
    write_records(documents, path)
    return path


def write_records(documents: Iterable[Document], path: Path) -> None:
    with atomic_write(path) as stream:
        write_json_lines(map(to_record, documents), stream)
