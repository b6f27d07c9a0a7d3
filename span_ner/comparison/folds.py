"""Cross-validation by document: which fold holds each one out, and each fold's files."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from span_ner.common.outputs import atomic_write
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import write_json_lines
from span_ner.formats.standard.record import to_record


def assign_folds(documents: Sequence[Document], folds: int) -> list[int]:
    """The fold of each document, from 1. It depends on the texts, not on their order or entities.

    Texts are dealt in the order of their hashes, each to the fold with the least text so far.
    Documents with the same words stay together.
    """
    if folds < 2:
        raise UserError(f"--folds must be 2 or more, not {folds}.")
    copies: dict[bytes, list[int]] = defaultdict(list)
    for index, document in enumerate(documents):
        words = " ".join(document.text.split()).encode("utf-8", "surrogatepass")
        copies[hashlib.sha256(words).digest()].append(index)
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


def write_folds(documents: Sequence[Document], folds: int, folder: Path) -> list[Path]:
    """Writes each fold's documents as records, and returns the files."""
    assigned = assign_folds(documents, folds)
    files = [folder / f"fold{fold}.jsonl" for fold in range(1, folds + 1)]
    for fold, file in enumerate(files, 1):
        write_records((d for d, own in zip(documents, assigned, strict=True) if own == fold), file)
    return files


def write_records(documents: Iterable[Document], path: Path) -> None:
    with atomic_write(path) as stream:
        write_json_lines(map(to_record, documents), stream)
