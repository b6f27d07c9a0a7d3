"""Whether a table holds texts, and in which column."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.tables import Table, find_tables
from span_ner.formats.files.workbooks import TEXT_HEADINGS
from span_ner.formats.shared.notes import Notes, quote, quote_keys
from span_ner.formats.shared.options import ReadOptions

_PREFIXED_TAG = re.compile(r"[BI][-_]\w\S*|\w\S*[-_][BI]")
_WORD_AND_TAG = re.compile(r"\S+( \S+){0,2} (O|[BIES]-\S+) *")
_WORD_HEADINGS = {"word", "words", "token", "tokens", "form"}
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]")
_MIN_PROSE_WORDS = 3
_MAX_HEADING_WORDS = 3


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    path, options = sample.path, sample.options
    found = find_texts(path, options)
    for column in dict.fromkeys(column for _, column in found):
        if not options.text_field and column.casefold() != "text":
            named = f"the column {quote_keys(column)}. --text-field names another."
            notes.warn(f"{path}: the texts are in {named}")
    return replace(options, layout=found)


def find_texts(path: Path, options: ReadOptions) -> list[tuple[Table, str]]:
    """Each table that holds texts, and their column. An empty file has none.

    Of several sheets, those are read that have a heading for texts, or else the first one's.
    """
    tables = [table for table in find_tables(path, options) if table.columns]
    if not tables:
        return []
    names = [options.text_field] if options.text_field else list(TEXT_HEADINGS)
    first = next((table for table in tables if any(map(table.find_column, names))), tables[0])
    column = _text_column(first, path, options)
    found = []
    for table in tables:
        if table is first or column in table.columns:
            found.append((table, column))
        elif any(map(table.find_column, names)):
            with suppress(UserError):  # it is counted among the other sheets
                found.append((table, _text_column(table, path, options)))
    return found


def _text_column(table: Table, path: Path, options: ReadOptions) -> str:
    """The one that is named, or has a usual heading, or is the only one with running text."""
    columns = f"Its columns are {quote_keys(table.columns, 300)}."
    if options.text_field:
        if column := table.find_column(options.text_field):
            return column
        raise UserError(f"{path} has no column {options.text_field!r}. {columns}")
    if column := table.find_column("text"):
        return column
    prose = [name for name in _prose_columns(table) if name not in table.hidden]
    usual = [column for column in map(table.find_column, TEXT_HEADINGS) if column]
    candidates = [name for name in usual if name in prose] or prose or usual or table.columns
    if len(candidates) > 1:
        raise UserError(f"{path}: name the column of texts with --text-field. {columns}")
    [column] = candidates
    if options.header_row is None and column not in usual and not _has_header(table, column):
        raise UserError(
            f"{path} may have no header: {quote(column)} reads like a text. Say so with "
            f"--header-row 0, or say that it is a heading with --header-row {table.header_row}."
        )
    return column


def _has_header(table: Table, text_column: str) -> bool:
    """Whether the first row differs from those below: it is short, or names a column of numbers."""
    if _count_words(text_column) <= _MAX_HEADING_WORDS and not text_column.endswith(tuple(".!。")):
        return not table.columns[0].isdecimal() or table.columns[0] == "1"
    return any(
        not name[0].isdecimal() and all(str(row[name])[:1].isdecimal() for row in table.rows)
        for name in table.columns
        if table.rows
    )


def _count_words(text: str) -> float:
    return len(text.split()) + len(_UNSPACED_SCRIPT.findall(text)) / 2


def _filled_cells(table: Table, column: str) -> list[str]:
    return [cell for row in table.rows if (cell := str(row[column]).strip()[:1000])]


def _prose_columns(table: Table) -> list[str]:
    columns = {name: _filled_cells(table, name) for name in table.columns}
    return [
        name
        for name, cells in columns.items()
        if cells and sum(map(_count_words, cells)) >= _MIN_PROSE_WORDS * len(cells)
    ]


def _has_tags(table: Table) -> bool:
    """Whether a column has a tag for a word, as in CoNLL."""
    for name in table.columns:
        cells = _filled_cells(table, name)
        prefixed = sum(bool(_PREFIXED_TAG.fullmatch(cell)) for cell in cells)
        if prefixed and "O" in cells and (prefixed + cells.count("O")) * 2 > len(cells):
            return True
    return False


def recognise(sample: Sample) -> bool:
    table, options = sample.table, sample.options
    if table is None or options.tag_columns or options.word_column or _has_tags(table):
        return False
    lines = list(filter(str.strip, sample.lines))
    if sum(bool(_WORD_AND_TAG.fullmatch(line)) for line in lines) * 10 > len(lines) * 9:
        return False  # CoNLL, whatever the file is called
    if _prose_columns(table):
        return True
    if len(table.columns) > 1 and _may_be_words(table):
        return False
    names = [options.text_field] if options.text_field else TEXT_HEADINGS
    return sample.suffix != ".tsv" or any(map(table.find_column, names))


def _may_be_words(table: Table) -> bool:
    """Whether a table with no running text is more likely to have a word a row."""
    if _WORD_HEADINGS & {name.lower() for name in table.columns}:
        return True
    for cells in (_filled_cells(table, name) for name in table.columns):
        is_tag = [cell in ("O", "0") or _PREFIXED_TAG.fullmatch(cell) is not None for cell in cells]
        if sum(is_tag) * 3 > len(cells):
            return True
    return False
