"""Prodigy's JSON lines: `spans` with character offsets, end exclusive, and an `answer`.

A dataset is a log of every answer given. One in a manual view is on the whole text; a binary
one, as in ner.teach, is on the spans shown, and says nothing of the rest.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from span_ner.document import INCOMPLETE, Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import (
    Record,
    field,
    list_field,
    note_links,
    other_keys,
    read_records,
    write_json_lines,
)
from span_ner.formats.format import Format, Writer, register_format
from span_ner.formats.shared.annotators import Annotation, Chooser
from span_ner.formats.shared.characters import (
    Mark,
    checked_mark,
    checked_marks,
    entities_from_marks,
)
from span_ner.formats.shared.losses import words_and_spans
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.passed_keys import passed_keys, with_passed_keys
from span_ner.formats.shared.review import NO_ENTITIES, REJECTED, with_verdicts
from span_ner.formats.shared.verdicts import rejecting_field

_OWN_KEYS = ("spans", "answer", "relations", "versions", "sessions", "_timestamp", "_is_binary")
_BOOKKEEPING = ("_input_hash", "_task_hash", "_view_id", "_session_id", "_annotator_id")
_UNANSWERED = "tasks that nobody answered"


@dataclass
class _Task:
    place: str
    record: Record
    document: Document
    marks: list[Mark]
    refused: list[Mark]  # spans with a verdict of their own

    @property
    def answer(self) -> str:
        return str(self.record.get("answer") or "").strip().lower()

    @property
    def names(self) -> list[str]:
        names = [str(n) for key in ("_annotator_id", "_session_id") if (n := self.record.get(key))]
        return names + [name.rpartition("-")[2] for name in names if "-" in name]  # DATASET-NAME

    @property
    def is_binary(self) -> bool:
        views = self.record.get("_view_id"), self.record.get("view_id")  # the second, in a review
        return self.record.get("_is_binary") is True or "ner" in views or "spans" in views


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """Read the whole file, since answers on one text can be anywhere in it."""
    tasks = list(_tasks(path, options, notes))
    # With no answers and no model's scores, it is a corpus that only borrows Prodigy's keys.
    needs_answers = any(t.answer or any(m.score is not None for m in t.marks) for t in tasks)
    texts: dict[object, list[_Task]] = {}
    for number, task in enumerate(tasks):
        key = task.document.text, repr(task.document.id)
        texts.setdefault(key if "_input_hash" in task.record else number, []).append(task)
    chooser = Chooser(options.annotator, notes)
    for group in texts.values():
        document, place = group[0].document, group[0].place
        answered = [task for task in group if task.answer]
        chosen = chooser.choose(_annotations(answered or group, options, notes), place)
        if chosen is None:
            continue
        if not answered and needs_answers:
            document.unreviewed = _UNANSWERED
        elif not answered and all(task.record.get("spans") is None for task in group):
            document.unreviewed = NO_ENTITIES
        if chosen.is_incomplete:
            notes.change("texts with answers on single spans, marked as incomplete", place)
            document.extra[INCOMPLETE] = True
        entities = entities_from_marks(document.text, chosen.marks, options, notes, place)
        with notes.checking(place):
            yield replace(document, entities=entities)
    chooser.check_found(path)


def _tasks(path: Path, options: ReadOptions, notes: Notes) -> Iterator[_Task]:
    for place, record in read_records(path, options.encoding, notes):
        with notes.checking(place):
            text = field(record, options.text_field or "text", str)
            extra = other_keys(record, *_OWN_KEYS, *_BOOKKEEPING)
            task = _Task(place, record, with_passed_keys(text, [], record.get("id"), extra), [], [])
            if task.answer not in ("", "accept", "reject", "ignore"):
                raise UserError(f'"answer" is {quote(task.answer)}, not accept, reject or ignore.')
            spans = list_field(record, "spans", dict)
            if task.answer not in ("", "accept") and not task.is_binary:
                spans = []  # of no use, however wrong they are
            for span in spans:
                marks = task.refused if rejecting_field(span) else task.marks
                marks += checked_marks([span], _mark, notes, place)
            if task.answer:  # a score is from before the review
                task.marks = [replace(mark, score=None) for mark in task.marks]
            note_links(record, notes, place)
            yield task


def _annotations(tasks: list[_Task], options: ReadOptions, notes: Notes) -> list[Annotation]:
    """Where each annotator's answers on one text leave it, in order of time."""
    if all(type(task.record.get("_timestamp")) in (int, float) for task in tasks):
        tasks = sorted(tasks, key=lambda task: task.record["_timestamp"])
    # Ignoring a task withholds an answer, and takes none back.
    tasks = [task for task in tasks if task.answer != "ignore"] or tasks
    if options.annotator is None:
        tasks = [task for task in tasks if task.record.get("versions")] or tasks  # of `review`
    shared = options.annotator is None and _are_complementary(tasks)
    latest: dict[tuple[str, ...], Annotation] = {}
    for task in tasks:
        author = () if shared else tuple(task.names[:1])
        # What no annotator signed was imported, and the first answer on it goes on from there.
        before = latest.pop(author, None) or latest.pop((), None)
        latest[author] = _after(task, before, notes)
    return list(latest.values())


def _are_complementary(tasks: list[_Task]) -> bool:
    """Whether all answers are binary, and no two annotators differ on a span."""
    last = {(_key(m), tuple(t.names[:1])): t.answer for t in tasks for m in t.marks}
    verdicts = {(span, answer) for (span, _), answer in last.items()}
    return all(task.is_binary for task in tasks) and len(verdicts) == len(dict(verdicts))


def _after(task: _Task, before: Annotation | None, notes: Notes) -> Annotation:
    is_accepted = task.answer in ("", "accept")
    if not task.is_binary:
        notes.skip(REJECTED, task.place, len(task.refused))
        return Annotation(task.names, task.marks, is_rejected=not is_accepted)
    judged = {_key(mark) for mark in task.marks + task.refused}
    marks = [mark for mark in (before.marks if before else []) if _key(mark) not in judged]
    marks += task.marks if is_accepted else []
    notes.skip(REJECTED, task.place, len(task.refused) + (0 if is_accepted else len(task.marks)))
    is_whole = before is not None and not (before.is_incomplete or before.is_rejected)
    return Annotation(task.names, marks, not (marks or is_whole or is_accepted), not is_whole)


def _key(mark: Mark) -> tuple[int, int, str]:
    return mark.start, mark.end, mark.label


def _mark(span: Record) -> Mark:
    return checked_mark(*(span.get(key) for key in ("start", "end", "label", "text", "score")))


def write(documents: Iterable[Document], stream: IO[str], notes: Notes) -> None:
    """Gold is written as accepted, so that `prodigy db-in` takes it as answers."""
    verdicts = with_verdicts(documents)
    tasks = (_task(d, notes) | ({"answer": "accept"} if gold else {}) for d, gold in verdicts)
    write_json_lines(tasks, stream)


def _task(document: Document, notes: Notes) -> Record:
    """Prodigy refuses a span that cuts one of its own tokens, so the task brings tokens."""
    text = document.text
    words, _, spans = words_and_spans(document, notes)
    scores = {entity.key: entity.score for entity in document.entities}
    task: Record = {} if document.id is None else {"id": document.id}
    task |= {"text": text, "tokens": [], "spans": []}
    for index, (start, end) in enumerate(words):
        token = {"text": text[start:end], "start": start, "end": end, "id": index}
        task["tokens"].append(token | {"ws": text[end : end + 1].isspace()})
    for first, last, label in spans:
        start, end = words[first][0], words[last - 1][1]
        span: Record = {"start": start, "end": end, "label": label, "text": text[start:end]}
        span |= {"token_start": first, "token_end": last - 1}
        if (score := scores.get((start, end, label))) is not None:
            span["score"] = score
        task["spans"].append(span)
    if document.unreviewed and not spans:
        del task["spans"]
    return task | passed_keys(document, *_OWN_KEYS, *_BOOKKEEPING)


def _recognise(record: Record, options: ReadOptions) -> bool:
    return "_input_hash" in record or ("text" in record and isinstance(record.get("spans"), list))


register_format(Format("prodigy", read, Writer(write, ".jsonl"), recognise_record=_recognise))
