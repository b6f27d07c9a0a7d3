"""The records of a JSON file or a table, however deep the file keeps them."""

import ast
import json
import pickle
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import Record, read_values
from span_ner.formats.files.tables import read_table
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.tags import parse_tag

Placed = tuple[str, Any]  # a value after its place in the file
Route = tuple[str, ...]  # the keys that lead from a file's values to its records

EACH = "*"  # in a route: every value of an object, or every row of an object of columns
_MAX_LITERAL = 1 << 20
_OPENS_A_LIST = re.compile(r"""\s*(\[\s*([\[({"'\d\]])|\{\s*["'}]|\(\s*[\d("'])""")
_FENCED = re.compile(r"\s*```(?:json|python)?(.*)```\s*", re.DOTALL)  # as language models answer
_TRIPLE = r"(\d{1,9})[:, -](\d{1,9})[:, -]([^\W\d][^,;|\n]*)"
_TRIPLES = re.compile(rf"{_TRIPLE}(?:[,;|\n] ?{_TRIPLE})*[,;|]?")


def values_of(sample: Sample, notes: Notes) -> Iterator[Placed]:
    """All the rows of the sampled table, or all the values of the JSON or Parquet file."""
    if sample.table is None:
        return read_values(sample.path, sample.options.encoding, notes)
    return read_table(sample.path, sample.options, notes, sample.table)


def records_at(values: Iterable[Placed], route: Route) -> Iterator[Placed]:
    """Follow a route from each value. What is no record is given as it is."""
    for place, value in values:
        if not route:
            yield place, as_record(value)
            continue
        inner = values_at(value, route[0])
        name = "record" if route[0] == EACH else f"{route[0]!r} item"
        placed = ((f"{place}, {name} {number}", item) for number, item in enumerate(inner, 1))
        yield from records_at(placed, route[1:])


def values_at(value: Any, step: str) -> Iterator[Any]:
    """Take one step of a route."""
    if step == EACH:
        return _each(value)
    inner = value.get(step) if isinstance(value, dict) else None
    return iter(inner if isinstance(inner, list) else [] if inner is None else [inner])


def as_record(value: Any) -> Any:
    """Name a list's items by their numbers, and decode the lists that are written in strings."""
    if isinstance(value, list) and value:
        if all(isinstance(item, dict | list) for item in value) and not _is_two_columns(value):
            return {"tokens": value}
        named = (
            item if isinstance(item, dict) else {str(n): item} for n, item in enumerate(value, 1)
        )
        value = {key: item for part in named for key, item in part.items()}
    if not isinstance(value, dict):
        return value
    return {key: _decoded(item) if isinstance(item, str) else item for key, item in value.items()}


def grouped(rows: Iterable[Placed], key: Callable[[Record], str]) -> Iterator[list[Placed]]:
    """Gather rows with one key wherever they are, in order of the first. They wait on disk."""
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.execute("CREATE TABLE runs (key BLOB, rows BLOB)")
        runs = groupby(rows, lambda row: key(row[1]))
        packed = ((name.encode(), pickle.dumps(list(run))) for name, run in runs)
        database.executemany("INSERT INTO runs VALUES (?, ?)", packed)
        query = "SELECT MIN(rowid) OVER (PARTITION BY key) AS n, rows FROM runs ORDER BY n, rowid"
        for _, parts in groupby(database.execute(query), lambda found: found[0]):
            yield [row for _, run in parts for row in pickle.loads(run)]


def is_columns(value: Record) -> bool:
    """As pandas and Hugging Face write a table: each key has a value for every row."""
    sizes = {
        (type(item), len(item)) if isinstance(item, dict | list) else None
        for item in value.values()
    }
    return (
        len(value) > 1
        and len(sizes) == 1
        and None not in sizes
        and any(key in names.TEXT for key in value)
    )


def _each(value: Any) -> Iterator[Any]:
    if not isinstance(value, dict):
        yield value
    elif is_columns(value):
        first = next(iter(value.values()))
        for row in first if isinstance(first, dict) else range(len(first)):
            yield {
                key: cells.get(row) if isinstance(cells, dict) else cells[row]
                for key, cells in value.items()
            }
    else:
        for key, item in value.items():
            for inner in item if _is_list_of_records(item) else [item]:
                record = as_record(inner)
                name = "id" if inner is item else "group"
                yield {name: key} | record if isinstance(record, dict) else record


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict | list) for item in value)


def _is_two_columns(value: list[Any]) -> bool:
    """Whether a record is [words, tags] or [words, spans], and not a list of tagged words."""
    if len(value) != 2 or not isinstance(value[0], list):
        return False
    return not any(
        isinstance(item, str) and parse_tag(item) is None for item in value[1]
    ) or isinstance(value[1], dict)


def _decoded(cell: str) -> Any:
    """A list in JSON, as Python prints it, or as 0:11:PER,19:35:ORG. Any other string stays."""
    if fenced := _FENCED.fullmatch(cell):
        cell = fenced[1] if _OPENS_A_LIST.match(fenced[1]) else cell
    if _OPENS_A_LIST.match(cell) and cell.rstrip()[-1] in "])}":
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            return _python_value(cell) if len(cell) <= _MAX_LITERAL else cell
    if cell[:1].isdigit() and ":" in cell and _TRIPLES.fullmatch(cell):
        return [[int(start), int(end), label] for start, end, label in re.findall(_TRIPLE, cell)]
    return cell


def _python_value(cell: str) -> Any:
    # NumPy prints an array with no commas, which Python would read as one long string.
    spaced = re.sub(r"""(?<=['"\d])\s+(?=['"\d])""", ", ", cell)
    is_array = not re.search(r"""['"\d\])}],\s""", cell) and cell.lstrip()[1] not in "[({"
    try:
        return json.loads(json.dumps(ast.literal_eval((spaced if is_array else cell).strip())))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
