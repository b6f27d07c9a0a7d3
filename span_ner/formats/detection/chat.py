"""Whether records are chats whose answers list entities, and which words are only the prompt."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from os.path import commonprefix

from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import read_records
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.tools.chat import (
    TEXT,
    AnswersByLabel,
    Exchange,
    entities_in_answer,
    exchanges,
)

_SAMPLE_RECORDS = 200
_BEFORE = re.compile(r".*[:\n]\s*", re.DOTALL)
_AFTER = re.compile(r"\s*\n.*", re.DOTALL)


def recognise(sample: Sample) -> bool:
    """Whether most of what the answers list is in the texts."""
    if not sample.is_json:
        return False
    found, notes = 0, _lenient()
    for question, answer in _exchanges(sample, _SAMPLE_RECORDS):
        if not isinstance(answer, str | AnswersByLabel):
            continue  # a list under some key, as `spans` reads it
        with suppress(ValueError):
            found += len(entities_in_answer(answer, question, notes, ""))
    return found > notes.skipped.total()


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    """The prompt is what all turns share: up to a colon or a line break, and from a line break."""
    questions = [] if sample.options.prompt else list({q for q, _ in _exchanges(sample, None)})
    if len(questions) < 2:
        return sample.options
    before = "".join(_BEFORE.findall(commonprefix(questions))[:1])
    ends = [question[len(before) :][::-1] for question in questions]
    after = "".join(_AFTER.findall(commonprefix(ends)[::-1])[:1])
    if not (before or after) or TEXT in before + after:
        return sample.options
    prompt = before + TEXT + after
    reason = f"chats to their texts, less the prompt {quote(prompt, 200)} (see --prompt)"
    notes.change(reason, str(sample.path))
    return replace(sample.options, prompt=prompt)


def _exchanges(sample: Sample, limit: int | None) -> list[Exchange]:
    found: list[Exchange] = []
    with suppress(UserError):  # the reader reports it in its turn
        for _, record in islice(
            read_records(sample.path, sample.options.encoding, _lenient()), limit
        ):
            if "entities" not in record or limit is None:
                found += exchanges(record, sample.options)
    return found


def _lenient() -> Notes:
    return Notes(on_bad=lambda _: None)
