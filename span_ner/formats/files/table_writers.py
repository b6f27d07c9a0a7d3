"""Rows to a CSV, TSV, Excel or Parquet file, in which a text stays text."""

import codecs
import csv
import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest
from typing import IO, Any

from span_ner.common.escaping import escape_formula
from span_ner.errors import UserError
from span_ner.formats.shared.notes import Notes, quote

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_UNITS = 32_767  # of UTF-16
PARQUET_GROUP_ROWS = 16_384

_EXACT_DIGITS = 15  # a double, and so Excel, rounds a longer number
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_EXCEL_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Excel reads _x0041_ as A


@dataclass
class OutputTable:
    """Each column's name and type (bool, int, float or str), and rows to be read once.

    runs_on: a text that is too long for its cell goes on in the rows below, beside the first cell.
    """

    columns: dict[str, type]
    rows: Iterator[list[Any]]
    runs_on: bool = False


TableWriter = Callable[[OutputTable, Notes], None]


def table_writer(stream: IO[bytes], suffix: str) -> TableWriter:
    """The function that writes a table to `stream`, as `suffix` asks, or else as CSV."""
    writers: dict[str, Callable[..., None]] = {
        ".csv": partial(_write_separated, start=codecs.BOM_UTF8),  # or Excel reads it as Latin-1
        ".tsv": partial(_write_separated, delimiter="\t"),
        ".xlsx": _write_excel,
        ".parquet": _write_parquet,
    }
    return partial(writers.get(suffix, _write_separated), stream)


def column_type(kinds: set[type]) -> type:
    """The type of a column that holds values of these kinds, as `kind_of` gives them."""
    if kinds == {int, float}:
        return float
    return next(iter(kinds)) if len(kinds) == 1 else str


def kind_of(value: Any) -> type:
    """bool, int or float, if every format holds the value exactly as one; or else str."""
    if isinstance(value, bool):
        return bool
    if isinstance(value, int):
        return int if abs(value) < 10**_EXACT_DIGITS else str
    return float if isinstance(value, float) else str


def _write_separated(
    stream: IO[bytes], table: OutputTable, notes: Notes, delimiter: str = ",", start: bytes = b""
) -> None:
    def cell(value: Any) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        text = _as_text(value, notes)
        if (escaped := escape_formula(text)) == text or _NEGATIVE_NUMBER.fullmatch(text):
            return text
        notes.change("cells that a spreadsheet would run, written after a '", quote(text))
        return escaped

    stream.write(start)
    writer = csv.writer(codecs.getwriter("utf-8")(stream), delimiter=delimiter)
    writer.writerow(map(cell, table.columns))
    writer.writerows(map(cell, row) for row in table.rows)


def _write_excel(stream: IO[bytes], table: OutputTable, notes: Notes) -> None:
    from openpyxl import Workbook

    if len(table.columns) > EXCEL_COLUMNS:
        raise UserError(
            f"The table has {len(table.columns):,} columns, and Excel holds {EXCEL_COLUMNS:,}. "
            "Write it as .csv or .parquet."
        )
    book = Workbook(write_only=True)

    def new_sheet(title: str) -> Any:
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        sheet.append([_excel_cell(sheet, name, notes) for name in table.columns])
        return sheet

    sheet = new_sheet("entities")
    rows = table.rows
    if table.runs_on:
        rows = (part for row in rows for part in _run_on(row, notes))
    for index, row in enumerate(rows):
        full_sheets, place = divmod(index, EXCEL_ROWS - 1)
        if full_sheets and not place:
            sheet = new_sheet(f"entities {full_sheets + 1}")
        if full_sheets:
            notes.change("rows past the end of an Excel sheet, written on another", sheet.title)
        sheet.append([_excel_cell(sheet, value, notes) for value in row])
    book.save(stream)


def _run_on(row: list[Any], notes: Notes) -> Iterator[list[Any]]:
    columns = [
        list(_cell_parts(_as_text(value, notes)))
        if isinstance(value, str | list | dict)
        else [value]
        for value in row
    ]
    for index, cells in enumerate(zip_longest(*columns)):
        if index == 1:
            notes.change("texts too long for an Excel cell, continued below", f"id {row[0]}")
        yield [columns[0][0] if cells[0] is None else cells[0], *cells[1:]]


def _cell_parts(text: str) -> Iterator[str]:
    """Parts that each fit a cell, cut after a space where there is one."""
    start = 0
    while True:
        part = text[start : start + EXCEL_CELL_UNITS]
        while (units := _excel_units(part)) > EXCEL_CELL_UNITS:
            part = part[: len(part) * EXCEL_CELL_UNITS // units]
        if start + len(part) == len(text):
            yield part
            return
        part = part[: part.rfind(" ", len(part) // 2) + 1] or part
        yield part
        start += len(part)


def _excel_units(text: str) -> int:
    return len(_EXCEL_ESCAPE.sub("_x005F_", text).encode("utf-16-le")) // 2


def _excel_cell(sheet: Any, value: Any, notes: Notes) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if value is None or (kind_of(value) is not str and math.isfinite(value)):
        return value
    text = _as_text(value, notes)
    if _NOT_IN_XML.search(text):
        notes.change("cells with a character that Excel forbids, written as U+FFFD", quote(text))
        text = _NOT_IN_XML.sub("\ufffd", text)
    text = _EXCEL_ESCAPE.sub("_x005F_", text)
    if len(units := text.encode("utf-16-le")) > 2 * EXCEL_CELL_UNITS:
        notes.change(f"cells cut to Excel's {EXCEL_CELL_UNITS:,} characters", quote(text))
        text = units[: 2 * EXCEL_CELL_UNITS].decode("utf-16-le", "ignore")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # openpyxl takes =A1 for a formula, and #N/A for an error
    if escape_formula(text) != text:
        cell.quotePrefix = True  # it stays text when someone edits it
    return cell


def _write_parquet(stream: IO[bytes], table: OutputTable, notes: Notes) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {bool: "bool", int: "int64", float: "float64", str: "string"}
    schema = pyarrow.schema(
        [(_as_text(name, notes), types[kind]) for name, kind in table.columns.items()]
    )

    def column(values: tuple[Any, ...], kind: type) -> list[Any]:
        return [v if v is None or kind is not str else _as_text(v, notes) for v in values]

    with pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        while group := list(islice(table.rows, PARQUET_GROUP_ROWS)):
            columns = map(column, zip(*group, strict=True), table.columns.values())
            writer.write_batch(pyarrow.record_batch(list(columns), schema=schema))


def _as_text(value: Any, notes: Notes) -> str:
    """A cell's text, which UTF-8 can hold. A list or an object is written as JSON."""
    is_nested = isinstance(value, list | dict)
    text = json.dumps(value, ensure_ascii=False, default=str) if is_nested else str(value)
    if _SURROGATE.search(text):
        notes.change("cells with half a surrogate pair, written as U+FFFD", quote(text))
        return _SURROGATE.sub("\ufffd", text)
    return text
