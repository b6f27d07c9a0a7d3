"""Records with a tag for each word: in two lists, in two strings, or in a list of pairs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import Record, other_keys
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.tags import (
    load_label_names,
    name_of_tag,
    parse_tag,
    prefixed,
    spans_from_tags,
)
from span_ner.formats.shared.word_pieces import NO_TAG, joined_pieces
from span_ner.formats.shared.words import DocumentBuilder
from span_ner.formats.standard.spans.items import whole_number
from span_ner.formats.standard.spans.records import Placed

_MAX_RECORDS = 200


@dataclass
class TaggedShape:
    """The lists of the words and of their tags. `problem` says why an option is needed."""

    words: str
    tags: str
    problem: str | None = None

    def describe(self) -> str:
        return f"words in {self.words!r}; their tags in {self.tags!r}"


def find_tagged_shape(records: Sequence[Record], options: ReadOptions) -> TaggedShape | None:
    """The lists of words and tags, or None if no list of tags has more than one word."""
    tables = [_lists(record) for record in records[:_MAX_RECORDS]]
    keys = list(dict.fromkeys(key for table in tables for key in table))
    columns = {key: [table.get(key, []) for table in tables] for key in keys}
    tag_keys = [key for key in keys if _are_tags(key, columns[key])]
    tag_keys = [key for key in keys if key == options.tags_field] or tag_keys
    tag_keys.sort(key=_tag_rank)
    if not tag_keys or max(map(len, columns[tag_keys[0]])) < 2:
        return None
    tags = tag_keys[0]
    matches = Counter(
        key
        for table in tables
        for key, values in table.items()
        if key not in tag_keys
        and len(values) == len(table.get(tags, ()))
        and any(map(_is_word, values))
    )
    fitting = [key for key in matches if matches[key] * 2 > len(tables)]
    words = options.text_field or min(fitting, key=names.TEXT.rank, default=None)
    if words is None:
        problem = f"{tags!r} holds tags, but no list of words is as long. Name it with --text-field"
        return (
            TaggedShape("", tags, problem)
            if tags in names.TAGS and _has_prefixes(columns[tags])
            else None
        )
    rivals = [
        key
        for key in tag_keys
        if _tag_rank(key) == _tag_rank(tags) and columns[key] != columns[tags]
    ]
    if rivals and not options.tags_field:
        return TaggedShape(
            words, tags, f"both {tags!r} and {rivals[0]!r} hold tags. Name one with --tags-field"
        )
    return TaggedShape(words, tags)


def read_tagged(
    records: Iterable[Placed], shape: TaggedShape, options: ReadOptions, notes: Notes
) -> Iterator[Document]:
    builder = DocumentBuilder(notes)
    label_names = load_label_names(options.label_names) if options.label_names else None
    for place, record in records:
        with notes.checking(place):
            lists = _lists(record)
            words = [str(word) for word in lists.get(shape.words, [])]
            values = ["O"] * len(words) if options.texts_only else lists.get(shape.tags, [])
            if len(values) != len(words):
                raise UserError(
                    f"there are {len(words)} words in {shape.words!r}, but {len(values)} tags in "
                    f"{shape.tags!r}. Give one tag for each word."
                )
            words, values = joined_pieces(words, values, notes, place)
            used = (name.partition(".")[0] for name in (shape.words, shape.tags))
            extra = other_keys(record, shape.words, shape.tags, *used)
            builder.add(
                words, spans_from_tags([_tag(value, label_names) for value in values]), place
            )
            yield builder.finish(record.get("id"), extra)


def _lists(record: Record) -> dict[str, list[Any]]:
    """Each list of plain values. A string is split, and pairs or objects give a list a field."""
    lists: dict[str, list[Any]] = {}
    for key, value in record.items():
        if isinstance(value, str):
            is_listed = " " not in value.strip() and "," in value.strip(",") and key in names.TAGS
            lists[key] = value.split("," if is_listed else None)
        elif isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
            lists[key] = value
        elif isinstance(value, list) and all(isinstance(item, dict | list) for item in value):
            rows = [item if isinstance(item, dict) else dict(enumerate(item, 1)) for item in value]
            for name in dict.fromkeys(name for row in rows for name in row if len(row) < 20):
                lists[f"{key}.{name}"] = [row.get(name) for row in rows]
    return lists


def _are_tags(key: str, lists: list[list[Any]]) -> bool:
    values = [value for values in lists for value in values if value not in NO_TAG]
    if key in names.OTHER_TAGS or not values:
        return False
    if all(whole_number(value) is not None for value in values):
        return (
            key in names.TAGS
            and "." not in key
            and any(whole_number(value) == 0 for value in values)
        )
    if not all(isinstance(value, str | None) for value in values):
        return False
    tags = sum(parse_tag(value or "O") is not None for value in values)
    has_prefixes = _has_prefixes(lists) and tags * 10 >= len(values) * 9
    return has_prefixes or (key in names.TAGS and values.count("O") * 3 > len(values))


def _has_prefixes(lists: list[list[Any]]) -> bool:
    return any(
        isinstance(tag, str) and len(tag) > 2 and parse_tag(tag) for tags in lists for tag in tags
    )


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and whole_number(value) is None


def _tag_rank(key: str) -> tuple[bool, int]:
    return "pred" in key.lower(), names.TAGS.rank(key)


def _tag(value: Any, label_names: list[str] | None) -> str:
    number = whole_number(value)
    return prefixed(
        str(value or "O").strip() if number is None else name_of_tag(number, label_names)
    )
