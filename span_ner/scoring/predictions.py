"""Read predictions in any format, and those of `tag --no-text`, which borrow the gold's text."""

from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import ReadOptions, read_documents
from span_ner.formats.files.json_files import located, read_records
from span_ner.formats.files.text import read_text
from span_ner.formats.shared.review import with_suggestions
from span_ner.formats.standard.record import from_record
from span_ner.scoring.alignment import describe, id_key

_TEXT_KEYS = {"text", "sentence", "tokens", "sentences"}
_MEND = "Score the predictions that were made from this gold file, or tag without --no-text."


def read_predictions(
    path: str | Path,
    gold: Sequence[Document],
    format: str | None = None,
    options: ReadOptions | None = None,
) -> list[Document]:
    encoding = options.encoding if options else None
    if format not in (None, "record") or not _has_no_text(Path(path), encoding):
        return list(read_documents(path, format, with_suggestions(options)))
    records = list(read_records(Path(path), encoding))
    owners = _owners([record.get("id") for _, record in records], gold, path)
    documents = {}
    for index, (place, record) in zip(owners, records, strict=True):
        with located(f"{place}, on the text of gold {describe(index, gold[index])}"):
            entities = from_record({"text": gold[index].text} | record).entities
        documents[index] = Document(gold[index].text, entities, id=gold[index].id)
    return [documents[index] for index in range(len(gold))]


def _has_no_text(path: Path, encoding: str | None) -> bool:
    if not path.is_file() or not read_text(path, encoding, 100).lstrip().startswith("{"):
        return False
    try:
        _, record = next(read_records(path, encoding))
    except (UserError, StopIteration):  # not JSON: its own reader has the last word
        return False
    return "entities" in record and not _TEXT_KEYS & record.keys()


def _owners(ids: list[Any], gold: Sequence[Document], path: str | Path) -> list[int]:
    """The index of each record's gold document: by id, or by order if one side has no ids."""
    keys, gold_keys = list(map(id_key, ids)), [id_key(document.id) for document in gold]
    if keys == gold_keys or all(id is None for id in ids) or all(d.id is None for d in gold):
        if len(ids) != len(gold):
            raise UserError(
                f"{path} has {len(ids)} records with no text, and the gold has {len(gold)} "
                f"documents. No ids pair them. {_MEND}"
            )
        return list(range(len(gold)))
    indices = {key: index for index, key in enumerate(gold_keys)}
    unclaimed = dict(indices)
    owners = []
    for number, key in enumerate(keys, 1):
        # `tag` names a text file by its path, where annotations name it by its stem.
        known = key if key in indices else PurePath(key).stem
        if known not in unclaimed:
            cause = "an earlier record has it too" if known in indices else "the gold lacks it"
            raise UserError(f"{path}, record {number}: the id is {key!r}, but {cause}. {_MEND}")
        owners.append(unclaimed.pop(known))
    if len(owners) < len(gold):
        index = min(set(range(len(gold))) - set(owners))
        raise UserError(f"{path} has no record for gold {describe(index, gold[index])}. {_MEND}")
    return owners
