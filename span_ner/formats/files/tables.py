"""CSV, TSV and Excel files as people save them: finds the header, and gives rows lazily."""

import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.files.delimited import DELIMITERS, ONE_COLUMN, parse_rows, rank_delimiters
from span_ner.formats.files.json_files import FENCE
from span_ner.formats.files.text import decoded_lines
from span_ner.formats.files.workbooks import (
    OTHER_SHEETS,
    TEXT_HEADINGS,
    Cell,
    Sheet,
    is_workbook,
    open_sheets,
    read_sheet,
)
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions

MAX_TITLE_ROWS = 30
SAMPLE_ROWS = 300

Row = tuple[int, Sequence[Cell]]  # its line or row number, and its cells
NamedCells = dict[str, Cell]


@dataclass
class Table:
    """How a file lays its table out, and its first `rows`.

    columns: the headings, made unique. A column with none is named by its number, from 1.
    header_row: the number of the headings' line or row; 0 if there is none.
    delimiter: None for a workbook.
    is_plainly_a_table: its header names a text column and the rows fit it, or with `text_field`,
        either of the two.
    sheet, hidden: its title in a workbook, and the columns that are hidden there.
    """

    columns: list[str]
    header_row: int
    delimiter: str | None
    spaced: bool = False
    rows: list[NamedCells] = field(default_factory=list)
    is_plainly_a_table: bool = False
    sheet: str | None = None
    hidden: list[str] = field(default_factory=list)

    def find_column(self, name: str) -> str | None:
        """The column with this heading, in any case, or with this number."""
        if name in self.columns:
            return name
        for number, column in enumerate(self.columns, 1):
            if _plain(name) in (_plain(column), str(number)):
                return column
        return None


def read_table(
    path: str | Path, options: ReadOptions, notes: Notes | None = None, table: Table | None = None
) -> Iterator[tuple[str, NamedCells]]:
    """Each row below the header, after its place. Blank rows are passed over.

    A cell is a string, "" if it is empty; a workbook's may be a number or a truth value too.
    """
    table, notes = table or find_table(path, options), notes or Notes()
    with closing(read_rows(path, options, notes, table)) as rows:
        yield from _named_rows(rows, table, path, notes)


def read_rows(
    path: str | Path, options: ReadOptions, notes: Notes | None = None, table: Table | None = None
) -> Generator[Row, None, None]:
    """Every row as it stands, with titles, headings and blank rows."""
    if is_workbook(path):
        yield from read_sheet(path, options.sheet, notes or Notes())
        return
    table = table or find_table(path, options)
    with closing(decoded_lines(path, options.encoding)) as lines:
        yield from parse_rows(lines, str(table.delimiter), path, notes or Notes(), table.spaced)


def read_tables(
    path: str | Path, options: ReadOptions, notes: Notes, tables: list[Table]
) -> Iterator[tuple[Table, str, NamedCells]]:
    """As `read_table`, for some of those that `find_tables` gave. The others are counted."""
    if not is_workbook(path):
        yield from ((tables[0], *row) for row in read_table(path, options, notes, tables[0]))
        return
    wanted = {table.sheet: table for table in tables}
    with open_sheets(path, options.sheet, notes) as sheets:
        for sheet in sheets:
            if (table := wanted.get(sheet.title)) is None:
                notes.skip(OTHER_SHEETS, f"{quote(sheet.title)} in {path}")
                continue
            with closing(sheet.rows(notes)) as rows:
                yield from ((table, *row) for row in _named_rows(rows, table, path, notes))


def find_table(path: str | Path, options: ReadOptions) -> Table:
    """The layout that the first rows show, or that the options give."""
    if is_workbook(path):
        with open_sheets(path, options.sheet, Notes()) as sheets:
            return _table_of_sheet(sheets[0], path, options)
    with closing(decoded_lines(path, options.encoding)) as stream:
        lines = list(islice(stream, 3 * (SAMPLE_ROWS + (options.header_row or 0))))
    delimiter = options.delimiter or _delimiter(lines, path, options)
    rows: list[Row] = list(parse_rows(lines, delimiter, path, _lenient()))
    _, headings = _header(rows, options)
    if spaced := len(headings) > 1 and all(str(name)[:1] == " " for name in headings[1:]):
        rows = list(parse_rows(lines, delimiter, path, _lenient(), spaced))
    return _table(rows, path, options, delimiter, spaced)


def find_tables(path: str | Path, options: ReadOptions) -> list[Table]:
    """As `find_table`, for each sheet of a workbook."""
    if not is_workbook(path):
        return [find_table(path, options)]
    with open_sheets(path, options.sheet, Notes()) as sheets:
        tables = [_table_of_sheet(sheets[0], path, options)]
        for sheet in sheets[1:]:
            with suppress(UserError):  # it is shorter than the rows above a named header
                tables.append(_table_of_sheet(sheet, path, options))
        return tables


def _lenient() -> Notes:
    return Notes(on_bad=lambda _: None)


def _table_of_sheet(sheet: Sheet, path: str | Path, options: ReadOptions) -> Table:
    with closing(sheet.rows(_lenient())) as stream:
        rows: list[Row] = list(islice(stream, SAMPLE_ROWS + (options.header_row or 0)))
    table = _table(rows, path, options, None, False)
    table.sheet = sheet.title
    for number, column in enumerate(table.columns, 1):
        if any(number in group for group in sheet.hidden_columns):
            table.hidden.append(column)
    return table


def _table(
    rows: list[Row], path: str | Path, options: ReadOptions, delimiter: str | None, spaced: bool
) -> Table:
    number, headings = _header(rows, options)
    if options.header_row and not headings:
        raise UserError(f"{path} has no headings in row {options.header_row}. Check --header-row.")
    widths = Counter(len(cells) for at, cells in rows if at > number and _extent(cells))
    width = len(headings) or max(widths, default=0)
    table = Table(_names(headings, _extent(headings) or width), number, delimiter, spaced)
    named = _named_rows(rows, table, path, _lenient())
    table.rows = [row for _, row in islice(named, SAMPLE_ROWS)]
    fits = width > 1 and widths[width] * 3 > widths.total() * 2
    is_named = _has_text_heading(headings, options)
    table.is_plainly_a_table = (is_named or fits) if options.text_field else (is_named and fits)
    return table


def has_header(lines: Iterable[str]) -> bool:
    """Whether one of the lines names a text column among others, whatever its delimiter."""
    rows = (re.split(f"[{DELIMITERS}]", line.replace('"', "")) for line in lines)
    return any(len(cells) > 1 and _has_text_heading(cells, ReadOptions()) for cells in rows)


def _delimiter(lines: list[str], path: str | Path, options: ReadOptions) -> str:
    """The likeliest of those that show a text heading, or else the likeliest."""
    ranked = rank_delimiters(lines, "\t" if ".tsv" in str(path).lower() else ",")
    for delimiter in dict.fromkeys([*ranked, ONE_COLUMN, *DELIMITERS]):
        first = parse_rows(lines[:MAX_TITLE_ROWS], delimiter, path, _lenient())
        for number, cells in first:
            # A heading that stands alone heads the only column, whatever commas its texts have.
            if _has_text_heading(cells, options) and (len(cells) > 1 or number == 1):
                return delimiter if len(cells) > 1 else ONE_COLUMN
    first_line = next((line for line in lines if line.strip()), "")
    if not ranked or (ranked[0] in ",;" and _is_prose(lines, first_line, ranked[0])):
        return ONE_COLUMN
    return ranked[0]


def _is_prose(lines: list[str], first_line: str, mark: str) -> bool:
    """Whether the mark is punctuation: a space always follows it, and the first line has none."""
    return mark not in first_line and not re.search(f"{mark}[^ 0-9]", "".join(lines))


def _header(rows: list[Row], options: ReadOptions) -> Row:
    """The first row that names the text column, or else the first as wide as the table."""
    if options.header_row is not None:
        return next((row for row in rows if row[0] == options.header_row), (0, []))
    filled = [row for row in rows if _extent(row[1])]
    if not filled:
        return 0, []
    extents = Counter(_extent(cells) for _, cells in filled)
    usual = max(extents, key=lambda extent: (extents[extent], extent))
    wide = next(row for row in filled if _extent(row[1]) >= usual)
    for row in filled[:MAX_TITLE_ROWS]:
        # Below a wide row, "text" may as well be a value; a title would have a blank row after it.
        follows_blank = not any(other[0] == row[0] - 1 for other in filled)
        may_be_header = row[0] <= wide[0] or follows_blank or options.text_field
        if may_be_header and _has_text_heading(row[1], options):
            return row
    return wide


def _has_text_heading(cells: Sequence[Cell], options: ReadOptions) -> bool:
    wanted = options.text_field
    names = {_plain(wanted)} if wanted and not wanted.isdecimal() else set(TEXT_HEADINGS)
    return not names.isdisjoint(map(_plain, cells))


def _plain(heading: Cell) -> str:
    return " ".join(str(heading).split()).casefold()


def _extent(cells: Sequence[Cell]) -> int:
    """The number of the last cell that is filled."""
    return next((n for n in range(len(cells), 0, -1) if str(cells[n - 1]).strip()), 0)


def _is_blank(cells: Sequence[Cell], extent: int) -> bool:
    return not extent or (extent == 1 and FENCE.fullmatch(str(cells[0])) is not None)


def _names(headings: Sequence[Cell], width: int) -> list[str]:
    names: dict[str, None] = {}
    for number in range(1, width + 1):
        name = (str(headings[number - 1]).strip() if headings else "") or str(number)
        while name in names:
            name = f"{name} {number}"
        names[name] = None
    return list(names)


def _named_rows(
    rows: Iterable[Row], table: Table, path: str | Path, notes: Notes
) -> Iterator[tuple[str, NamedCells]]:
    columns, width = table.columns, len(table.columns)
    unit = "row" if table.delimiter is None else "line"
    header: Sequence[Cell] = []
    for number, cells in rows:
        place, extent = f"{path}, {unit} {number}", _extent(cells)
        if number == table.header_row:
            header = cells
        elif _is_blank(cells, extent) and not (width == 1 and unit == "line" and cells == [""]):
            continue  # but "" is a cell
        elif number < table.header_row:
            notes.ignore("rows above the header", place)
        elif cells == header:
            notes.ignore("repeats of the header", place)
        elif extent > max(width, len(header)) and table.delimiter is not None:
            cause = f"has {extent} cells, but the table has {width} columns"
            mend = f"Put a text with {table.delimiter!r} in it in quotation marks"
            notes.reject(place, f"{cause}. {mend}, or see --delimiter and --header-row.", "row")
        else:
            if len(cells) < width and table.delimiter is not None:
                notes.change("rows with too few cells, filled with empty ones", place)
            row = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
            if extent > width:  # cells with no heading, to the right of those that have one
                names = _names([*columns, *[""] * (extent - width)], extent)
                row |= {names[n]: cells[n] for n in range(width, extent) if cells[n] != ""}
            yield place, row
