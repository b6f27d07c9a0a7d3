"""Lays a record's nested values out as flat items, each of which could be an entity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from span_ner.formats.files.json_files import Record
from span_ner.formats.shared import key_names as names

KeyPath = tuple[str, ...]

ANY_KEY = "*"  # in a path: a key that is data, such as a label
KEY, INNER_KEY, VALUE = "key", "inner key", "value"  # the fields for what has no name of its own
HAS_GAP = "has a gap"
_MAX_DEPTH = 8
_MAX_TUPLE = 8
_NUMBER = re.compile(r"\s*(-?\d{1,12})(\.0+)?\s*", re.ASCII)
_SCIENTIFIC = re.compile(r"\d(\.\d{1,12})?[Ee]\+0\d", re.ASCII)  # as a spreadsheet may show one
_RANGE = re.compile(r"[(\[]?(\d{1,9})(?:[-:,] ?| )(\d{1,9})[)\]]?", re.ASCII)


@dataclass(slots=True)
class Item:
    """An object, a tuple or a string somewhere in a record.

    path: the keys that lead to it; () is the record itself.
    fields: its own plain values, then those of what holds it. A pair under "span" is "span.1" and
        "span.2", and a tuple's values are "1", "2", ....
    holder: the same for the items of one list.
    """

    path: KeyPath
    fields: dict[str, Any]
    own: frozenset[str]
    holder: int = 0


def whole_number(value: Any) -> int | None:
    """The integer that a value is, as a number or as a cell's text."""
    if isinstance(value, str) and "+" in value and _SCIENTIFIC.fullmatch(value):
        value = float(value)
    if type(value) is int or (type(value) is float and value.is_integer()):
        return int(value)
    match = _NUMBER.fullmatch(value) if isinstance(value, str) else None
    return int(match[1]) if match else None


def own_text(item: Item, name: str | None) -> str | None:
    """The item's copy of its text, which may be a list of words or of parts."""
    value = item.fields.get(name or "")
    if isinstance(value, tuple):
        return " ".join(value)
    return None if value in (None, "") or isinstance(value, bool) else str(value)


def row_item(record: Record) -> Item:
    """The record itself, as in a table with a row for each entity."""
    fields = _fields(zipped(record))
    return Item((), fields, frozenset(fields))


def items_under(record: Record, key: str) -> Iterator[Item]:
    """Everything that one key of a record holds, at any depth."""
    value = zipped(record).get(key)
    return iter(()) if _are_numbers(value) else _walk(value, (key,), {}, 0, False)


def zipped(node: Record) -> Record:
    """Join parallel lists, such as "starts", "ends" and "labels", into one list of objects."""
    lists = {key: value for key, value in node.items() if isinstance(value, list) and value}
    for label in sorted((key for key in lists if key in names.LABEL), key=names.LABEL.rank):
        if any(isinstance(item, dict | list) for item in lists[label]) or label in names.ENTITIES:
            continue
        size = len(lists[label])
        keys = [key for key in lists if len(lists[key]) == size and _is_column(key, lists[key])]
        if others := [key for key in keys if key != label]:
            rows = [{key: lists[key][n] for key in (*others, label)} for n in range(size)]
            rest = {key: value for key, value in node.items() if key not in (*others, label)}
            return rest | {label: rows}
    return node


def _is_column(key: str, values: list[Any]) -> bool:
    is_named = key in names.START or key in names.END or key in names.ENTITIES
    is_flat = not any(isinstance(item, dict) for item in values)
    return is_flat and (is_named or names.plain(key) in ("offsets", "positions", "indices"))


def _walk(
    value: Any, path: KeyPath, outer: Record, holder: int, listed: bool, depth: int = 0
) -> Iterator[Item]:
    if depth > _MAX_DEPTH or value in (None, "", [], {}):
        return
    if isinstance(value, list) and not _is_tuple(value, listed):
        for inner in value:
            yield from _walk(inner, path, outer, id(value), True, depth + 1)
    elif isinstance(value, dict) and _is_map(value, listed, KEY in outer):
        name = INNER_KEY if KEY in outer else KEY
        for key, inner in value.items():
            yield from _walk(inner, (*path, ANY_KEY), outer | {name: key}, 0, False, depth + 1)
    else:
        node = zipped(_as_object(value, KEY in outer))
        own = _fields(node)
        fields = own | {name: each for name, each in outer.items() if name not in own}
        yield Item(path, fields, frozenset(own), holder)
        for key, inner in node.items():
            if isinstance(inner, dict | list) and key not in names.LINKS:
                yield from _walk(inner, (*path, key), fields, 0, False, depth + 1)


def _as_object(value: Any, has_label: bool) -> Record:
    if isinstance(value, dict):
        return value
    if not isinstance(value, list):
        return {VALUE: value}
    if has_label and len(value) != 2 and _are_numbers(value):
        return _edges(value, "")
    return {str(number): item for number, item in enumerate(value, 1)}


def _is_tuple(value: list[Any], listed: bool) -> bool:
    """Whether a list is one thing with parts, and not several things."""
    if all(isinstance(item, dict | list) for item in value):
        kinds = [_are_numbers(item) for item in value]
        return listed and len(value) == 2 and sum(kinds) == 1  # [[0, 11], ["PER"]]
    if all(isinstance(item, str) for item in value):
        return listed and 1 < len(value) <= _MAX_TUPLE
    return listed or not any(isinstance(item, dict | list) for item in value)


def _is_map(value: Record, listed: bool, in_map: bool) -> bool:
    """Whether an object's keys are data: labels, entities' texts or ids."""
    filled = [item for item in value.values() if item is not None]
    if all(isinstance(item, str) for item in filled):
        return (not listed or len(value) == 1) and not any(map(_is_field, value))
    if not all(isinstance(item, dict | list | str) for item in filled):
        return False
    if listed and any(isinstance(item, str) for item in filled):
        return False
    is_lists = all(isinstance(item, list) for item in filled)
    return (in_map and is_lists) or not any(map(_is_field, value))


def _is_field(key: str) -> bool:
    roles = (names.ENTITIES, names.MARKUP, names.LABEL, names.QUOTED, names.END)
    is_named = any(key in role for role in roles) or names.START.rank(key) == 0
    return is_named and " " not in key and not key.isupper()


def _fields(node: Record, prefix: str = "") -> Record:
    """The plain values of an object, and of the objects directly in it."""
    fields: Record = {}
    for key, value in node.items():
        name = prefix + key
        if isinstance(value, dict):
            fields |= {} if prefix else _fields(value, f"{name}.")
        elif not isinstance(value, list):
            fields[name] = value
            if isinstance(value, str) and (match := _RANGE.fullmatch(value)):
                fields |= _edges([int(match[1]), int(match[2])], f"{name}.")
        elif _are_numbers(value):
            fields |= _edges(value, f"{name}.")
        elif value and all(isinstance(item, str) for item in value):
            fields[name] = value[0] if len(value) == 1 else tuple(value)
    return fields


def _are_numbers(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and None not in map(whole_number, value)


def _edges(numbers: list[Any], prefix: str) -> Record:
    """A pair of offsets, or the first and the last of a list of words' indices."""
    first, last = int(whole_number(numbers[0]) or 0), int(whole_number(numbers[-1]) or 0)
    edges: Record = {f"{prefix}1": first, f"{prefix}2": last}
    if len(numbers) > 2 and last - first + 1 != len(numbers):
        edges[prefix + HAS_GAP] = True
    return edges
