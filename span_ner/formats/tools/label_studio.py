"""Label Studio's JSON and JSON-MIN exports, old and new: character offsets, end exclusive."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from span_ner.common.outputs import atomic_write
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import (
    LINKS,
    Record,
    check_depth,
    field,
    first_item,
    list_field,
    other_keys,
    read_records,
)
from span_ner.formats.format import Format, Writer, register_format
from span_ner.formats.shared.annotators import Annotation, Chooser
from span_ner.formats.shared.characters import Mark, checked_mark, entities_from_marks
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.passed_keys import passed_keys, with_passed_keys
from span_ner.formats.shared.review import GOLD, TEXTS, leave_out, with_verdicts
from span_ner.formats.shared.tags import UNTYPED_LABEL

logger = logging.getLogger(__name__)

CONFIG_SUFFIX = ".labeling-config.xml"

ADDRESS = re.compile(r"((https?|s3|gs|azure-blob|file)://|/data/(upload|local-files)/)\S+")
_ID_KEY = "document_id"  # Label Studio numbers its tasks anew, so our id travels in "data"
_UNSUBMITTED = "tasks that nobody submitted"
_MIN_KEYS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")


@dataclass
class View:
    """The names in a project's labelling config: of its labels, its text, and the text's key."""

    from_name: str = "label"
    to_name: str = "text"
    text_key: str = "text"


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    tasks = read_tasks(path, options, notes)
    is_begun = any(task.get("annotations") or task.get("completions") for _, task in tasks)
    chooser = Chooser(options.annotator, notes)
    for place, task in tasks:
        document = None
        with notes.checking(place):
            given = list_field(task, "annotations", dict) + list_field(task, "completions", dict)
            if given:
                if annotations := _standing(given, options, notes, place):
                    document = _document(task, annotations, options)
            elif is_begun and not (options.for_redaction or options.unreviewed in (GOLD, TEXTS)):
                # Its text may be unclear.
                leave_out(_UNSUBMITTED, place, notes)
            else:
                predictions = list_field(task, "predictions", dict) or [{}]
                annotations = [Annotation([], marks_of(predictions[-1], notes, place))]
                document = replace(_document(task, annotations, options), unreviewed=_UNSUBMITTED)
                if options.unreviewed == TEXTS and _ID_KEY not in task["data"]:
                    document.extra = other_keys(task, "id")  # so that `write` gives the same task
        if document is None:
            continue
        if chosen := chooser.choose(annotations, place) if given else annotations[0]:
            entities = entities_from_marks(document.text, chosen.marks, options, notes, place)
            with notes.checking(place):
                yield replace(document, entities=entities)
    chooser.check_found(path)


def _standing(
    given: list[Record], options: ReadOptions, notes: Notes, place: str
) -> list[Annotation]:
    """The annotations that were not withdrawn, in order of time. A score is from before them."""
    kept = [annotation for annotation in given if not _is_withdrawn(annotation)]
    kept.sort(key=lambda each: str(each.get("updated_at") or each.get("created_at") or ""))
    if options.annotator is None:
        kept = [annotation for annotation in kept if annotation.get("ground_truth")] or kept
    if not kept:
        notes.skip("tasks cancelled or rejected", place)
    return [
        Annotation(_names(each), [replace(m, score=None) for m in marks_of(each, notes, place)])
        for each in kept
    ]


def _document(task: Record, annotations: list[Annotation], options: ReadOptions) -> Document:
    """The task's text, id and other data, with no entities yet."""
    data = field(task, "data", dict)
    text_key = options.text_field or _text_key(data, options)
    text = field(data, text_key, str)
    quoted = [mark.quoted for each in annotations for mark in each.marks]
    if ADDRESS.fullmatch(text.strip()) and not (quoted and all(q and q in text for q in quoted)):
        raise UserError(
            f"the task's text is the URL {quote(text)}, and the export lacks the text itself, "
            f"which is never fetched. Put each file's content in {quote(text_key)}, in place of "
            "its URL."
        )
    id = data.get(_ID_KEY, task.get("id"))
    check_depth(id)
    return with_passed_keys(text, [], id, other_keys(data, text_key, _ID_KEY))


def is_minimal_result(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(v, dict) and "labels" in v for v in value)


def read_tasks(path: Path, options: ReadOptions, notes: Notes) -> list[tuple[str, Record]]:
    """Each task after its place. JSON-MIN's rows, one an annotation, are gathered into tasks."""
    tasks: dict[str, tuple[str, Record]] = {}
    for place, row in read_records(path, options.encoding, notes):
        if isinstance(row.get("data"), dict):
            tasks[f"task {len(tasks)}"] = place, row
            continue
        results = {key: value for key, value in row.items() if is_minimal_result(value)}
        data = {key: row[key] for key in row if key not in results and key not in _MIN_KEYS}
        task: Record = {"id": row.get("id"), "data": data, "annotations": []}
        key = f"row {len(tasks)}" if row.get("id") is None else quote(row["id"], 200)
        if results or row.get("annotator") is not None:
            annotation = {
                "completed_by": row.get("annotator"),
                "updated_at": row.get("updated_at"),
                "result": [{"value": value} for values in results.values() for value in values],
            }
            tasks.setdefault(key, (place, task))[1]["annotations"].append(annotation)
        else:
            tasks.setdefault(key, (place, task))
    return list(tasks.values())


def _is_withdrawn(annotation: Record) -> bool:
    reviews = list_field(annotation, "reviews", dict)
    reviews.sort(key=lambda review: str(review.get("created_at")))
    return bool(
        annotation.get("was_cancelled")
        or annotation.get("skipped")
        or annotation.get("last_action") in ("rejected", "skipped")
        or (reviews and reviews[-1].get("accepted") is False)
    )


def _names(annotation: Record) -> list[str]:
    author = annotation.get("completed_by")
    names = [author.get("email"), author.get("id")] if isinstance(author, dict) else [author]
    return [str(name) for name in names if name is not None]


def marks_of(annotation: Record, notes: Notes, place: str) -> list[Mark]:
    marks = []
    for result in list_field(annotation, "result", dict):
        value = result.get("value")
        if not isinstance(value, dict) or "start" not in value:
            notes.ignore(LINKS, place)
        elif "startOffset" in value:
            raise UserError(
                "the entities are marked in HTML or in paragraphs, not by offsets in a text. "
                "Annotate with the <Text> tag."
            )
        elif not value.get("labels"):
            notes.skip("regions with no label", place)
        else:
            start, end, text = value["start"], value.get("end"), value.get("text")
            score = result.get("score", value.get("score"))
            with notes.checking(place, "entity"):
                labels = list_field(value, "labels", str)
                marks += [checked_mark(start, end, label, text, score) for label in labels]
    return marks


def text_keys(data: Record) -> list[str]:
    """Where the text may be: under "text", or else under any key with a string."""
    keys = [key for key, value in data.items() if isinstance(value, str) and key != _ID_KEY]
    return ["text"] if "text" in keys else keys


def _text_key(data: Record, options: ReadOptions) -> str:
    keys = text_keys(data)
    keys = [options.layout] if options.layout in keys else keys
    if len(keys) != 1:
        raise UserError(
            f"the task's data has {quote(list(data))}. Name the text with --text-field."
        )
    return keys[0]


def write(
    documents: Iterable[Document], stream: IO[str], notes: Notes, beside: Path | None = None
) -> None:
    """Write tasks, and their labelling config `beside` that file or to the log.

    Gold is written as annotations, which an export has even if nobody opened the task.
    """
    labels: set[str] = set()
    view = View()
    stream.write("[")
    for number, (document, is_gold) in enumerate(with_verdicts(documents)):
        labels.update((e.label for e in document.entities), document.annotated_labels or ())
        task = _given_task(document, view) or _new_task(document)
        result = _result(document, view)
        if is_gold:  # an import is ground truth unless it says so, and would outrank corrections
            task["annotations"] = [{"result": result, "ground_truth": False}]
        elif not document.unreviewed:
            earlier = [each for each in task.get("predictions") or [] if isinstance(each, dict)]
            task["predictions"] = [*earlier, {"model_version": "span_ner", "result": result}]
        stream.write(("," if number else "") + "\n" + json.dumps(task, ensure_ascii=False))
    stream.write("\n]\n")
    config = labelling_config(sorted(labels) or [UNTYPED_LABEL], view)
    mend = "Paste it into Label Studio's Settings, Labeling Interface, Code, before you import."
    if beside is None or str(beside) == "-":
        logger.warning("The labelling config follows. %s\n%s", mend, config)
        return
    path = config_path(beside)
    with atomic_write(path, binary=True) as file:
        file.write(config.encode("utf-8", "xmlcharrefreplace"))
    logger.info("Wrote the labelling config to %s. %s", path, mend)


def config_path(tasks: Path) -> Path:
    return tasks.with_name(Path(tasks.name.removesuffix(".gz")).stem + CONFIG_SUFFIX)


def labelling_config(labels: Iterable[str], view: View | None = None) -> str:
    """The XML of a project that offers these labels, and shows the tasks that `write` gives."""
    view = view or View()
    root = ElementTree.Element("View")
    choices = ElementTree.SubElement(root, "Labels", name=view.from_name, toName=view.to_name)
    for label in labels:
        ElementTree.SubElement(choices, "Label", value=label)
    ElementTree.SubElement(root, "Text", name=view.to_name, value=f"${view.text_key}")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _given_task(document: Document, view: View) -> Record | None:
    """The task that a document was read from as a text, if it was. `view` takes on its names."""
    data = document.extra.get("data")
    keys = [key for key in data if data[key] == document.text] if isinstance(data, dict) else []
    if not keys:
        return None
    view.text_key = view.text_key if view.text_key in keys else keys[0]
    task = ({} if document.id is None else {"id": document.id}) | document.extra
    for key in ("annotations", "predictions"):
        earlier = first_item(task, key)
        region = first_item(earlier, "result") if isinstance(earlier, dict) else None
        if isinstance(region, dict) and region.get("type") == "labels":
            view.from_name = str(region.get("from_name", view.from_name))
            view.to_name = str(region.get("to_name", view.to_name))
            break
    return task


def _new_task(document: Document) -> Record:
    data = {"text": document.text} | passed_keys(document)
    return {"data": data if document.id is None else data | {_ID_KEY: document.id}}


def _result(document: Document, view: View) -> list[Record]:
    results = []
    for index, entity in enumerate(document.entities):
        value = {"start": entity.start, "end": entity.end, "text": entity.text}
        result: Record = {"id": f"e{index}", "from_name": view.from_name, "to_name": view.to_name}
        result |= {"type": "labels", "value": value | {"labels": [entity.label]}}
        results.append(result if entity.score is None else result | {"score": entity.score})
    return results


def _recognise(record: Record, options: ReadOptions) -> bool:
    is_task = isinstance(record.get("data"), dict) and "text" not in record
    return is_task or any(map(is_minimal_result, record.values()))


register_format(
    Format(
        "label-studio",
        read,
        Writer(write, ".json"),
        recognise_record=_recognise,
        settings_suffixes=(CONFIG_SUFFIX,),
    )
)
