"""Whether records are in a format with fixed keys, or only look so and have to be read by shape."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.detection.guess import AnyGuess
from span_ner.formats.detection.offsets import ENOUGH
from span_ner.formats.detection.records import first_values, guess_layout, with_headings
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import Record, first_item
from span_ner.formats.format import FORMATS, READERS
from span_ner.formats.shared.notes import BadInput, Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.layout import TagLayout
from span_ner.processing.word_edges import is_on_words

DetectOptions = Callable[[Path, str, ReadOptions, Notes], ReadOptions]

_OPENS_PAIRS = re.compile(r'\s*\[(\s*\[)*\s*["{]')
_COMMON_KEYS = ("record", "doccano", "prodigy")  # formats whose keys many other files have too
_OWN_OPTIONS = (
    *("records_field", "spans_field", "start_field", "end_field", "label_field"),
    *("units", "count_from"),
)


def has_spans(sample: Sample, detect_options: DetectOptions) -> bool:
    """Whether the file has entities that no format with fixed keys would read rightly."""
    if sample.table is None and not sample.is_json and not _OPENS_PAIRS.match(sample.text):
        return False
    options = with_headings(sample)
    if any(getattr(options, name) is not None for name in _OWN_OPTIONS):
        return True
    values = first_values(sample)
    records = [value for _, value in values if isinstance(value, dict) and sample.table is None]
    if any(map(_is_task, records)):
        return False
    owner = _owner(records, options)
    if owner is None:
        values = [placed for placed in values if not is_prediction(placed[1])]
    guess = guess_layout(values, options)
    if guess is None or owner is None:
        return guess is not None
    return guess.fits and _is_misread(owner, guess, sample, len(values), detect_options)


def is_prediction(value: object) -> bool:
    """A prediction with no entities, whose other keys are its input's, and may be any format's."""
    return isinstance(value, dict) and value.get("entities") == [] and "text" in value


def _is_task(record: Record) -> bool:
    """Whether a record is Label Studio's or Prodigy's, with answers that need their rules."""
    answers = (first_item(record, key) for key in ("annotations", "completions", "predictions"))
    has_result = any(isinstance(answer, dict) and "result" in answer for answer in answers)
    return (has_result and isinstance(record.get("data"), dict)) or "_input_hash" in record


def _owner(records: list[Record], options: ReadOptions) -> str | None:
    formats = sorted(FORMATS.values(), key=lambda format: (format.rank, format.name))
    for record in records:
        for format in [] if is_prediction(record) else formats:
            if format.recognise_record and format.recognise_record(record, options):
                return format.name
    return None


def _is_misread(
    owner: str, guess: AnyGuess, sample: Sample, count: int, detect_options: DetectOptions
) -> bool:
    """Whether the format that claims the file misses or refuses its entities, or cuts its words."""
    bad: list[BadInput] = []
    notes, path, evidence = Notes(on_bad=bad.append), sample.path, guess.evidence
    has_tags = isinstance(guess.layout, TagLayout) and owner != "huggingface"
    try:
        options = detect_options(path, owner, sample.options, notes)
        documents = list(islice(READERS[owner](path, options, notes), count))
    except UserError:  # it has a question of its own
        return bool(guess.layout.route) or (
            not guess.problem and (has_tags or owner == "huggingface")
        )
    on_words = [is_on_words(each.text, e.start, e.end) for each in documents for e in each.entities]
    is_mostly_bad, is_common = len(bad) > len(on_words), owner in _COMMON_KEYS
    if bad and not is_common:  # its own complaint is better than a weak guess
        is_proved = guess.is_sure and evidence is not None and len(evidence.found) >= ENOUGH
        return is_mostly_bad and (is_proved or has_tags)
    if not on_words:
        return is_mostly_bad or has_tags or not notes.skipped or (guess.is_sure and not is_common)
    if is_mostly_bad or not is_common:
        return is_mostly_bad
    if evidence is None or not guess.is_sure or options.ends or options.offsets:
        return False
    is_proved = bool(evidence.quoted) or sum(on_words) * 2 < len(on_words)
    return is_proved and not evidence.fields.is_plain
