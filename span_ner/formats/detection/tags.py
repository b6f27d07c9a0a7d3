"""Finds the lists of words and of tags in records."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from span_ner.errors import UserError
from span_ner.formats.detection.flags import flags
from span_ner.formats.detection.guess import PREDICTED, Guess
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files import parquet
from span_ner.formats.files.json_files import Record, read_records
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import load_label_names, parse_tag
from span_ner.formats.standard.huggingface import INNER_LAYER_KEY, TAG_KEYS, WORD_KEYS
from span_ner.formats.standard.spans.items import whole_number
from span_ner.formats.standard.spans.layout import TagLayout
from span_ner.formats.standard.spans.tagged import NO_TAG, rows_by_sentence, sentences_at

_MAX_RECORDS = 200
_MAX_SEARCHED = 10_000  # a file may open with many texts that have no tags
_MAX_FIELDS = 20  # of a word

Column = list[list[list[Any]]]  # the values of each sentence of each record


def guess_tags(records: Sequence[Record], options: ReadOptions) -> Guess[TagLayout] | None:
    """The lists of words and tags, or None if no list of tags has more than one word."""
    columns = _columns(records[:_MAX_RECORDS])
    found = sorted((key for key in columns if _are_tags(key, columns[key])), key=_tag_rank)
    named = [key for key in _named_layers(options, columns) if key in columns]
    layers = named or found[:1]
    if not layers or not any(len(tags) > 1 for each in columns[layers[0]] for tags in each):
        return None
    tags = layers[0]
    fitting = [
        key
        for key in columns
        if key not in (*found, *layers) and _are_words_of(columns[key], columns[tags])
    ]
    words = options.text_field or min(fitting, key=names.TEXT.rank, default="")
    guess = Guess(TagLayout(words, dict.fromkeys(layers)))
    if not words:
        guess.fits = False
        guess.doubt(f"{tags!r} holds tags, but no list of words is as long. Give each word one tag")
        return guess if tags in names.TAGS and _has_prefixes(_values(columns[tags])) else None
    if not named:
        guess.layout.unreviewed = PREDICTED if tags in names.PREDICTED else None
        for other in found[1:]:
            if _tag_rank(other) == _tag_rank(tags) and columns[other] != columns[tags]:
                guess.doubt(
                    f"both {tags!r} and {other!r} hold tags. Read one with {flags(tags_field=tags)}"
                    f" or {flags(tags_field=other)}, or both with "
                    f"{flags(tags_field=f'{tags},{other}')}"
                )
    return guess


def detect_huggingface(sample: Sample, notes: Notes) -> ReadOptions:
    """The first of the usual keys that holds words, and the first that holds entities' tags."""
    options, path = sample.options, sample.path
    records = list(islice(_records_with_tags(sample), _MAX_RECORDS))
    columns = _columns(records)
    words = options.text_field or next((key for key in WORD_KEYS if key in columns), WORD_KEYS[0])
    layers = _named_layers(options, columns)
    if not layers:
        keys = [key for key in TAG_KEYS if any(isinstance(r.get(key), list) for r in records)]
        keys = [key for key in keys if key in columns]
        layers = [key for key in keys if _may_be_entities(key, columns[key])][:1]
        if keys and not layers and not options.texts_only:
            raise UserError(
                f"{path}: {keys[0]!r} has {quote(_values(columns[keys[0]])[:5])}, with no O and no "
                f"tag such as B-PER. If every word is an entity, say so with "
                f"{flags(tags_field=keys[0])}."
            )
        layers = (layers or [TAG_KEYS[0]]) + [INNER_LAYER_KEY]
    layout = TagLayout(words, dict.fromkeys(layers))
    return replace(options, layout=with_label_names(layout, sample))


def with_label_names(layout: TagLayout, sample: Sample) -> TagLayout:
    """The names of integer tags: those that are given, or else those that Parquet stores."""
    given, path = sample.options.label_names, sample.path
    if given:
        return replace(layout, tags=dict.fromkeys(layout.tags, load_label_names(given)))
    if parquet.is_parquet(path):
        return replace(layout, tags={k: parquet.stored_label_names(path, k) for k in layout.tags})
    return layout


def _records_with_tags(sample: Sample) -> Iterator[Record]:
    """The first record too. The reader reports a bad one in its turn."""
    keys = [sample.options.tags_field] if sample.options.tags_field else TAG_KEYS
    with suppress(UserError):
        records = read_records(sample.path, sample.options.encoding, Notes(on_bad=lambda _: None))
        for number, (_, record) in enumerate(islice(records, _MAX_SEARCHED)):
            if not number or any(map(record.get, keys)):
                yield record


def _named_layers(options: ReadOptions, columns: dict[str, Column]) -> list[str]:
    name = options.tags_field
    return [] if not name else [name] if name in columns else name.split(",")


def _columns(records: Sequence[Record]) -> dict[str, Column]:
    """Each list of plain values. A string is split, and pairs or objects give a list a field."""
    keys = dict.fromkeys(key for record in records for key in _list_names(record))
    columns = {key: [sentences_at(record, key) or [] for record in records] for key in keys}
    plain = {
        key: column
        for key, column in columns.items()
        if not {dict, list} & set(map(type, _values(column)))
    }
    # Two lists of sentences are not two lists of rows, whose first words would be a column.
    sentences = [
        key
        for key, column in plain.items()
        if any(len(each) > 1 for each in column) and _are_tags(key, column)
    ]
    return {
        key: plain[key]
        for key in plain
        if key.partition(".")[0] not in sentences or key in sentences
    }


def _list_names(record: Record) -> Iterator[str]:
    for key, value in record.items():
        if isinstance(value, str | list):
            yield key
        if isinstance(value, list) and value and isinstance(value[0], dict | list):
            fields: dict[object, None] = {}
            for row in (row for rows in rows_by_sentence(value) for row in rows):
                if isinstance(row, dict | list) and len(row) < _MAX_FIELDS:
                    fields |= dict.fromkeys(
                        row if isinstance(row, dict) else range(1, len(row) + 1)
                    )
            yield from (f"{key}.{field}" for field in list(fields)[:_MAX_FIELDS])


def _values(column: Column) -> list[Any]:
    return [value for sentences in column for values in sentences for value in values]


def _are_words_of(words: Column, tags: Column) -> bool:
    """Whether most records with tags have a word for each."""
    fit = [
        list(map(len, ours)) == list(map(len, theirs)) and any(map(_is_word, _values([ours])))
        for ours, theirs in zip(words, tags, strict=True)
        if any(theirs)
    ]
    return sum(fit) * 2 > len(fit)


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and whole_number(value) is None


def _are_tags(key: str, column: Column) -> bool:
    values = [value for value in _values(column) if value not in NO_TAG]
    if key in names.OTHER_TAGS or not values:
        return False
    if all(whole_number(value) is not None for value in values):
        return key in names.TAGS and "." not in key and 0 in map(whole_number, values)
    if not all(isinstance(value, str | None) for value in values):
        return False
    tags = sum(parse_tag(value or "O") is not None for value in values)
    has_prefixes = _has_prefixes(values) and tags * 10 >= len(values) * 9
    return has_prefixes or (key in names.TAGS and values.count("O") * 3 > len(values))


def _may_be_entities(key: str, column: Column) -> bool:
    """As against parts of speech, which leave no word out."""
    values = _values(column)
    if names.TAGS.rank(key) == 0 or not all(map(_is_word, values)):
        return True
    return not values or any(parse_tag(value) is not None for value in values)


def _has_prefixes(values: list[Any]) -> bool:
    return any(isinstance(tag, str) and len(tag) > 2 and parse_tag(tag) for tag in values)


def _tag_rank(key: str) -> tuple[bool, int]:
    return key in names.PREDICTED, names.TAGS.rank(key)
