"""The sheets of an Excel workbook, with openpyxl."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from span_ner.errors import UserError
from span_ner.formats.files.archives import check_zip, zip_has
from span_ner.formats.files.text import first_bytes
from span_ner.formats.shared.notes import Notes, quote

Cell = str | int | float | bool
SheetRow = tuple[int, list[Cell]]  # its number, and its cells

# What people call a column of texts, the surest first.
TEXT_HEADINGS = ("text", "sentence", "content", "body", "document", "message", "texts", "sentences")
OTHER_SHEETS = "other sheets (--sheet NAME reads one)"
_COVER_ROWS = 3
_SAMPLE_ROWS = 1000
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")  # how Excel stores a carriage return
_DIGIT_MASK = re.compile(r"\(?00[-0 ()/]*")  # as of a postcode or a telephone number


class Sheet:
    """One sheet. `hidden_columns` has their numbers, from 1, once a row has been read."""

    def __init__(self, worksheet: Any, path: str | Path) -> None:
        self.title: str = worksheet.title
        self.is_visible: bool = worksheet.sheet_state == "visible"
        self.hidden_columns: list[range] = []
        self._worksheet, self._path = worksheet, path

    def rows(self, notes: Notes) -> Generator[SheetRow, None, None]:
        """Each row. A formula gives its last saved value, and a row is bad if one has none."""
        with _as_damage(self._path), self._worksheet._get_source() as source:
            parser, previous = _parser(self._worksheet, source), 0
            for number, cells in parser.parse():
                if not previous:
                    self.hidden_columns = _hidden_columns(parser)
                if number > previous + 1:  # one blank row stands for a run of them
                    yield number - 1, []
                previous = number
                if any(cell["is_uncalculated"] for cell in cells):
                    place = f"{self._path}, sheet {quote(self.title)}, row {number}"
                    mend = "Open the workbook in Excel or LibreOffice, and save it."
                    notes.reject(place, f"a formula has no saved value. {mend}", "row")
                    continue
                shown = {c["column"]: self._shown(c) for c in cells if c["value"] is not None}
                yield number, [shown.get(n, "") for n in range(1, max(shown, default=0) + 1)]

    def first_rows(self) -> list[list[Cell]]:
        """The filled cells of the first rows that have any."""
        with closing(self.rows(Notes(on_bad=lambda _: None))) as rows:
            filled = ([cell for cell in cells if cell != ""] for _, cells in rows)
            return list(islice(filter(None, islice(filled, _SAMPLE_ROWS)), _COVER_ROWS + 1))

    def _shown(self, cell: dict[str, Any]) -> Cell:
        """A value that JSON can hold. A number that is shown with leading zeros keeps them."""
        from openpyxl.cell.read_only import ReadOnlyCell

        value = cell["value"]
        if isinstance(value, str):
            return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
        if isinstance(value, datetime.datetime):
            return value.isoformat(" ").removesuffix(" 00:00:00")
        if type(value) is int and value >= 0 and cell["style_id"]:
            styled = ReadOnlyCell(self._worksheet, 1, 1, value, style_id=cell["style_id"])
            return _masked(value, re.sub(r'[\\"]', "", styled.number_format))
        return value if isinstance(value, int | float) else str(value)


def is_workbook(path: str | Path) -> bool:
    """By its content, since a pipe or a download may have any name. A damaged one has its name."""
    is_named = Path(path).suffix.lower() == ".xlsx" and first_bytes(path, 4) == b"PK\x03\x04"
    return is_named or zip_has(path, "xl/workbook.xml")


@contextmanager
def open_sheets(path: str | Path, name: str | None, notes: Notes) -> Iterator[list[Sheet]]:
    """The named sheet, or else the visible ones with cells, those with a table first."""
    import openpyxl

    with open(path, "rb") as stream:
        with _as_damage(path), warnings.catch_warnings(action="ignore"):  # about styles
            check_zip(path, zipfile.ZipFile(stream))
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        with closing(workbook):
            sheets = [Sheet(worksheet, path) for worksheet in workbook.worksheets]
            yield _filled(sheets, path, notes) if name is None else _named(sheets, path, name)


def read_sheet(path: str | Path, name: str | None, notes: Notes) -> Generator[SheetRow, None, None]:
    """Each row of the named sheet, or of the first with a table."""
    with open_sheets(path, name, notes) as sheets:
        for other in sheets[1:]:
            notes.skip(OTHER_SHEETS, f"{quote(other.title)} in {path}")
        yield from sheets[0].rows(notes)


def _named(sheets: list[Sheet], path: str | Path, name: str) -> list[Sheet]:
    titles = [sheet.title for sheet in sheets]
    if name not in titles:
        raise UserError(f"{path} has no sheet {quote(name)}. It has {quote(titles, 200)}.")
    return [sheets[titles.index(name)]]


def _filled(sheets: list[Sheet], path: str | Path, notes: Notes) -> list[Sheet]:
    if not sheets:
        raise UserError(f"{path} has no sheet of cells. Check the file.")
    starts = {sheet: rows for sheet in sheets if (rows := sheet.first_rows())}
    visible = [sheet for sheet in starts if sheet.is_visible]
    chosen = sorted(visible, key=lambda sheet: _is_cover(starts[sheet])) or sheets[:1]
    for sheet in (sheet for sheet in starts if sheet not in chosen):
        notes.ignore("hidden sheets (--sheet NAME reads one)", f"{quote(sheet.title)} in {path}")
    return chosen


def _is_cover(rows: list[list[Cell]]) -> bool:
    """Whether it has only a title or a note: a few cells, each alone in its row, and no heading."""
    is_headed = str(rows[0][0]).strip().lower() in TEXT_HEADINGS
    return len(rows) <= _COVER_ROWS and max(map(len, rows)) == 1 and not is_headed


@contextmanager
def _as_damage(path: str | Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # openpyxl passes on those of zip, zlib, XML and its own checks
        raise UserError(f"{path} is a damaged workbook ({error}). Save it again.") from None


def _parser(worksheet: Any, source: Any) -> Any:
    """What `iter_rows` uses. That alone shows neither hidden columns nor formulas with no value."""
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    book = worksheet.parent
    parser = WorkSheetParser(
        source,
        worksheet._shared_strings,
        data_only=True,
        epoch=book.epoch,
        date_formats=book._date_formats,
        timedelta_formats=book._timedelta_formats,
    )

    def parse_cell(element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = WorkSheetParser.parse_cell(parser, element)
        has_no_value = cell["value"] is None and element.get("t") != "str"  # "" is a value
        cell["is_uncalculated"] = has_no_value and element.find(FORMULA_TAG) is not None
        return cell

    parser.parse_cell = parse_cell
    return parser


def _hidden_columns(parser: Any) -> list[range]:
    return [
        range(int(group["min"]), int(group["max"]) + 1)
        for group in parser.column_dimensions.values()
        if group.get("hidden") in ("1", "true")
    ]


def _masked(number: int, mask: str) -> Cell:
    """The number as a format such as 00000 or 000-0000 shows it. Any other leaves it a number."""
    if not _DIGIT_MASK.fullmatch(mask):
        return number
    places = mask.count("0")
    digits = str(number).zfill(places)
    extra = len(digits) - places  # these stand before the first place
    return mask.replace("0", "{}").format(digits[: extra + 1], *digits[extra + 1 :])
