"""doccano's JSON lines: `label` triples, or `entities` with `start_offset` and `end_offset`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import (
    Record,
    field,
    first_item,
    note_links,
    other_keys,
    read_records,
    write_json_lines,
)
from span_ner.formats.format import DataFile, Folder, Format, Rank, Writer, register_format
from span_ner.formats.shared.annotators import Annotation, Chooser
from span_ner.formats.shared.characters import Mark, checked_mark, entities_from_marks, unit_offsets
from span_ner.formats.shared.losses import note_lost
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.passed_keys import passed_keys, with_passed_keys
from span_ner.formats.shared.review import NO_ENTITIES, REJECTED
from span_ner.formats.shared.tags import load_label_names, name_of_tag
from span_ner.formats.shared.untouched import UNTOUCHED, untouched_end
from span_ner.formats.shared.verdicts import rejecting_field

ENTITY_KEYS = ("entities", "label", "labels", "annotations")
_COUNTING_KEY = "offset_units"  # doccano keeps a row's other keys, and exports them again


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    names = load_label_names(options.label_names) if options.label_names else None
    chooser = Chooser(options.annotator, notes)
    file_owner = path.name.removesuffix(".gz").rpartition(".")[0]  # an export has a file a user
    untouched = _untouched_rows(path, options)
    has_text, first_without = False, None
    for number, (place, record) in enumerate(read_records(path, options.encoding, notes)):
        text_key = options.text_field or ("text" if "text" in record else "data")
        if record.get(text_key) is None:
            notes.skip("rows with no text", place)
            first_without = first_without or place
            continue
        has_text, annotations = True, []
        with notes.checking(place):
            text = field(record, text_key, str)
            extra = other_keys(record, text_key, "relations", _COUNTING_KEY, *ENTITY_KEYS)
            document = with_passed_keys(text, [], record.get("id"), extra)
            annotations = _annotations(record, file_owner, names, notes, place)
        note_links(record, notes, place)
        if annotations and (chosen := chooser.choose(annotations, place)):
            is_utf16 = record.get(_COUNTING_KEY) == "utf-16"
            counting = replace(options, offsets="utf-16") if is_utf16 else options
            entities = entities_from_marks(text, chosen.marks, counting, notes, place)
            reason = UNTOUCHED if number in untouched else None
            with notes.checking(place):
                yield replace(document, entities=entities, unreviewed=_missing(record) or reason)
    if first_without and not has_text:
        raise UserError(f'{first_without}: no row has a "text". Name its key with --text-field.')
    chooser.check_found(path)


def _missing(record: Record) -> str | None:
    return NO_ENTITIES if all(record.get(key) is None for key in ENTITY_KEYS) else None


def _untouched_rows(path: Path, options: ReadOptions) -> set[int]:
    """An export has every row, unless "only approved documents" was chosen."""
    rows = enumerate(read_records(path, options.encoding, Notes(on_bad=lambda _: None)))
    touched = {
        number: any(map(record.get, (*ENTITY_KEYS, "annotation_approver", "is_confirmed")))
        for number, (_, record) in rows
        if not _missing(record)
    }
    count = untouched_end(list(touched.values()), options, path)
    return set(list(touched)[len(touched) - count :])


def _annotations(
    record: Record, owner: str, names: list[str] | None, notes: Notes, place: str
) -> list[Annotation]:
    """One for each user who marked the row, or else an empty one by the file's owner."""
    keys = [key for key in ENTITY_KEYS if record.get(key)]
    keys = [key for key in keys if isinstance(first_item(record, key), list | dict)] or keys
    by_user: dict[str, list[Mark]] = {}
    for item in field(record, keys[0], list) if keys else []:
        if isinstance(item, dict) and rejecting_field(item):
            notes.skip(REJECTED, place)
            continue
        with notes.checking(place, "entity"):
            user = item.get("user") if isinstance(item, dict) else None
            by_user.setdefault(owner if user is None else str(user), []).append(_mark(item, names))
    return [Annotation([name], marks) for name, marks in (by_user or {owner: []}).items()]


def _mark(item: Any, names: list[str] | None) -> Mark:
    if isinstance(item, dict):
        start, end, label = item.get("start_offset"), item.get("end_offset"), item.get("label")
    elif isinstance(item, list) and len(item) == 3:
        start, end, label = item
    else:
        raise UserError(f"an entity is {quote(item)}. It must be [start, end, label].")
    return checked_mark(start, end, name_of_tag(label, names) if type(label) is int else label)


def write(documents: Iterable[Document], stream: IO[str], notes: Notes) -> None:
    write_json_lines((_record(document, notes) for document in documents), stream)


def _record(document: Document, notes: Notes) -> Record:
    """doccano counts UTF-16 units. Where they differ from code points, the row says so."""
    note_lost(document, notes, scores=True)
    text = document.text
    record: Record = {} if document.id is None else {"id": document.id}
    record |= {"text": text, "label": [list(entity.key) for entity in document.entities]}
    if max(text, default="") > "\uffff":
        units = unit_offsets(text, "utf-16")
        record["label"] = [[units[e.start], units[e.end], e.label] for e in document.entities]
        record[_COUNTING_KEY] = "utf-16"
    return record | passed_keys(document, "relations", _COUNTING_KEY, *ENTITY_KEYS)


def _recognise(record: Record, options: ReadOptions) -> bool:
    return any(
        isinstance(item, list) or (isinstance(item, dict) and "start_offset" in item)
        for item in (first_item(record, key) for key in ENTITY_KEYS)
    )


def _one_annotator(files: list[DataFile], folder: Folder) -> list[DataFile]:
    """doccano exports every text once for each user, in a file with the user's name."""
    exports = [file for file in files if file.format in ("doccano", "record") and not file.split]
    if len(exports) < 2 or all(file.format == "record" for file in exports):
        return files
    names = [file.path.name.removesuffix(".gz").rpartition(".")[0] for file in exports]
    if folder.options.annotator in names:
        chosen = exports[names.index(folder.options.annotator)]
        return [file for file in files if file not in exports or file is chosen]
    keys = [key for file in exports if (key := _first_row(file))]
    if len(set(keys)) < len(keys):
        raise UserError(
            f"{folder.root} has the same texts once for each of {', '.join(names)}. "
            "Say whose annotation counts with --annotator NAME."
        )
    return files


def _first_row(file: DataFile) -> str | None:
    lenient = Notes(on_bad=lambda _: None)
    _, row = next(read_records(file.path, file.options.encoding, lenient), ("", {}))
    return repr([row["id"], row.get("text"), row.get("data")]) if "id" in row else None


_WRITER = Writer(write, ".jsonl")
register_format(
    Format(
        "doccano",
        read,
        _WRITER,
        recognise_record=_recognise,
        rank=Rank.SHAPED,
        review_files=_one_annotator,
    )
)
