"""Finds the records in JSON or in a table, and settles the layout of their entities."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from span_ner.errors import UserError
from span_ner.formats.detection.flags import flags
from span_ner.formats.detection.guess import AnyGuess
from span_ner.formats.detection.sample import Sample
from span_ner.formats.detection.spans import MAX_EXAMPLES, guess_spans
from span_ner.formats.detection.tags import guess_tags, with_label_names
from span_ner.formats.files.json_files import Record
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.layout import TagLayout
from span_ner.formats.standard.spans.records import (
    EACH,
    Placed,
    Route,
    is_columns,
    records_at,
    values_at,
    values_of,
)
from span_ner.formats.standard.spans.texts import value_of

_SAMPLE_RECORDS = 10_000  # a file may open with many texts that have no entities
_MAX_ROUTE = 4
_MAX_KEYS = 30  # of one object, that are tried as the way to the records
_FIELD_OPTIONS = (
    *("text_field", "spans_field", "tags_field"),
    *("start_field", "end_field", "label_field"),
)


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    path, options = sample.path, sample.options
    guess = guess_layout(first_values(sample), with_headings(sample))
    if guess is None:
        raise UserError(
            f"{path} has nothing that looks like entities. Name their place with --spans-field, "
            "or with --start-field, --end-field and --label-field."
        )
    layout = guess.layout
    if guess.problem and not (options.texts_only and layout.text):
        raise UserError(f"{path}: {guess.problem}.")
    if isinstance(layout, TagLayout):
        layout = with_label_names(layout, sample)
    under = f"records in {'.'.join(layout.route)!r}; " if layout.route else ""
    notes.change(f"files to documents by their shape ({under}{layout.describe()})", str(path))
    return replace(options, layout=layout)


def with_headings(sample: Sample) -> ReadOptions:
    """The options, with each column that they name spelled as the table spells it."""
    options, table = sample.options, sample.table
    headings: dict[str, Any] = {
        name: table.find_column(value) or value
        for name in _FIELD_OPTIONS
        if table and (value := getattr(options, name))
    }
    return replace(options, **headings)


def first_values(sample: Sample) -> list[Placed]:
    """The values before the first that cannot be read, which the reader reports in its turn."""
    values: list[Placed] = []
    filled = 0
    with suppress(UserError):
        for placed in islice(values_of(sample, Notes(on_bad=lambda _: None)), _SAMPLE_RECORDS):
            values.append(placed)
            filled += _has_entities(placed[1])
            if filled == MAX_EXAMPLES:
                break
    return values


def _has_entities(value: object) -> bool:
    """A quick guess, to know when enough of a file has been seen."""
    roles = (names.ENTITIES, names.MARKUP, names.START)
    return isinstance(value, dict) and any(
        item not in (None, "", "[]", [], {}) and any(key in role for role in roles)
        for key, item in value.items()
    )


def guess_layout(values: Sequence[Placed], options: ReadOptions) -> AnyGuess | None:
    """The layout of the nearest records that can be read, or else of the first with a problem.

    Proven offsets come before entities with none, which may be only a list of the file's labels.
    """
    if options.records_field:
        routes = [tuple(options.records_field.split("."))]
    else:
        routes = _routes(values[0][1]) if values else []
    guesses: list[AnyGuess] = []
    for route in routes:
        guess = _guess(_records(values, route), options)
        if guess is None:
            continue
        guess.layout.route = route
        is_placed = isinstance(guess.layout, TagLayout) or guess.evidence is not None
        if guess.is_sure or (guess.fits and is_placed and not any(each.fits for each in guesses)):
            guesses = [guess]
            break
        guesses.append(guess)
    best = min(guesses, key=lambda guess: not guess.fits, default=None)
    if best and best.fits:
        _doubt_other_records(best, values, routes)
    return best


def _records(values: Sequence[Placed], route: Route) -> list[Record]:
    placed = islice(records_at(values, route), _SAMPLE_RECORDS)
    return [record for _, record in placed if isinstance(record, dict)]


def _guess(records: list[Record], options: ReadOptions) -> AnyGuess | None:
    spans = None if options.tags_field else guess_spans(records, options)
    if spans and spans.fits and spans.layout.offsets and spans.layout.label:
        return spans
    return guess_tags(records, options) or spans


def _doubt_other_records(guess: AnyGuess, values: Sequence[Placed], routes: list[Route]) -> None:
    """A second list of texts, such as "test" beside "train", would be left unread."""
    ours, text = guess.layout.route, guess.layout.text
    for theirs in routes:
        fork = next(((a, b) for a, b in zip(ours, theirs, strict=False) if a != b), (EACH,))
        if EACH in fork or len(theirs) != len(ours):
            continue
        if any(value_of(record, text) for record in _records(values, theirs)):
            first, second = ".".join(ours), ".".join(theirs)
            guess.doubt(
                f"both {first!r} and {second!r} hold texts. Read one with "
                f"{flags(records_field=first)} or {flags(records_field=second)}"
            )


def _routes(value: Any, depth: int = 0) -> list[Route]:
    """The ways from a value to lists of what could be records, the shortest first."""
    found: list[Route] = [()]
    if not isinstance(value, dict) or depth == _MAX_ROUTE:
        return found
    has_text = any(isinstance(value[key], str) and key in names.TEXT for key in value)
    steps = [EACH] if _is_collection(value) else []
    for key in list(value)[:_MAX_KEYS]:
        if key not in names.LINKS and not (has_text and key in names.ENTITIES):
            steps.append(key)
    for step in steps:
        if isinstance(first := next(values_at(value, step), None), dict | list):
            found += [(step, *rest) for rest in _routes(first, depth + 1)]
    return sorted(found, key=len)


def _is_collection(value: Record) -> bool:
    """Whether an object holds columns, or records by their ids, or like lists of records."""
    if is_columns(value):
        return True
    if len(value) < 2 or any(key in names.PREDICTED for key in value):
        return False
    firsts = [item[0] if isinstance(item, list) and item else item for item in value.values()]
    kinds = {frozenset(first) if isinstance(first, dict) else type(first) for first in firsts}
    is_by_id = all(isinstance(item, dict) for item in value.values())
    return is_by_id or (len(kinds) == 1 and isinstance(firsts[0], dict | list))
